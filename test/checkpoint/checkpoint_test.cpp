#include <array>
#include <cstdlib>
#include <memory>

#include "test/checkpoint/support.hpp"

namespace {

struct Node : Trackable {
  int mark = 0;
  Variable value{zeros({})};
  std::shared_ptr<Node> child;
  std::weak_ptr<Node> parent;
  REEL_TRACK(mark, value, child, parent)
};

}  // namespace

TEST_CASE("3 Adam steps and 2 more in a new process give the bits of 5", "[checkpoint]") {
  // The new process runs this same test, and finds the variable set.
  if (const char* given = std::getenv("REEL_TEST_RESUME_IN")) {
    Training resumed;
    resumed.checkpoint.restore(fs::path(given) / "new/folder/3").assert_consumed();
    resumed.run(2);
    resumed.checkpoint.write(fs::path(given) / "resumed");
    return;
  }
  const TemporaryDirectory directory;
  Training unbroken;
  unbroken.run(3);
  unbroken.checkpoint.write(directory / "new/folder/3");
  unbroken.run(2);
  unbroken.checkpoint.write(directory / "unbroken");

  ::setenv("REEL_TEST_RESUME_IN", directory.path().c_str(), 1);
  const int status = run_program({"/proc/self/exe", "3 Adam steps and 2 more*", "--out", directory / "log"});
  ::unsetenv("REEL_TEST_RESUME_IN");
  REQUIRE(status == 0);
  CHECK((read_file(directory / "resumed") == read_file(directory / "unbroken")));

  const CheckpointReader stored(directory / "resumed");
  CHECK(stored.read<int>("adam.steps") == 5);
  CHECK(same(stored.read("layer.weight"), unbroken.layer.weight.value()));
  CHECK(stored.read("layer.weight@adam.m").shape() == Shape{2, 3});
}

TEST_CASE("save counts and numbers, write does neither, and a restore brings the counter back",
          "[checkpoint]") {
  const TemporaryDirectory directory;
  int step = 0;
  Checkpoint first{{"step", step}};
  CHECK(first.save_counter() == 0);
  CHECK(first.save(directory / "run") == directory / "run-1.safetensors");
  first.write(directory / "plain");
  const fs::path second_path = first.save(directory / "run");
  CHECK(directory.names() == Names{"plain", "run-1.safetensors", "run-2.safetensors"});
  CHECK_ERROR(IoError, first.save(directory / "plain/run"), "plain");
  CHECK_ERROR(ValueError, first.save(directory / ""), "prefix");
  CHECK(first.save_counter() == 2);

  Checkpoint second{{"step", step}};
  second.restore(directory / "plain").assert_consumed();
  CHECK(second.save_counter() == 1);
  second.restore(second_path).assert_consumed();
  CHECK(second.save(directory / "other") == directory / "other-3.safetensors");
}

TEST_CASE("a loaded file can be saved over", "[checkpoint]") {
  const TemporaryDirectory directory;
  Tensor table = arange(100'000);
  Checkpoint checkpoint{{"table", table}};
  checkpoint.write(directory / "x");
  const CheckpointReader before(directory / "x");
  checkpoint.restore(directory / "x").assert_consumed();
  checkpoint.write(directory / "x");
  CHECK(same(table, arange(100'000)));
  CHECK(same(before.read("table"), table));
  CHECK(same(CheckpointReader(directory / "x").read("table"), table));
}

TEST_CASE("a mismatch throws, and changes nothing", "[checkpoint]") {
  const TemporaryDirectory directory;
  const Variable ones_of_two(ones({2}));
  int count = 300;
  std::vector<double> list{1, 2, 3};
  Checkpoint{{"a", ones_of_two}, {"b", count}, {"weight", ones_of_two}, {"count", count}, {"list", list}}
      .write(directory / "x");

  Variable a(zeros({2}));
  int b = 0;
  const auto restore = [&](const char* name, auto member) {
    Checkpoint{{"a", a}, {"b", b}, {name, member}}.restore(directory / "x");
  };
  CHECK_ERROR(ShapeError, restore("weight", Variable(zeros({3}))), "'weight'", "[2]", "[3]");
  CHECK_ERROR(DTypeError, restore("weight", Variable(zeros({2}, float64))), "'weight'", "float32", "float64");
  CHECK_ERROR(ShapeError, restore("weight", zeros({1})), "'weight'", "[2]", "[1]");
  CHECK_ERROR(DTypeError, restore("weight", zeros({2}, int8)), "'weight'", "int8");
  CHECK_ERROR(DTypeError, restore("weight", Node()), "'weight'", "an object");
  CHECK_ERROR(DTypeError, restore("count", Variable(zeros({}))), "'count'", "a variable");
  CHECK_ERROR(DTypeError, restore("count", std::int8_t{}), "'count'", "300");
  CHECK_ERROR(DTypeError, restore("count", 0.0), "'count'", "int32");
  CHECK_ERROR(DTypeError, restore("count", std::string()), "'count'", "a string");
  CHECK_ERROR(ShapeError, restore("list", 0.0), "'list'", "one number");
  CHECK_ERROR(ShapeError, restore("list", std::array<double, 2>()), "'list'", "2 elements");
  CHECK(same(a.value(), zeros({2})));
  CHECK(b == 0);
}

TEST_CASE("a tied variable is stored once, and restored by any of its names", "[checkpoint]") {
  const TemporaryDirectory directory;
  const Variable tied(ones({2}));
  Checkpoint{{"a", tied}, {"b", tied}}.write(directory / "tied");
  CHECK(load_safetensors(directory / "tied").size() == 1);

  Variable first(zeros({2}));
  Checkpoint{{"b", first}}.restore(directory / "tied").assert_consumed();
  CHECK(same(first.value(), ones({2})));

  const Variable second(zeros({2}));
  Checkpoint untied{{"a", first}, {"b", second}};
  untied.restore(directory / "tied").assert_consumed();
  first.assign_add(ones({}));
  CHECK(same(second.value(), ones({2})));

  untied.write(directory / "untied");
  Checkpoint retied{{"a", tied}, {"b", tied}};
  CHECK_ERROR(ValueError, retied.restore(directory / "untied"), "'a' and 'b'", "saved apart");
}

TEST_CASE("shared objects and cycles are stored once, and restored by any of their names", "[checkpoint]") {
  const TemporaryDirectory directory;
  const auto family = [] {
    auto parent = std::make_shared<Node>();
    parent->child = std::make_shared<Node>();
    parent->child->parent = parent;
    return parent;
  };
  const auto saved = family();
  saved->mark = 1;
  saved->child->mark = 2;
  saved->child->value.assign(ones({}));
  Checkpoint{{"parent", saved}, {"kid", saved->child}}.write(directory / "x");
  CHECK(load_safetensors(directory / "x").size() == 4);

  const auto restored = family();
  Checkpoint{{"renamed", restored}, {"kid", restored->child}}.restore(directory / "x").assert_consumed();
  CHECK(restored->mark == 1);
  CHECK(restored->child->mark == 2);
  CHECK(restored->child->value.item<int>() == 1);
}

TEST_CASE("a hand-written track() may pass copies and temporary objects", "[checkpoint]") {
  struct Packed : Trackable {
    void track(Tracker& tracker) override {
      for (std::size_t i = 0; i < marks.size(); ++i) {
        Node copy;
        copy.mark = marks[i];
        tracker(std::to_string(i), copy);
        marks[i] = copy.mark;
      }
    }
    std::array<int, 2> marks{};
  };
  const TemporaryDirectory directory;
  Packed packed;
  packed.marks = {3, 4};
  Checkpoint checkpoint{{"packed", packed}};
  checkpoint.write(directory / "x");
  packed.marks = {};
  checkpoint.restore(directory / "x").assert_consumed();
  CHECK(packed.marks == std::array{3, 4});
}

TEST_CASE("the status says what matched, and a partial restore warns unless expected", "[checkpoint]") {
  const TemporaryDirectory directory;
  int a = 1;
  int b = 2;
  Checkpoint{{"a", a}, {"b", b}}.write(directory / "x");
  const Warnings warnings;
  {
    const RestoreStatus subset = Checkpoint{{"a", a}}.restore(directory / "x");
    subset.assert_existing_objects_matched();
    CHECK_ERROR(ValueError, subset.assert_consumed(), "nothing received its 'b'");

    const RestoreStatus superset = Checkpoint{{"a", a}, {"b", b}, {"c", b}}.restore(directory / "x");
    superset.assert_nontrivial_match();
    CHECK_ERROR(ValueError, superset.assert_existing_objects_matched(), "no value for 'c'");
    CHECK_ERROR(ValueError, superset.assert_consumed(), "no value for 'c'");

    const RestoreStatus unrelated = Checkpoint{{"c", a}}.restore(directory / "x");
    CHECK_ERROR(ValueError, unrelated.assert_nontrivial_match(), "nothing in it matches");

    const RestoreStatus none = Checkpoint().restore(std::nullopt);
    CHECK_ERROR(ValueError, none.assert_nontrivial_match(), "no checkpoint");
    CHECK_ERROR(ValueError, none.assert_existing_objects_matched(), "no checkpoint");
    CHECK_ERROR(ValueError, none.assert_consumed(), "no checkpoint");

    Checkpoint{{"a", a}}.restore(directory / "x").expect_partial();
  }
  CHECK(warnings.messages.empty());
  Checkpoint{{"a", a}}.restore(directory / "x");
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"'b'", "expect_partial"}));
}

TEST_CASE("a partial restore warns before its file can be replaced", "[checkpoint]") {
  const TemporaryDirectory directory;
  int a = 1;
  int b = 2;
  Checkpoint{{"a", a}, {"b", b}}.write(directory / "x");
  const Warnings warnings;
  Checkpoint renamed{{"a", a}, {"c", b}};
  renamed.restore(directory / "x");
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"no value for 'c'", "'b'"}));

  Checkpoint subset{{"a", a}};
  subset.restore(directory / "x");
  CHECK(warnings.messages.size() == 1);
  subset.write(directory / "x");
  CHECK(warnings.messages.size() == 2);
}

TEST_CASE("an entry added later receives the latest restore's values", "[checkpoint]") {
  const TemporaryDirectory directory;
  Training saved;
  saved.checkpoint.write(directory / "early");
  saved.run(2);
  saved.checkpoint.write(directory / "late");

  Training later;
  Checkpoint checkpoint{{"adam", later.adam}};
  checkpoint.restore(directory / "early").expect_partial();
  const RestoreStatus status = checkpoint.restore(directory / "late");
  std::filesystem::remove(directory / "late");

  nn::Linear misfit(4, 4);
  CHECK_ERROR(ShapeError, checkpoint.add("layer", misfit), "'layer.weight'");
  checkpoint.add("layer", later.layer);
  status.assert_existing_objects_matched();
  later.noise = saved.noise;
  later.run(1);
  saved.run(1);

  // This must not wind the earlier entries back.
  random::Generator noise(0);
  checkpoint.add("noise", noise);
  status.assert_consumed();
  CHECK(noise.state().seed == 5);
  CHECK(later.adam.steps() == 3);
  CHECK(same(later.layer.weight.value(), saved.layer.weight.value()));
}

TEST_CASE("a checkpoint refuses names that clash, and slots without their variable", "[checkpoint]") {
  const TemporaryDirectory directory;
  Training training;
  int number = 0;
  CHECK_ERROR(ValueError, (Checkpoint{{"a", number}, {"a", number}}), "two entries", "'a'");
  CHECK_ERROR(ValueError, (Checkpoint{{"", number}}), "empty");
  const Checkpoint clash{{"layer", training.layer}, {"layer.bias", number}};
  CHECK_ERROR(ValueError, clash.write(directory / "x"), "two members", "'layer.bias'");

  const Checkpoint alone{{"adam", training.adam}};
  CHECK_ERROR(ValueError, alone.write(directory / "x"), "'adam.m'", "not in the checkpoint");
  CHECK(directory.names().empty());
  alone.write(directory / "x", {.skip_unreachable_slots = true});
  CHECK(load_safetensors(directory / "x").size() == 1);
}

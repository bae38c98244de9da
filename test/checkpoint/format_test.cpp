// The file format, and reading it without objects.
#include <array>
#include <complex>
#include <cstdlib>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "test/checkpoint/support.hpp"

using namespace std::string_literals;

namespace {

enum class Phase : std::uint8_t { warmup, decay };

struct Everything : Trackable {
  void fill() {
    flag = true;
    letter = 'q';
    count = -7;
    huge = std::numeric_limits<std::uint64_t>::max();
    best = -std::numeric_limits<double>::infinity();
    root = {0.1, -2};
    phase = Phase::decay;
    title = "null \"größe\"\n\0 12"s;
    bytes = "\xff\xfe";
    generator.set_state({huge, 2, 3});
    buffer = tensor({{1, 2}}, int16);
    losses = {0.5F, 0.25F};
    bits = {true, false, true};
    corner = {3, 4};
    words = {"", "1e5"};
    scores = {{"a.b", 0.1}, {"\x80", 0.2}};
    table = {{5, {1, 2}}};
    history = {{1, ones({2})}};
    named = {{"x.y", ones({})}};
    maybe = 4;
    cleared.reset();
    *boxed = 9;
  }

  void check_filled() const {
    Everything expected;
    expected.fill();
    const auto plain = [](const Everything& e) {
      return std::tie(e.flag, e.letter, e.count, e.huge, e.best, e.root, e.phase, e.title, e.bytes, e.losses,
                      e.bits, e.corner, e.words, e.scores, e.table, e.maybe, e.cleared, *e.boxed);
    };
    CHECK((plain(*this) == plain(expected)));
    CHECK(same(random::Generator(generator).uniform({4}), expected.generator.uniform({4})));
    CHECK(same(buffer, expected.buffer));
    CHECK(!undefined.defined());
    REQUIRE(history.size() == 1);
    CHECK(same(history[0].second, ones({2})));
    CHECK(same(named.at("x.y"), ones({})));
  }

  bool flag = false;
  char letter = 0;
  int count = 0;
  std::uint64_t huge = 0;
  double best = 0;
  std::complex<double> root;
  Phase phase = Phase::warmup;
  std::string title, bytes;
  random::Generator generator{0};
  Tensor buffer = zeros({0, 2}, int16), undefined;
  std::vector<float> losses{1, 2, 3};
  std::vector<bool> bits;
  std::array<std::uint16_t, 2> corner{};
  std::set<std::string> words{"stale"};
  std::map<std::string, double> scores;
  std::unordered_map<int, std::vector<int>> table;
  std::deque<std::pair<int, Tensor>> history;
  std::map<std::string, Tensor> named;
  std::optional<int> maybe, cleared = 1;
  std::unique_ptr<int> boxed = std::make_unique<int>(0);
  REEL_TRACK(flag, letter, count, huge, best, root, phase, title, bytes, generator, buffer, undefined, losses,
             bits, corner, words, scores, table, history, named, maybe, cleared, boxed)
};

struct Averages : Trackable {
  explicit Averages(const Variable& of) : weight(of) {}
  void track(Tracker& tracker) override { tracker.slot(weight, "mean", mean); }
  Variable weight, mean{zeros({2}, float64), false};
};

Tensor example_of(DType dtype) {
  const Tensor values = tensor({{0, 1, 100}});
  return is_complex(dtype) ? values.to(dtype) * full({}, std::complex(1.0, -2.0), dtype) : values.to(dtype);
}

/// Has a node of every kind, and a tensor of every dtype.
struct Specimen {
  void fill() {
    all.fill();
    weight.assign(tensor({1, 2}, float64));
    averages.mean.assign(tensor({0.5, 1.5}, float64));
    for (const DType dtype : all_dtypes) dtypes[to_string(dtype)] = example_of(dtype);
  }

  void check_filled() const {
    all.check_filled();
    CHECK(same(weight, {1, 2}));
    CHECK(same(averages.mean, {0.5, 1.5}));
    for (const DType dtype : all_dtypes) CHECK(same(dtypes.at(to_string(dtype)), example_of(dtype)));
  }

  Everything all;
  Variable weight{zeros({2}, float64)};
  Averages averages{weight};
  std::map<std::string, Tensor> dtypes;
  Checkpoint checkpoint{{"all", all},     {"twin", all},          {"weight", weight},
                        {"tied", weight}, {"averages", averages}, {"dtypes", dtypes}};
};

/// Written once, by a manager that saved a Specimen with the number 7 and the metric 0.25. Never regenerate
/// it.
fs::path version1() { return source_file("test/checkpoint/data/version1"); }
fs::path version1_file() { return version1() / "checkpoint-7.safetensors"; }

fs::path write_specimen(const fs::path& path) {
  Specimen saved;
  saved.fill();
  saved.checkpoint.write(path);
  return path;
}

}  // namespace

TEST_CASE("members of every kind are restored whole", "[checkpoint]") {
  const TemporaryDirectory directory;
  const RestoreOptions options = GENERATE(RestoreOptions{}, RestoreOptions{.spare_bytes = 0});
  Specimen restored;
  restored.checkpoint.restore(write_specimen(directory / "x"), options).assert_consumed();
  restored.check_filled();
}

TEST_CASE("a checkpoint and a record of format version 1 open", "[checkpoint]") {
  const Warnings warnings;
  Specimen restored;
  CheckpointManager manager(restored.checkpoint, version1());
  manager.restore_latest().value().assert_consumed();
  restored.check_filled();
  CHECK(restored.checkpoint.save_counter() == 1);
  CHECK(manager.best().value().path == version1_file());
  CHECK(manager.best().value().metric == 0.25);
  CHECK(warnings.messages.empty());

  std::set<std::string> kinds;
  for (const StoredValue& value : CheckpointReader(version1_file()).list()) kinds.insert(value.kind);
  CHECK(kinds == std::set<std::string>{"bytes", "list", "map", "none", "numbers", "tensor", "text", "uint64",
                                       "variable"});
}

TEST_CASE("the checksum of a tensor of several blocks is the documented one", "[checkpoint]") {
  const TemporaryDirectory directory;
  Tensor counting = arange(150'000).to(int32);
  Checkpoint{{"counting", counting}}.write(directory / "x");
  // From a script that follows the manual, and calls xxHash itself.
  CHECK(read_file(directory / "x").find("37fc4f02c3efdc76") < 1000);
}

TEST_CASE("a checkpoint of a later format version is refused", "[checkpoint]") {
  CHECK_ERROR(IoError, Checkpoint().restore(source_file("test/checkpoint/data/version2.safetensors")),
              "version 2");
}

TEST_CASE("Python's safetensors opens a checkpoint with every dtype", "[checkpoint][oracle]") {
  const TemporaryDirectory directory;
  const char* chosen = std::getenv("REEL_ORACLE_PYTHON");
  const std::string python = chosen != nullptr ? chosen : "python3";
  const int status = run_program({python, source_file("test/checkpoint/open_with_safetensors.py"),
                                  write_specimen(directory / "x"), version1_file()});
  if (status == 77 || status == 127) {
    REEL_SKIP(python + " lacks safetensors or NumPy; REEL_ORACLE_PYTHON can name a Python that has them");
  }
  CHECK(status == 0);
}

TEST_CASE("a reader lists a checkpoint's values, and reads single ones", "[checkpoint]") {
  const CheckpointReader reader(version1_file());
  std::map<std::string, StoredValue> listed;
  for (const StoredValue& value : reader.list()) listed[value.path] = value;
  CHECK(listed.at("weight").dtype == float64);
  CHECK(listed.at("weight").shape == Shape{2});
  CHECK(listed.at("dtypes.complex128").dtype == complex128);
  CHECK(listed.at("dtypes.complex128").shape == Shape{1, 3});
  CHECK(!listed.at("all.title").dtype);
  CHECK(!listed.contains("tied"));

  CHECK(same(reader.read("weight"), tensor({1, 2}, float64)));
  CHECK(reader.read<std::vector<double>>("tied") == std::vector{1.0, 2.0});
  CHECK(same(reader.read("tied@averages.mean"), {0.5, 1.5}));
  CHECK(reader.read<std::int64_t>("twin.count") == -7);
  CHECK(same(reader.read("all.losses"), {0.5, 0.25}));
  CHECK(reader.read<std::string>("all.bytes") == "\xff\xfe");
  CHECK(reader.read<std::map<std::string, double>>("all.scores").at("a.b") == 0.1);
  CHECK(reader.read<random::Generator>("all.generator").state().position == 3);
  CHECK(!reader.read<std::optional<int>>("all.cleared"));

  CHECK(reader.contains("twin.named.x.y"));
  CHECK(!reader.contains("all"));
  CHECK(!reader.contains("twin.absent"));
  CHECK_ERROR(ValueError, reader.read("all.absent"), "checkpoint-7", "no value at 'all.absent'");
  CHECK_ERROR(DTypeError, reader.read<std::string>("weight"), "'weight'", "a string");
  CHECK_ERROR(DTypeError, reader.read("all.huge"), "'all.huge'", "past int64");
  CHECK_ERROR(DTypeError, reader.read<unsigned>("all.count"), "-7");
  CHECK_ERROR(ShapeError, reader.read<double>("weight"), "one number", "[2]");
}

TEST_CASE("a reader checks what it reads, and the rest when asked", "[checkpoint]") {
  const TemporaryDirectory directory;
  int first = 1;
  int last = 2;
  Checkpoint{{"first", first}, {"last", last}}.write(directory / "x");
  const CheckpointReader reader(directory / "x");
  reader.verify();
  damage(directory / "x");
  CHECK(reader.read<int>("first") == 1);
  CHECK_ERROR(IoError, reader.read<int>("last"), "checksum of 'last'");
  CHECK_ERROR(IoError, reader.verify(), "checksum of 'last'");
  CHECK_ERROR(IoError, CheckpointReader(directory / "absent"), "absent", "No such file");
}

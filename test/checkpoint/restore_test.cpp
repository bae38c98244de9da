// What a restore costs, what it undoes, and what it offers to users' own types.
#include <functional>
#include <optional>
#include <stdexcept>

#include "test/checkpoint/support.hpp"

namespace {

/// Its tensors grow, and are absent until the first one.
struct Lookup : Trackable {
  void track(Tracker& tracker) override { tracker.resizable("ids", ids); }
  void after_restore() override {
    ++restores;
    rows = ids.defined() ? ids.size() : 0;
  }

  Tensor ids;
  std::int64_t rows = 0;
  int restores = 0;
};

/// Builds its layer, and that one's slot, at first use.
struct Lazy : Trackable {
  void build() {
    layer.emplace(3, 2);
    momentum.emplace(zeros({2, 3}), false);
  }
  void track(Tracker& tracker) override {
    tracker("uses", uses);
    tracker("layer", layer);
    if (momentum) tracker.slot(layer->weight, "momentum", *momentum);
  }
  void after_restore() override { ++restores; }

  int uses = 0, restores = 0;
  std::optional<nn::Linear> layer;
  std::optional<Variable> momentum;
};

/// How much more memory than at its start `work` had tensors take.
std::size_t extra_memory(const std::function<void()>& work) {
  reset_peak_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  work();
  return memory_stats().peak_bytes_in_use - before;
}

}  // namespace

TEST_CASE("saving takes no second copy, nor does restoring beyond the spare bytes", "[checkpoint]") {
  const TemporaryDirectory directory;
  const ThreadCount threads(2);
  constexpr std::int64_t size = 1'000'003;
  constexpr std::size_t bytes = 4 * size;
  const Tensor saved = arange(size).to(float32);
  Variable weight(saved + 0);
  Checkpoint checkpoint{{"weight", weight}};
  CheckpointManager manager(checkpoint, directory.path(), {.restore = {.spare_bytes = bytes - 1}});
  CHECK(extra_memory([&] { manager.save(); }) < bytes / 4);
  CHECK(extra_memory([&] {
          manager.save_in_background();
          manager.wait();
        }) < bytes / 4);

  weight.assign(zeros({size}));
  CHECK(extra_memory([&] { manager.restore_latest(); }) < bytes / 4);
  CHECK(max(abs(weight - saved)).item<float>() == 0);
  CHECK(extra_memory([&] { checkpoint.restore(manager.latest(), {.spare_bytes = bytes}); }) >= bytes);
}

TEST_CASE("a restore over the old values spares those that something else holds", "[checkpoint]") {
  const TemporaryDirectory directory;
  const Variable one(ones({500}));
  const Variable two(full({500}, 2.0, float32));
  Checkpoint{{"a", one}, {"b", two}, {"c", two}}.write(directory / "x");

  const Variable held(zeros({500}));
  const Tensor snapshot = held.value();
  const Variable first_sharer(zeros({500}));
  const Variable second_sharer(first_sharer.value());
  Checkpoint{{"a", first_sharer}, {"b", second_sharer}, {"c", held}}.restore(directory / "x",
                                                                             {.spare_bytes = 0});
  CHECK(same(snapshot, zeros({500})));
  CHECK(same(first_sharer, one.value()));
  CHECK(same(second_sharer, two.value()));
  CHECK(same(held, two.value()));
}

TEST_CASE("a file that goes bad after its check is reported, or with spare bytes does no harm",
          "[checkpoint]") {
  // Its second walk comes between the check and the assignment.
  struct Saboteur : Trackable {
    void track(Tracker& /*tracker*/) override {
      if (--walks_left == 0) damage(path);
    }
    fs::path path;
    int walks_left = 0;
  };
  const TemporaryDirectory directory;
  Saboteur saboteur;
  saboteur.path = directory / "x";
  int step = 0;
  Variable weight(ones({4}));
  Checkpoint checkpoint{{"saboteur", saboteur}, {"step", step}, {"weight", weight}};
  const auto restore = [&](std::size_t spare_bytes) {
    step = 1;
    checkpoint.write(saboteur.path);
    step = 2;
    weight.assign(zeros({4}));
    saboteur.walks_left = 2;
    checkpoint.restore(saboteur.path, {spare_bytes});
  };
  restore(RestoreOptions::unlimited);
  CHECK(same(weight, ones({4})));
  CHECK_ERROR(IoError, restore(0), "half restored", "checksum of 'weight'");
  CHECK(step == 2);
}

TEST_CASE("a track() that throws at a restored value undoes the restore", "[checkpoint]") {
  struct Picky : Trackable {
    void track(Tracker& tracker) override {
      int stored = version;
      tracker("version", stored);
      if (stored != version) throw std::runtime_error("another version");
    }
    int version = 1;
  };
  const TemporaryDirectory directory;
  Picky picky;
  std::vector<int> history{1, 2};
  Variable weight(ones({2}));
  Checkpoint checkpoint{{"history", history}, {"weight", weight}, {"picky", picky}};
  checkpoint.write(directory / "x");
  picky.version = 2;
  history = {3};
  weight.assign(zeros({2}));
  CHECK_ERROR(std::runtime_error, checkpoint.restore(directory / "x", {.spare_bytes = 0}), "another version");
  CHECK(history == std::vector{3});
  CHECK(same(weight, zeros({2})));
}

TEST_CASE("a resizable tensor takes whatever was stored, and after_restore follows", "[checkpoint]") {
  struct Holder : Trackable {
    void after_restore() override { rows_seen = table.rows; }
    Lookup table;
    std::int64_t rows_seen = -1;
    REEL_TRACK(table)
  };
  const TemporaryDirectory directory;
  Holder holder;
  Lookup other;
  Checkpoint checkpoint{{"holder", holder}};
  checkpoint.write(directory / "absent");
  holder.table.ids = arange(3);
  Checkpoint{{"holder", holder}, {"other", other}}.write(directory / "three");
  CHECK(holder.table.restores == 0);

  holder.table.ids = zeros({5, 2});
  const RestoreStatus status = checkpoint.restore(directory / "three");
  CHECK(same(holder.table.ids, arange(3)));
  CHECK(holder.rows_seen == 3);
  checkpoint.add("other", other);
  status.assert_consumed();
  CHECK(holder.table.restores == 1);
  CHECK(other.restores == 1);

  checkpoint.restore(directory / "absent").expect_partial();
  CHECK(!holder.table.ids.defined());
  CHECK(holder.rows_seen == 0);
  CHECK(other.restores == 1);
}

TEST_CASE("restore_pending serves members that were built after the restore, once", "[checkpoint]") {
  const TemporaryDirectory directory;
  Lazy saved;
  saved.build();
  saved.uses = 4;
  saved.momentum->assign(ones({2, 3}));
  int extra = 0;
  Checkpoint{{"lazy", saved}, {"extra", extra}}.write(directory / "x");

  Lazy lazy;
  Checkpoint checkpoint{{"lazy", lazy}};
  checkpoint.restore_pending();
  const RestoreStatus status = checkpoint.restore(directory / "x", {.spare_bytes = 0});
  lazy.build();
  ++lazy.uses;
  checkpoint.restore_pending();
  CHECK(same(lazy.layer->weight, saved.layer->weight.value()));
  CHECK(same(*lazy.momentum, ones({2, 3})));
  CHECK(lazy.uses == 5);
  CHECK(lazy.restores == 2);
  status.assert_existing_objects_matched();

  // A layer that replaces a restored one, as in fine-tuning, keeps its own values.
  lazy.build();
  const Tensor fresh = lazy.layer->weight.value();
  checkpoint.restore_pending();
  checkpoint.add("extra", extra);
  CHECK(same(lazy.layer->weight, fresh));
  CHECK(same(*lazy.momentum, zeros({2, 3})));
  CHECK(lazy.restores == 2);
  CHECK_ERROR(ValueError, status.assert_consumed(), "no value for", "'lazy.layer.weight'");
}

TEST_CASE("an optimizer that is made after the restore has its slots before its first step", "[checkpoint]") {
  const TemporaryDirectory directory;
  Training saved;
  saved.run(3);
  saved.checkpoint.write(directory / "x");

  Training later;
  Checkpoint checkpoint{{"layer", later.layer}, {"noise", later.noise}};
  const RestoreStatus status = checkpoint.restore(directory / "x", {.spare_bytes = GENERATE(0U, 1000U)});
  checkpoint.add("adam", later.adam);
  status.assert_consumed();
  later.run(2);
  saved.run(2);
  CHECK(same(later.layer.weight, saved.layer.weight.value()));
}

TEST_CASE("the status notices an entry that is added after every value was used", "[checkpoint]") {
  const TemporaryDirectory directory;
  int step = 1;
  const Variable late(zeros({2}));
  Checkpoint checkpoint{{"step", step}};
  checkpoint.write(directory / "x");
  const RestoreStatus status = checkpoint.restore(directory / "x");
  status.assert_consumed();
  checkpoint.add("late", late);
  CHECK_ERROR(ValueError, status.assert_existing_objects_matched(), "no value for 'late'");
}

TEST_CASE("an entry's name may be the path of a part", "[checkpoint]") {
  const TemporaryDirectory directory;
  Lazy saved;
  saved.build();
  Checkpoint{{"lazy", saved}}.write(directory / "x");
  nn::Linear part(3, 2);
  const RestoreStatus status = Checkpoint{{"lazy.layer", part}}.restore(directory / "x");
  status.expect_partial();
  status.assert_existing_objects_matched();
  CHECK(same(part.weight, saved.layer->weight.value()));
}

TEST_CASE("the global generator resumes its stream", "[checkpoint]") {
  const TemporaryDirectory directory;
  Checkpoint checkpoint{{"random", random::global_generator()}};
  checkpoint.write(directory / "x");
  const Tensor first = random::normal({5});
  checkpoint.restore(directory / "x").assert_consumed();
  CHECK(same(random::normal({5}), first));
}

#include <algorithm>
#include <sstream>

#include "test/support/file_size_limit.hpp"
#include "test/train/support.hpp"

TEST_CASE("checkpoints are saved by steps or by seconds", "[train]") {
  const TemporaryDirectory directory;
  double now = 100;
  Counting run(directory.path(), {.clock = [&] { return now; }});
  run.during_step = [&](std::int64_t /*step*/) { now += 25; };
  const bool by_seconds = GENERATE(false, true);
  run.trainer.add(hooks::Checkpoints(by_seconds ? HookInterval{.seconds = 60} : HookInterval{.steps = 4}));
  run.trainer.train({.max_steps = 10});
  CHECK(saved_steps(directory.path()) == (by_seconds ? Steps{3, 6, 9, 10} : Steps{4, 8, 10}));

  CHECK_ERROR(ValueError, hooks::Checkpoints(HookInterval{}), "Checkpoints", "steps or seconds");
  CHECK_ERROR(ValueError, hooks::Log({.steps = 0}), "Log", "steps");
  CHECK_ERROR(ValueError, hooks::Summaries({.seconds = not_a_number}), "Summaries", "seconds");
  Trainer homeless([] { return ones({}); });
  homeless.add(hooks::Checkpoints({.steps = 1}));
  CHECK_ERROR(ValueError, homeless.train(), "no directory");
}

TEST_CASE("the NaN guard lets no bad state replace a good checkpoint", "[train]") {
  const TemporaryDirectory directory;
  Tensor mask = tensor({0, -infinity}), statistic = zeros({2});
  Counting run(directory.path(),
               {.state = {{"mask", mask}, {"statistic", statistic}}, .manager = {.max_to_keep = 1}});
  run.trainer.add(hooks::Checkpoints({.steps = 4}));
  run.trainer.add(hooks::NanGuard({.steps = 1000}));
  const auto spoil_weight_at = [&](std::int64_t bad, double value) {
    run.during_step = [&run, bad, value](std::int64_t step) {
      if (step == bad) run.weight.assign(full({}, value));
    };
  };

  SECTION("a bad loss is found before the next save") {
    spoil_weight_at(5, not_a_number);
    CHECK_ERROR(ValueError, run.trainer.train({.max_steps = 20}), "NanGuard", "NaN at step 6");
  }
  SECTION("the last update is bad, though every loss was finite") {
    spoil_weight_at(7, infinity);
    CHECK_ERROR(ValueError, run.trainer.train({.max_steps = 7}), "'weight'", "step 7");
    CHECK_ERROR(ValueError, run.trainer.request_save(), "'weight'");
    CHECK_ERROR(ValueError, run.trainer.train({.steps = 1}), "infinite at step 8");
  }
  SECTION("what goes bad is not trained") {
    run.during_step = [&](std::int64_t step) {
      if (step == 6) statistic = statistic / 0;
    };
    CHECK_ERROR(ValueError, run.trainer.train({.max_steps = 20}), "'statistic'", "step 8");
  }
  CHECK(saved_steps(directory.path()) == Steps{4});
}

TEST_CASE("the NaN guard reads the losses only when it is due, or at the end", "[train]") {
  Trainer trainer([&] { return tensor(trainer.step() % 10 == 2 ? not_a_number : 1.0); });
  trainer.add(hooks::NanGuard({.steps = 10}));
  CHECK_ERROR(ValueError, trainer.train(), "step 3");
  CHECK(trainer.step() == 10);
  CHECK_ERROR(ValueError, trainer.train({.steps = 5}), "step 13");
}

TEST_CASE("early stopping resumes, and the best checkpoint is kept", "[train]") {
  const TemporaryDirectory directory;
  const std::vector<double> losses{not_a_number, 5, 3, 2.95, 4, not_a_number, 1, 9, 9, 9, 9};
  const double sign = GENERATE(1, -1);
  const auto train = [&](int patience, int max_steps, std::int64_t best_saved) {
    const KeepBest keep = sign > 0 ? KeepBest::lowest() : KeepBest::highest();
    Counting run(directory.path(), {.manager = {.max_to_keep = 1, .keep_best = keep}, .rank_by = "loss"});
    run.trainer.add((sign > 0 ? hooks::EarlyStopping::lowest : hooks::EarlyStopping::highest)(
        "loss", {.patience = patience, .min_delta = 0.1}));
    run.trainer.add(hooks::Evaluate(
        {.steps = 10}, [&] { return TrainReport{{"loss", sign * losses.at(run.trainer.step() / 10 - 1)}}; }));
    const TrainResult result = run.trainer.train({.max_steps = max_steps});
    CHECK((result.reason == StopReason::requested) == (result.step < max_steps));
    run.trainer.restore_best().value().assert_consumed();
    CHECK(run.weight.item<std::int64_t>() == best_saved);
    return result.step;
  };
  CHECK(train(2, 55, 40) == 55);
  CHECK(train(2, 999, 40) == 60);
  CHECK(train(2, 999, 40) == 60);
  CHECK(train(3, 999, 70) == 110);
}

TEST_CASE("the best checkpoint keeps its rank when it is restored and saved again", "[train]") {
  const TemporaryDirectory directory;
  const TrainerOptions options{.manager = {.max_to_keep = 1, .keep_best = KeepBest::lowest()},
                               .rank_by = "loss"};
  const auto train = [&](Counting& run) {
    run.trainer.add(
        hooks::Evaluate({.steps = 1}, [&run] { return TrainReport{{"loss", run.weight.item<double>()}}; }));
    run.trainer.train({.steps = 3});
    REQUIRE(run.trainer.restore_best().has_value());
    CHECK(run.trainer.step() == 1);
    run.trainer.request_save();
  };
  Counting first(directory.path(), options), rerun(directory.path(), options);
  train(first);
  CHECK(saved_steps(directory.path()) == Steps{1});
  train(rerun);
}

TEST_CASE("a figure reported at the start ranks the state before the first step", "[train]") {
  struct Baseline : Hook {
    void on_start(Trainer& trainer) override { trainer.report({{"loss", 1}}); }
  };
  const TemporaryDirectory directory;
  Counting run(directory.path(), {.manager = {.keep_best = KeepBest::lowest()}, .rank_by = "loss"});
  run.trainer.add(Baseline());
  run.trainer.add(hooks::Evaluate({.steps = 2}, [] { return TrainReport{{"loss", 2}}; }));
  run.trainer.train({.steps = 2});
  CHECK(saved_steps(directory.path()) == Steps{0, 2});
  REQUIRE(run.trainer.restore_best().has_value());
  CHECK(same(run.weight, 0));
}

TEST_CASE("a figure that is never reported brings a warning", "[train]") {
  const TemporaryDirectory directory;
  const Warnings warnings;
  Counting run(directory.path(), {.manager = {.keep_best = KeepBest::lowest()}, .rank_by = "los"});
  run.trainer.add(hooks::EarlyStopping::lowest("lost"));
  run.trainer.add(hooks::Evaluate({.steps = 1}, [] { return TrainReport{{"loss", 1}}; }));
  run.trainer.train({.steps = 3});
  REQUIRE(warnings.messages.size() == 2);
  CHECK(mentions(warnings.messages[0], {"EarlyStopping", "'lost'"}));
  CHECK(mentions(warnings.messages[1], {"rank_by", "'los'"}));
}

TEST_CASE("an evaluation leaves the modes and the random generator as they were", "[train]") {
  struct Net : nn::Module {
    nn::Linear fixed{1, 1}, learning{1, 1};
    REEL_TRACK(fixed, learning)
  } net;
  net.fixed.eval();
  const random::State before = random::state();
  Trainer trainer([] { return ones({}); });
  trainer.add(hooks::Evaluate({.steps = 1}, net, [&] {
    CHECK(!net.learning.is_training());
    if (trainer.step() == 2) throw ValueError("bad data");
    return TrainReport{{"draw", random::normal({}).item<double>()}};
  }));
  CHECK_ERROR(ValueError, trainer.train(), "bad data");
  CHECK((net.is_training() && net.learning.is_training() && !net.fixed.is_training()));
  CHECK(random::state() == before);
}

TEST_CASE("the log gives mean losses, reports, and how the run began and ended", "[train]") {
  const TemporaryDirectory directory;
  Counting(directory.path()).trainer.train({.steps = 1});
  std::ostringstream out;
  Counting run(directory.path());
  run.trainer.add(hooks::Log({.steps = 4}, {.out = &out}));
  run.trainer.add(hooks::Evaluate({.steps = 5}, [] { return TrainReport{{"a{}", 0.25}, {"b", 100}}; }));
  run.trainer.train({.max_steps = 6});
  CHECK(out.str() ==
        "resuming after step 1\nstep 4  train/loss 3.000\nstep 5  a{} 0.2500  b 100.0\n"
        "step 6  train/loss 5.500\nfinished after step 6; the checkpoint is " +
            (directory / "checkpoint-6.safetensors").string() + "\n");
}

TEST_CASE("progress is shown by epochs, by steps, or with no end", "[train]") {
  const auto shown = [](std::optional<Dim> steps_per_epoch, StepLimits limits) {
    const TemporaryDirectory directory;
    Counting(directory.path()).trainer.train({.steps = 6});
    std::ostringstream out;
    Counting run(directory.path());
    run.trainer.add(hooks::Progress({.steps_per_epoch = steps_per_epoch, .out = &out}));
    run.trainer.add(hooks::Every({.steps = 30}, [](Trainer& trainer) { trainer.request_stop(); }));
    run.trainer.train(limits);
    return out.str();
  };
  const std::string epochs = shown(10, {.max_steps = 25});
  CHECK(epochs.starts_with("epoch 1/3  8/10  loss 7.500"));
  CHECK(mentions(epochs, {"epoch 2/3  10/10  loss 19.50  took", "epoch 3/3  5/5"}));
  CHECK(std::ranges::count(epochs, '\n') == 2 + 5 + 5);
  CHECK(mentions(shown({}, {.steps = 14}), {"step  8/20", "step  20/20"}));
  CHECK(mentions(shown(10, {}), {"epoch 3  10/10"}));
  CHECK(shown({}, {}).starts_with("step  7  loss 7.000"));
}

TEST_CASE("a full disk costs summaries, but not the training", "[train]") {
  const TemporaryDirectory directory;
  const Warnings warnings;
  Trainer trainer([] { return ones({}); });
  trainer.add(hooks::Summaries({.steps = 1}, {.directory = directory.path()}));
  {
    const FileSizeLimit limit(300);
    trainer.train({.steps = 50});
  }
  CHECK(trainer.step() == 50);
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"tfevents", "summaries will be missing"}));
}

TEST_CASE("a failure to read in the user's own summaries is not taken for a full disk", "[train]") {
  const TemporaryDirectory directory;
  Trainer trainer([] { return ones({}); });
  const auto write = [](summary::Writer& /*writer*/, std::int64_t /*step*/) { throw IoError("no samples"); };
  trainer.add(hooks::Summaries({.steps = 1}, {.directory = directory.path(), .write = write}));
  CHECK_ERROR(IoError, trainer.train({.steps = 2}), "no samples");
}

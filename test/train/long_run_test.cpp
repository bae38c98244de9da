// Whole runs: a model, an optimizer, a dataset and the hooks together.
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <ostream>
#include <stdexcept>

#include "test/train/support.hpp"

namespace {

struct Net : nn::Module {
  nn::Linear hidden{4, 8}, out{8, 3};
  nn::Dropout drop{0.3};
  REEL_TRACK(hidden, drop, out)
  Tensor operator()(const Tensor& x) const { return out(drop(relu(hidden(x)))); }
};

/// What one process would hold. An epoch has 7 batches.
struct Job {
  explicit Job(const std::filesystem::path& directory)
      : trainer(datasets::from_tensors(features, labels).shuffle(20).batch(8).repeat().prefetch(3),
                [this](const Tensor& x, const Tensor& y) { return step(x, y); },
                {.state = {{"net", net}, {"adam", adam}, {"accuracy", accuracy}}, .directory = directory}) {}

  Tensor step(const Tensor& x, const Tensor& y) {
    GradientTape tape;
    const Tensor logits = net(x);
    Tensor loss = cross_entropy(logits, y);
    adam.apply(tape.gradient(loss));
    accuracy.update(logits, y);
    return loss;
  }

  hooks::Evaluate evaluation(int steps) {
    return {{.steps = steps}, net, [this] {
              return TrainReport{{"loss", cross_entropy(net(features), labels).item<double>()}};
            }};
  }

  Tensor features = sample({50, 4}, float32), labels = argmax(features(colon, Slice(0, 3)), 1);
  Net net;
  optim::Adam adam{net.parameters(), {.learning_rate = 0.01}};
  metrics::Accuracy accuracy;
  Trainer trainer;
};

std::int64_t heap_bytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = ::mallinfo2();
#else
  const auto heap = ::mallinfo();
#endif
  return static_cast<std::int64_t>(heap.uordblks) + static_cast<std::int64_t>(heap.hblkhd);
}

}  // namespace

TEST_CASE("training ends when the data does, and a rerun adds nothing", "[train]") {
  const TemporaryDirectory directory;
  Steps seen;
  const auto train = [&](StepLimits limits) {
    const auto step = [&](std::int64_t element) { return tensor(seen.emplace_back(element)); };
    int unused = 0;
    return Trainer(datasets::range(3).repeat(2), step,
                   {.state = {{"x", unused}}, .directory = directory.path()})
        .train(limits);
  };
  CHECK(train({.steps = 2}).reason == StopReason::step_limit);
  const TrainResult result = train({.max_steps = 100});
  CHECK(result.reason == StopReason::end_of_data);
  CHECK(result.checkpoint == directory / "checkpoint-6.safetensors");
  CHECK(train({}).steps_taken == 0);
  CHECK(seen == Steps{0, 1, 2, 0, 1, 2});
}

TEST_CASE("resuming in mid-epoch, with shuffle, prefetch and dropout, gives the same bits",
          "[train][threads]") {
  const TemporaryDirectory directory;
  // Each run starts from its own seed, so all that carries over has come from the checkpoint.
  const auto train = [&](const char* name, int seed, int signal_step, int crash_step) {
    random::seed(seed);
    Job job(directory / name);
    job.trainer.add(hooks::Checkpoints({.steps = 4}));
    job.trainer.add(job.evaluation(4));
    job.trainer.add(hooks::EarlyStopping::lowest("loss", {.patience = 100}));
    job.trainer.add(hooks::Every({.steps = 1}, [&](Trainer& trainer) {
      if (trainer.step() == signal_step) std::raise(SIGINT);
      if (trainer.step() == crash_step) throw std::runtime_error("crash");
    }));
    return job.trainer.train({.max_steps = 30});
  };
  const CheckpointReader unbroken(*train("unbroken", 1, 0, 0).checkpoint);
  CHECK(train("broken", 1, 10, 0).step == 10);
  CHECK_ERROR(std::runtime_error, train("broken", 2, 0, 19), "crash");
  const TrainResult result = train("broken", 3, 0, 0);
  CHECK(result.steps_taken == 30 - 16);

  const CheckpointReader resumed(*result.checkpoint);
  int compared = 0;
  for (const StoredValue& value : unbroken.list()) {
    if (!value.dtype || value.kind == "uint64") continue;
    CAPTURE(value.path);
    CHECK(same(resumed.read(value.path), unbroken.read(value.path)));
    ++compared;
  }
  CHECK(compared > 4 * 3);
  CHECK((resumed.read<random::Generator>("trainer.random").state() ==
         unbroken.read<random::Generator>("trainer.random").state()));
}

TEST_CASE("memory is flat over 100,000 steps", "[train][memory]") {
  {
    const std::int64_t before = heap_bytes();
    const std::vector<char> probe(1 << 20);
    if (heap_bytes() - before < 1 << 20)
      REEL_SKIP("malloc is not glibc's, as under a sanitizer, and keeps no count");
  }
  const TemporaryDirectory directory;
  std::ostream nowhere(nullptr);
  Job job(directory.path());
  Trainer& trainer = job.trainer;
  trainer.add(hooks::Progress({.steps_per_epoch = 70, .out = &nowhere}));
  trainer.add(hooks::Log({.steps = 50}, {.out = &nowhere}));
  trainer.add(hooks::NanGuard());
  trainer.add(hooks::Checkpoints({.steps = 2500}));
  trainer.add(hooks::Summaries({.steps = 100}, {.write = [&](summary::Writer& writer, std::int64_t step) {
                                 writer.histogram("weight", job.net.out.weight, step);
                                 writer.image("picture", job.net.out.weight, step);
                               }}));
  trainer.add(job.evaluation(100));
  trainer.add(hooks::EarlyStopping::lowest("loss", {.patience = 2000}));  // more than there are evaluations
  Steps heap;
  heap.reserve(130);
  trainer.add(hooks::Every({.steps = 1000}, [&](Trainer& /*trainer*/) { heap.push_back(heap_bytes()); }));
  // The first 30,000 fill this thread's bounded cache with small blocks from the prefetching thread.
  REQUIRE(trainer.train({.max_steps = 130'000}).step == 130'000);

  // The least of ten readings, as the batches in flight vary. A leak of a byte a step would be 90,000.
  const auto level = [&](int first) {
    return *std::min_element(heap.begin() + first, heap.begin() + first + 10);
  };
  CAPTURE(heap);
  CHECK(level(120) - level(30) < 32'000);
}

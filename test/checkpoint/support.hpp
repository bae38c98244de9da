// What the checkpoint tests share.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "test/support/files.hpp"
#include "test/support/testing.hpp"

namespace reel::testing::checkpoints {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

struct Training {
  void run(int steps) {
    for (int step = 0; step < steps; ++step) {
      adam.minimize([&] { return sum(square(layer(noise.normal({4, 3})) - 1)); });
    }
  }

  nn::Linear layer{3, 2};
  optim::Adam adam{layer.parameters(), {.learning_rate = optim::cosine_decay(0.1, 5)}};
  random::Generator noise{5};
  // The optimizer comes before its variables.
  Checkpoint checkpoint{{"adam", adam}, {"layer", layer}, {"noise", noise}};
};

/// What one process would hold. Every element of its weight equals its step.
struct Run {
  explicit Run(const fs::path& directory, ManagerOptions options = {.max_to_keep = 2},
               std::int64_t size = 1000)
      : weight(zeros({size})), manager(checkpoint, directory, std::move(options)) {}

  void go_to(int new_step) {
    weight.assign_add(full({}, static_cast<double>(new_step - step), float32));
    step = new_step;
  }
  fs::path save(int new_step, SaveOptions options = {}) {
    go_to(new_step);
    return manager.save(options);
  }
  /// The step that `status` brought back, or -1 if the weight is of another.
  int restored(const std::optional<RestoreStatus>& status) const {
    status.value().assert_consumed();
    return min(weight).item<int>() == step && max(weight).item<int>() == step ? step : -1;
  }
  int restore_latest() { return restored(manager.restore_latest()); }
  int restore_best() { return restored(manager.restore_best()); }

  int step = 0;
  Variable weight;
  Checkpoint checkpoint{{"step", step}, {"weight", weight}};
  CheckpointManager manager;
};

/// The sorted names of a manager's directory that holds these checkpoints.
inline Names directory_of(const std::vector<int>& numbers) {
  Names names{"checkpoints.record"};
  for (const int number : numbers) names.push_back("checkpoint-" + std::to_string(number) + ".safetensors");
  std::sort(names.begin(), names.end());
  return names;
}

/// Flips a bit of the last byte, in place.
inline void damage(const fs::path& path) {
  const char last = read_file(path).back();
  std::fstream(path, std::ios::binary | std::ios::in | std::ios::out)
      .seekp(-1, std::ios::end)
      .put(static_cast<char>(last ^ 1));
}

/// Runs a program, and gives its exit status: 127 if it is not there, and -1 if it was killed.
inline int run_program(Names words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  if (::posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0) return 127;
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace reel::testing::checkpoints

using namespace reel::testing::checkpoints;

// Crashes, full disks, damage and rival writers.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <new>
#include <random>
#include <thread>

#include "test/checkpoint/support.hpp"
#include "test/support/file_size_limit.hpp"

namespace {

/// A number that forked processes share.
class SharedNumber {
 public:
  SharedNumber()
      : memory_(::mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                       -1, 0)),
        number_(new(memory_) std::atomic<int>(0)) {}
  SharedNumber(const SharedNumber&) = delete;
  SharedNumber& operator=(const SharedNumber&) = delete;
  ~SharedNumber() { ::munmap(memory_, sizeof(std::atomic<int>)); }

  std::atomic<int>& operator*() const { return *number_; }

 private:
  void* memory_;
  std::atomic<int>* number_;
};

/// Runs `work` in a child process, which exits with 0 unless that throws.
template <class Work>
pid_t in_child(const Work& work) {
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

/// Leaves it to be waited for.
bool has_ended(pid_t child) {
  siginfo_t info{};
  return ::waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int status_of(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

/// Calls `check` with the file damaged at each byte in turn, and cut at each; returns how often it said no.
template <class Check>
int failures_under_damage(const fs::path& path, const Check& check) {
  const std::string intact = read_file(path);
  int failures = 0;
  for (std::size_t at = 0; at < intact.size(); ++at) {
    std::string flipped = intact;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    for (const std::string& bytes : {flipped, intact.substr(0, at)}) {
      write_file(path, bytes);
      if (!check()) ++failures;
    }
  }
  write_file(path, intact);
  return failures;
}

}  // namespace

TEST_CASE("any flipped bit or cut is detected, and changes nothing", "[checkpoint]") {
  const TemporaryDirectory directory;
  const Variable weight(ones({2}));
  int count = 1;
  std::string unused = "\xff";
  Checkpoint{{"weight", weight}, {"count", count}, {"unused", unused}}.write(directory / "x");
  const std::string intact = read_file(directory / "x");
  REQUIRE(intact.find("} ") != std::string::npos);  // the header has padding to damage

  Variable target(zeros({2}));
  count = 0;
  Checkpoint checkpoint{{"weight", target}, {"count", count}};
  std::size_t detected = 0;
  const auto restore = [&](const std::string& bytes) {
    write_file(directory / "x", bytes);
    for (const std::size_t spare_bytes : {std::size_t{0}, RestoreOptions::unlimited}) {
      if (throws<IoError>([&] { checkpoint.restore(directory / "x", {spare_bytes}); }, {"/x: "})) ++detected;
    }
  };
  for (std::size_t at = 0; at < intact.size(); ++at) {
    for (const int mask : {1, 1 << (1 + at % 7)}) {
      std::string damaged = intact;
      damaged[at] = static_cast<char>(damaged[at] ^ mask);
      restore(damaged);
    }
    restore(intact.substr(0, at));
  }
  restore(intact + ' ');
  CHECK(detected == 2 * (3 * intact.size() + 1));
  CHECK(count == 0);
  CHECK(same(target.value(), zeros({2})));

  std::string damaged = intact;
  damaged.back() ^= 1;
  CHECK_ERROR(IoError, load_safetensors(write_file(directory / "x", damaged)), "checksum of 'unused'");
  save_safetensors(directory / "x", {{"weight", ones({2})}});
  CHECK_ERROR(IoError, checkpoint.restore(directory / "x"), "not a reel checkpoint");
  CHECK_ERROR(IoError, checkpoint.restore(directory / "absent"), "absent", "No such file");
}

TEST_CASE("damage to any block of a large tensor is detected before a variable changes", "[checkpoint]") {
  const TemporaryDirectory directory;
  const ThreadCount threads(GENERATE(1, 3));
  constexpr std::int64_t size = 200'000;
  Variable first(arange(size).to(int32));
  Variable second(arange(size).to(int32));
  Checkpoint checkpoint{{"first", first}, {"second", second}};
  checkpoint.write(directory / "x");
  const std::string intact = read_file(directory / "x");
  for (Variable* variable : {&first, &second}) variable->assign(zeros({size}, int32));

  const auto restore = [&](const std::string& bytes) {
    checkpoint.restore(write_file(directory / "x", bytes), {.spare_bytes = 0});
  };
  for (std::size_t back = 1; back < 8 * size; back += 100'000) {
    std::string damaged = intact;
    damaged[damaged.size() - back] ^= 4;
    CHECK_ERROR(IoError, restore(damaged), "checksum of");
  }
  std::string swapped = intact;
  constexpr std::ptrdiff_t block = 1 << 18;
  const auto start = swapped.end() - 4 * size;
  std::swap_ranges(start, start + block, start + block);
  CHECK_ERROR(IoError, restore(swapped), "checksum of 'second'");
  CHECK(max(first).item<int>() + max(second).item<int>() == 0);
}

TEST_CASE("whatever byte of a manager's directory is damaged, the last good checkpoint restores",
          "[checkpoint]") {
  const TemporaryDirectory directory;
  Run run(directory.path(), {}, 2);
  run.save(1);
  const fs::path newest = run.save(2);
  Warnings warnings;
  const auto restores = [&](int step, const char* named) {
    warnings.messages.clear();
    run.go_to(0);
    return run.restore_latest() == step && warnings.messages.size() == 1 &&
           mentions(warnings.messages[0], {named});
  };
  CHECK(failures_under_damage(newest, [&] { return restores(1, "checkpoint-2"); }) == 0);
  CHECK(failures_under_damage(directory / "checkpoints.record",
                              [&] { return restores(2, "checkpoints.record"); }) == 0);
}

TEST_CASE("a save that runs out of room leaves the last checkpoint in force", "[checkpoint]") {
  const TemporaryDirectory directory;
  // With the smaller weight, the checkpoint can fit where the record does not.
  const std::int64_t size = GENERATE(1, 1000);
  const SaveOptions options = GENERATE(SaveOptions{}, SaveOptions{.number = 1});
  Run run(directory.path(), {.max_to_keep = 1}, size);
  const fs::path first = run.save(1);
  const std::uintmax_t needed =
      std::max(fs::file_size(first), fs::file_size(directory / "checkpoints.record"));
  const Warnings warnings;
  for (std::uintmax_t room = 0; room < needed; room += needed / 8) {
    const auto save_to_full_disk = [&] {
      const FileSizeLimit limit(room);
      run.save(2, options);
    };
    CHECK_ERROR(IoError, save_to_full_disk(), "checkpoint", "cannot write");
    CHECK(directory.names() == directory_of({1}));
    CHECK(run.restore_latest() == 1);
  }
  CHECK(warnings.messages.empty());
  CHECK(run.save(2).filename() == "checkpoint-2.safetensors");
}

TEST_CASE("a saving process that is killed loses no checkpoint, and leaves no litter", "[checkpoint]") {
  const TemporaryDirectory directory;
  const ThreadCount one_thread(1);
  Run run(directory.path(), {.max_to_keep = 1, .keep_best = KeepBest::highest()}, 20'000);
  const auto metric_of = [](int step) { return std::floor(step / 3.0); };
  // Every other number is used twice.
  const auto save = [&](int step) {
    return run.save(step, {.number = step * 2 / 3, .metric = metric_of(step)});
  };
  const auto start = std::chrono::steady_clock::now();
  save(0);
  const auto one_save = std::min<std::chrono::duration<double>>(std::chrono::steady_clock::now() - start,
                                                                std::chrono::milliseconds(60));

  const Warnings warnings;
  const SharedNumber finished;
  std::mt19937 moments(std::random_device{}());
  for (int round = 0; round < 30; ++round) {
    const int before = run.step;
    *finished = -1;
    const pid_t child = in_child([&] {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      // However late the kill comes, there is a save to interrupt.
      for (*finished = before;; *finished = run.step) save(run.step + 1);
    });
    // However slow the saves are, some finish.
    while (*finished < before + round % 2 && !has_ended(child)) ::usleep(50);
    // This varies where the kill lands; the outcome must not depend on it.
    std::this_thread::sleep_for(one_save * std::uniform_real_distribution(0.0, 1.5)(moments));
    ::kill(child, SIGKILL);
    REQUIRE(WIFSIGNALED(status_of(child)));

    const int best_step = run.restore_best();
    CHECK(run.manager.best().value().metric == metric_of(best_step));
    const int step = run.restore_latest();
    CHECK((step == *finished || step == *finished + 1));
    CHECK(metric_of(best_step) == metric_of(step));
  }
  const fs::path last = save(run.step + 3);
  CHECK(directory.names() == Names{last.filename(), "checkpoints.record"});
  CHECK(warnings.messages.empty());
}

TEST_CASE("a dead writer's temporary file is removed, and a live one's is not", "[checkpoint]") {
  const TemporaryDirectory directory;
  const Names stay{".notes.reel-tmp-1-1", ".plain.reel-tmp-2-1"};
  for (const std::string& name : stay) write_file(directory / name, "");
  const int live = ::open((directory / stay[1]).c_str(), O_WRONLY | O_CLOEXEC);
  REQUIRE(::flock(live, LOCK_EX) == 0);
  write_file(directory / ".plain.reel-tmp-1-1", "");
  write_file(directory / ".run-9.safetensors.reel-tmp-1-1", "");

  Checkpoint checkpoint;
  checkpoint.write(directory / "plain");
  checkpoint.save(directory / "run");
  CHECK(directory.names() == Names{stay[0], stay[1], "plain", "run-1.safetensors"});
  ::close(live);
}

TEST_CASE("processes and threads that share a directory spoil nothing", "[checkpoint]") {
  const TemporaryDirectory managed;
  const TemporaryDirectory plain;
  const auto write_some = [&](int first_step) {
    Run run(managed.path(), {.max_to_keep = 3});
    for (int step = first_step; step < first_step + 5; ++step) {
      run.go_to(step);
      run.manager.save_in_background();
      run.checkpoint.write(plain / "x");
      if (run.restored(run.checkpoint.restore(plain / "x")) < 0 || run.restore_latest() < 0) return false;
    }
    return true;
  };
  const Warnings warnings;
  const pid_t child = in_child([&] {
    if (!write_some(100) || !warnings.messages.empty()) ::_exit(1);
  });
  bool thread_was_sound = false;
  {
    const std::jthread other([&] { thread_was_sound = write_some(200); });
    CHECK(write_some(300));
  }
  CHECK(thread_was_sound);
  CHECK(status_of(child) == 0);
  CHECK(warnings.messages.empty());
  CHECK(managed.names() == directory_of({13, 14, 15}));
  CHECK(plain.names() == Names{"x"});
}

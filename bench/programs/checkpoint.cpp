// Saves and restores 1 GiB of variables, against a plain synced write and a plain read of as many bytes. The
// files go where TMPDIR says, which should be a disk.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <reel/reel.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

using namespace reel;
namespace fs = std::filesystem;

namespace {

constexpr double mebibyte = 1 << 20;

void require(bool is_done, const char* action) {
  if (!is_done) throw std::system_error(errno, std::generic_category(), action);
}

class ScratchDirectory {
 public:
  ScratchDirectory() : path(fs::temp_directory_path() / "reel-bench-XXXXXX") {
    require(::mkdtemp(path.data()) != nullptr, "mkdtemp");
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path;
};

/// The plain side gets what reel's tensors have: huge pages that are already in memory.
std::span<char> warm_buffer(std::size_t bytes) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "mmap");
  ::madvise(memory, bytes, MADV_HUGEPAGE);
  const std::span numbers(static_cast<std::int32_t*>(memory), bytes / sizeof(std::int32_t));
  std::iota(numbers.begin(), numbers.end(), 0);
  return {static_cast<char*>(memory), bytes};
}

template <class Use>
void with_file(const fs::path& path, int flags, const Use& use) {
  const int file = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
  require(file >= 0, "open");
  use(file);
  ::close(file);
}

/// `move` is read or write.
template <class Move>
void move_all(int file, std::span<char> bytes, const Move& move) {
  while (!bytes.empty()) {
    const ssize_t count = move(file, bytes.data(), bytes.size());
    require(count > 0, "read or write");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void plain_write(const fs::path& path, std::span<char> bytes) {
  with_file(path, O_WRONLY | O_CREAT | O_EXCL, [&](int file) {
    move_all(file, bytes, ::write);
    require(::fsync(file) == 0, "fsync");
  });
}

void plain_read(const fs::path& path, std::span<char> bytes) {
  with_file(path, O_RDONLY, [&](int file) { move_all(file, bytes, ::read); });
}

void evict(const fs::path& path) {
  with_file(path, O_RDONLY, [](int file) { ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED); });
}

/// Half of it is one table, and the rest 128 layers. The elements count up through them all.
struct Model : Trackable {
  explicit Model(std::size_t bytes) {
    const auto elements = static_cast<std::int64_t>(bytes / sizeof(std::int32_t));
    std::int32_t next = 0;
    for (int i = 0; i <= 128; ++i) {
      const std::int64_t size = i == 0 ? elements / 2 : elements / 256;
      weights.emplace_back(from_writer({size}, int32, [&](void* memory) {
        for (std::int32_t& element : std::span(static_cast<std::int32_t*>(memory), size)) element = next++;
      }));
    }
  }

  void spoil() {
    for (Variable& weight : weights) weight.assign_add(ones({}, int32));
  }

  void check(std::span<const char> expected) const {
    for (const Variable& weight : weights) {
      const Tensor value = weight.value();
      const std::size_t bytes = value.size() * sizeof(std::int32_t);
      if (std::memcmp(value.bytes(), expected.data(), bytes) != 0)
        throw std::runtime_error("a restore is wrong");
      expected = expected.subspan(bytes);
    }
  }

  std::vector<Variable> weights;
  REEL_TRACK(weights)
};

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

struct Row {
  const char* name;
  std::vector<double> ours = {}, plain = {};

  void print() const {
    fmt::print("| {} | {:.0f} ms | {:.0f} ms | {:.2f} | under 1.5 |\n", name, 1e3 * median(ours),
               1e3 * median(plain), median(ours) / median(plain));
  }
};

double resident_bytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

double peak_resident_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

void run(std::size_t bytes, int rounds) {
  const ScratchDirectory directory;
  const fs::path ours = fs::path(directory.path) / "checkpoint";
  const fs::path plain = fs::path(directory.path) / "plain";
  const std::span<char> buffer = warm_buffer(bytes);
  Model model(bytes);
  Checkpoint checkpoint{{"model", model}};
  const double resident_at_start = resident_bytes();

  Row save{"save, synced"};
  Row cached{"restore, from the page cache"};
  Row cold{"restore, from the disk"};
  const auto load = [&](Row& row) {
    model.spoil();
    row.ours.push_back(seconds_for([&] { checkpoint.restore(ours).assert_consumed(); }));
    row.plain.push_back(seconds_for([&] { plain_read(plain, buffer); }));
    model.check(buffer);
  };
  for (int round = 0; round < rounds; ++round) {
    for (const fs::path& path : {ours, plain}) fs::remove(path);
    // Whichever writes first may pay for the deletions.
    const auto write_plain = [&] { save.plain.push_back(seconds_for([&] { plain_write(plain, buffer); })); };
    if (round % 2 == 1) write_plain();
    save.ours.push_back(seconds_for([&] { checkpoint.write(ours); }));
    if (round % 2 == 0) write_plain();
    load(cached);
    for (const fs::path& path : {ours, plain}) evict(path);
    load(cold);
  }

  const double extra = std::max(0.0, peak_resident_bytes() - resident_at_start);
  fmt::print(
      "| Checkpoint of {:.0f} MiB, {} threads | reel | plain | ratio | target |\n|---|---|---|---|---|\n",
      bytes / mebibyte, num_threads());
  for (const Row* row : {&save, &cached, &cold}) row->print();
  fmt::print(
      "| peak resident memory, beyond the variables | {:.1f} MiB | | {:.3f} of them | no second copy |\n",
      extra / mebibyte, extra / bytes);
}

}  // namespace

int main(int argc, char** argv) try {
  const bool is_quick = argc == 2 && std::string_view(argv[1]) == "--quick";
  if (argc > 1 && !is_quick) throw std::runtime_error("the only option is --quick");
  // Even the quick size is past RestoreOptions::spare_bytes, and so takes the same path.
  run(is_quick ? std::size_t{80} << 20 : std::size_t{1} << 30, is_quick ? 1 : 7);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

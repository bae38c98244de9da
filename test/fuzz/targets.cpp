// libFuzzer's targets, one for each parser; REEL_FUZZ_TARGET names the one to run. Any input must give a
// sound result or one of reel's own errors. See scripts/fuzz.sh.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/io/checksum.hpp"
#include "lib/io/safetensors_header.hpp"
#include "reel/checkpoint.hpp"
#include "reel/io/csv.hpp"
#include "reel/io/idx.hpp"
#include "reel/io/libsvm.hpp"
#include "reel/io/numpy.hpp"
#include "reel/io/safetensors.hpp"
#include "reel/ops/creation.hpp"
#include "reel/random.hpp"
#include "reel/variable.hpp"

using namespace reel;

namespace {

constexpr std::int64_t most_unpacked = 1 << 20;

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "expected: %s\n", what);
  std::abort();
}

/// The path of a file in memory that now holds `bytes`.
std::string as_file(std::string_view bytes) {
  static const int file = ::memfd_create("input", 0);
  require(::ftruncate(file, 0) == 0 && ::pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input is written");
  return "/proc/self/fd/" + std::to_string(file);
}

/// Any other error means that a reader passed on something that it should have checked.
template <class... Allowed>
void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if ((... && (dynamic_cast<const Allowed*>(&error) == nullptr))) throw;
  }
}

void require_whole_table(const Table& table) {
  require(table.values.shape(1) == std::ssize(table.names), "a name for each column");
  for (const auto& [name, cells] : table.text) {
    require(table.values.shape(0) == std::ssize(cells), "a cell of text for each row");
  }
}

void fuzz_csv(std::string_view bytes) {
  const std::string path = as_file(bytes);
  attempt<IoError>([&] { require_whole_table(load_csv(path, {.max_unpacked_bytes = most_unpacked})); });

  // Again with options, which come from the first and last bytes so that the seeds stay ordinary files.
  if (bytes.empty()) return;
  unsigned bits = 256U * static_cast<unsigned char>(bytes.front()) + static_cast<unsigned char>(bytes.back());
  const auto next = [&] { return (std::exchange(bits, bits >> 1) & 1) != 0; };
  CsvOptions options{.max_unpacked_bytes = most_unpacked};
  if (next()) options.header = next();
  if (next()) options.decimal = next() ? ',' : '.';
  if (next()) options.separator = next() ? ' ' : ';';
  if (next()) options.keep_empty_rows = next();
  if (next()) options.skip_lines = next() ? 1 : 0;
  if (next()) options.skip_footer = 1;
  if (next()) options.skip_after_header = 1;
  if (next()) options.names = {"a", "b"};
  if (next()) options.numeric_columns = {"a"};
  options.pad_short_rows = next();
  options.quotes = !next();
  attempt<IoError, ValueError>([&] { require_whole_table(load_csv(path, options)); });
}

void fuzz_libsvm(std::string_view bytes) {
  attempt<IoError>([&] {
    const LibsvmOptions options{.zero_based = bytes.size() % 2 == 0, .max_unpacked_bytes = most_unpacked};
    const LibsvmData data = load_libsvm_files({as_file(bytes)}, options).front();
    require(data.features.shape(0) == data.labels.size(), "a label for each row");
    require(!data.query_ids.defined() || data.query_ids.size() == data.labels.size(), "a qid for each row");
  });
}

void fuzz_npy(std::string_view bytes) {
  attempt<IoError>([&] { load_npy(as_file(bytes), {.max_unpacked_bytes = most_unpacked}); });
}

void fuzz_npz(std::string_view bytes) {
  attempt<IoError>([&] { load_npz(as_file(bytes), {.max_unpacked_bytes = most_unpacked}); });
}

void fuzz_idx(std::string_view bytes) {
  attempt<IoError>([&] { load_idx(as_file(bytes), {.max_unpacked_bytes = most_unpacked}); });
}

/// Mends the length and the checksum of a safetensors header, which would otherwise stop nearly every change.
std::string resealed(std::string_view input) {
  std::string bytes(input);
  const std::size_t last_entry = bytes.rfind("]}}");
  if (last_entry == std::string::npos || last_entry < sizeof(std::uint64_t)) return bytes;
  const std::size_t end = std::min(bytes.find_first_not_of(' ', last_entry + 3), bytes.size());
  const std::uint64_t length = end - sizeof(length);
  std::memcpy(bytes.data(), &length, sizeof(length));
  constexpr std::string_view key = R"("reel.header_checksum":")";
  if (const std::size_t at = bytes.find(key); at < end) {
    bytes.replace(at + key.size(), detail::checksum_digits, detail::header_checksum(bytes.substr(0, end)));
  }
  return bytes;
}

void fuzz_safetensors(std::string_view bytes) {
  attempt<IoError>([&] { load_safetensors(as_file(bytes)); });
  attempt<IoError>([&] { load_safetensors(as_file(resealed(bytes))); });
}

/// Members of the seed's object, one for each way of restoring.
struct Members : Trackable {
  int count = 0;
  std::uint64_t huge = 0;
  std::string title, bytes;
  random::Generator generator{0};
  Tensor buffer;
  std::vector<float> losses;
  std::set<std::string> words;
  std::map<std::string, double> scores;
  std::map<int, std::vector<int>> table;
  std::map<std::string, Tensor> named;
  std::optional<int> maybe, cleared;
  REEL_TRACK(count, huge, title, bytes, generator, buffer, losses, words, scores, table, named, maybe,
             cleared)
};

void fuzz_checkpoint(std::string_view bytes) {
  const std::string path = as_file(resealed(bytes));
  attempt<IoError, ValueError, ShapeError, DTypeError>([&] {
    Members all;
    const Variable weight(zeros({2}, float64));
    Checkpoint{{"twin", all}, {"tied", weight}}.restore(path).expect_partial();
    require(weight.value().shape() == Shape{2}, "a variable keeps its shape");
    CheckpointReader(path).list();
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = [] {
    const std::map<std::string_view, void (*)(std::string_view)> targets{
        {"checkpoint", fuzz_checkpoint},  {"csv", fuzz_csv}, {"idx", fuzz_idx},
        {"libsvm", fuzz_libsvm},          {"npy", fuzz_npy}, {"npz", fuzz_npz},
        {"safetensors", fuzz_safetensors}};
    const char* name = std::getenv("REEL_FUZZ_TARGET");
    require(name != nullptr && targets.contains(name), "REEL_FUZZ_TARGET names a target");
    set_warning_handler([](const std::string& /*message*/) {});
    return targets.at(name);
  }();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}

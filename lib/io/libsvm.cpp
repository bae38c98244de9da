#include "reel/io/libsvm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/plain_number.hpp"
#include "lib/io/text_file.hpp"
#include "reel/ops/creation.hpp"

namespace reel {

using namespace detail;

namespace {

/// A model takes memory for every column, so a few bytes of text must not be able to ask for any number.
constexpr std::int64_t widest_unless_told = std::int64_t{1} << 28;

struct Examples {
  std::vector<double> labels, values;
  std::vector<std::int64_t> query_ids, columns, row_offsets{0};
  std::int64_t least_width = 0;
};

class Parser {
 public:
  Parser(const std::string& file, std::optional<std::int64_t> width, bool zero_based)
      : file_(file), width_(width), base_(zero_based ? 0 : 1) {}

  Examples parse(std::string_view text) {
    const auto entries = static_cast<std::size_t>(std::ranges::count(text, ':'));
    examples_.columns.reserve(entries);
    examples_.values.reserve(entries);
    for (line_ = 1; !text.empty(); ++line_) {
      const std::string_view line = take_line(text);
      parse_line(line.substr(0, line.find('#')));
    }
    if (examples_.labels.empty()) fail<IoError>(file_, "it is empty: it has no example");
    return std::move(examples_);
  }

 private:
  [[noreturn]] void refuse(std::string_view word, std::string_view cause) const {
    fail<IoError>(file_, "line {}: {} {}", line_, excerpt(word), cause);
  }

  void parse_line(std::string_view line) {
    std::string_view word = take_word(line);
    if (word.empty()) return;
    add_label(word);
    word = take_word(line);
    if (word.starts_with("qid:")) {
      const std::optional<std::int64_t> id = plain_number<std::int64_t>(word.substr(4));
      if (!id) refuse(word, "is not qid: and an integer");
      examples_.query_ids.push_back(*id);
      word = take_word(line);
    }
    if (!examples_.query_ids.empty() && examples_.query_ids.size() != examples_.labels.size()) {
      fail<IoError>(file_, "line {}: either every example has a qid or none has, but this one differs",
                    line_);
    }
    for (; !word.empty(); word = take_word(line)) add_entry(word);
    end_row();
  }

  void add_label(std::string_view word) {
    const std::optional<double> label = plain_number<double>(word);
    if (!label) {
      refuse(word, word.find(',') == std::string_view::npos
                       ? "is not a number, but each line must start with its label"
                       : "is not a label: a line has one, with no comma; for CSV, see load_csv");
    }
    examples_.labels.push_back(*label);
  }

  void add_entry(std::string_view word) {
    const std::size_t split = word.find(':');
    const std::optional<std::int64_t> index = plain_number<std::int64_t>(word.substr(0, split));
    if (split == std::string_view::npos || !index || *index < 0) {
      refuse(word, "is not index:value, with an index that is a whole number");
    }
    const std::optional<double> value = plain_number<double>(word.substr(split + 1));
    if (!value) refuse(word, "has no number after the colon; the decimal mark is a point");
    const std::int64_t column = *index - base_;
    if (column < 0) {
      refuse(word,
             "has the index 0, but indices start at 1; set .zero_based, for every file of this data set");
    }
    if (column >= width_.value_or(widest_unless_told)) {
      refuse(word, width_
                       ? fmt::format("is past the width of {}, with indices from {}", *width_, base_)
                       : fmt::format("is past the limit of {} columns; for more, give load_libsvm the width",
                                     widest_unless_told));
    }
    examples_.columns.push_back(column);
    examples_.values.push_back(*value);
    examples_.least_width = std::max(examples_.least_width, column + 1);
  }

  void end_row() {
    std::vector<std::int64_t>& columns = examples_.columns;
    const auto start = columns.begin() + examples_.row_offsets.back();
    if (!std::is_sorted(start, columns.end())) sort_row();
    if (const auto twice = std::adjacent_find(start, columns.end()); twice != columns.end()) {
      fail<IoError>(file_, "line {}: the index {} is there twice", line_, *twice + base_);
    }
    examples_.row_offsets.push_back(std::ssize(columns));
  }

  void sort_row() {
    auto at = static_cast<std::size_t>(examples_.row_offsets.back());
    unsorted_.clear();
    for (std::size_t i = at; i < examples_.columns.size(); ++i) {
      unsorted_.emplace_back(examples_.columns[i], examples_.values[i]);
    }
    std::sort(unsorted_.begin(), unsorted_.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [column, value] : unsorted_) {
      examples_.columns[at] = column;
      examples_.values[at++] = value;
    }
  }

  const std::string& file_;
  std::optional<std::int64_t> width_;
  std::int64_t base_, line_ = 0;
  Examples examples_;
  std::vector<std::pair<std::int64_t, double>> unsorted_;
};

Examples read_examples(const std::filesystem::path& path, std::optional<std::int64_t> width,
                       const LibsvmOptions& options) {
  const InputFile file(path);
  const std::string text = read_text(file, std::nullopt, options.max_unpacked_bytes);
  return Parser(file.name(), width, options.zero_based).parse(text);
}

LibsvmData to_data(Examples examples, std::int64_t width) {
  const Shape shape{examples.labels.size(), width};
  return {.features = SparseMatrix::from_csr(from_vector(std::move(examples.row_offsets)),
                                             from_vector(std::move(examples.columns)),
                                             from_vector(std::move(examples.values)), shape),
          .labels = from_vector(std::move(examples.labels)),
          .query_ids = examples.query_ids.empty() ? Tensor() : from_vector(std::move(examples.query_ids))};
}

}  // namespace

LibsvmData load_libsvm(const std::filesystem::path& path, Dim width, LibsvmOptions options) {
  if (width.value < 0)
    fail<ValueError>("load_libsvm", "the width cannot be negative, but is {}", width.value);
  return to_data(read_examples(path, width.value, options), width.value);
}

std::vector<LibsvmData> load_libsvm_files(const std::vector<std::filesystem::path>& paths,
                                          LibsvmOptions options) {
  std::vector<Examples> files;
  files.reserve(paths.size());
  std::int64_t width = 0;
  for (const std::filesystem::path& path : paths) {
    width = std::max(width, files.emplace_back(read_examples(path, std::nullopt, options)).least_width);
  }
  std::vector<LibsvmData> data;
  data.reserve(files.size());
  for (Examples& examples : files) data.push_back(to_data(std::move(examples), width));
  return data;
}

}  // namespace reel

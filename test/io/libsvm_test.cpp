#include <reel/io/libsvm.hpp>

#include "test/io/gzip.hpp"
#include "test/support/files.hpp"
#include "test/support/testing.hpp"

namespace {

LibsvmData load(const std::string& text, std::int64_t width = 3, LibsvmOptions options = {}) {
  const TemporaryDirectory directory;
  return load_libsvm(write_file(directory / "data.svm", text), width, options);
}

}  // namespace

TEST_CASE("load_libsvm gives the clean file's result for one as people save it", "[io]") {
  const std::string clean = "1 1:0.5 3:-2\n-1\n2.5 2:0.1\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  const std::vector<std::string> files{clean,
                                       gzip(clean),
                                       utf16,
                                       "\xEF\xBB\xBF" + clean,
                                       "+1 1:.5 3:-2e0 \r\n-1 \r\n\r\n2.5\t2:+0.1",
                                       "# made by hand\r 1  3:-2 1:0.5 # 2:7\r-1#\r2.5 2:0.1\r"};
  for (const std::string& file : files) {
    INFO(file);
    const LibsvmData data = load(file);
    CHECK(same(data.labels, tensor({1.0, -1.0, 2.5}, float64)));
    CHECK(same(data.features.to_dense(),
               tensor({{0.5, 0.0, -2.0}, {0.0, 0.0, 0.0}, {0.0, 0.1, 0.0}}, float64)));
    CHECK_FALSE(data.query_ids.defined());
  }
  const LibsvmData ranked = load("3 qid:7 1:1\n1 qid:9007199254740993 2:1\n");
  CHECK(ranked.query_ids.to_vector<std::int64_t>() == std::vector<std::int64_t>{7, 9007199254740993});
  CHECK(same(ranked.features.to_dense(), {{1, 0, 0}, {0, 1, 0}}));
}

TEST_CASE("LIBSVM files of one data set get the same columns", "[io]") {
  const TemporaryDirectory directory;
  const std::filesystem::path train = write_file(directory / "train", "1 0:5 1:6\n");
  const std::filesystem::path test = write_file(directory / "test", "1 1:7 2:8\n");
  CHECK_ERROR(IoError, load_libsvm_files({train, test}), "train", "line 1", ".zero_based");

  const std::vector<LibsvmData> both = load_libsvm_files({train, test}, {.zero_based = true});
  CHECK(same(both.at(0).features.to_dense(), {{5, 6, 0}}));
  CHECK(same(both.at(1).features.to_dense(), {{0, 7, 8}}));
  CHECK(same(load_libsvm(train, 4, {.zero_based = true}).features.to_dense(), {{5, 6, 0, 0}}));
  CHECK(same(load_libsvm(test, 4, {.zero_based = true}).features.to_dense(), {{0, 7, 8, 0}}));
  CHECK_ERROR(IoError, load_libsvm(test, 2, {.zero_based = true}), "'2:8'", "width of 2");
}

TEST_CASE("load_libsvm names the line and the cause", "[io]") {
  CHECK_ERROR(IoError, load("1 1:1\n\n1 2:1 3:1 2:5\n"), "data.svm", "line 3", "index 2 is there twice");
  CHECK_ERROR(IoError, load("1 2:1 2:5\n"), "twice");
  CHECK_ERROR(IoError, load("1:1 2:1\n"), "line 1", "label");
  CHECK_ERROR(IoError, load("1,2 1:1\n"), "'1,2'", "a line has one");
  CHECK_ERROR(IoError, load("1 1:0,5\n"), "'1:0,5'", "decimal mark");
  for (const std::string entry :
       {"2", "2:", ":1", "-1:1", "1.5:1", "a:1", "1:2:3", "1:1e999", "99999999999999999999:1"}) {
    CHECK_ERROR(IoError, load("1 1:1\n1 " + entry), "line 2", entry);
  }
  CHECK_ERROR(IoError, load("1 qid:1 1:1\n1 1:1\n"), "line 2", "qid");
  CHECK_ERROR(IoError, load("1 1:1\n1 qid:1 1:1\n"), "line 2", "qid");
  CHECK_ERROR(IoError, load("1 qid:a\n"), "'qid:a'");
  CHECK_ERROR(IoError, load("# nothing\n"), "no example");
  CHECK_ERROR(IoError, load("BZh91AY&SY"), "bzip2");
  CHECK_ERROR(ValueError, load("1", -1), "negative");
}

TEST_CASE("load_libsvm keeps to its limits", "[io]") {
  const TemporaryDirectory directory;
  const std::filesystem::path wide = write_file(directory / "wide", "1 5000000000:1\n");
  CHECK_ERROR(IoError, load_libsvm_files({wide}), "limit of 268435456 columns");
  CHECK(load_libsvm(wide, 5'000'000'000).features.column_indices().item<std::int64_t>() == 4'999'999'999);
  CHECK_ERROR(IoError, load(gzip("1" + std::string(10'000, ' ')), 3, {.max_unpacked_bytes = 5000}),
              "limit of 5000");
}

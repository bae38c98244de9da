// Every row against PyTorch and NumPy: a recorded set of small cases, and fresh ones where Python is at hand.
#include "test/table/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>

#include "test/support/files.hpp"

namespace {

using Size = Drawing::Size;

/// By family: each row in each of its dtypes, and with its lengths 0 in turn.
std::map<std::string, std::vector<Case>> recorded_cases() {
  std::map<std::string, std::vector<Case>> cases;
  for (const auto& [family, row] : entries()) {
    const std::vector<DType> dtypes = dtypes_of(row);
    for (const DType dtype : dtypes) cases[family].push_back(draw(row, {.dtype = dtype}));
    const DType usual = takes(row, float32) ? float32 : dtypes.back();
    for (std::uint64_t seed = 0; seed < empty_turns(row); ++seed) {
      Case drawn = draw(row, {.dtype = usual, .size = Size::empty, .seed = seed});
      if (std::ranges::count(drawn.inputs, 0, &Tensor::size) != 0 || has_kind(row, "length"))
        cases[family].push_back(std::move(drawn));
    }
  }
  return cases;
}

std::filesystem::path recorded_file(const std::string& family) {
  return source_file("test/table/recorded") / (family + ".bin");
}

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// Reports a row's first failure only.
void check_cases(const std::vector<Case>& cases, const Answers& answers) {
  std::set<std::string> failed;
  for (const Case& drawn : cases) {
    const std::string name = std::string(drawn.row.text) + drawn.row.inputs;
    if (failed.contains(name)) continue;
    const auto found = answers.find(key_of(drawn));
    const Verdict verdict = found != answers.end()
                                ? judge(drawn, found->second)
                                : Verdict{name + " has no recorded answer: run ./run test record"};
    if (!verdict) failed.insert(name);
    CHECK(verdict);
  }
}

}  // namespace

TEST_CASE("every op gives the recorded values and gradients", "[table][recorded][kernels]") {
  dirty_allocator();
  for (const auto& [family, cases] : recorded_cases())
    check_cases(cases, read_answers(recorded_file(family)));
}

TEST_CASE("every op agrees with the reference on fresh cases", "[.oracle]") {
  const std::vector<Entry> rows = entries();
  REQUIRE(!rows.empty());
  const std::uint64_t seed = setting("REEL_ORACLE_SEED", std::random_device()());
  const std::uint64_t count = setting("REEL_ORACLE_CASES", 24 * rows.size());
  std::vector<Case> cases;
  for (std::uint64_t i = 0; i < count; ++i) {
    const Row& row = rows[i % rows.size()].row;
    const std::vector<DType> dtypes = dtypes_of(row);
    const std::uint64_t turn = i / rows.size();
    cases.push_back(draw(row, {.dtype = dtypes[(seed + turn) % dtypes.size()],
                               .size = turn % 7 == 6 ? Size::empty : Size::any,
                               .seed = (seed << 20) + turn}));
  }
  const TemporaryDirectory folder;
  ask(cases, folder / "answers");
  const Answers answers = read_answers(folder / "answers");
  int with_values = 0;
  int with_gradients = 0;
  for (const auto& [key, answer] : answers) {
    with_values += answer.status != Answer::Status::refused ? 1 : 0;
    with_gradients += answer.gradients.empty() ? 0 : 1;
  }
  // Not std::cerr, which Catch2 keeps to itself while a test passes.
  fmt::print(stderr,
             "oracle: {} distinct cases of {} rows, {} with gradients; REEL_ORACLE_SEED={} repeats them\n",
             with_values, rows.size(), with_gradients, seed);
  check_cases(cases, answers);
}

TEST_CASE("the reference's answers are recorded afresh", "[.record]") {
  REQUIRE(std::getenv("REEL_TABLE_ROW") == nullptr);
  for (const auto& [family, cases] : recorded_cases()) {
    ask(cases, recorded_file(family));
    check_cases(cases, read_answers(recorded_file(family)));
  }
}

// Asking PyTorch and NumPy about a case, and judging our result by the answer. scripts/oracle/answer.py
// describes the bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "test/table/inputs.hpp"

namespace reel::table {

struct Answer {
  enum class Status : std::uint8_t {
    given,
    /// In a wider dtype, as the reference does not take the case's.
    widened,
    refused
  };
  Status status = Status::given;
  /// Why there are no results; or, if there are, why the gradients failed.
  std::string refusal;
  Tensors results;
  /// For the floating and complex inputs; none if the reference has no gradients.
  Tensors gradients;
};

/// By key_of() their cases.
using Answers = std::map<std::uint64_t, Answer>;

/// A hash of all that the reference is told.
std::uint64_t key_of(const Case& drawn);

/// Has the Python of REEL_ORACLE_PYTHON write its answers to a file.
void ask(const std::vector<Case>& cases, const std::filesystem::path& answers);
Answers read_answers(const std::filesystem::path& file);

/// Runs the case, and compares its dtypes, values and gradients with the answer.
Verdict judge(const Case& drawn, const Answer& answer);

}  // namespace reel::table

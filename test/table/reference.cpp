#include "test/table/reference.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace reel::table {
namespace {

template <class T>
void put(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T get(std::istream& in) {
  T value{};
  in.read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

DType widest(DType dtype) {
  if (!is_inexact(dtype)) return dtype;
  return is_complex(dtype) ? complex128 : float64;
}

bool compares_gradients(const Case& drawn) {
  const DType dtype = drawn.drawing.dtype;
  return drawn.row.order > 0 && is_inexact(dtype) && itemsize(dtype) > 2 && !has_kind(drawn.row, "special");
}

std::string question(const Case& drawn) {
  std::string out;
  put<std::uint16_t>(out, std::string_view(drawn.row.reference).size());
  out += drawn.row.reference;
  put<bool>(out, compares_gradients(drawn));
  put<std::uint8_t>(out, drawn.inputs.size());
  const std::vector<InputSpec> specs = input_specs(drawn.row);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const Tensor wide = contiguous(drawn.inputs[i].to(widest(drawn.inputs[i].dtype())));
    put<bool>(out, specs[i].has_case_dtype());
    put(out, wide.dtype());
    put<std::uint8_t>(out, wide.ndim());
    for (const std::int64_t length : wide.shape()) put<std::uint32_t>(out, length);
    out.append(static_cast<const char*>(wide.bytes()), wide.size() * itemsize(wide.dtype()));
  }
  return out;
}

Tensors read_tensors(std::istream& in) {
  Tensors tensors(get<std::uint8_t>(in));
  for (Tensor& each : tensors) {
    const auto dtype = get<DType>(in);
    Shape shape;
    for (int axes = get<std::uint8_t>(in); axes > 0; --axes) shape.push_back(get<std::uint32_t>(in));
    each = from_writer(shape, dtype, [&](void* bytes) {
      in.read(static_cast<char*>(bytes), shape.elements() * itemsize(dtype));
    });
  }
  return tensors;
}

/// What a result may have when it is floating or complex, and no input is.
bool is_default_or_named(const Row& row, DType dtype) {
  return dtype == float32 || dtype == complex64 ||
         std::string_view(row.text).find(to_string(dtype)) != std::string_view::npos;
}

/// The reference computes in double precision, where we keep the case's.
bool has_right_dtype(const Case& drawn, DType ours, DType theirs) {
  if (theirs != float64 && theirs != complex128) return ours == theirs;
  if (widest(ours) != theirs) return false;
  const auto input = std::ranges::find_if(drawn.inputs, is_inexact, &Tensor::dtype);
  if (input == drawn.inputs.end()) return is_default_or_named(drawn.row, ours);
  const DType dtype = drawn.drawing.dtype;
  if (widest(dtype) == dtype) return ours == theirs;
  if (theirs == complex128) return ours == complex64;
  return ours == (dtype == complex64 ? float32 : dtype);
}

/// The rule for an integer or bool case that the reference answers only in a wider dtype.
bool follows_from_integers(const Case& drawn, DType ours) {
  if (is_inexact(ours)) return is_default_or_named(drawn.row, ours);
  return ours == drawn.drawing.dtype || ours == int64 || ours == bool_;
}

/// In the dtype of `actual`, so that both have overflowed or wrapped alike.
Tensor narrowed(const Tensor& expected, const Tensor& actual) {
  const DType dtype = actual.dtype();
  if (is_inexact(dtype))
    return is_complex(expected.dtype()) && !is_complex(dtype) ? expected : expected.to(dtype);
  if (!is_inexact(expected.dtype())) return expected.to(dtype);
  const Tensor whole = real(expected).to(int64);
  return all(whole == expected) ? whole.to(dtype) : expected;
}

Verdict compare(const Case& drawn, const Tensors& actual, const Tensors& expected, bool with_dtypes) {
  if (actual.size() != expected.size())
    return {"there are " + std::to_string(actual.size()) + ", not " + std::to_string(expected.size())};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const DType ours = actual[i].dtype();
    const DType theirs = expected[i].dtype();
    const double tolerance =
        std::max({tolerance_of(dtypes_of(drawn.row).size() > 1 ? drawn.drawing.dtype : ours),
                  tolerance_of(ours), tolerance_of(theirs)});
    Verdict verdict = agrees(actual[i], narrowed(expected[i], actual[i]), tolerance * drawn.row.looser,
                             !has_kind(drawn.row, "special"));
    if (with_dtypes && !has_right_dtype(drawn, ours, theirs))
      verdict = {"the dtype is " + to_string(ours) + ", where the reference has " + to_string(theirs)};
    if (!verdict) return {"in number " + std::to_string(i) + ", " + verdict.problem};
  }
  return {};
}

Tensor weighted_sum(const Tensors& results) {
  Tensor total = tensor(0.0, float64);
  double phase = 0;
  for (const Tensor& result : results) {
    phase += 1;
    if (is_inexact(result.dtype())) total += sum(real(result) * weights(result.shape(), phase));
    if (is_complex(result.dtype())) total += sum(imag(result) * weights(result.shape(), phase + 0.5));
  }
  return total;
}

Verdict judge_given(const Case& drawn, const Answer& answer) {
  const Row& row = drawn.row;
  const bool with_dtypes = row.reference_has_dtype && answer.status == Answer::Status::given;
  const Tensors actual = evaluate(row, drawn.inputs);
  if (const Verdict values = compare(drawn, actual, answer.results, with_dtypes); !values)
    return {"results: " + values.problem};
  if (row.reference_has_dtype && answer.status == Answer::Status::widened) {
    for (const Tensor& result : actual) {
      if (!follows_from_integers(drawn, result.dtype())) return {"a result is " + to_string(result.dtype())};
    }
  }
  if (!answer.refusal.empty() && drawn.drawing.size != Drawing::Size::empty)
    return {"the reference's gradient raised " + answer.refusal};
  if (answer.gradients.empty()) return {};
  Tensors ours =
      gradients_of([&](const Tensors& inputs) { return weighted_sum(evaluate(row, inputs)); }, drawn.inputs);
  std::erase_if(ours, [](const Tensor& gradient) { return !gradient.defined(); });
  const Verdict gradients = compare(drawn, ours, answer.gradients, false);
  return gradients ? gradients : Verdict{"gradients: " + gradients.problem};
}

}  // namespace

std::uint64_t key_of(const Case& drawn) { return hash_of(question(drawn)); }

void ask(const std::vector<Case>& cases, const std::filesystem::path& answers) {
  const char* python = std::getenv("REEL_ORACLE_PYTHON");
  if (python == nullptr) throw std::runtime_error("REEL_ORACLE_PYTHON must name a Python that has PyTorch");
  const std::string questions = answers.string() + ".questions";
  std::ofstream out(questions, std::ios::binary);
  for (const Case& drawn : cases) {
    std::string key;
    put(key, key_of(drawn));
    out << key << question(drawn);
  }
  out.close();
  const std::string script = source_file("scripts/oracle/answer.py");
  // -P keeps modules such as signal.py, beside the script, from hiding the standard ones.
  const std::array<const char*, 7> arguments{python,          "-B",   "-P", script.c_str(), questions.c_str(),
                                             answers.c_str(), nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, python, nullptr, nullptr, const_cast<char* const*>(arguments.data()), environ) ==
      0)
    waitpid(child, &status, 0);
  std::filesystem::remove(questions);
  if (status != 0) throw std::runtime_error(std::string("answer.py failed under ") + python);
}

Answers read_answers(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  Answers answers;
  while (in.peek() != EOF) {
    Answer& answer = answers[get<std::uint64_t>(in)];
    answer.status = get<Answer::Status>(in);
    answer.refusal.resize(get<std::uint8_t>(in));
    in.read(answer.refusal.data(), std::ssize(answer.refusal));
    answer.results = read_tensors(in);
    answer.gradients = read_tensors(in);
    if (!in) throw std::runtime_error(file.string() + " is cut short");
  }
  return answers;
}

Verdict judge(const Case& drawn, const Answer& answer) {
  Verdict verdict;
  try {
    if (answer.status != Answer::Status::refused) {
      verdict = judge_given(drawn, answer);
    } else if (drawn.drawing.size != Drawing::Size::empty) {
      verdict = {"the reference raised " + answer.refusal};
    } else {
      // We may take more empty inputs than the reference does, and refuse the others with an Error.
      try {
        evaluate(drawn.row, drawn.inputs);
      } catch (const Error&) {
        return {};
      }
    }
  } catch (const std::exception& error) {
    verdict = {std::string("we threw: ") + error.what()};
  }
  if (!verdict) verdict.problem += "\n" + describe(drawn);
  return verdict;
}

}  // namespace reel::table

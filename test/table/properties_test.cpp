// What every row of the op table must satisfy, without a reference.
#include <algorithm>
#include <cctype>
#include <map>

#include "test/table/inputs.hpp"

namespace {

/// Runs `check` on each row, so that an exception fails that row alone.
void for_each_row(const std::function<void(const Row&)>& check) {
  for (const Entry& entry : entries()) {
    INFO(entry.row.text);
    try {
      check(entry.row);
    } catch (const std::exception& error) {
      FAIL_CHECK(entry.row.text << " threw: " << error.what());
    }
  }
}

/// The same values, with a negative stride along the first and last axes.
Tensor backwards(const Tensor& x) {
  if (x.ndim() == 0) return x;
  const Slice reversed({}, {}, -1);
  return contiguous(x(reversed)(ellipsis, reversed))(reversed)(ellipsis, reversed);
}

Tensor column_major(const Tensor& x) { return transpose(contiguous(transpose(x))); }

/// The results of one case on two layouts, which may differ by rounding alone.
Verdict alike(const Case& drawn, const Tensors& actual, const Tensors& expected) {
  if (actual.size() != expected.size()) return {"the numbers of results differ"};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i].dtype() != expected[i].dtype()) return same(actual[i], expected[i]);
    const double tolerance = std::max(tolerance_of(drawn.drawing.dtype), tolerance_of(actual[i].dtype()));
    // A huge special value would excuse any error in the others.
    Verdict verdict =
        agrees(actual[i], expected[i], tolerance * drawn.row.looser, !has_kind(drawn.row, "special"));
    if (!verdict) return verdict;
  }
  return {};
}

/// The most precise dtype that the row takes, real if it can be.
DType plain_dtype(const Row& row) {
  const std::vector<DType> dtypes = dtypes_of(row);
  return std::ranges::count(dtypes, float64) != 0 ? float64 : dtypes.back();
}

template <class E>
Verdict refused(const Row& row, const Tensors& inputs) {
  return throws<E>([&] { evaluate(row, inputs); }, {": "});
}

Tensors with(Tensors inputs, std::size_t position, Tensor replacement) {
  inputs[position] = std::move(replacement);
  return inputs;
}

Tensor with_last(const Tensor& indices, std::int64_t value) {
  std::vector<std::int64_t> values = indices.to_vector<std::int64_t>();
  values.back() = value;
  return from_vector(std::move(values), indices.shape());
}

}  // namespace

TEST_CASE("every op gives the same for any layout, and leaves its inputs alone", "[table][kernels]") {
  dirty_allocator();
  for_each_row([](const Row& row) {
    for (const DType dtype : dtypes_of(row)) {
      const Drawing drawing{.dtype = dtype, .size = Drawing::Size::any, .seed = 1};
      if (dtype == int8 || dtype == int16 || dtype == bfloat16) continue;  // they move as their siblings do
      const Case drawn = draw(row, drawing);
      const Tensors originals = draw(row, drawing).inputs;
      const Tensors expected = evaluate(row, drawn.inputs);
      for (Tensor (*const rearranged)(const Tensor&) : {scattered, backwards, column_major}) {
        Tensors inputs;
        for (const Tensor& input : drawn.inputs) inputs.push_back(rearranged(input));
        Verdict verdict = alike(drawn, evaluate(row, inputs), expected);
        for (std::size_t i = 0; verdict && i < inputs.size(); ++i) {
          verdict = agrees(inputs[i], originals[i], 0, false);
          if (verdict) verdict = agrees(drawn.inputs[i], originals[i], 0, false);
        }
        if (!verdict) verdict.problem += "\n" + describe(drawn);
        CHECK(verdict);
      }
    }
  });
}

TEST_CASE("every op gives the same for a broadcast input as for its copy", "[table][kernels]") {
  for_each_row([](const Row& row) {
    const Case drawn = draw(row, {.dtype = plain_dtype(row), .size = Drawing::Size::any, .seed = 3});
    const std::vector<InputSpec> specs = input_specs(row);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const Tensor& x = drawn.inputs[i];
      // Repeating would spoil the other kinds.
      if (x.ndim() == 0 || x.size() == 0 ||
          !(specs[i].kind.empty() || specs[i].kind == "mask" || specs[i].kind == "index"))
        continue;
      for (const Tensor& part : {x(0), x(ellipsis, Slice(0, 1))}) {
        const Tensor view = broadcast_to(part, x.shape());
        Tensors expected;
        if (throws<Error>([&] { expected = evaluate(row, with(drawn.inputs, i, contiguous(view))); }, {}))
          continue;
        CAPTURE(i, view.shape(), view.strides());
        CHECK(alike(drawn, evaluate(row, with(drawn.inputs, i, view)), expected));
      }
    }
  });
}

TEST_CASE("every op refuses the dtypes that it does not take", "[table]") {
  for_each_row([](const Row& row) {
    for (const DType dtype : all_dtypes) {
      if ((row.refuses & kind_of(dtype)) == 0) continue;
      CAPTURE(dtype);
      CHECK(refused<DTypeError>(row, draw(row, {.dtype = dtype}).inputs));
    }
  });
}

TEST_CASE("every op refuses undefined tensors, and axes and indices out of range", "[table]") {
  for_each_row([](const Row& row) {
    const Case drawn = draw(row, {.dtype = plain_dtype(row)});
    const std::vector<InputSpec> specs = input_specs(row);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      CAPTURE(i);
      CHECK(refused<ValueError>(row, with(drawn.inputs, i, {})));
      if (specs[i].kind == "axis") {
        for (const int axis : {drawn.inputs[0].ndim() + 1, -drawn.inputs[0].ndim() - 2})
          CHECK(refused<ShapeError>(row, with(drawn.inputs, i, with_last(drawn.inputs[i], axis))));
      } else if (specs[i].kind == "index" || specs[i].kind == "distinct") {
        for (const std::int64_t index : {drawn.bounds[i], -drawn.bounds[i] - 1})
          CHECK(refused<IndexError>(row, with(drawn.inputs, i, with_last(drawn.inputs[i], index))));
      }
    }
  });
}

TEST_CASE("every op refuses lengths that disagree", "[table]") {
  for_each_row([](const Row& row) {
    std::map<char, int> uses;
    for (const InputSpec& spec : input_specs(row)) {
      for (const std::string& length : spec.lengths) {
        if (length.size() == 1 && std::isalpha(length[0]) != 0) ++uses[length[0]];
      }
    }
    for (const auto& [letter, count] : uses) {
      if (count < 2 || !row.lengths_must_agree || has_kind(row, "distinct")) continue;
      const Case drawn = draw(row, {.dtype = plain_dtype(row), .misfit = letter});
      INFO(describe(drawn));
      CHECK(refused<ShapeError>(row, drawn.inputs));
    }
  });
}

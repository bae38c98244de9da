// The products and the transpose of a sparse matrix.
#include <array>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/kernels/indexing.hpp"
#include "ops/operands.hpp"
#include "ops/products/factors.hpp"
#include "ops/products/sparse_descriptions.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

SparsePattern pattern_of(const Call& call) {
  const auto [rows, columns] = call.attributes.as<op::SparseShape>();
  return {impl(*call.inputs.back()), rows, columns};
}

std::int64_t entries_of(const SparsePattern& pattern) { return pattern.packed.size - pattern.rows - 1; }

template <std::int64_t SparsePattern::* length>
Spec describe_product(const Call& call, std::size_t /*output*/) {
  Spec spec{{pattern_of(call).*length, call.input(1).shape[1]}, call.input(1).dtype};
  count_elements(call.op.name, spec.shape);
  return spec;
}

Spec describe_sample(const Call& call, std::size_t /*output*/) {
  return {{entries_of(pattern_of(call))}, call.input(1).dtype};
}

template <auto kernel>
void compute_product(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  const TensorImpl& first = call.input(0);
  if (result.size == 0 || first.size == 0) {
    fill_with_zeros(result);
    return;
  }
  const bool are_values = first.ndim() == 1;
  (call.backend().indexing().*kernel)(
      result, pattern_of(call), are_values ? impl(materialize(first, spec.dtype)) : first, call.input(1));
}

// The results are the transpose's pattern, and where each of its entries came from.
Spec describe_transpose(const Call& call, std::size_t output) {
  const SparsePattern pattern = pattern_of(call);
  return {{entries_of(pattern) + (output == 0 ? pattern.columns + 1 : 0)}, int64};
}

void compute_transpose(Call& call, const Spec& spec) {
  const TensorImpl& packed = call.allocate(spec);
  const TensorImpl& origins = call.allocate(describe_transpose(call, 1), 1);
  if (origins.size == 0) {
    fill_with_zeros(packed);
  } else {
    call.backend().indexing().sparse_transpose(packed, origins, pattern_of(call));
  }
}

constinit const Op transpose_op{"sparse_transpose", describe_transpose, compute_transpose};

Tensor run_product(const Op& op, const SparseMatrix& sparse, const Tensor& a, const Tensor& b) {
  const DType dtype = promote_types(a.dtype(), b.dtype());
  const DType working = is_inexact(dtype) ? compute_dtype(dtype) : int64;
  return converted(run(op, Attributes::of(op::SparseShape{sparse.shape(0), sparse.shape(1)}),
                       converted(a, working), converted(b, working), SparseAccess::pattern(sparse)),
                   dtype);
}

/// Multiplies along one axis of `dense`, with all its other axes as the columns of one matrix.
Tensor along_axis(const Op& op, const SparseMatrix& sparse, const Tensor& dense, int axis) {
  const bool moves = axis != 0;
  Tensor moved = moves ? moveaxis(dense, axis, 0) : dense;
  Shape shape = moved.shape();
  if (shape.size() != 2) moved = reshape(std::move(moved), {shape[0], splice(shape, 0, 1, {}).elements()});
  Tensor product = run_product(op, sparse, sparse.values(), moved);
  shape[0] = product.shape(0);
  if (shape.size() != 2) product = reshape(std::move(product), shape);
  return moves ? moveaxis(std::move(product), 0, axis) : std::move(product);
}

}  // namespace

constinit const Op op::sparse_matmul{"sparse_matmul", describe_product<&SparsePattern::rows>,
                                     compute_product<&IndexingKernels::sparse_multiply>};
constinit const Op op::sparse_transposed_matmul{
    "sparse_transposed_matmul", describe_product<&SparsePattern::columns>,
    compute_product<&IndexingKernels::sparse_multiply_transposed>};
constinit const Op op::sampled_matmul{"sampled_matmul", describe_sample,
                                      compute_product<&IndexingKernels::sparse_sample>};

SparseMatrix transpose(const SparseMatrix& x) {
  const Shape& shape = checked("transpose", x).shape();
  std::array<Tensor, 2> results;
  run_into(results, transpose_op, Attributes::of(op::SparseShape{shape[0], shape[1]}),
           SparseAccess::pattern(x));
  return SparseAccess::make({shape[1], shape[0]}, results[0], take(x.values(), results[1]));
}

Tensor matmul(const SparseMatrix& a, const Tensor& b) {
  check_factors("matmul", checked("matmul", a).shape(), checked("matmul", b).shape);
  return along_axis(op::sparse_matmul, a, b, b.ndim() == 1 ? 0 : b.ndim() - 2);
}

Tensor matmul(const Tensor& a, const SparseMatrix& b) {
  check_factors("matmul", checked("matmul", a).shape, checked("matmul", b).shape());
  return along_axis(op::sparse_transposed_matmul, b, a, a.ndim() - 1);
}

SparseMatrix sampled_matmul(const Tensor& a, const Tensor& b, const SparseMatrix& pattern) {
  constexpr const char* name = "sampled_matmul";
  const Shape& shape = checked(name, pattern).shape();
  check_factors(name, checked(name, a).shape, checked(name, b).shape);
  if (a.ndim() != 2 || b.ndim() != 2 || Shape{a.shape(0), b.shape(1)} != shape) {
    fail<ShapeError>(name, "{} and {} must be matrices whose product has the pattern's shape {}", a.shape(),
                     b.shape(), shape);
  }
  return pattern.with_values(run_product(op::sampled_matmul, pattern, a, transpose(b)));
}

}  // namespace reel

// Dense and sparse products.
#include <reel/ops/indexing.hpp>
#include <reel/ops/products.hpp>
#include <reel/sparse.hpp>

#include "test/table/row.hpp"

namespace {

/// Stores the elements of `x` where the mask holds, zeros too, so that a change of value moves no entry.
SparseMatrix sparse(const Tensor& x, const Tensor& mask) {
  return SparseMatrix::from_dense(mask).with_values(x(mask));
}

Tensors csr_parts(const SparseMatrix& x) { return {x.row_offsets(), x.column_indices(), x.values()}; }

SparseMatrix through_csr(const SparseMatrix& x) {
  return SparseMatrix::from_csr(x.row_offsets(), x.column_indices(), x.values(), x.shape());
}

const Family family{
    "products",
    {
        ROW(matmul(a, b), "contract('ij,jk', a, b)", "[n k], [k m]"),
        ROW(matmul(a, b), "contract('...ij,...jk', a, b)", "[* n k], [? k m]"),
        ROW(matmul(a, b), "contract('...ij,...jk', a, b)", "[j 1 n k], [3 k m]"),
        ROW(matmul(a, b), "contract('...j,j', a, b)", "[* k], [k]"),
        ROW(matmul(a, b), "contract('j,...jk', a, b)", "[k], [* k m]"),
        ROW(linear(a, b), "contract('...j,kj', a, b)", "[* k], [m k]"),
        ROW(linear(a, b, c), "F.linear(a, b, c)", "[* k], [m k], [m]", .skips = bools),

        ROW(einsum("ij->ji", a), "contract('ij->ji', a)", "[n m]"),
        ROW(einsum("Ba", a), "contract('Ba', a)", "[n m]"),
        ROW(einsum("ii", a), "contract('ii', a)", "[n n]"),
        ROW(einsum("ijiki->ki", a), "contract('ijiki->ki', a)", "[3 n 3 m 3]"),
        ROW(einsum("...ii -> ...i", a), "contract('...ii->...i', a)", "[* n n]"),
        ROW(einsum("ij,jk", a, b), "contract('ij,jk', a, b)", "[n k], [k m]"),
        ROW(einsum("ij,jk->ki", a, b), "contract('ij,jk->ki', a, b)", "[n 1], [k m]"),
        ROW(einsum("...ij,...kj->...ik", a, b), "contract('...ij,...kj->...ik', a, b)", "[* n k], [? m k]"),
        ROW(einsum("i...,i...->...", a, b), "contract('i...,i...->...', a, b)", "[k *], [k ?]"),
        ROW(einsum("bqhd,bkhd->bhqk", a, b), "contract('bqhd,bkhd->bhqk', a, b)", "[2 n 3 d], [2 m 3 d]"),
        ROW(einsum("ijk,lkj->li", a, b), "contract('ijk,lkj->li', a, b)", "[n j k], [m k j]"),
        ROW(einsum("ij,kl->kj", a, b), "contract('ij,kl->kj', a, b)", "[n m], [k l]"),
        ROW(einsum(",i,j->ji", a, b, c), "contract(',i,j->ji', a, b, c)", "[], [n], [m]"),
        ROW(einsum("bi,oij,bj->bo", a, b, c), "contract('bi,oij,bj->bo', a, b, c)", "[n i], [m i j], [n j]"),
        ROW(einsum("iij,jk,kl,l", a, b, c, d), "contract('iij,jk,kl,l', a, b, c, d)",
            "[n n j], [j k], [k l], [l]"),
        ROW(einsum("ab,bc,cd,de,ef,fg,gh,hi,ij,e->ja", {a, b, a, b, a, b, a, b, a, c}),
            "contract('ab,bc,cd,de,ef,fg,gh,hi,ij,e->ja', a, b, a, b, a, b, a, b, a, c)",
            "[2 3] -1..1, [3 2] -1..1, [2]"),

        ROW(tensordot(a, b), "contract('...jk,jkl', a, b)", "[* j k], [j k m]"),
        ROW(tensordot(a, b, 0), "contract('...,z->...z', a, b)", "[*], [m]"),
        ROW(tensordot(a, b, {-1, 0}, {0, 1}), "contract('jik,kjl', a, b)", "[j n k], [k j m]"),
        ROW(vecdot(a, b), "contract('...i,...i', a.conj(), b)", "[* k], [? k]"),
        ROW(vecdot(a, b, -2), "contract('...ij,...ij->...j', a.conj(), b)", "[j k 1], [k m]"),
        ROW(vecdot(a, b, integer(c)), "torch.linalg.vecdot(a, b, dim=int(c))", "[n m], [n m], axis",
            .skips = bools | integers),
        ROW(vdot(a, b), "contract('ij,ij', a.conj(), b)", "[n m], [n m]"),
        ROW(dot(a, b), "contract('...j,jk', a, b)", "[* k], [k m]"),
        ROW(dot(a, b), "contract('j,...jk', a, b)", "[k], [* k m]"),
        ROW(dot(a, b), "contract('j,j', a, b)", "[k], [k]"),
        ROW(dot(a, b), "a * b", "[], [*]"),
        ROW(inner(a, b), "contract('...j,kj', a, b)", "[* k], [m k]"),
        ROW(outer(a, b), "torch.outer(a.flatten(), b)", "[*], [m]"),
        ROW(kron(a, b), "torch.kron(a, b)", "[n 2], [3 m]"),
        ROW(kron(a, b), "torch.kron(a, b)", "[n], [*]"),

        ROW(SparseMatrix::from_coo(a, b, c, {3, 4}).to_dense(), "dense_from_coo(a, b, c, 3, 4)",
            "[n] index 3, [n] index 4, [n]"),
        ROW(csr_parts(SparseMatrix::from_dense(a)),
            "[torch.cat([torch.zeros(1).long(), (a != 0).sum(1).cumsum(0)]), a.nonzero()[:, 1], a[a != 0]]",
            "[n m] ties"),
        ROW(through_csr(sparse(a, b)).to_dense(), "a * b", "[n m], [n m] mask"),
        ROW(transpose(sparse(a, b)).to_dense(), "(a * b).T", "[n m], [n m] mask"),
        ROW(sparse(a, b)(c).to_dense(), "(a * b)[c]", "[N m], [N m] mask, [k] index -N"),
        ROW(sparse(a, b)(Slice(1, -1)).to_dense(), "(a * b)[1:-1]", "[n m], [n m] mask"),
        ROW(sparse(a, b)(Slice({}, {}, -2)).to_dense(), "(a * b).flip(0)[::2]", "[n m], [n m] mask"),
        ROW(matmul(sparse(a, b), c), "contract('ij,...jk', a * b, c)", "[n k], [n k] mask, [* k m]"),
        ROW(matmul(sparse(a, b), c), "contract('ij,j', a * b, c)", "[n k], [n k] mask, [k]"),
        ROW(matmul(a, sparse(b, c)), "contract('...j,jk', a, b * c)", "[* k], [k m], [k m] mask"),
        ROW(sampled_matmul(a, b, SparseMatrix::from_dense(c)).values(),
            "torch.as_tensor(contract('ij,jk', a, b))[c]", "[n k], [k m], [n m] mask"),
    }};

}  // namespace

// Random numbers. No reference draws the same ones, so these rows ask only for what is certain. The tests of
// the distributions are in test/ops/random/.
#include <limits>

#include "test/table/row.hpp"

namespace {

constexpr double inf = std::numeric_limits<double>::infinity();

Tensor is_within(const Tensor& draws, double low, double high) {
  return logical_and(draws >= low, draws < high);
}

Tensor is_second(const Tensor& rows) { return arange(rows.shape(-1)) == 1; }

const Family family{
    "random",
    {
        ROW(is_within(random::uniform(a.shape()), 0, 1), "torch.ones_like(a)", "[* n] mask", .order = 0),
        ROW(is_within(random::uniform(-3, -2, a.shape(), bfloat16), -3, -2), "torch.ones_like(a)",
            "[* n] mask", .order = 0),
        ROW(is_within(random::normal(100, 2, a.shape()), 86, 114), "torch.ones_like(a)", "[* n] mask",
            .order = 0),
        ROW(is_within(random::truncated_normal(5, 6, a.shape()), 5, 6.001), "torch.ones_like(a)",
            "[* n] mask", .order = 0),
        ROW(is_within(random::exponential(a.shape()), 0, inf), "torch.ones_like(a)", "[* n] mask",
            .order = 0),
        ROW(random::integers(integer(b), integer(b) + 1, a.shape()), "torch.full(a.shape, int(b))",
            "[* n] mask, int -9..9", .order = 0),
        // A concentration of 10^8 has a standard deviation of 10^4.
        ROW(round(random::gamma(a * 1e8 + 1e8) / 1e8).to(int64), "a + 1", "[* n] int 0..9", .order = 0),
        ROW(round(random::poisson(a * 1e8) / 1e8).to(int64), "a", "[* n] int 0..9", .order = 0),
        ROW(random::bernoulli(where(b, ones_like(a), zeros_like(a))), "b", "[* n], [* n] mask",
            .refuses = complexes, .order = 0, .lengths_must_agree = false),
        ROW(random::categorical_from_weights(where(is_second(a), a, zeros_like(a))),
            "torch.ones(a.shape[:-1], dtype=torch.int64)", "[* m N] 1..3", .refuses = complexes, .order = 0),
        ROW(random::categorical_from_logits(where(is_second(a), a, -inf), {2}),
            "torch.ones(*a.shape[:-1], 2, dtype=torch.int64)", "[* N]", .refuses = complexes, .order = 0),
        ROW(sort(random::permutation(integer(a))), "torch.arange(int(a))", "int 0..9", .order = 0),
        // Seeded, so that each run rounds its sum alike.
        ROW((random::seed(1), sum(random::permutation(a, -1), -1)), "a.sum(-1)", "[* n]"),
        ROW((random::seed(1), sum(random::choice(a, {a.shape(0)}, {.replace = false}), 0)), "a.sum(0)",
            "[n m]"),
    }};

}  // namespace

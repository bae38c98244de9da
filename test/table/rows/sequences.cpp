// Scans, sorting, searching and sets.
#include <reel/ops/scan.hpp>

#include "test/table/row.hpp"

namespace {

const Family family{
    "sequences",
    {
        ROW(cumsum(a), "a.flatten().cumsum(0)", "[* n]"),
        ROW(cumsum(a, integer(b), {.reverse = true}), "a.flip(int(b)).cumsum(int(b)).flip(int(b))",
            "[* n m], axis"),
        ROW(cumsum(a, -1, {.exclusive = true}), "exclusive_scan(torch.cumsum, a, 0)", "[* n]"),
        ROW(cumprod(a, integer(b)), "a.cumprod(int(b))", "[* n m] -1.3..1.3, axis", .order = 3),
        ROW(cumprod(a, 0), "a.cumprod(0)", "[5 n] ties"),
        ROW(cumprod(a, -1, {.exclusive = true, .reverse = true}),
            "exclusive_scan(torch.cumprod, a.flip(-1), 1).flip(-1)", "[* n] -1.3..1.3"),
        ROW(logcumsumexp(a, integer(b)), "a.logcumsumexp(int(b))", "[* n m], axis", .refuses = complexes,
            .order = 3),
        ROW(logcumsumexp(a, -1), "np.logaddexp.accumulate(a.double().numpy(), -1)", "[n m] special",
            .refuses = complexes),
        ROW(logcumsumexp(a, -1, {.exclusive = true, .reverse = true}),
            "exclusive_scan(torch.logcumsumexp, a.flip(-1), -math.inf).flip(-1)", "[* n]",
            .refuses = complexes),
        ROW(cumulative_sum(a), "a.cumsum(0)", "[n]"),
        ROW(cumulative_sum(a, integer(b), {.include_initial = true}),
            "np.cumulative_sum(a.long().numpy() if a.dtype == torch.uint8 else a.numpy(), axis=int(b), "
            "include_initial=True)",
            "[* n m], axis"),
        ROW(cumulative_prod(a, -1, {.include_initial = true}), "F.pad(a.cumprod(-1), (1, 0), value=1)",
            "[* n] -1.3..1.3"),
        ROW(cumulative_prod(a, 0, {.dtype = int16}), "a.to(torch.int16).cumprod(0, dtype=torch.int16)",
            "[n m]", .refuses = complexes),
        ROW(fields<2>(cummax(a, integer(b))), "a.cummax(int(b))", "[* n m], axis", .refuses = complexes),
        ROW(fields<2>(cummin(a, integer(b))), "a.cummin(int(b))", "[* n m] ties, axis", .refuses = complexes),
        ROW(fields<2>(cummin(a)), "a.flatten().cummin(0)", "[n 2] special", .refuses = complexes),
        ROW(diff(a, {.axis = integer(b), .n = integer(c)}), "a.diff(int(c), int(b))",
            "[* n m], axis, int 0..3"),
        ROW(diff(a, {.prepend = b, .append = c}), "a.diff(prepend=b.expand(len(a), 1), append=c)",
            "[n m], [], [n k]"),

        ROW(sort(a, integer(b)), "a.sort(int(b)).values", "[* n m], axis", .refuses = complexes),
        ROW(sort(a, -1, {.descending = true}), "a.sort(descending=True, stable=True).values", "[* n] ties",
            .refuses = complexes),
        ROW(sort(a), "np.sort(a.numpy())", "[* n] special", .refuses = complexes),
        ROW(argsort(a, integer(b)), "np.argsort(a.numpy(), int(b), stable=True)", "[* n m] special, axis",
            .refuses = complexes),
        ROW(argsort(a), "np.argsort(a.numpy(), stable=True)", "[* n] ties", .refuses = complexes),
        ROW(argsort(a, 0, {.descending = true}), "np.argsort(a.numpy(), 0, stable=True, descending=True)",
            "[n m] special", .refuses = complexes),
        ROW(fields<2>(top_k(a, integer(b))), "stable_top_k(a, int(b), -1, True)", "[* n], count n",
            .refuses = complexes),
        ROW(fields<2>(top_k(a, 2)), "stable_top_k(a, 2, -1, True)", "[n 16+m] special", .refuses = complexes),
        ROW(fields<2>(top_k(a, 3, {.axis = 0, .largest = false})), "stable_top_k(a, 3, 0, False)",
            "[24+n m] ties", .refuses = complexes),
        ROW(searchsorted(a, b), "np.searchsorted(a.numpy(), b.numpy())", "[n] sorted, [* m] special",
            .refuses = complexes),
        ROW(searchsorted(sort(a), b, {.side = SearchSide::right}),
            "torch.searchsorted(a.double().sort().values, b.double(), right=True)", "[k n] ties, [k m] ties",
            .refuses = complexes),
        ROW(searchsorted(a, b, {.sorter = argsort(a)}), "np.searchsorted(np.sort(a.numpy()), b.numpy())",
            "[n] special, [m] special", .refuses = complexes),
        ROW(searchsorted(a, 0.5), "np.searchsorted(a.numpy(), 0.5)", "[n] sorted", .refuses = complexes),

        ROW(unique_values(a), "uniques_of(a)[0]", "[* n]"),
        ROW(fields<2>(unique_counts(a)), "np.unique_counts(a.numpy())", "[* n] special", .skips = complexes),
        ROW(fields<2>(unique_counts(a)), "uniques_of(a)[::3]", "[* n]"),
        ROW(fields<2>(unique_inverse(a)), "uniques_of(a)[::2]", "[* n] ties"),
        ROW(fields<4>(unique_all(a)), "uniques_of(a)", "[* n] ties"),
        ROW(isin(a, b), "np.isin(a.numpy(), b.numpy())", "[* n] ties, [m] ties"),
        ROW(isin(a, b, {.invert = true}), "np.isin(a.numpy(), b.numpy(), invert=True)",
            "[n] special, [m 2] special"),
        ROW(isin(a, 1), "np.isin(a.numpy(), 1)", "[* n] ties"),
        ROW(isin(2, a), "np.isin(2, a.numpy())", "[n] ties"),
    }};

}  // namespace

// Convolution, pooling and cross-entropy. PyTorch convolves and pools integers as integers; we convert
// them.
#include "test/table/row.hpp"

namespace {

const Family family{
    "layers",
    {
        ROW(conv2d(a, b, c, {.stride = {2, 1}, .padding = 1}), "F.conv2d(a, b, c, (2, 1), 1)",
            "[n C H+1 W], [K C 3 2], [K]", .refuses = complexes, .skips = bools | integers),
        ROW(conv2d(a, b, {}, {.dilation = 2, .groups = 2}), "F.conv2d(a, b, dilation=2, groups=2)",
            "[n 2 H+1 W+1], [4 1 2 2]", .refuses = complexes, .skips = bools | integers),
        ROW(max_pool2d(a, 3, {.stride = 2, .padding = 1}), "F.max_pool2d(a, 3, 2, 1)", "[n C H W]",
            .refuses = complexes, .skips = bools | integers),
        ROW(avg_pool2d(a, {2, 3}, {.stride = 1, .padding = 1}), "F.avg_pool2d(a, (2, 3), 1, 1)", "[n C H W]",
            .refuses = complexes, .skips = bools | integers),
        ROW(cross_entropy(a, b), "F.cross_entropy(a, b)", "[N K], [N] index K",
            .refuses = bools | integers | complexes),
        ROW(cross_entropy(a, b), "F.cross_entropy(a, b)", "[N K W], [N W] index K",
            .refuses = bools | integers | complexes),
    }};

}  // namespace

// Fourier transforms. PyTorch cannot transform an empty batch, so scripts/oracle/fft.py stands in between.
#include <reel/fft.hpp>

#include "test/table/row.hpp"

namespace {

constexpr fft::Norm ortho = fft::Norm::ortho, forward = fft::Norm::forward;

const Family family{
    "fft",
    {
        ROW(fft::fft(a), "fourier('fft', a)", "[* n N]"),
        ROW(fft::fft(a, {.n = integer(b), .axis = 0, .norm = ortho}), "fourier('fft', a, int(b), 0, 'ortho')",
            "[N m], int 1..80"),
        ROW(fft::ifft(a), "fourier('ifft', a)", "[* N]"),
        ROW(fft::ifft(a, {.n = 67, .axis = integer(b), .norm = forward}),
            "fourier('ifft', a, 67, int(b), 'forward')", "[N M 2], axis"),
        ROW(fft::rfft(a), "fourier('rfft', a)", "[* n N]", .refuses = complexes),
        ROW(fft::rfft(a, {.n = integer(b), .axis = -2, .norm = forward}),
            "fourier('rfft', a, int(b), -2, 'forward')", "[N m], int 1..12", .refuses = complexes),
        ROW(fft::irfft(a), "fourier('irfft', a)", "[* n N]"),
        ROW(fft::irfft(a, {.n = integer(b), .axis = 0, .norm = ortho}),
            "fourier('irfft', a, int(b), 0, 'ortho')", "[N m], int 1..16"),
        ROW(fft::hfft(a), "fourier('hfft', a)", "[n N]"),
        ROW(fft::hfft(a, {.n = integer(b), .norm = forward}), "fourier('hfft', a, int(b), -1, 'forward')",
            "[n N], int 1..16"),
        ROW(fft::ihfft(a), "fourier('ihfft', a)", "[n N]", .refuses = complexes),
        ROW(fft::ihfft(a, {.n = integer(b), .axis = 0}), "fourier('ihfft', a, int(b), 0)", "[N m], int 1..12",
            .refuses = complexes),

        ROW(fft::fft2(a), "fourier('fft2', a)", "[n M N]"),
        ROW(fft::ifft2(a, {.s = {3, -1}, .axes = {2, 0}}), "fourier('ifft2', a, (3, -1), (2, 0))", "[M n N]"),
        ROW(fft::rfft2(a, {.norm = ortho}), "fourier('rfft2', a, norm='ortho')", "[n M N]",
            .refuses = complexes),
        ROW(fft::irfft2(a), "fourier('irfft2', a)", "[n M N]"),
        ROW(fft::hfft2(a, {.s = {4, 5}}), "fourier('hfft2', a, (4, 5))", "[n M N]"),
        ROW(fft::ihfft2(a), "fourier('ihfft2', a)", "[n M N]", .refuses = complexes),
        ROW(fft::fftn(a), "fourier('fftn', a)", "[M 3 N]"),
        ROW(fft::ifftn(a, {.s = {2, 7}, .norm = ortho}), "fourier('ifftn', a, (2, 7), norm='ortho')",
            "[n M N]"),
        ROW(fft::rfftn(a, {.axes = {2, 0}}), "fourier('rfftn', a, None, (2, 0))", "[M n N]",
            .refuses = complexes),
        ROW(fft::irfftn(a, {.s = {3, 7}, .axes = {-1, 0}}), "fourier('irfftn', a, (3, 7), (-1, 0))",
            "[M n N]"),
        ROW(fft::hfftn(a, {.norm = forward}), "fourier('hfftn', a, norm='forward')", "[M 2 N]"),
        ROW(fft::ihfftn(a), "fourier('ihfftn', a)", "[M 2 N]", .refuses = complexes),

        ROW(fft::fftshift(a), "torch.fft.fftshift(a)", "[* n m]"),
        ROW(fft::fftshift(a, integer(b)), "torch.fft.fftshift(a, int(b))", "[n m], axis"),
        ROW(fft::ifftshift(a, {0, -1}), "torch.fft.ifftshift(a, (0, -1))", "[n m k]"),
        ROW(fft::fftfreq(integer(a), 0.25, float64), "np.fft.fftfreq(int(a), 0.25)", "int 1..9", .order = 0),
        ROW(fft::rfftfreq(integer(a), 3, float64), "np.fft.rfftfreq(int(a), 3)", "int 1..9", .order = 0),
    }};

}  // namespace

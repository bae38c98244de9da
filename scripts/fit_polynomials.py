"""Prints ops/functors/coefficients.hpp, before formatting. Needs mpmath.

Each polynomial has the least greatest weighted error on its interval, found by Remez's exchange on a grid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import mpmath as mp  # type: ignore

mp.mp.dps = 60
Real = Any
Curve = Callable[[Real], Real]


@dataclass
class Fit:
    """`weight` turns an error in `curve` into the relative error of the function that is built on it."""

    name: str
    meaning: str
    curve: Curve
    weight: Curve | None
    # For float, and for double if it has a table of its own: the interval's ends and the number of terms.
    forms: list[tuple[float, float, int]]


def minimax(fit: Fit, low: float, high: float, terms: int) -> tuple[list[Real], Real]:
    """The coefficients from the constant up, and the error."""
    count = 16 * terms + 1
    grid = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / count / 2) ** 2 for i in range(count)]
    values = [fit.curve(x) for x in grid]
    weights = [fit.weight(x) if fit.weight else 1 / y for x, y in zip(grid, values, strict=True)]
    chosen = [8 + i * (count - 17) // terms for i in range(terms + 1)]
    while True:
        rows = [[grid[i] ** k for k in range(terms)] + [(-1) ** j / weights[i]] for j, i in enumerate(chosen)]
        *found, level = mp.lu_solve(rows, [values[i] for i in chosen])
        errors = [(mp.polyval(found[::-1], grid[i]) - values[i]) * weights[i] for i in range(count)]
        sizes = [abs(error) for error in errors]
        if max(sizes) < 1.01 * abs(level):
            return found, max(sizes)
        runs = groupby(range(count), [error > 0 for error in errors].__getitem__)
        chosen = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(chosen) > terms + 1:
            chosen.pop(0 if sizes[chosen[0]] < sizes[chosen[-1]] else -1)


def odd_part(f: Curve) -> Curve:
    return lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def log_erfc_rest(t: Real) -> Real:
    return mp.log(mp.erfc(t + 1)) + (t + 1) ** 2


def normal_tail_rest(q: Real) -> Real:
    a = 3 * (1 + q) / (1 - q)
    return mp.erfc(a / mp.sqrt(2)) / 2 * mp.exp(a * a / 2) * (a + 3)


def erfinv_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


FITS = [
    Fit(
        "sine",
        "sin(r) = r + r z P(z), where z = r^2 and |r| <= pi / 4.",
        odd_part(mp.sin),
        lambda z: z,
        [(0, 0.62, 3), (0, 0.62, 6)],
    ),
    Fit(
        "cosine",
        "cos(r) = 1 - z / 2 + z^2 P(z), likewise.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z * z,
        [(0, 0.62, 3), (0, 0.62, 6)],
    ),
    Fit(
        "arcsine",
        "asin(r) = r + r z P(z), for |r| <= 1 / 2.",
        odd_part(mp.asin),
        lambda z: z,
        [(0, 0.25, 5), (0, 0.25, 12)],
    ),
    Fit(
        "arctangent",
        "atan(r) = r + r z P(z), for |r| <= 1.",
        odd_part(mp.atan),
        lambda z: z,
        [(0, 1, 9), (0, 1, 20)],
    ),
    Fit(
        "erf_near",
        "erf(r) = r + r P(z), for |r| <= 1.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda _: 1,
        [(0, 1, 7), (0, 1, 12)],
    ),
    Fit(
        "erf_far",
        "erf(a) = 1 - exp(P(a - 1) - a^2), from 1 to where erf rounds to 1.",
        log_erfc_rest,
        lambda t: mp.erfc(t + 1),
        [(0, 3, 7), (0, 5, 18)],
    ),
    Fit(
        "normal_tail",
        "erfc(a / sqrt(2)) / 2 = exp(-a^2 / 2) P((a - 3) / (a + 3)) / (a + 3), from 0 until it underflows.",
        normal_tail_rest,
        None,
        [(-1, 0.67, 10), (-1, 0.861, 24)],
    ),
    Fit(
        "erfinv_near",
        "erfinv(x) = x P(w - 2.5), where w = -log(1 - x^2) <= 5. To the precision of float.",
        lambda t: erfinv_ratio(t + 2.5),
        None,
        [(-2.5, 2.5, 10)],
    ),
    Fit(
        "erfinv_far",
        "erfinv(x) = x P(sqrt(w) - 3), from there to the last double below 1. To the precision of float.",
        lambda t: erfinv_ratio((t + 3) ** 2),
        None,
        [(-0.77, 3.01, 13)],
    ),
]


def main() -> None:
    print("// Minimax polynomials, from the constant term up. Printed by scripts/fit_polynomials.py, which")
    print("// fits them by Remez's exchange. Each has its relative error before rounding beside it.")
    print("#pragma once\n\n#include <array>\n\nnamespace reel::math::coefficients {")
    for fit in FITS:
        print(f"\n/// {fit.meaning}")
        for index, form in enumerate(fit.forms):
            found, error = minimax(fit, *form)
            head = f"template <>\ninline constexpr std::array {fit.name}<double>"
            if index == 0:
                head = f"template <class T>\ninline constexpr std::array {fit.name}"
            listed = ", ".join(repr(float(c)) if index else f"{float(c):.10g}" for c in found)
            print(head.replace("std::array", f"std::array<double, {len(found)}>"), end="")
            print(f"{{{listed}}};  // {float(error):.0e}")
    print("\n}  // namespace reel::math::coefficients")


if __name__ == "__main__":
    main()

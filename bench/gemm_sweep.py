"""Matrix products of many shapes, beside the faster of OpenBLAS and oneDNN."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from statistics import geometric_mean

from measuring import Command, Setup, output_of, race, serving_all
from tables import Row, Section, ratio_row, section_of

MEAN_TARGET, SHAPE_TARGET = 1.0, 0.8
# Of the time that a workload gets in a round.
SHARE_OF_SECONDS = 0.1
# Beyond this, one thread has no chance.
MOST_SERIAL_PRODUCTS = 2**27


@dataclass(frozen=True)
class Shape:
    m: int
    k: int
    n: int
    # Whether each factor lies as it is (N) or transposed (T).
    ways: str = "NN"
    batch: int = 1

    def label(self, dtype: str) -> str:
        return f"{dtype} {f'{self.batch} of ' * (self.batch > 1)}{self.m}x{self.k}x{self.n} {self.ways}"

    def question(self, dtype: str) -> str:
        flags = [dtype == "float64", *(way == "T" for way in self.ways)]
        return " ".join(str(int(number)) for number in [*flags, self.batch, self.m, self.k, self.n])


SHAPES = [
    *(Shape(side, side, side) for side in (2**power for power in range(2, 13))),
    *(
        Shape(*sizes)
        for sizes in [(5, 7, 3), (13, 17, 19), (61, 67, 59), (251, 257, 263), (1021, 1031, 1013)]
    ),
    *(Shape(side, side, side, ways) for side in (16, 100, 1000) for ways in ("NT", "TN", "TT")),
    *(Shape(251, 257, 263, ways) for ways in ("NT", "TN", "TT")),
    # Skinny: each of the sizes small in turn, and then each large in turn.
    *(Shape(*sizes) for sizes in [(8, 1024, 1024), (1024, 8, 1024), (1024, 1024, 8)]),
    *(Shape(*sizes) for sizes in [(16384, 32, 32), (32, 16384, 32), (32, 32, 16384)]),
    Shape(8, 1024, 1024, "NT"),
    Shape(1024, 1024, 8, "TN"),
    Shape(8, 1024, 1024, "TT"),
    Shape(32, 16384, 32, "TN"),
    Shape(32, 16384, 32, "NT"),
    *(Shape(*sizes) for sizes in [(7, 1021, 1031), (1021, 7, 1031), (1021, 1031, 7), (11, 1021, 83)]),
    Shape(997, 1009, 9, "TN"),
    Shape(13, 9973, 11, "NT"),
    Shape(29, 31, 23, batch=61),
    *(Shape(side, side, side, batch=batch) for side, batch in [(4, 4096), (16, 512), (64, 64), (256, 8)]),
    Shape(128, 64, 128, "NT", batch=32),
    # A matrix and a vector.
    *(Shape(side, side, 1) for side in (64, 512, 4096)),
    *(Shape(1, side, side) for side in (64, 512, 4096)),
    *(
        Shape(*sizes)
        for sizes in [(1031, 1021, 1), (1, 1021, 1031), (5003, 3, 1), (1, 5003, 3), (1, 99991, 1)]
    ),
]


def measure_gemm(setup: Setup, pattern: str) -> Section:
    peer = setup.program("gemm/peer-products")
    commands: dict[str, Command] = {
        f"{name}, {count} thread{'s' * (count > 1)}": ["env", f"OMP_NUM_THREADS={count}", peer, name.lower()]
        for name in ("OpenBLAS", "oneDNN")
        for count in sorted({1, setup.threads})
    }
    rows: list[Row] = []
    with serving_all([[setup.program("gemm/reel-products")], *commands.values()]) as (ours, *peers):
        for dtype, shape in ((dtype, shape) for dtype in ("float32", "float64") for shape in SHAPES):
            if pattern not in shape.label(dtype):
                continue
            is_large = shape.batch * shape.m * shape.k * shape.n > MOST_SERIAL_PRODUCTS and setup.threads > 1
            settings = {
                name: server
                for name, server in zip(commands, peers)
                if not (dtype == "float64" and "oneDNN" in name)
                and not (is_large and name.endswith("1 thread"))
            }
            question = f"{setup.seconds * SHARE_OF_SECONDS} {shape.question(dtype)}"
            (times,), setting, theirs = race([ours], settings, question, setup.rounds)
            micro = [[1e3 * time for time in side] for side in (times, theirs)]
            rows.append(ratio_row(shape.label(dtype), "us", micro[0], micro[1], SHAPE_TARGET, setting))
            print(f"  {rows[-1].name}: {rows[-1].ratio:.2f}", file=sys.stderr)
    title = f"matmul beside {output_of([peer, 'versions']).strip()}"
    if not rows:
        return Section(title, f"no shape's name holds '{pattern}'")
    mean = geometric_mean(row.ratio for row in rows)
    footer = (
        f"geometric mean {mean:.2f}, target {MEAN_TARGET:g}: {'met' if mean >= MEAN_TARGET else 'MISSED'}; "
        f"{sum(not row.met for row in rows)} of {len(rows)} shapes under {SHAPE_TARGET:g}"
    )
    return section_of(title, rows, "the faster peer", footer=footer)

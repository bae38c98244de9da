"""reel beside itself: at ten times the size, on more threads, and as planned for 64 cores."""

from __future__ import annotations

from statistics import median

from measuring import BenchError, Command, Setup, output_of, race, serving_all
from tables import Section, format_cells, ratio_row, section_of

# A workload, which of its sizes grows, and what that is.
TENFOLD = [
    ("chain", 1, "tape length"),
    ("mlp_deep", 2, "variables"),
    ("mlp", 0, "batch"),
    ("cnn", 0, "batch"),
    ("lstm", 1, "batch"),
    ("lstm", 0, "sequence"),
    ("transformer", 1, "batch"),
    ("transformer", 2, "sequence"),
]
LARGE = ["mlp", "cnn", "lstm", "transformer", "elementwise", "softmax", "reduce", "matmul"]
TWO_THREADS_TARGET = 1.7
PLANNED_CORES = 64
# For each thread, since memcpy changes its method with the size.
COPIED_BYTES = 3 * 4 * 2**24
# Ops that take less of a step are not listed.
LEAST_SHARE = 0.02


def on_threads(name: str, count: int, setup: Setup) -> Command:
    return [setup.program("reel-bench"), name, "--threads", str(count)]


def times_of(first: Command, second: Command, setup: Setup) -> tuple[list[float], list[float]]:
    with serving_all([[*first, "--serve"], [*second, "--serve"]]) as (one, other):
        (times,), _, others = race([one], {"": other}, str(setup.seconds), setup.rounds)
    return times, others


def measure_tenfold(setup: Setup) -> Section:
    records: list[dict[str, object]] = []
    lines = []
    for name, size, meaning in TENFOLD:
        usual: Command = [setup.program("reel-bench"), name]
        grown: Command = [*usual, "--tenfold", str(size)]
        flops = [float(output_of([*command, "--work"]).split()[0]) for command in (usual, grown)]
        memory = [float(output_of([*command, "--memory"])) for command in (usual, grown)]
        times = [median(samples) for samples in times_of(usual, grown, setup)]
        growth = {
            "work": flops[1] / flops[0] if flops[0] else 10,
            "time": times[1] / times[0],
            "memory": memory[1] / memory[0],
        }
        records.append({"name": name, "size": meaning, "growth": growth})
        verdict = "met" if max(growth.values()) == growth["work"] else "MISSED"
        lines.append([f"{name}, {meaning}", *(f"{factor:.1f}" for factor in growth.values()), verdict])
    return Section(
        "growth at ten times one size", format_cells(["", "work", "time", "memory", ""], lines), records
    )


def measure_threads(setup: Setup) -> Section:
    if setup.threads < 2:
        raise BenchError("this process may use only one core")
    rows = []
    for name in LARGE:
        one, two, many = (on_threads(name, count, setup) for count in (1, 2, PLANNED_CORES))
        if len({output_of([*command, "--fingerprint"]) for command in (one, two, many)}) != 1:
            raise BenchError(f"the bits of {name} depend on the number of threads")
        rows.append(ratio_row(name, "ms", *times_of(two, one, setup), TWO_THREADS_TARGET))
    for label, copied in (("multiply-adds alone", 0), ("copying alone", COPIED_BYTES)):
        ceilings: list[Command] = [
            [setup.program("ceilings"), str(count), str(count * copied)] for count in (2, 1)
        ]
        with serving_all(ceilings) as (both, single):
            (times,), _, alone = race([both], {"": single}, str(setup.seconds), setup.rounds)
        rows.append(ratio_row(label, "ms", times, alone, None))
    footer = f"each gives the same bits on 1, 2 and {PLANNED_CORES} threads"
    return section_of("two threads beside one", rows, "one", "two", footer)


def measure_tasks(setup: Setup) -> Section:
    records: list[dict[str, object]] = []
    lines = []
    for name in LARGE:
        command = [*on_threads(name, PLANNED_CORES, setup), "--tasks"]
        ops = [
            (op, float(alone), float(spread), int(tasks))
            for op, alone, spread, tasks in map(str.split, output_of(command).splitlines())
        ]
        total = sum(op[1] for op in ops)
        for op, alone, spread, tasks in sorted(ops, key=lambda each: -each[1]):
            share, bound = alone / total, alone / spread
            records.append({"name": name, "op": op, "share": share, "tasks": tasks, "bound": bound})
            if share >= LEAST_SHARE:
                lines.append([f"{name}: {op}", f"{share:.0%}", str(tasks), f"{bound:.0f}"])
        lines.append([f"{name}: all ops", "", "", f"{total / sum(op[2] for op in ops):.0f}"])
    header = ["", "share of the step", "tasks", "most speed-up that they allow"]
    return Section(
        f"tasks as planned for {PLANNED_CORES} cores, run on one", format_cells(header, lines), records
    )

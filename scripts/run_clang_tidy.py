"""Runs clang-tidy on the given sources and headers, skipping what was found clean and has not changed.

A source that is compiled once per instruction set is parsed once. A header is checked through a source
that includes it.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGURATION = ROOT / ".clang-tidy"
CLANG_TIDY = [
    "clang-tidy-22",
    "--quiet",
    # The flags are chosen for the build's compiler, which need not be Clang.
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-ignored-optimization-argument",
]
UNKNOWN_TO_CLANG = {"-fno-gnu-unique", "-fsched-pressure", "--param=tsan-instrument-func-entry-exit=0"}
# Parsing it is half the time of checking a test.
TESTS_HEADER = ROOT / "test/pch/tests.hpp"


@dataclass(frozen=True)
class Unit:
    """One translation unit, and how the build compiles it."""

    source: Path
    directory: Path
    compiler: str
    flags: tuple[str, ...]
    uses_tests_header: bool


def without_outputs(words: list[str]) -> Iterator[str]:
    """Drops the object file, the precompiled header, and -Werror, which would hide findings behind one."""
    remaining = iter(words)
    for word in remaining:
        if word in ("-o", "-c", "-MQ", "-MF", "-include", "-include-pch"):
            next(remaining)
        elif word not in ("-MD", "-Werror") and not word.startswith(("-fdiagnostics-color", "-fpch-")):
            yield word


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        compiler, *flags = words[1:] if Path(words[0]).name == "ccache" else words
        directory = Path(entry["directory"])
        source = (directory / entry["file"]).resolve()
        uses_tests_header = any(Path(flag).name.startswith(TESTS_HEADER.name) for flag in flags)
        units[source] = Unit(source, directory, compiler, tuple(without_outputs(flags)), uses_tests_header)
    return units


@functools.cache
def files_read(unit: Unit) -> tuple[Path, ...]:
    """The source and all that it includes; nothing if it cannot be preprocessed."""
    command = [unit.compiler, *unit.flags, "-M", "-MT", "unit", str(unit.source)]
    rule = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
    names = rule.stdout.replace("\\\n", " ").replace("\\ ", "\0").split()[1:] if rule.returncode == 0 else []
    return tuple((unit.directory / name.replace("\0", " ")).resolve() for name in names)


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def fingerprint(unit: Unit, version: str) -> str:
    """Covers all that the findings depend on, but not where the checkout lies."""
    parts = [version, *CLANG_TIDY, *unit.flags]
    parts += [f"{path} {digest_of(path)}" for path in (CONFIGURATION, *files_read(unit))]
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def select_units(paths: list[Path], units: dict[Path, Unit]) -> tuple[list[Unit], list[Path]]:
    """Returns units that cover `paths`, and the paths that no unit reads."""
    selected = [units[path] for path in paths if path in units]
    unreached = []
    for path in paths:
        if path in units or any(path in files_read(unit) for unit in selected):
            continue
        readers = [unit for unit in units.values() if path in files_read(unit)]
        if readers:
            selected.append(min(readers, key=lambda unit: len(files_read(unit))))
        else:
            unreached.append(path)
    return selected, unreached


def clang_flags(unit: Unit) -> list[str]:
    return [flag for flag in unit.flags if flag not in UNKNOWN_TO_CLANG]


def precompile_tests_header(unit: Unit, output: Path) -> list[str]:
    """Returns the flags that use it: none, if the Clang that goes with clang-tidy is missing or fails."""
    command = ["clang-22", "--driver-mode=g++", *clang_flags(unit), "-w", "-fpch-instantiate-templates"]
    command += ["-x", "c++-header", str(TESTS_HEADER), "-o", str(output)]
    is_made = shutil.which(command[0]) and subprocess.call(command, cwd=unit.directory) == 0
    return ["-include-pch", str(output)] if is_made else []


def is_clean(unit: Unit, marker: Path, tests_flags: list[str]) -> bool:
    started = time.monotonic()
    flags = clang_flags(unit) + (tests_flags if unit.uses_tests_header else [])
    command = [*CLANG_TIDY, f"--config-file={CONFIGURATION}", str(unit.source), "--", *flags]
    result = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
    report = f"{unit.source.relative_to(ROOT)}: {time.monotonic() - started:.0f} s\n"
    if result.returncode != 0:
        report += (result.stdout or result.stderr).replace(f"{unit.directory}/../../", "")
    elif files_read(unit):
        marker.touch()
    print(report, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where clean results are remembered")
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY[0], "--version"], text=True)
    paths = [path.resolve() for path in arguments.files]
    known = read_units(arguments.build)
    with ThreadPoolExecutor(arguments.jobs) as pool, tempfile.TemporaryDirectory() as scratch:
        list(pool.map(files_read, [known[path] for path in paths if path in known]))  # fills its cache
        units, unreached = select_units(paths, known)
        for path in unreached:
            print(f"{path}: error: no target of the build compiles or includes this file")

        markers = {unit: arguments.cache / fingerprint(unit, version) for unit in units}
        changed = [unit for unit in units if not markers[unit].exists()]
        # The largest first, so that no core is left waiting for one at the end.
        changed.sort(key=lambda unit: len(files_read(unit)), reverse=True)
        tests = [unit for unit in changed if unit.uses_tests_header]
        tests_flags = precompile_tests_header(tests[0], Path(scratch) / "tests.pch") if tests[2:] else []
        clean = list(pool.map(lambda unit: is_clean(unit, markers[unit], tests_flags), changed))
    print(f"clang-tidy: {len(units) - clean.count(False)} of {len(units)} translation units are clean")
    return 0 if all(clean) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())

"""Answers the op table's questions with PyTorch, NumPy and SciPy: answer.py QUESTIONS ANSWERS.

Both files are sequences of little-endian records.

    question  u64 key, u16 length, expression, bool wants gradients, u8 count, that many (bool, tensor)
    answer    u64 key, u8 status, u8 length, refusal, u8 count, results, u8 count, gradients
    tensor    u8 dtype, u8 axes, u32 for each axis, elements

An input's bool says whether it has the case's dtype, and so may be widened if the reference refuses that.
An answer that has both results and a refusal is one whose gradients failed.
"""

import importlib.util
import io
import math
import re
import struct
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy
import torch

# In the order of reel::DType. NumPy has no bfloat16, and none is ever sent.
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "-", "float32", "float64"]
DTYPES += ["complex64", "complex128"]
GIVEN, WIDENED, REFUSED = range(3)
# How PyTorch says that a reference goes through NumPy, or has no derivative. Other errors are faults.
NO_DERIVATIVE = re.compile(r"numpy\(\) on|derivative for .* not implemented|not support automatic diff")


@dataclass
class Question:
    key: int
    expression: str
    wants_gradients: bool
    inputs: list[torch.Tensor]
    may_widen: list[bool]


def read(stream: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack("<" + layout, stream.read(struct.calcsize("<" + layout)))


def read_question(stream: BinaryIO) -> Question:
    key, length = read(stream, "QH")
    expression = stream.read(length).decode()
    wants_gradients, count = read(stream, "?B")
    question = Question(key, expression, wants_gradients, [], [])
    for _ in range(count):
        may_widen, code, axes = read(stream, "?BB")
        shape = read(stream, f"{axes}I")
        dtype = np.dtype(DTYPES[code])
        elements = np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype)
        question.inputs.append(torch.from_numpy(elements.reshape(shape).copy()))
        question.may_widen.append(may_widen)
    return question


def packed(values: list[Any]) -> bytes:
    out = struct.pack("<B", len(values))
    for value in values:
        array = value.numpy(force=True) if isinstance(value, torch.Tensor) else np.asarray(value)
        if array.dtype.kind == "u" and array.dtype.itemsize > 1:
            array = array.astype(np.int64)
        out += struct.pack(f"<BB{array.ndim}I", DTYPES.index(array.dtype.name), array.ndim, *array.shape)
        out += array.tobytes()
    return out


def load_scope() -> dict[str, Any]:
    """What an expression may use: the libraries, and the public names of the modules beside this one."""
    scope: dict[str, Any] = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if path.name != Path(__file__).name:
            spec = importlib.util.spec_from_file_location("oracle_" + path.stem, path)
            assert spec is not None and spec.loader is not None
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            scope |= {name: value for name, value in vars(module).items() if not name.startswith("_")}
    return scope | {"torch": torch, "F": torch.nn.functional, "np": np, "scipy": scipy, "math": math}


def evaluate(expression: str, inputs: list[torch.Tensor], scope: dict[str, Any]) -> list[Any]:
    result = eval(expression, scope | dict(zip("abcde", inputs, strict=False)))
    return list(result) if isinstance(result, tuple | list) else [result]


def is_inexact(x: torch.Tensor) -> bool:
    return bool(x.is_floating_point() or x.is_complex())


def weighted_sum(part: torch.Tensor, phase: float) -> torch.Tensor:
    weights = torch.sin(torch.arange(part.numel(), dtype=torch.float64) + phase)
    return (part * weights.reshape(part.shape)).sum()


def gradients(question: Question, scope: dict[str, Any]) -> list[Any]:
    """Of a weighted sum of the results; none if those are not PyTorch's, or ignore the inputs."""
    inputs = [x.clone().requires_grad_(is_inexact(x)) for x in question.inputs]
    total = torch.zeros((), dtype=torch.float64)
    for phase, result in enumerate(evaluate(question.expression, inputs, scope), start=1):
        if not isinstance(result, torch.Tensor):
            return []
        if is_inexact(result):
            total = total + weighted_sum(torch.real(result), phase)
        if result.is_complex():
            total = total + weighted_sum(torch.imag(result), phase + 0.5)
    if not total.requires_grad:
        return []
    sources = [x for x in inputs if x.requires_grad]
    return list(torch.autograd.grad(total, sources, allow_unused=True, materialize_grads=True))


def text_of(error: Exception) -> bytes:
    return f"{type(error).__name__}: {error}".encode()[:120]


def answer(question: Question, scope: dict[str, Any]) -> bytes:
    refusal = b""
    for wider in (None, torch.int64, torch.float64):
        inputs = [
            x.to(wider) if wider and may_widen and not is_inexact(x) else x.clone()
            for x, may_widen in zip(question.inputs, question.may_widen, strict=True)
        ]
        try:
            results = packed(evaluate(question.expression, inputs, scope))
        except Exception as error:
            refusal = text_of(error)
            continue
        try:
            found, refusal = gradients(question, scope) if question.wants_gradients else [], b""
        except Exception as error:
            found, refusal = [], b"" if NO_DERIVATIVE.search(str(error)) else text_of(error)
        status = WIDENED if wider else GIVEN
        return struct.pack("<QBB", question.key, status, len(refusal)) + refusal + results + packed(found)
    return struct.pack("<QBB", question.key, REFUSED, len(refusal)) + refusal + packed([]) + packed([])


def main() -> None:
    questions, answers = map(Path, sys.argv[1:])
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    scope = load_scope()
    content = questions.read_bytes()
    stream = io.BytesIO(content)
    records = []
    while stream.tell() < len(content):
        records.append(answer(read_question(stream), scope))
    answers.write_bytes(b"".join(records))


if __name__ == "__main__":
    main()

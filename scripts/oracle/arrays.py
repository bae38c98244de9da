"""References for the rows of arrangement, reductions, sequences and statistics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch


def rearranged_as(x: torch.Tensor, move: Callable[[Any], Any]) -> torch.Tensor:
    """What a NumPy function that only moves elements does to x, with PyTorch's gradient."""
    return x.flatten()[torch.from_numpy(np.array(move(np.arange(x.numel()).reshape(x.shape))))]


def with_diagonal(x: torch.Tensor, values: torch.Tensor, offset: int) -> torch.Tensor:
    result = x.clone()
    result.diagonal(offset, -2, -1).copy_(values)
    return result


def exclusive_scan(scan: Callable[..., torch.Tensor], x: torch.Tensor, first: float) -> torch.Tensor:
    """Along the last axis."""
    totals = scan(x, -1)
    return torch.cat([torch.full_like(totals[..., :1], first), totals[..., :-1]], -1)


def stable_top_k(x: torch.Tensor, k: int, axis: int, largest: bool) -> list[torch.Tensor]:
    return [part.narrow(axis, 0, k) for part in torch.sort(x, dim=axis, descending=largest, stable=True)]


def uniques_of(x: torch.Tensor) -> list[Any]:
    """As np.unique_all, with each value taken from its first occurrence."""
    found = np.unique_all(x.detach().numpy())
    first, inverse, counts = (torch.from_numpy(np.asarray(part)) for part in found[1:])
    return [x.flatten()[first], first, inverse, counts]


def masked_extreme(x: torch.Tensor, mask: torch.Tensor, largest: bool, keepdim: bool) -> torch.Tensor:
    """Along the last axis."""
    limits: tuple[float, float] = (-np.inf, np.inf) if x.is_floating_point() else (False, True)
    if x.dtype != torch.bool and not x.is_floating_point():
        limits = (torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max)
    filled = x.masked_fill(~mask, limits[0 if largest else 1])
    return filled.amax(-1, keepdim) if largest else filled.amin(-1, keepdim)

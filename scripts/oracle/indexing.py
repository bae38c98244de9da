"""References for indexing: NumPy says which elements an index picks, and PyTorch reads or writes them."""

import numpy as np
import torch


def _picked(x: torch.Tensor, index: object) -> torch.Tensor:
    parts = index if isinstance(index, tuple) else (index,)
    plain = tuple(part.numpy() if isinstance(part, torch.Tensor) else part for part in parts)
    return torch.from_numpy(np.array(np.arange(x.numel()).reshape(x.shape)[plain]))


def along(x: torch.Tensor, indices: torch.Tensor, axis: int | torch.Tensor) -> tuple[object, ...]:
    """The index that reads what take_along_axis does."""
    index: list[object] = list(np.ix_(*map(np.arange, x.shape)))
    index[int(axis)] = indices
    return tuple(index)


def read_at(x: torch.Tensor, index: object) -> torch.Tensor:
    return x.flatten()[_picked(x, index)]


def write_at(x: torch.Tensor, index: object, values: float | torch.Tensor, how: str) -> torch.Tensor:
    """`how` is "set", or a reduction of scatter_reduce."""
    picked = _picked(x, index)
    written = torch.as_tensor(values, dtype=x.dtype).broadcast_to(picked.shape).flatten()
    positions = picked.flatten()
    if how == "sum":
        return x.flatten().index_add(0, positions, written).reshape(x.shape)
    if how != "set":
        return x.flatten().scatter_reduce(0, positions, written, how).reshape(x.shape)
    source = np.arange(x.numel())
    for order, position in enumerate(positions.tolist()):
        source[position] = x.numel() + order
    return torch.cat([x.flatten(), written])[torch.from_numpy(source)].reshape(x.shape)


def by_segment(x: torch.Tensor, ids: torch.Tensor, count: int, how: str) -> torch.Tensor:
    """`how` is a reduction of PyTorch, which sees one segment at a time."""
    inexact = x.is_floating_point() or x.is_complex()
    if how == "mean" and not inexact:
        x = x.to(torch.get_default_dtype())
    rest = x.shape[ids.ndim :]
    rows = x.reshape(ids.numel(), *rest)
    results = []
    for segment in range(count):
        members = rows[ids.flatten() == segment]
        if len(members) > 0 or how in ("sum", "prod"):
            results.append(getattr(torch, how)(members, 0))
        else:
            results.append(torch.full(rest, _of_nothing(how, x.dtype), dtype=x.dtype))
    return torch.stack(results)


def _of_nothing(how: str, dtype: torch.dtype) -> float:
    if how == "mean":
        return 0
    if dtype == torch.bool:
        return how == "amin"
    if dtype.is_floating_point:
        return float("inf" if how == "amin" else "-inf")
    return int(torch.iinfo(dtype).max if how == "amin" else torch.iinfo(dtype).min)

"""References for the elementwise rows, where no one call of PyTorch or NumPy has our conventions."""

import numpy as np
import torch


def floored_quotient(a: torch.Tensor | float, b: torch.Tensor | float) -> torch.Tensor:
    """As the Array API prefers, an infinity gives the floor of the true quotient."""
    floored = torch.div(a, b, rounding_mode="floor")
    if not floored.is_floating_point():
        return floored
    infinite = torch.as_tensor(a).isinf() | torch.as_tensor(b).isinf()
    return torch.where(infinite, torch.div(a, b).floor(), floored)


def with_limits(result: torch.Tensor, x: torch.Tensor, below: float, above: float) -> torch.Tensor:
    """PyTorch gives NaN at an infinity where its formula multiplies that by 0."""
    return torch.where(x == -np.inf, below, torch.where(x == np.inf, above, result))


def floating(x: torch.Tensor) -> torch.Tensor:
    return x if x.is_floating_point() else x.double()


def raised_digamma(x: torch.Tensor) -> torch.Tensor:
    """PyTorch's derivative of digamma has only ten digits for a small argument."""
    return torch.digamma(x + 40.0) - (1 / (x[..., None] + torch.arange(40.0))).sum(-1)

"""References for products."""

import numpy as np
import torch


def contract(subscripts: str, *operands: torch.Tensor) -> torch.Tensor | np.ndarray:
    """PyTorch's einsum where there are gradients, and otherwise NumPy's, which keeps every integer dtype."""
    if operands[0].is_floating_point() or operands[0].is_complex():
        return torch.einsum(subscripts, *operands)
    return np.asarray(np.einsum(subscripts, *(operand.numpy() for operand in operands)))


def dense_from_coo(
    rows: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, *shape: int
) -> torch.Tensor:
    return values.new_zeros(shape).index_put((rows, columns), values, accumulate=True)

"""References for the Fourier transforms."""

import torch


def fourier(name: str, x: torch.Tensor, *options: object, **named: object) -> torch.Tensor:
    """A function of torch.fft, which also takes an empty batch."""
    transform = getattr(torch.fft, name)
    if x.numel() > 0:
        result: torch.Tensor = transform(x, *options, **named)
        return result
    # No length of a transformed axis is 0, so the empty axes are the batch's.
    result = transform(x.new_zeros([max(length, 1) for length in x.shape]), *options, **named)
    return result[tuple(slice(None if length else 0) for length in x.shape)] + x.sum().real

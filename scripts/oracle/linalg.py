"""References for the rows of linear algebra. Factors are compared through what is unique about them."""

import torch


def _outer(columns: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """The first column times its row: free of the signs and phases that a provider picks."""
    return columns[..., :1] @ rows[..., :1, :]


def unique_qr(a: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """With a positive diagonal."""
    q, r = torch.linalg.qr(a)
    signs = torch.real(r.diagonal(dim1=-2, dim2=-1)).sign()
    return q * signs[..., None, :], r * signs[..., None]


def unique_svd(a: torch.Tensor) -> tuple[torch.Tensor, ...]:
    u, s, vh = torch.linalg.svd(a, full_matrices=False)
    return s, u @ vh, _outer(u, vh), torch.real(u * u.conj())


def unique_eigh(a: torch.Tensor, triangle: str) -> tuple[torch.Tensor, ...]:
    values, vectors = torch.linalg.eigh(a, UPLO=triangle)
    return values, _outer(vectors, vectors.mH), torch.real(vectors * vectors.conj())


def unique_eig(a: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Sums over the eigenvalues, whose order is arbitrary."""
    values, vectors = torch.linalg.eig(a)
    return (values * values).sum(-1), (vectors * values[..., None, :]) @ vectors.mH


def least_squares(a: torch.Tensor, b: torch.Tensor, rtol: float | None = None) -> tuple[torch.Tensor, ...]:
    """The solution, the residuals and the rank."""
    x = torch.linalg.pinv(a, rtol=rtol) @ b
    errors = b - a @ x
    return x, torch.real(errors * errors.conj()).sum(-2), torch.linalg.matrix_rank(a, rtol=rtol)


def halved_rank(a: torch.Tensor) -> torch.Tensor:
    """Twice as many rows and columns, and the same rank."""
    wide = torch.cat([a, a * 0.5], -1)
    return torch.cat([wide, wide * 2], -2)

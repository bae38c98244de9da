"""Finds the optima of small problems with SciPy, checks them against scikit-learn, and writes them for
test/optim/sdca to read."""

import itertools
from pathlib import Path

import numpy as np
from scipy import optimize, special
from sklearn import base, linear_model, svm

OUTPUT = Path(__file__).resolve().parent.parent / "test/optim/sdca/data/optima.npz"
# In the order of SdcaLoss.
LOSSES = ["logistic", "squared", "hinge", "smooth_hinge", "poisson"]
L2 = 0.7


def loss_and_slope(loss: str, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each example's loss, and its derivative by the score."""
    if loss == "squared":
        return (scores - labels) ** 2 / 2, scores - labels
    if loss == "poisson":
        return np.exp(scores) - labels * scores, np.exp(scores) - labels
    signs = 2 * labels - 1
    shortfall = 1 - signs * scores
    if loss == "logistic":
        return np.logaddexp(0, -signs * scores), -signs * special.expit(-signs * scores)
    if loss == "hinge":
        return np.maximum(shortfall, 0), -signs * (shortfall > 0)
    return special.huber(1, np.maximum(shortfall, 0)), -signs * np.clip(shortfall, 0, 1)


def solve(loss: str, x: np.ndarray, labels: np.ndarray, c: np.ndarray, l1: float) -> np.ndarray:
    """The unknowns are the weights' positive and negative parts, and for the hinge each example's loss."""
    count, width = x.shape
    slacks = count if loss == "hinge" else 0

    def objective(z: np.ndarray) -> tuple[float, np.ndarray]:
        w = z[:width] - z[width : 2 * width]
        losses, slopes = loss_and_slope(loss, x @ w, labels)
        total = c @ (z[2 * width :] if slacks else losses) + l1 * z[: 2 * width].sum() + L2 * w @ w / 2
        by_w = L2 * w + (0 if slacks else x.T @ (c * slopes))
        return total / count, np.concatenate([l1 + by_w, l1 - by_w, c[:slacks]]) / count

    signed = (2 * labels - 1)[:, None] * x
    margins = optimize.LinearConstraint(np.hstack([signed, -signed, np.eye(count)]), lb=1)
    start = np.concatenate([np.zeros(2 * width), np.ones(slacks)])
    z = optimize.minimize(
        objective,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(start),
        constraints=[margins] if slacks else [],
        options={"ftol": 1e-15, "maxiter": 5000},
    ).x
    return z[:width] - z[width : 2 * width]


def estimator(loss: str, total_weight: float, l1: float) -> base.BaseEstimator | None:
    """scikit-learn's model of the same problem, if it has one."""
    tight = {"fit_intercept": False, "tol": 1e-10, "max_iter": 100_000}
    penalty = l1 + L2
    if loss == "logistic":
        return linear_model.LogisticRegression(C=1 / penalty, l1_ratio=l1 / penalty, solver="saga", **tight)
    if loss == "squared":
        if l1 == 0:
            return linear_model.Ridge(alpha=L2, **tight)
        return linear_model.ElasticNet(alpha=penalty / total_weight, l1_ratio=l1 / penalty, **tight)
    if loss == "hinge" and l1 == 0:
        # It warns that it misses so tight a tolerance, but comes close enough for the comparison.
        return svm.LinearSVC(C=1 / L2, loss="hinge", **tight)
    if loss == "poisson" and l1 == 0:
        return linear_model.PoissonRegressor(alpha=L2 / total_weight, solver="newton-cholesky", **tight)
    return None


def main() -> None:
    random = np.random.default_rng(0)
    # Multiples of 1/16, which every floating dtype holds. One row is zeros, and two example weights are.
    features = np.round(16 * random.normal(size=(40, 6))) / 16 * (random.random((40, 6)) < 0.6)
    features[5] = 0
    example_weights = np.round(random.uniform(0.2, 3, 40), 2)
    example_weights[[3, 17]] = 0
    scores = features @ [1, -0.8, 0.5, 0, 0, 0.1] + 0.6
    classes = 1.0 * (random.random(40) < special.expit(2 * scores))
    readings = scores + random.normal(size=40)
    labels = [classes, readings, classes, classes, 1.0 * random.poisson(np.exp(scores))]

    cases, objectives, optima = [], [], []
    settings = itertools.product(enumerate(LOSSES), [0, 2.5], [0, 1], [0, 1])
    for (number, loss), l1, weighted, intercept in settings:
        x = np.hstack([features, np.full((40, 1), intercept)])
        c = example_weights if weighted else np.ones(40)
        w = solve(loss, x, labels[number], c, l1)
        if model := estimator(loss, c.sum(), l1):
            model.fit(x, labels[number], sample_weight=c)
            np.testing.assert_allclose(model.coef_.ravel(), w, atol=1e-6, err_msg=loss)
        losses, _ = loss_and_slope(loss, x @ w, labels[number])
        cases.append([number, l1, L2, weighted, intercept])
        objectives.append((c @ losses + l1 * np.abs(w).sum() + L2 * w @ w / 2) / c.sum())
        optima.append(w)
    np.savez_compressed(
        OUTPUT,
        features=features,
        example_weights=example_weights,
        labels=labels,
        cases=cases,
        objectives=objectives,
        optima=optima,
    )


if __name__ == "__main__":
    main()

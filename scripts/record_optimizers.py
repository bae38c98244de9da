"""Records what TensorFlow or PyTorch does, in test/optim/data, for test/optim/trajectory_test.cpp to read.

Run it as `record_optimizers.py tensorflow` and as `record_optimizers.py pytorch`, each with a Python that
has that library. The committed files come from TensorFlow 2.22 and PyTorch 2.10.
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Kernel = Callable[..., object]
Maker = Callable[..., Any]
FOLDER = Path(__file__).resolve().parent.parent / "test/optim/data"
STEPS, ROWS, COLUMNS = 8, 5, 2
RATE = 0.1


def inputs() -> dict[str, Array]:
    """Gradients shrink, so that AMSGrad's and AdaMax's maxima matter, and sparse ones repeat rows."""
    generator = np.random.RandomState(1)
    scale = (0.6 ** np.arange(STEPS)).reshape(STEPS, 1, 1)
    return {
        "start": generator.randn(ROWS, COLUMNS),
        "gradients": generator.randn(STEPS, ROWS, COLUMNS) * scale,
        "indices": generator.randint(0, ROWS, (STEPS, 4), dtype=np.int64),
        "values": generator.randn(STEPS, 4, COLUMNS) * scale,
    }


def gradients(sparse: bool) -> list[tuple[Array, Array]]:
    """For each step, the gradient as a dense array and which rows it lists."""
    given = inputs()
    if not sparse:
        return [(gradient, np.ones(ROWS, bool)) for gradient in given["gradients"]]
    steps = []
    for indices, values in zip(given["indices"], given["values"], strict=True):
        dense = np.zeros((ROWS, COLUMNS))
        np.add.at(dense, indices, values)
        steps.append((dense, np.isin(np.arange(ROWS), indices)))
    return steps


def tensorflow_records() -> dict[str, Array]:
    tf = importlib.import_module("tensorflow")
    ops = tf.raw_ops

    def numbers(**values: float) -> dict[str, Any]:
        return {name: tf.constant(value, tf.float64) for name, value in values.items()}

    def moments(kernel: Kernel, sparse: bool, frozen: int, **options: bool) -> Array:
        """By the dense kernel, after which the first `frozen` of weight, m and v get unlisted rows back."""
        state = [tf.Variable(inputs()["start"])] + [tf.Variable(np.zeros((ROWS, COLUMNS))) for _ in range(2)]
        path = []
        for step, (gradient, listed) in enumerate(gradients(sparse), 1):
            before = [variable.numpy() for variable in state]
            settings = numbers(lr=RATE, beta1=0.8, beta2=0.7, epsilon=0.01, beta1_power=0.8**step)
            if kernel is ops.ResourceApplyAdam:
                settings |= numbers(beta2_power=0.7**step)
            kernel(
                var=state[0].handle,
                m=state[1].handle,
                v=state[2].handle,
                grad=gradient,
                **settings,
                **options,
            )
            for variable, old in zip(state[:frozen], before, strict=False):
                variable.assign(np.where(listed[:, None], variable.numpy(), old))
            path.append(state[0].numpy())
        return np.array(path)

    def by_rows(kind: str) -> Array:
        """TensorFlow's own sparse path, which merges the repeated rows itself."""
        module = importlib.import_module(f"tensorflow.python.keras.optimizer_v2.{kind.lower()}")
        # As tensors, since it would keep plain numbers in float32.
        settings = numbers(learning_rate=RATE, beta_1=0.8, beta_2=0.7)
        optimizer = getattr(module, kind)(epsilon=0.01, **settings)
        given = inputs()
        weight = tf.Variable(given["start"])
        path = []
        for indices, values in zip(given["indices"], given["values"], strict=True):
            slices = tf.IndexedSlices(tf.constant(values), tf.constant(indices), tf.constant(weight.shape))
            optimizer.apply_gradients([(slices, weight)])
            path.append(weight.numpy())
        return np.array(path)

    def ftrl(sparse: bool, power: float, l1: float, l2: float, shrinkage: float, beta: float) -> Array:
        start = inputs()["start"]
        weight, accumulator, linear = (
            tf.Variable(x) for x in (start, np.full_like(start, 0.1), np.zeros_like(start))
        )
        arguments = {"var": weight.handle, "accum": accumulator.handle, "linear": linear.handle}
        # TensorFlow's own optimizers fold beta into l2 in this way.
        arguments |= numbers(
            lr=RATE, l1=l1, l2=l2 + beta / (2 * RATE), l2_shrinkage=shrinkage, lr_power=power
        )
        path = []
        for gradient, listed in gradients(sparse):
            if sparse:
                ops.ResourceSparseApplyFtrlV2(
                    grad=gradient[listed], indices=np.flatnonzero(listed), **arguments
                )
            else:
                ops.ResourceApplyFtrlV2(grad=gradient, **arguments)
            path.append(weight.numpy())
        return np.array(path)

    records: dict[str, Array] = {}
    for form, sparse in [("dense", False), ("sparse", True)]:
        records |= {
            f"adam/{form}": by_rows("Adam") if sparse else moments(ops.ResourceApplyAdam, sparse, 0),
            # TensorFlow 2 has no sparse path for these two.
            f"adam_lazy/{form}": moments(ops.ResourceApplyAdam, sparse, 3),
            f"adam_nesterov/{form}": moments(ops.ResourceApplyAdam, sparse, 1, use_nesterov=True),
            f"adamax/{form}": by_rows("Adamax") if sparse else moments(ops.ResourceApplyAdaMax, sparse, 0),
            f"ftrl/{form}": ftrl(sparse, -0.5, 0, 0, 0, 0),
            f"ftrl_penalties/{form}": ftrl(sparse, -0.5, 1.5, 0.3, 0.2, 0.4),
            f"ftrl_power/{form}": ftrl(sparse, -0.3, 0.5, 0.1, 0, 0),
        }
    return records


def pytorch_optimizers(torch: ModuleType) -> dict[str, Array]:
    def trajectory(kind: Maker, sparse: bool, frozen: str, options: dict[str, Any]) -> Array:
        """`frozen` says what keeps its unlisted rows: "nothing", the "weight" or "all"."""
        weight = torch.tensor(inputs()["start"])
        optimizer = kind([weight], lr=RATE, **options)
        path = []
        for gradient, listed in gradients(sparse):
            old_weight = weight.clone()
            old_state = {name: value.clone() for name, value in optimizer.state[weight].items()}
            weight.grad = torch.tensor(gradient)
            optimizer.step()
            if frozen != "nothing":
                weight[~listed] = old_weight[~listed]
            for name, value in optimizer.state[weight].items():
                if frozen == "all" and value.shape == weight.shape:
                    value[~listed] = old_state.get(name, torch.zeros_like(value))[~listed]
            path.append(weight.numpy().copy())
        return np.array(path)

    optim = torch.optim
    moments = {"betas": (0.8, 0.7), "eps": 0.01}
    decay = {"weight_decay": 0.2}
    rms = {"alpha": 0.9, "eps": 0.01}
    cases: dict[str, tuple[Maker, str, dict[str, Any]]] = {
        "adam_paper": (optim.Adam, "nothing", moments),
        "adamw_amsgrad": (optim.AdamW, "nothing", moments | decay | {"amsgrad": True}),
        "nadam": (optim.NAdam, "weight", {"eps": 1e-7}),
        "nadamw": (
            optim.NAdam,
            "weight",
            moments | decay | {"momentum_decay": 1, "decoupled_weight_decay": True},
        ),
        "sgd": (optim.SGD, "nothing", {}),
        "sgd_decay": (optim.SGD, "nothing", decay),
        "sgd_dampened": (optim.SGD, "nothing", decay | {"momentum": 0.9, "dampening": 0.3}),
        "sgd_nesterov": (optim.SGD, "nothing", {"momentum": 0.9, "nesterov": True}),
        "sgd_lazy": (optim.SGD, "all", {"momentum": 0.9}),
        "adagrad": (optim.Adagrad, "nothing", {}),
        "adagrad_decay": (optim.Adagrad, "nothing", decay | {"initial_accumulator_value": 0.1, "eps": 0.01}),
        "rmsprop": (optim.RMSprop, "nothing", {}),
        "rmsprop_momentum": (optim.RMSprop, "nothing", rms | decay | {"momentum": 0.5}),
        "rmsprop_centered": (optim.RMSprop, "nothing", rms | {"centered": True}),
        "rmsprop_lazy": (optim.RMSprop, "all", rms | {"momentum": 0.5, "centered": True}),
    }
    return {
        f"{name}/{form}": trajectory(kind, form == "sparse", frozen, options)
        for name, (kind, frozen, options) in cases.items()
        for form in ["dense", "sparse"]
    }


def pytorch_schedules(torch: ModuleType) -> dict[str, Array]:
    def rates(kind: Maker, reports: Array | None = None, **options: object) -> Array:
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=2.0)
        scheduler = kind(optimizer, **options)
        found = []
        for step in range(20):
            found.append(optimizer.param_groups[0]["lr"])
            optimizer.step()
            scheduler.step(*([] if reports is None else [reports[step]]))
        return np.array(found)

    kinds = torch.optim.lr_scheduler
    reports = np.array([5, 4, 4, 3.9, 4.1, 3, 3, 3, np.nan, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 2])
    plateau = {"factor": 0.5, "patience": 1, "threshold": 0.05, "cooldown": 2, "min_lr": 0.3}
    return {
        "step_decay": rates(kinds.StepLR, step_size=3, gamma=0.5),
        "exponential_decay": rates(kinds.ExponentialLR, gamma=0.5**0.25),
        "piecewise_constant": rates(kinds.MultiStepLR, milestones=[4, 11], gamma=0.1),
        "linear_decay": rates(kinds.LinearLR, start_factor=1, end_factor=0.25, total_iters=12),
        "polynomial_decay": rates(kinds.PolynomialLR, total_iters=12, power=2.5),
        "cosine_decay": rates(kinds.CosineAnnealingLR, T_max=20, eta_min=0.5),
        "cosine_restarts": rates(kinds.CosineAnnealingWarmRestarts, T_0=6),
        "growing_restarts": rates(kinds.CosineAnnealingWarmRestarts, T_0=2, T_mult=3, eta_min=0.5),
        "warm_up": rates(kinds.LinearLR, start_factor=0.25, total_iters=5),
        "one_cycle": rates(kinds.OneCycleLR, max_lr=2, total_steps=20, cycle_momentum=False),
        "plateau": rates(kinds.ReduceLROnPlateau, reports, **plateau),
        "plateau_reports": reports,
    }


def pytorch_lbfgs(torch: ModuleType) -> Array:
    """Each iterate on Rosenbrock's function."""
    x = torch.tensor([-1.2, 1.0, -0.5, 2.0], requires_grad=True)
    optimizer = torch.optim.LBFGS([x], max_iter=1, max_eval=26, history_size=4, line_search_fn="strong_wolfe")

    def closure() -> object:
        optimizer.zero_grad()
        loss = (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
        loss.backward()
        return loss

    path = []
    for _ in range(20):
        optimizer.step(closure)
        path.append(x.detach().numpy().copy())
    return np.array(path)


def pytorch_records() -> dict[str, Array]:
    torch = importlib.import_module("torch")
    torch.set_default_dtype(torch.float64)  # NAdam keeps its product in the default dtype
    return pytorch_optimizers(torch) | pytorch_schedules(torch) | {"lbfgs": pytorch_lbfgs(torch)}


def main() -> None:
    libraries: dict[str, Callable[[], dict[str, Array]]] = {
        "tensorflow": tensorflow_records,
        "pytorch": pytorch_records,
    }
    if len(sys.argv) != 2 or sys.argv[1] not in libraries:
        sys.exit(__doc__)
    np.savez_compressed(FOLDER / f"{sys.argv[1]}.npz", **inputs(), **libraries[sys.argv[1]]())


if __name__ == "__main__":
    main()

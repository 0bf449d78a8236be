"""The arguments of `MLPClassifier`, and the parts of a training run that they choose."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, Options, StrOptions

from .. import initializers
from ..activations import ACTIVATIONS
from ..objective import Objective
from ..optimizers import optimizers_for
from ..schedules import Schedule
from ..training import Trainer
from .constraints import AT_LEAST_ZERO, COUNT, FRACTION, POSITIVE, SHARED
from .descent import Plan

_STOCHASTIC_ONLY = ("dropout", "batch_norm", "weight_decay", "warmup_steps", "decay")
_DECAY_FLOOR = 0.01  # a run that is continued past its schedule still learns


@dataclass(repr=False, eq=False)
class MLPSettings:
    _parameter_constraints: ClassVar[dict[str, Any]] = SHARED | {
        "hidden_layer_sizes": ["array-like", COUNT],
        "activation": [StrOptions(set(ACTIVATIONS))],
        "solver": [StrOptions({"lbfgs", "sgd", "adam"})],
        "alpha": AT_LEAST_ZERO,
        "batch_size": [StrOptions({"auto"}), COUNT],
        "learning_rate": [StrOptions({"constant", "invscaling", "adaptive"})],
        "learning_rate_init": POSITIVE,
        "power_t": AT_LEAST_ZERO,
        "shuffle": ["boolean"],
        "tol": AT_LEAST_ZERO,
        "verbose": ["verbose"],
        "momentum": [Interval(Real, 0, 1, closed="both")],
        "nesterovs_momentum": ["boolean"],
        "early_stopping": ["boolean"],
        "validation_fraction": FRACTION,
        "beta_1": FRACTION,
        "beta_2": FRACTION,
        "epsilon": POSITIVE,
        "n_iter_no_change": [COUNT, Options(Real, {np.inf})],
        "max_fun": [COUNT],
        "dropout": FRACTION,
        "batch_norm": ["boolean"],
        "label_smoothing": FRACTION,
        "weight_decay": AT_LEAST_ZERO,
        "warmup_steps": [Interval(Integral, 0, None, closed="left")],
        "decay": [StrOptions({"linear", "cosine"}), None],
        "decay_steps": [COUNT, None],
        "loss": [StrOptions({"log_loss", "squared_error", "squared_error_linear"})],
        "init": [StrOptions(set(initializers.NAMES)), callable],
        "fit_intercept": ["boolean"],
    }

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: Any = None
    tol: float = 1e-4
    verbose: bool = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: float = 10
    max_fun: int = 15000
    dropout: float = 0.0
    batch_norm: bool = False
    class_weight: Any = None
    label_smoothing: float = 0.0
    weight_decay: float = 0.0
    warmup_steps: int = 0
    decay: str | None = None
    decay_steps: int | None = None
    loss: str = "log_loss"
    init: str | initializers.Initializer = "glorot_uniform"
    fit_intercept: bool = True
    backend: str | None = None

    def _hidden_sizes(self) -> list[int]:
        sizes = np.atleast_1d(self.hidden_layer_sizes).tolist()
        if any(size != int(size) or size <= 0 for size in sizes):
            raise ValueError(f"hidden_layer_sizes must be whole numbers > 0, got {sizes}.")
        return [int(size) for size in sizes]

    def _check_solver(self) -> None:
        chosen = [name for name in _STOCHASTIC_ONLY if getattr(self, name)]
        if self.solver == "lbfgs" and chosen:
            raise ValueError(
                f'{" and ".join(chosen)} cannot be used with lbfgs. Use solver="adam".'
            )

    def _plan(self, rows: int, is_partial: bool) -> Plan:
        rule = self.learning_rate if self.solver == "sgd" else "constant"
        return Plan(
            epochs=1 if is_partial else self.max_iter,
            batch_size=min(rows, 200 if self.batch_size == "auto" else int(self.batch_size)),
            shuffle=self.shuffle,
            rate=self.learning_rate_init,
            tol=self.tol,
            patience=self.n_iter_no_change,
            slow_on_plateau=rule == "adaptive",
            power_t=self.power_t if rule == "invscaling" else 0.0,
            watch_validation=self.early_stopping and not is_partial,
            is_partial=is_partial,
        )

    def _trainer(self, objective: Objective, planned_steps: int) -> Trainer:
        flat, device, rate = objective.flat, objective.device, float(self.learning_rate_init)
        momentum = (self.momentum, self.nesterovs_momentum)
        adam = (self.beta_1, self.beta_2, self.epsilon)
        optimizers = optimizers_for(
            self.solver, flat, device, rate, self.weight_decay, momentum, adam
        )
        length = self.decay_steps or planned_steps
        return Trainer(
            objective, optimizers, Schedule(self.warmup_steps, self.decay, length, _DECAY_FLOOR)
        )

"""The arguments of `MLPClassifier`, and the parts of a training run that they choose."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, Options, StrOptions

from ...backend import BACKENDS
from .. import initializers
from ..activations import ACTIVATIONS
from ..objective import Objective
from ..optimizers import optimizers_for
from ..schedules import Schedule
from ..training import Trainer
from .descent import Plan

_AT_LEAST_ZERO = [Interval(Real, 0, None, closed="left")]
_POSITIVE = [Interval(Real, 0, None, closed="neither")]
_FRACTION = [Interval(Real, 0, 1, closed="left")]
_COUNT = Interval(Integral, 1, None, closed="left")
_STOCHASTIC_ONLY = ("dropout", "batch_norm", "weight_decay", "warmup_steps", "decay")
_DECAY_FLOOR = 0.01  # a run that is continued past its schedule still learns


class MLPSettings:
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": ["array-like", _COUNT],
        "activation": [StrOptions(set(ACTIVATIONS))],
        "solver": [StrOptions({"lbfgs", "sgd", "adam"})],
        "alpha": _AT_LEAST_ZERO,
        "batch_size": [StrOptions({"auto"}), _COUNT],
        "learning_rate": [StrOptions({"constant", "invscaling", "adaptive"})],
        "learning_rate_init": _POSITIVE,
        "power_t": _AT_LEAST_ZERO,
        "max_iter": [_COUNT],
        "shuffle": ["boolean"],
        "random_state": ["random_state"],
        "tol": _AT_LEAST_ZERO,
        "verbose": ["verbose"],
        "warm_start": ["boolean"],
        "momentum": [Interval(Real, 0, 1, closed="both")],
        "nesterovs_momentum": ["boolean"],
        "early_stopping": ["boolean"],
        "validation_fraction": _FRACTION,
        "beta_1": _FRACTION,
        "beta_2": _FRACTION,
        "epsilon": _POSITIVE,
        "n_iter_no_change": [_COUNT, Options(Real, {np.inf})],
        "max_fun": [_COUNT],
        "dropout": _FRACTION,
        "batch_norm": ["boolean"],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "label_smoothing": _FRACTION,
        "weight_decay": _AT_LEAST_ZERO,
        "warmup_steps": [Interval(Integral, 0, None, closed="left")],
        "decay": [StrOptions({"linear", "cosine"}), None],
        "decay_steps": [_COUNT, None],
        "loss": [StrOptions({"log_loss", "squared_error", "squared_error_linear"})],
        "init": [StrOptions(set(initializers.NAMES)), callable],
        "fit_intercept": ["boolean"],
        "backend": [StrOptions(set(BACKENDS)), None],
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        dropout: float = 0.0,
        batch_norm: bool = False,
        class_weight: Any = None,
        label_smoothing: float = 0.0,
        weight_decay: float = 0.0,
        warmup_steps: int = 0,
        decay: str | None = None,
        decay_steps: int | None = None,
        loss: str = "log_loss",
        init: str | initializers.Initializer = "glorot_uniform",
        fit_intercept: bool = True,
        backend: str | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.dropout = dropout
        self.batch_norm = batch_norm
        self.class_weight = class_weight
        self.label_smoothing = label_smoothing
        self.weight_decay = weight_decay
        self.warmup_steps = warmup_steps
        self.decay = decay
        self.decay_steps = decay_steps
        self.loss = loss
        self.init = init
        self.fit_intercept = fit_intercept
        self.backend = backend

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
        momentum, adam = (
            (self.momentum, self.nesterovs_momentum),
            (self.beta_1, self.beta_2, self.epsilon),
        )
        optimizers = optimizers_for(
            self.solver, flat, device, rate, self.weight_decay, momentum, adam
        )
        length = self.decay_steps or planned_steps
        return Trainer(
            objective, optimizers, Schedule(self.warmup_steps, self.decay, length, _DECAY_FLOOR)
        )

"""Logistic regression: one dense layer, trained on cross-entropy."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from ..batches import Examples
from ..losses import Loss, SigmoidCrossEntropy, SoftmaxCrossEntropy
from ..network import Network
from ..objective import Objective
from ..optimizers import optimizers_for
from ..schedules import Schedule
from ..training import Trainer
from .base import LinearClassifier, ProbabilisticClassifier
from .constraints import AT_LEAST_ZERO, POSITIVE, SHARED
from .curvature import inverse_curvature
from .descent import History, Plan, descend
from .lbfgs import large_batches, minimise_convex


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticRegression(LinearClassifier, ProbabilisticClassifier):
    """Logistic regression with an L2 penalty; multinomial for more than two classes.

    Parameters
    ----------
    C : float
        Inverse strength of the penalty. ``np.inf`` turns it off.
    solver : {"lbfgs", "sgd", "adam"}
        Whenever the loss stalls, the last two take larger batches, then smaller steps.
    max_iter : int
        Most iterations (lbfgs) or epochs.
    tol : float
        Largest gradient at which lbfgs stops; least gain in loss that counts for the others.
    class_weight : dict, "balanced" or None
    fit_intercept : bool
    warm_start : bool
        Start from the last fit's coefficients.
    learning_rate_init, batch_size, random_state
        For sgd and adam.
    backend : {"cpu", "gpu", "gpu-tf32", "gpu-bf16"} or None
        None follows ``X``.

    Examples
    --------
    >>> LogisticRegression().fit([[0.0], [1.0]], ["no", "yes"]).predict([[2.0]]).tolist()
    ['yes']
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = SHARED | {
        "C": [Interval(Real, 0, None, closed="right")],
        "solver": [StrOptions({"lbfgs", "sgd", "adam"})],
        "tol": AT_LEAST_ZERO,
        "fit_intercept": ["boolean"],
        "learning_rate_init": POSITIVE,
    }

    C: float = 1.0
    solver: str = "lbfgs"
    max_iter: int = 1000
    tol: float = 1e-6
    class_weight: Any = None
    fit_intercept: bool = True
    warm_start: bool = False
    learning_rate_init: float = 0.05
    batch_size: int = 200
    random_state: Any = None
    backend: str | None = None

    def _loss(self) -> Loss:
        return (SigmoidCrossEntropy if len(self.classes_) == 2 else SoftmaxCrossEntropy)(
            capped=False
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._all_or_nothing():
            fresh = not (self.warm_start and self.__sklearn_is_fitted__())
            examples = self._examples(X, y, sample_weight, fresh)
            device = examples.device
            if fresh:
                self._start_at_zero(device.precision)
            layer = self._layer(device, self.fit_intercept)
            total = examples.total_weight()
            objective = Objective(Network([layer]), self._loss(), device, 1 / self.C, 0.0, total)
            self.n_iter_ = np.array([self._solve(objective, examples)])
            self.coef_ = device.to_host(layer.weight.value).T
            self.intercept_ = (
                device.to_host(layer.bias.value) if layer.bias else np.zeros_like(self.intercept_)
            )
        return self

    def _solve(self, objective: Objective, examples: Examples) -> int:
        if self.solver == "lbfgs":
            batches = large_batches(objective, examples)
            rescale = inverse_curvature(
                objective.device, batches, len(self.intercept_), self.fit_intercept, 1 / self.C
            )
            return minimise_convex(objective, batches, rescale, self.max_iter, self.tol)
        flat, device, rate = objective.flat, objective.device, self.learning_rate_init
        trainer = Trainer(objective, optimizers_for(self.solver, flat, device, rate), Schedule())
        history = History(check_random_state(self.random_state))
        self.loss_curve_, size = history.losses, self.batch_size
        # Noise stalls a small batch short of the optimum, and too high a rate stalls a full one.
        while history.slowdown > 1e-3:
            left = self.max_iter - len(history.losses)
            plan = Plan(left, min(size, len(examples)), True, rate, self.tol, patience=5)
            if descend(trainer, examples, plan, history) == left:
                break
            history.forget_best()
            history.slowdown /= 5 if size >= len(examples) else 1
            size *= 4
        return len(history.losses)

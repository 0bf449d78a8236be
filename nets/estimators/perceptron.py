"""The perceptron (Rosenblatt, 1958), as an estimator."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from ...backend import Array, Device, select_device
from ..batches import Examples
from ..perceptron_rule import PerceptronLearner
from .base import LinearClassifier
from .constraints import POSITIVE, SHARED
from .prediction import decide


@dataclass(repr=False, eq=False, kw_only=True)
class Perceptron(LinearClassifier):
    """The classical perceptron, one class against the rest.

    Weights start at zero, a score of zero or more means +1, and training stops after a pass
    without a mistake.

    Parameters
    ----------
    eta0 : float
        The learning rate.
    max_iter : int
        Most passes over the rows.
    shuffle : bool
        Take the rows in a new order in each pass.
    average : bool
        Predict with the mean of the weights over all of training, which is steadier where
        no line separates the classes.
    batch_size : int
        Rows scored together before their corrections are added. 1 is the classical rule;
        a GPU needs hundreds.
    class_weight : dict, "balanced" or None
    warm_start : bool
    random_state : int, RandomState or None
    backend : {"cpu", "gpu", "gpu-tf32", "gpu-bf16"} or None
        None follows ``X``.

    Attributes
    ----------
    mistakes_ : list of int
        For each pass, the rows on which any class's perceptron was wrong.

    Examples
    --------
    >>> Perceptron(shuffle=False).fit([[-1.0], [1.0]], ["no", "yes"]).mistakes_
    [1, 0]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = SHARED | {
        "eta0": POSITIVE,
        "shuffle": ["boolean"],
        "average": ["boolean"],
    }

    eta0: float = 1.0
    max_iter: int = 100
    shuffle: bool = True
    average: bool = False
    batch_size: int = 1
    class_weight: Any = None
    warm_start: bool = False
    random_state: Any = 0
    backend: str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._all_or_nothing():
            fresh = not (self.warm_start and self.__sklearn_is_fitted__())
            self._train(self._examples(X, y, sample_weight, fresh), fresh, self.max_iter)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one more pass. The first call names all the ``classes``."""
        with self._all_or_nothing():
            self._check_partial_fit(classes)
            fresh = not self.__sklearn_is_fitted__()
            self._train(self._examples(X, y, sample_weight, fresh, classes), fresh, 1)
        return self

    def _resume(self, device: Device) -> PerceptronLearner:
        tables = np.zeros((1 + self.average, self.n_features_in_ + 1, len(self.intercept_)))
        tables[0, :-1], tables[0, -1] = self.coef_.T, self.intercept_
        if self._averaging is not None:
            paused = PerceptronLearner(select_device("cpu"), self._averaging, self._rows_seen)
            if np.allclose(paused.weights(), tables[0]):  # unless the user has set them since
                return PerceptronLearner(
                    device, device.array(self._averaging[: len(tables)].copy()), self._rows_seen
                )
        return PerceptronLearner(device, device.array(tables))

    def _train(self, examples: Examples, fresh: bool, passes: int) -> None:
        device, rows = examples.device, len(examples)
        if fresh:
            self._start_at_zero(device.precision)
            self._seed = int(check_random_state(self.random_state).randint(2**31))
            self._averaging: NDArray[Any] | None = None
            self.mistakes_: list[int] = []
        learner, mistakes = self._resume(device), copy.copy(self.mistakes_)
        group = min(self.batch_size, rows)
        for _ in range(passes):
            random = np.random.default_rng([self._seed, len(mistakes)])
            order = random.permutation(rows) if self.shuffle else np.arange(rows)
            mistakes.append(learner.run(examples, order, self.eta0, group))
            if mistakes[-1] == 0:
                break
        self.n_iter_, self.mistakes_ = len(mistakes) - len(self.mistakes_), mistakes
        weights = device.to_host(learner.weights())
        self.coef_, self.intercept_ = weights[:-1].T, weights[-1]
        self._averaging = device.to_host(learner.tables) if self.average else None
        self._rows_seen: int = learner.rows_seen

    def _decide(self, scores: Array, device: Device) -> Array:
        if scores.shape[1] == 1:
            return device.xp.astype(scores[:, 0] >= 0, device.xp.int64)
        return decide(scores, device)

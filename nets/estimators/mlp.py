"""The multilayer perceptron, as a replacement for scikit-learn's."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from ...backend import Array, Device, SparseRows, device_of
from ..batches import Examples, between
from ..layer import Workspace
from ..losses import Loss, SigmoidCrossEntropy, SoftmaxCrossEntropy, SquaredError
from ..network import Network
from ..objective import Objective
from ..weights import Weights
from .base import ProbabilisticClassifier
from .descent import Epoch, History, descend
from .diagnosis import warn_if_collapsed
from .labels import validation_split
from .lbfgs import minimise
from .mlp_settings import MLPSettings
from .prediction import accuracy, decide, scores_in_chunks

_CURVES = (
    "loss_curve_",
    "validation_scores_",
    "validation_loss_curve_",
    "best_loss_",
    "best_validation_score_",
)
Callback = Callable[[Epoch], bool | None]


@dataclass
class Paused:
    """Where the last call left off."""

    history: History
    seed: int | None = None  # of dropout masks and the validation split
    planned_steps: int = 0
    problem: int = 0  # a checksum of the data and the objective
    latest: Weights | None = None  # where training stood, if early stopping stepped back
    published: int = 0  # a checksum of the weights that the last fit left


def _checksum(arrays: Iterable[NDArray[Any]]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum


def _fingerprint(values: Array) -> float:
    device = device_of(values, "float64")
    flat = device.array(device.xp.reshape(values, (-1,)))
    places = device.xp.arange(flat.shape[0], dtype=device.dtype, device=device.place)
    return float(device.dot(flat, places + 1.0))


def _signature(examples: Examples) -> NDArray[Any]:
    """Numbers that other rows, labels or weights would change."""
    head, targets = between(examples.inputs, 0, min(len(examples), 64)), examples.targets
    values = head.values[:4096] if isinstance(head, SparseRows) else head
    if scipy.sparse.issparse(targets):
        targets = targets.indices
    elif targets.ndim == 2:
        targets = targets @ examples.device.array(np.arange(1, targets.shape[1] + 1))
    return np.array(list(map(_fingerprint, (values, examples.weights, targets))))


def _labels_vary(targets: Any) -> bool:
    if scipy.sparse.issparse(targets):
        return not np.isin(targets.sum(axis=0), (0, targets.shape[0])).all()
    return bool(device_of(targets).xp.any(targets != targets[0, ...]))


class MLPClassifier(MLPSettings, ProbabilisticClassifier):
    """A neural network of dense layers.

    It takes every argument of ``sklearn.neural_network.MLPClassifier``, with the same
    default and meaning, and the following ones.

    Parameters
    ----------
    dropout : float
        Share of each hidden layer's outputs that is silenced while training.
    batch_norm : bool
        Normalise each hidden layer before its activation.
    class_weight : dict, "balanced" or None
    label_smoothing : float
        Share of each target that is spread evenly over the classes.
    weight_decay : float
        Shrink the weights by this times the learning rate at each step, as in AdamW.
    warmup_steps : int
        Steps over which the learning rate rises to ``learning_rate_init``.
    decay : {"linear", "cosine"} or None
        How the rate then falls, to a hundredth of that.
    decay_steps : int or None
        The step at which it gets there. None means the end of the first ``fit``.
    loss : {"log_loss", "squared_error", "squared_error_linear"}
        Cross-entropy, or half the squared error of a sigmoid or a linear output.
    init : {"glorot_uniform", "he_normal", "zeros"} or callable
        A callable takes ``(random_state, inputs, units)`` and returns a layer's weights.
    fit_intercept : bool
        False leaves out the biases.
    backend : {"cpu", "gpu", "gpu-tf32", "gpu-bf16"} or None
        None follows ``X``.

    Attributes
    ----------
    validation_loss_curve_ : list of float or None
        The loss on the validation rows after each epoch.
    batch_norms_ : list of arrays
        For each normalised layer, its scale, shift, running mean and running variance.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MLPClassifier((8,), solver="lbfgs", random_state=0).fit(X, y).predict(X).tolist()
    [0, 1, 1, 0]
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        callback: Callback | None = None,
    ) -> Self:
        """Train for up to ``max_iter`` epochs.

        ``X_val`` and ``y_val`` are scored after each epoch, and replace the split that early
        stopping would make. ``callback`` gets each `Epoch`, and stops training by returning True.
        """
        with self._all_or_nothing():
            fresh = not (self.warm_start and self.__sklearn_is_fitted__())
            examples = self._prepare(X, y, sample_weight, fresh)
            if (X_val is None) != (y_val is None):
                raise ValueError("Pass X_val and y_val together.")
            if self.solver != "lbfgs":
                held = None if X_val is None else self._examples(X_val, y_val, None, fresh=False)
                self._fit_stochastic(examples, held, callback, is_partial=False)
            elif X_val is None and callback is None:
                self._fit_lbfgs(examples)
            else:
                raise ValueError('lbfgs has no epochs to validate or report. Use solver="adam".')
            if _labels_vary(examples.targets):
                device = examples.device
                warn_if_collapsed(device.xp, self._answers(self._network(device), examples))
        return self

    @available_if(lambda self: self.solver != "lbfgs")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one more epoch. The first call names all the ``classes``."""
        with self._all_or_nothing():
            self._check_partial_fit(classes)
            examples = self._prepare(X, y, sample_weight, not self.__sklearn_is_fitted__(), classes)
            if self.decay and not (self.decay_steps or self._paused.planned_steps):
                raise ValueError(
                    "With decay, partial_fit needs decay_steps: it cannot see the end."
                )
            self._fit_stochastic(examples, None, None, is_partial=True)
        return self

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, fresh: bool, classes: Any = None
    ) -> Examples:
        self._check_solver()
        examples = self._examples(X, y, sample_weight, fresh, classes)
        multilabel, hidden = examples.targets.ndim == 2, self._hidden_sizes()
        if fresh:
            for name in _CURVES:
                self.__dict__.pop(name, None)
            self._multilabel = multilabel
            self.n_outputs_ = len(self.classes_) if multilabel or len(self.classes_) > 2 else 1
            self.n_layers_ = len(hidden) + 2
            random = check_random_state(self.random_state)
            self._paused = Paused(History(random))
            sizes = [self.n_features_in_, *hidden, self.n_outputs_]
            layers = self.activation, self.fit_intercept, self.batch_norm
            self._publish(
                Weights.draw(sizes, self.init, random, *layers, examples.device.precision)
            )
        else:
            self._paused = replace(self._paused, history=self._paused.history.copy())
            shape = [coef.shape[1] for coef in self.coefs_[:-1]], bool(self.batch_norms_)
            if shape != (hidden, self.batch_norm and bool(hidden)):
                raise ValueError(
                    "hidden_layer_sizes or batch_norm changed since the last call, so training "
                    "cannot continue. Fit afresh, with warm_start=False."
                )
        if self.loss == "log_loss":
            self.out_activation_ = "logistic" if multilabel or self.n_outputs_ == 1 else "softmax"
        else:
            self.out_activation_ = "logistic" if self.loss == "squared_error" else "identity"
        return examples

    def _weights(self) -> Weights:
        return Weights(self.coefs_, self.intercepts_, self.batch_norms_)

    def _publish(self, weights: Weights) -> None:
        self.coefs_: list[NDArray[Any]] = weights.coefs
        self.intercepts_: list[NDArray[Any]] = weights.intercepts
        self.batch_norms_: list[NDArray[Any]] = weights.norms

    def _objective(self, device: Device) -> Objective:
        paused, weights = self._paused, self._weights()
        # Weights that the user has set by hand win over those that training had reached.
        if paused.published and paused.published != _checksum(weights.arrays()):
            paused.history.forget_best()
        elif paused.latest:
            weights = paused.latest
        paused.latest, paused.published = None, 0
        dropout = self.dropout, self._seed() if self.dropout else 0
        network = weights.network(device, self.activation, self.fit_intercept, *dropout)
        return Objective(network, self._loss(), device, self.alpha, self.label_smoothing)

    def _seed(self) -> int:
        # Drawn only when needed, so that a plain run uses scikit-learn's random numbers.
        if self._paused.seed is None:
            self._paused.seed = int(self._paused.history.random.randint(2**31))
        return self._paused.seed

    def _fit_lbfgs(self, examples: Examples) -> None:
        objective = self._objective(examples.device)
        limits = {"maxiter": self.max_iter, "maxfun": self.max_fun, "gtol": self.tol}
        self.n_iter_, self.loss_ = minimise(objective, examples, **limits)
        self.t_ = self._paused.history.rows_seen
        self._publish(Weights.copied_from(objective.network, examples.device))

    def _fit_stochastic(
        self, examples: Examples, held: Examples | None, callback: Callback | None, is_partial: bool
    ) -> None:
        paused, device = self._paused, examples.device
        if self.early_stopping and held is None and not is_partial:
            sides = validation_split(
                device, examples.targets, len(self.classes_), self.validation_fraction, self._seed()
            )
            examples, held = map(examples.subset, sides)
        if held is not None and not (held.total_weight() and examples.total_weight()):
            raise ValueError("The training or the validation rows all have a weight of zero.")
        plan, objective = self._plan(len(examples), is_partial), self._objective(device)
        if not is_partial:
            steps = self.max_iter * math.ceil(len(examples) / plan.batch_size)
            paused.planned_steps = paused.planned_steps or steps
        self._forget_best_if_changed(examples, held, plan.watch_validation, is_partial)
        best = [self._weights()]

        def keep_best() -> None:
            best[0] = Weights.copied_from(objective.network, device)

        def report(epoch: Epoch) -> bool | None:
            if self.verbose:
                print(f"Iteration {epoch.number}, loss = {epoch.loss:.8f}")
                if epoch.validation_score is not None:
                    print(f"Validation score: {epoch.validation_score:f}")
            return callback(epoch) if callback else None

        self.n_iter_ = descend(
            self._trainer(objective, paused.planned_steps),
            examples,
            plan,
            paused.history,
            validate=None if held is None else lambda: self._validate(objective, held),
            on_best=keep_best if plan.watch_validation else None,
            on_epoch=report,
        )
        latest = Weights.copied_from(objective.network, device)
        self._publish(best[0] if plan.watch_validation else latest)
        paused.latest = latest if plan.watch_validation else None
        if not is_partial:
            paused.published = _checksum(self._weights().arrays())
        self._publish_curves(paused.history, plan.watch_validation)

    def _forget_best_if_changed(
        self, examples: Examples, held: Examples | None, watch_validation: bool, is_partial: bool
    ) -> None:
        """The best score so far means nothing on other rows or under another objective."""
        paused = self._paused
        objective = self.alpha, self.label_smoothing, self.dropout, self.loss, self.activation
        settings = np.frombuffer(repr((objective, watch_validation)).encode(), np.uint8)
        problem = _checksum([settings, *map(_signature, [examples, held] if held else [examples])])
        if paused.problem not in (0, problem):
            paused.history.forget_best()
            paused.history.slowdown = paused.history.slowdown if is_partial else 1.0
        paused.problem = problem

    def _publish_curves(self, history: History, watch_validation: bool) -> None:
        self.loss_curve_ = history.losses
        self.loss_ = history.losses[-1]
        self.t_ = history.rows_seen
        self.validation_scores_ = history.validation_scores or None
        self.validation_loss_curve_ = history.validation_losses or None
        self.best_loss_ = None if watch_validation else -history.best
        self.best_validation_score_ = history.best if watch_validation else None

    def _answers(self, network: Network, examples: Examples) -> Iterator[Array]:
        for scores in scores_in_chunks(network, examples.inputs, Workspace(examples.device)):
            yield self._decide(scores, examples.device)

    def _validate(self, objective: Objective, held: Examples) -> tuple[float, float]:
        device, xp = held.device, held.device.xp
        answers = xp.concat(list(self._answers(objective.network, held)))
        score = accuracy(answers, held.targets_between(0, len(held)), held.weights, xp)
        return objective.validation_loss(held.batches(device.chunk_rows)), score

    def _network(self, device: Device) -> Network:
        return self._weights().network(device, self.activation)

    def _precision(self) -> str:
        return "float32" if self.coefs_[0].dtype == np.float32 else "float64"

    def _loss(self) -> Loss:
        if self.loss != "log_loss":
            return SquaredError(self.out_activation_)
        return SoftmaxCrossEntropy() if self.out_activation_ == "softmax" else SigmoidCrossEntropy()

    def _decide(self, scores: Array, device: Device) -> Array:
        cut = 0.5 if self.out_activation_ == "identity" else 0.0
        return decide(scores, device, self._multilabel, cut if len(self.classes_) > 1 else math.inf)

    def _probabilities(self, scores: Array, space: Workspace) -> Array:
        xp = space.device.xp
        if len(self.classes_) == 1:
            return xp.ones_like(scores)
        outputs = super()._probabilities(scores, space)
        if self.loss == "log_loss":
            return outputs
        # Squared error neither keeps its outputs between 0 and 1 nor makes them add up.
        outputs = xp.clip(outputs, 1e-12, 1.0)
        return outputs if self._multilabel else outputs / xp.sum(outputs, axis=1, keepdims=True)

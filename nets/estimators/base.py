"""What the three estimators share: scikit-learn's conventions around a network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from ...backend import (
    Array,
    Device,
    SparseRows,
    device_of,
    is_foreign,
    is_gpu_sparse,
    select_device,
    to_host,
    within_reach,
)
from ..batches import Examples, Rows
from ..dense import Dense
from ..layer import Workspace
from ..losses import Loss
from ..network import Network
from .labels import as_labels, classes_in, encode, row_weights
from .prediction import accuracy, decide, scores_in_chunks

_MEMORY_REMEDY = (
    "Memory ran out. Lower batch_size or the layers' sizes, or use float32. On a GPU, pass X as "
    "a NumPy array, which is sent in parts if it is too large."
)


def _check_finite(inputs: Array | SparseRows) -> None:
    values = inputs.values if isinstance(inputs, SparseRows) else inputs
    if not is_foreign(values):
        assert_all_finite(values, input_name="X")
    elif not (xp := device_of(values).xp).all(xp.isfinite(values)):
        raise ValueError("Input X contains NaN or infinity.")


def _are_alike(answers: Array, labels: Array) -> bool:
    """Whether they can be compared where they are. scikit-learn converts or refuses the rest."""
    if type(answers) is not type(labels) or answers.device != labels.device:
        return False
    return bool(
        answers.shape == labels.shape and (labels.ndim == 2 or answers.dtype == labels.dtype)
    )


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fitted attributes are NumPy arrays on every backend, so a model opens on any machine."""

    backend: str | None
    class_weight: Any
    classes_: NDArray[Any]
    n_features_in_: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "classes_" in self.__dict__

    def _network(self, device: Device) -> Network:
        raise NotImplementedError

    def _precision(self) -> str:
        raise NotImplementedError

    def _decide(self, scores: Array, device: Device) -> Array:
        return decide(scores, device)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """An error or Ctrl-C leaves the estimator as it was, never half trained."""
        self._validate_params()
        before = dict(self.__dict__)
        try:
            with np.errstate(over="ignore", invalid="ignore"):  # reported as divergence
                yield
        except BaseException as error:
            if isinstance(error, MemoryError):
                error.add_note(_MEMORY_REMEDY)
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _checked(self, X: Any, reset: bool, for_finite: bool) -> Any:
        if is_foreign(X) or is_gpu_sparse(X):
            if X.ndim != 2 or 0 in X.shape:
                raise ValueError("X must be a matrix with rows and columns.")
            return validate_data(self, X, reset=reset, skip_check_array=True)
        # scikit-learn's checks take longer than predicting a few rows, so pass the plain case.
        plain = (
            not reset
            and type(X) is np.ndarray
            and X.dtype in (np.float64, np.float32)
            and X.shape[1:] == (self.n_features_in_,)
            and 0 < len(X) <= Device.chunk_rows
            and "feature_names_in_" not in self.__dict__
            and np.isfinite(X).all()
        )
        if plain:
            return X
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=(np.float64, np.float32),
            ensure_all_finite=for_finite,
        )

    def _inputs(self, X: Any, reset: bool, precision: str | None = None) -> tuple[Device, Rows]:
        """Check ``X`` and put it on the device, in its own precision unless one is given."""
        backend = self.backend or ("gpu" if is_gpu_sparse(X) else None)
        X = X.get() if backend == "cpu" and is_gpu_sparse(X) else X
        stays_on_host = backend in (None, "cpu") and not is_foreign(X)
        X = self._checked(X, reset, for_finite=stays_on_host)
        home = device_of(X)
        if precision is None:
            single = X.dtype == home.xp.float32
            precision = (
                "float32" if single and (reset or self._precision() == "float32") else "float64"
            )
        device = select_device(backend, X, precision)
        if scipy.sparse.issparse(X) or is_gpu_sparse(X):
            X = device.sparse(X)
        elif home.xp is not device.xp:
            X = home.to_host(X)
        inputs = device.rows(X)
        if not stays_on_host:  # a GPU is far quicker at this
            _check_finite(inputs)
        return device, inputs

    def _examples(
        self, X: Any, y: Any, sample_weight: Any, fresh: bool, classes: Any = None
    ) -> Examples:
        labels = as_labels(y, self.__sklearn_tags__().classifier_tags.multi_label)
        device, inputs = self._inputs(X, fresh, None if fresh else self._precision())
        if labels.shape[0] != inputs.shape[0]:
            counts = [inputs.shape[0], labels.shape[0]]
            raise ValueError(f"X and y have inconsistent numbers of samples: {counts}.")
        named = None if classes is None else classes_in(as_labels(classes))
        if not fresh and (labels.ndim == 2) != self.__dict__.get("_multilabel", False):
            raise ValueError("y must keep its form: one label for each row, or a matrix of labels.")
        if is_foreign(labels):
            labels = within_reach(labels, device)
        elif device.runs_apart and labels.ndim == 1 and labels.dtype.kind == "i":
            labels = device.xp.asarray(labels)  # where they are sorted sooner
        found = classes_in(labels)
        if fresh:
            self.classes_ = found if named is None else named
        elif named is not None and not np.array_equal(named, self.classes_):
            raise ValueError(f"classes={classes} is not the same as before: {self.classes_}.")
        targets = encode(labels, found, self.classes_)
        weights = row_weights(device, targets, self.classes_, sample_weight, self.class_weight)
        return Examples(device, inputs, targets, weights)

    def _check_partial_fit(self, classes: Any) -> None:
        if classes is None and not self.__sklearn_is_fitted__():
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if self.class_weight == "balanced":
            raise ValueError(
                'class_weight="balanced" needs all the rows at once, so partial_fit cannot use it. '
                "Pass a dictionary from sklearn.utils.class_weight.compute_class_weight."
            )

    def _map_scores(self, X: Any, finish: Callable[[Array, Workspace], Array]) -> Array:
        """Apply ``finish`` to the scores of ``X``. The result lives where ``X`` does."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        device, inputs = self._inputs(X, reset=False)
        network, space = self._network(device), Workspace(device)
        stays = (is_foreign(X) or is_gpu_sparse(X)) and self.backend != "cpu"
        if inputs.shape[0] <= device.chunk_rows:
            result = finish(network.forward(inputs, space)[-1], space)
            return result if stays else device.to_host(result)
        xp, bring = (device.xp, device.xp.asarray) if stays else (np, device.to_host)
        results = (finish(scores, space) for scores in scores_in_chunks(network, inputs, space))
        return xp.concat([xp.asarray(bring(result), copy=True) for result in results])

    def predict(self, X: Any) -> Array:
        """The most likely class of each row."""
        numbers = self._map_scores(X, lambda scores, space: self._decide(scores, space.device))
        if numbers.ndim == 2:
            return numbers
        if is_foreign(numbers) and self.classes_.dtype.kind in "biuf":
            device = device_of(numbers)
            return device.xp.take(device.xp.asarray(self.classes_, device=device.place), numbers)
        return self.classes_.take(to_host(numbers))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are labelled correctly."""
        labels, answers = as_labels(y, allow_multilabel=True), self.predict(X)
        if is_foreign(labels) and _are_alike(answers, labels):
            device = device_of(labels, "float64")
            weights = row_weights(device, labels, self.classes_, sample_weight, None)
            if weights is None:
                weights = device.full(labels.shape[0], 1.0)
            return accuracy(answers, labels, weights, device.xp)
        weights = None if sample_weight is None else to_host(sample_weight)
        labels = to_host(labels) if is_foreign(labels) else labels
        return float(accuracy_score(labels, to_host(answers), sample_weight=weights))


class ProbabilisticClassifier(NetworkClassifier):
    """A network whose loss makes its outputs probabilities."""

    def _loss(self) -> Loss:
        raise NotImplementedError

    def _probabilities(self, scores: Array, space: Workspace) -> Array:
        self._loss().activate(scores, space)
        return (
            scores if scores.shape[1] > 1 else space.device.xp.concat([1 - scores, scores], axis=1)
        )

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, in the order of ``classes_``."""
        return self._map_scores(X, self._probabilities)

    def predict_log_proba(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        return device_of(probabilities).xp.log(probabilities)


class LinearClassifier(NetworkClassifier):
    """A network of one dense layer, with one output for two classes."""

    coef_: NDArray[Any]  # (outputs, features)
    intercept_: NDArray[Any]

    def _network(self, device: Device) -> Network:
        return Network([self._layer(device)])

    def _layer(self, device: Device, with_bias: bool = True) -> Dense:
        bias = np.broadcast_to(self.intercept_, len(self.coef_)).copy()
        return Dense(device.array(self.coef_.T), device.array(bias) if with_bias else None)

    def _precision(self) -> str:
        return "float32" if self.coef_.dtype == np.float32 else "float64"

    def _start_at_zero(self, precision: str) -> None:
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]!r}; at least 2 are needed.")
        outputs = 1 if len(self.classes_) == 2 else len(self.classes_)
        self.coef_ = np.zeros((self.n_features_in_, outputs), precision).T
        self.intercept_ = np.zeros(outputs, precision)

    def decision_function(self, X: Any) -> Array:
        """Each class's score; for two classes, the second one's alone."""
        scores = self._map_scores(X, lambda scores, space: scores)
        return scores[:, 0] if scores.shape[1] == 1 else scores

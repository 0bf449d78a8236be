"""Labels of any type, as class numbers; and the weight of each row."""

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from ..backend import is_foreign, to_host


def as_labels(y: Any, allow_multilabel: bool = False) -> Any:
    """A vector of labels, or a CSR matrix of 0 and 1 where each row may have several."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not scipy.sparse.issparse(y):
        y = to_host(y) if is_foreign(y) else np.asarray(y)
    if allow_multilabel and y.ndim == 2 and y.shape[1] > 1:
        y = np.array(y.tolist()) if y.dtype == object else y
        indicators = scipy.sparse.csr_array(y) if y.dtype.kind in "biuf" else None
        if indicators is None or not np.isin(indicators.data, (0, 1)).all():
            raise ValueError("A multilabel y must hold only 0 and 1.")
        return indicators.astype(np.int8)
    if y.ndim != 1 or y.dtype.kind == "c":
        y = column_or_1d(y, warn=True)
    if y.dtype == object and not all(isinstance(label, str) for label in set(y.tolist())):
        if any(label is None or isinstance(label, str) for label in set(y.tolist())):
            raise ValueError("y has missing labels, or mixes text with other types.")
        y = np.array(y.tolist())
    if y.dtype.kind == "f":
        if not np.isfinite(y).all():
            raise ValueError("Input y contains NaN or infinity.")
        if (y != np.round(y)).any():
            raise ValueError("Unknown label type: continuous. A classifier needs discrete labels.")
    return y


def classes_in(labels: Any) -> NDArray[Any]:
    if labels.ndim == 2:
        return np.arange(labels.shape[1])
    if labels.dtype == object:  # sorting only the distinct strings is far quicker
        return np.array(sorted(set(labels.tolist())), dtype=object)
    return np.unique(labels)


def encode(labels: Any, classes: NDArray[Any]) -> Any:
    """Each label's position in the sorted ``classes``."""
    if labels.ndim == 2:
        if labels.shape[1] != len(classes):
            raise ValueError(f"y has {labels.shape[1]} labels, but the model has {len(classes)}.")
        return labels
    unknown = set(classes_in(labels).tolist()) - set(classes.tolist())
    if unknown:
        raise ValueError(
            f"y has labels that the model does not know: {sorted(unknown)}. Fit it afresh, or "
            "name every class in the first call of partial_fit."
        )
    if labels.dtype != object:
        return np.searchsorted(classes, labels)
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    return np.fromiter(map(numbers.__getitem__, labels.tolist()), np.int64, len(labels))


def row_weights(
    targets: Any, classes: NDArray[Any], sample_weight: Any, class_weight: Any
) -> NDArray[np.float64]:
    rows = targets.shape[0]
    weights = np.ones(rows)
    if sample_weight is not None:
        given = np.asarray(to_host(sample_weight), np.float64)
        if given.shape not in ((), (rows,)):
            raise ValueError(f"sample_weight has the shape {given.shape}; expected {(rows,)}.")
        weights *= given
    if class_weight is not None:
        if targets.ndim == 2:
            raise ValueError("class_weight needs one label a row. Use sample_weight instead.")
        weights *= _class_weights(
            np.bincount(targets, weights, len(classes)), classes, class_weight
        )[targets]
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("Weights must be finite and not negative.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _class_weights(totals: NDArray[Any], classes: NDArray[Any], class_weight: Any) -> NDArray[Any]:
    if class_weight == "balanced":
        balanced: NDArray[Any] = (
            totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
        )
        return balanced
    names = classes.tolist()
    strays = [label for label in class_weight if label not in names]
    # A stray key is harmless when every class has a weight, as in a fold that lacks a class.
    if strays and any(label not in class_weight for label in names):
        raise ValueError(f"class_weight names labels that are not in y: {strays}.")
    return np.array([class_weight.get(label, 1.0) for label in names], np.float64)


def validation_rows(targets: Any, fraction: float, seed: int) -> NDArray[np.bool_]:
    """Mark ``fraction`` of each class's rows, leaving every class a row to train on."""
    rows = targets.shape[0]
    strata = targets if targets.ndim == 1 else np.zeros(rows, np.int64)
    order = np.random.default_rng(seed).permutation(rows)
    order = order[np.argsort(strata[order], kind="stable")]
    # Evenly spaced picks from the rows sorted by class give each class its share.
    picked = np.diff(np.floor(np.arange(rows + 1) * fraction + 0.5)) > 0
    sizes = np.bincount(strata)
    whole_class = np.bincount(strata[order], picked) == sizes
    picked[(np.cumsum(sizes) - 1)[whole_class & (sizes > 0)]] = False
    if not picked.any():
        raise ValueError(
            f"Early stopping has no rows to validate on among {rows} samples. Raise "
            "validation_fraction, pass X_val and y_val, or set early_stopping=False."
        )
    held = np.zeros(rows, np.bool_)
    held[order[picked]] = True
    return held

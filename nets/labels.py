"""Labels of any type, as class numbers; and the weight of each row."""

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from ..backend import Array, Device, device_of, is_foreign, to_host, within_reach


def as_labels(y: Any, allow_multilabel: bool = False) -> Any:
    """A vector of labels, or a CSR matrix of 0 and 1 where each row may have several."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if is_foreign(y) and y.ndim == 1 and not device_of(y).xp.isdtype(y.dtype, "complex floating"):
        return _discrete(y)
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
    return _discrete(y) if y.dtype.kind == "f" else y


def _discrete(y: Array) -> Array:
    xp = device_of(y).xp
    if xp.isdtype(y.dtype, "real floating"):
        if not xp.all(xp.isfinite(y)):
            raise ValueError("Input y contains NaN or infinity.")
        if xp.any(y != xp.round(y)):
            raise ValueError("Unknown label type: continuous. A classifier needs discrete labels.")
    return y


def _sortable(labels: Array, xp: Any) -> Array:
    return xp.astype(labels, xp.int8) if labels.dtype == xp.bool else labels


def classes_in(labels: Any) -> NDArray[Any]:
    if labels.ndim == 2:
        return np.arange(labels.shape[1])
    if is_foreign(labels):
        return np.sort(to_host(device_of(labels).xp.unique_values(labels)))
    if labels.dtype == object:  # sorting only the distinct strings is far quicker
        return np.array(sorted(set(labels.tolist())), dtype=object)
    return np.unique(labels)


def encode(labels: Any, found: NDArray[Any], classes: NDArray[Any]) -> Any:
    """Each label's position in ``classes``. ``found`` is ``classes_in(labels)``."""
    if labels.ndim == 2:
        if labels.shape[1] != len(classes):
            raise ValueError(f"y has {labels.shape[1]} labels, but the model has {len(classes)}.")
        return labels
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    if unknown := set(found.tolist()) - numbers.keys():
        raise ValueError(
            f"y has labels that the model does not know: {sorted(unknown)}. Fit it afresh, or "
            "name every class in the first call of partial_fit."
        )
    if found.dtype == object:
        return np.fromiter(map(numbers.__getitem__, labels.tolist()), np.int64, len(labels))
    device = device_of(labels)
    xp, positions = device.xp, device.integers([numbers[label] for label in found.tolist()])
    sorted_labels = _sortable(xp.asarray(found, device=device.place), xp)
    return xp.take(positions, xp.searchsorted(sorted_labels, _sortable(labels, xp)))


def row_weights(
    device: Device, targets: Any, classes: NDArray[Any], sample_weight: Any, class_weight: Any
) -> Array | None:
    """None if all are 1."""
    if sample_weight is None and class_weight is None:
        return None
    xp, rows = device.xp, targets.shape[0]
    weights = device.full(rows, 1.0)
    if sample_weight is not None:
        given = within_reach(sample_weight, device)
        if given.shape not in ((), (rows,)):
            raise ValueError(f"sample_weight has the shape {given.shape}; expected {(rows,)}.")
        weights *= device.array(given)
    if class_weight is not None:
        if targets.ndim == 2:
            raise ValueError("class_weight needs one label a row. Use sample_weight instead.")
        by_class = _class_weights(targets, weights, classes, class_weight)
        weights *= device.take(device.array(by_class), device.integers(targets))
    if not xp.all(xp.isfinite(weights) & (weights >= 0)):
        raise ValueError("Weights must be finite and not negative.")
    if not xp.any(weights > 0):
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _class_weights(
    targets: Array, weights: Array, classes: NDArray[Any], class_weight: Any
) -> NDArray[Any]:
    if class_weight == "balanced":
        totals = np.bincount(to_host(targets), to_host(weights), len(classes))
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
    strata = to_host(targets) if targets.ndim == 1 else np.zeros(rows, np.int64)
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

"""Labels of any type, as class numbers; and the weight of each row."""

from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from ...backend import Array, Device, device_of, is_foreign, to_host, within_reach

_NOT_INDICATORS = "A multilabel y must hold only 0 and 1."


def as_labels(y: Any, allow_multilabel: bool = False) -> Any:
    """A vector of labels, or a matrix of 0 and 1 where each row may have several.

    Another library's array stays where it is. A matrix on the host becomes CSR.
    """
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not (is_foreign(y) or scipy.sparse.issparse(y)):
        y = np.asarray(y)
    is_multilabel = allow_multilabel and y.ndim == 2 and y.shape[1] > 1
    if is_foreign(y):
        is_real = not device_of(y).xp.isdtype(y.dtype, "complex floating")
        if is_real and (y.ndim == 1 or is_multilabel):
            return _indicators(y) if is_multilabel else _discrete(y)
        y = to_host(y)
    if is_multilabel:
        y = np.array(y.tolist()) if y.dtype == object else y
        indicators = scipy.sparse.csr_array(y) if y.dtype.kind in "biuf" else None
        if indicators is None or not np.isin(indicators.data, (0, 1)).all():
            raise ValueError(_NOT_INDICATORS)
        return indicators.astype(np.int8)
    if y.ndim != 1 or y.dtype.kind == "c":
        y = column_or_1d(y, warn=True)
    if y.dtype == object and not all(isinstance(label, str) for label in set(y.tolist())):
        if any(label is None or isinstance(label, str) for label in set(y.tolist())):
            raise ValueError("y has missing labels, or mixes text with other types.")
        y = np.array(y.tolist())
    return _discrete(y) if y.dtype.kind == "f" else y


def _indicators(y: Array) -> Array:
    xp = device_of(y).xp
    if y.dtype != xp.bool and not xp.all((y == 0) | (y == 1)):
        raise ValueError(_NOT_INDICATORS)
    return xp.astype(y, xp.int8)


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
        targets = device.integers(targets)
        by_class = _class_weights(device, targets, weights, classes, class_weight)
        weights *= device.take(device.array(by_class), targets)
    if not xp.all(xp.isfinite(weights) & (weights >= 0)):
        raise ValueError("Weights must be finite and not negative.")
    if not xp.any(weights > 0):
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _by_class(device: Device, targets: Array, n_classes: int) -> tuple[Array, NDArray[np.int64]]:
    """The rows in order of class, and the ``n_classes + 1`` bounds of each class's run."""
    # NumPy sorts 16 bits by radix, which is quicker.
    keys = device.xp.astype(targets, device.xp.int16) if n_classes <= 2**15 else targets
    order = device.xp.argsort(keys, stable=True)
    numbers = device.integers(np.arange(n_classes + 1))
    return order, device.to_host(device.xp.searchsorted(device.take(targets, order), numbers))


def _class_weights(
    device: Device, targets: Array, weights: Array, classes: NDArray[Any], class_weight: Any
) -> NDArray[Any]:
    if class_weight == "balanced":
        xp, (order, starts) = device.xp, _by_class(device, targets, len(classes))
        ordered = xp.astype(device.take(weights, order), xp.float64)
        sums = [xp.sum(ordered[start:stop]) for start, stop in pairwise(starts.tolist())]
        totals = device.to_host(xp.stack(sums))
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


def validation_split(
    device: Device, targets: Any, n_classes: int, fraction: float, seed: int
) -> tuple[Array, Array]:
    """The rows to train on, and ``fraction`` of each class's rows, short of all of them."""
    rows = targets.shape[0]
    order = device.integers(np.random.default_rng(seed).permutation(rows))
    starts = np.array([0, rows])
    if targets.ndim == 1:
        places, starts = _by_class(device, device.take(targets, order), n_classes)
        order = device.take(order, places)
    # Evenly spaced picks from the rows sorted by class give each class its share.
    picks_before = np.floor(np.arange(rows + 1) * fraction + 0.5)
    picked, sizes = np.diff(picks_before) > 0, np.diff(starts)
    whole_class = (np.diff(picks_before[starts]) == sizes) & (sizes > 0)
    picked[starts[1:][whole_class] - 1] = False
    if not picked.any():
        raise ValueError(
            f"Early stopping has no rows to validate on among {rows} samples. Raise "
            "validation_fraction, pass X_val and y_val, or set early_stopping=False."
        )
    training, held = (
        device.xp.sort(device.take(order, device.integers(np.flatnonzero(side))), stable=False)
        for side in (~picked, picked)
    )
    return training, held

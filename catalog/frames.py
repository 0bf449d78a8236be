"""What Python callers pass, as pandas tables; and classes in the callers' own types."""

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..data import CatalogError
from ..data.arrays import Cells
from ..data.labels.target import Target
from ..data.values.cells import cell_text
from ..data.values.names import distinct_names


def as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    known = nw.from_native(X, pass_through=True)  # Polars, Arrow and the like
    if isinstance(known, nw.DataFrame | nw.LazyFrame):
        return (known.collect() if isinstance(known, nw.LazyFrame) else known).to_pandas()
    if nw.dependencies.is_polars_series(X):
        X = X.to_pandas()
    table = pd.DataFrame(X).infer_objects()
    has_names = isinstance(X, pd.Series | dict) or table.columns.dtype != int
    return table if has_names else table.rename(columns=lambda _: "")


def named_table(X: Any) -> pd.DataFrame:
    table = as_table(X)
    names = distinct_names(table.columns)
    return table if names == table.columns.tolist() else table.set_axis(names, axis=1)


def as_labels(y: Any) -> Cells:
    if isinstance(y, pd.Series):
        return y
    # NumPy and pandas would make floats of whole numbers if some are missing.
    if nw.dependencies.is_into_series(y):
        y = nw.from_native(y, series_only=True).to_list()
    labels = pd.Series(np.ravel(np.array(y, object)), dtype=object)
    return labels if labels.hasnans else labels.infer_objects()


def labelled_table(table: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, Target]:
    """The table with the labels as one more column, and that column as a target."""
    labels = as_labels(y)
    if len(labels) != len(table):
        raise CatalogError(f"X has {len(table):,} rows, but y has {len(labels):,}.")
    name = distinct_names([*table.columns, "category" if labels.name is None else labels.name])[-1]
    return table.assign(**{name: labels.array}), Target(name)


def typed_classes(target: Target, examples: Iterable[Any]) -> NDArray[Any]:
    """The classes in `np.unique`'s order, as numbers if ``examples`` of them are."""
    typed = np.array(target.classes, dtype=object)
    for example in examples:
        number = target.number_of(cell_text(example))
        if number >= 0 and not isinstance(example, str):
            typed[number] = example
    is_text = np.array([isinstance(each, str) for each in typed])
    if is_text.any() and not is_text.all():  # a file has added classes to a model from Python
        numbers = pd.to_numeric(pd.Series(target.classes), errors="coerce")
        is_exact = tuple(map(cell_text, numbers)) == target.classes
        typed = np.array(numbers if is_exact else target.classes, dtype=object)
    return np.sort(pd.Series(typed, dtype=object).infer_objects().to_numpy())

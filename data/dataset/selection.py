"""Choosing the columns that a model may read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, combine, hash_strings
from ..columns.inference import KINDS, Kind, infer_kind
from ..columns.schema import Column, Schema
from ..errors import CatalogError
from ..labels.leaks import find_leak
from ..labels.target import Classes
from ..products.families import family_keys
from ..products.key import ProductKey
from ..products.key_finding import find_product_key, find_title, rows_coincide
from ..values.cells import as_strings, buffers
from ..values.conventions import Conventions
from ..values.names import find_column, name_key
from .screening import screen

_SCREENED_ROWS, _SCREENED_A_CLASS = 6000, 10
_OWN_OUTPUT = ("predicted", "confidence", "needsreview")


@dataclass(frozen=True)
class ColumnOptions:
    """What the user has decided about the columns."""

    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    types: Mapping[str, str] | None = None
    group: str | None = None
    time: str | None = None

    @classmethod
    def of(
        cls,
        ignore: Sequence[str] | None,
        use: Sequence[str] | None,
        types: Mapping[str, str] | None,
        group: str | None,
        time: str | None,
    ) -> "ColumnOptions":
        """Accepts one name in place of a list."""
        ignored, used = (
            (names,) if isinstance(names, str) else tuple(names or ()) for names in (ignore, use)
        )
        return cls(ignored, used, types, group, time)

    def resolve(self, option: Literal["group", "time"], names: list[str]) -> str | None:
        wanted = getattr(self, option)
        return None if wanted is None else find_column(names, wanted, f"--{option}")


def chosen_kinds(names: list[str], types: Mapping[str, str] | None) -> dict[str, Kind]:
    chosen: dict[str, Kind] = {}
    for name, kind in (types or {}).items():
        if kind not in KINDS:
            raise CatalogError(f'"{kind}" is not a kind of column. Choose from {", ".join(KINDS)}.')
        chosen[find_column(names, name, "--type")] = kind
    return chosen


def _is_own_output(name: str, names: Sequence[str]) -> bool:
    was_predicted = set(_OWN_OUTPUT) <= set(map(name_key, names))
    return was_predicted and name_key(name).startswith(
        (*_OWN_OUTPUT, "reviewreason", "suggestion", "safelevel", "explanation")
    )


def typed_columns(table: pd.DataFrame, choices: ColumnOptions) -> list[Column]:
    """Each column's kind, and whether it may be used whatever the labels are."""
    names = list(table.columns)
    ignored = {find_column(names, name, "--ignore") for name in choices.ignore}
    forced = {find_column(names, name, "--use") for name in choices.use}
    group, time = choices.resolve("group", names), choices.resolve("time", names)
    if both := ignored & forced:
        raise CatalogError(f'"{both.pop()}" is named by both --use and --ignore. Choose one.')
    kinds, columns = chosen_kinds(names, choices.types), []
    for name in names:
        kind, reason, used = infer_kind(table[name])
        if name in kinds:
            kind, reason, used = kinds[name], "its kind was set", kinds[name] != "id"
        if name in forced:
            kind, reason, used = "category" if kind == "id" else kind, "it was asked for", True
        elif name in ignored or name in (group, time):
            reason, used = "it was ignored" if name in ignored else "it sets the split", False
        elif _is_own_output(name, names):
            reason, used = "it is an earlier prediction", False
        columns.append(Column(name, kind, used, reason))
    return columns


def _cell_hashes(cells: "pd.Series[Any]") -> NDArray[np.uint64]:
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True).view(np.uint64)
    return hash_strings(*buffers(as_strings(cells)))


class _Cells:
    """Hashes of the cells as they are written, which stand in for the features of a sample."""

    def __init__(self, table: pd.DataFrame, labels: NDArray[np.int64]) -> None:
        self.table, self.labels = table, labels
        self._hashes = cache(self._hash)

    def _hash(self, name: str) -> Hashes:
        return _cell_hashes(self.table[name])

    def _of(self, columns: Sequence[Column]) -> list[Hashes]:
        return [self._hashes(c.name) for c in columns if c.used and c.kind != "vector"]

    def checked(self, key: ProductKey, columns: Sequence[Column]) -> ProductKey:
        if key.title or any(column.used and column.kind == "vector" for column in columns):
            return key
        return replace(key, features_identify=not rows_coincide(self._of(columns), self.labels))

    def families(self, key: ProductKey, columns: Sequence[Column]) -> Hashes:
        def features() -> Hashes:
            each = self._of(columns) or [np.arange(len(self.table), dtype=np.uint64)]
            return reduce(lambda left, right: combine(left, right, 0), each, each[0])

        return family_keys(key.signatures(self.table, features))


def select_columns(
    table: pd.DataFrame,
    labels: NDArray[np.int64],
    classes: Classes,
    choices: ColumnOptions,
    conventions: Conventions,
    sampled: float,
) -> tuple[Schema, ProductKey]:
    """Leave out the columns that would mislead. ``table`` is a ``sampled`` share of the rows."""
    columns, names = typed_columns(table, choices), list(table.columns)
    forced = {find_column(names, name, "--use") for name in choices.use}
    title = find_title(table, [column for column in columns if column.used]) or find_title(
        table, columns
    )
    key = find_product_key(table, labels, columns, title, sampled)
    if key.title and [column.name for column in columns if column.used] == [title]:
        return Schema(tuple(columns), title), replace(key, group=choices.resolve("group", names))
    cells = _Cells(table, labels)
    products = cells.families(cells.checked(key, columns), columns)
    for index, column in enumerate(columns):
        if (
            column.used
            and column.name not in (title, *forced)
            and (leak := find_leak(table[column.name], column.kind, labels, products))
        ):
            columns[index] = replace(column, used=False, reason=leak, is_leak=True)
    schema = Schema.measure(columns, table, conventions, title)
    # One row of each product, in an order that owes nothing to the file's.
    most = max(_SCREENED_ROWS, _SCREENED_A_CLASS * int(labels.max()))
    rows = np.unique(combine(products, products, 0), return_index=True)[1][:most]
    schema = screen(
        schema, schema.records(table.iloc[rows], conventions), labels[rows], classes, forced
    )
    return schema, replace(
        cells.checked(key, schema.columns), group=choices.resolve("group", names)
    )

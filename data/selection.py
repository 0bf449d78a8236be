"""Choosing the columns that a model may read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..backend.hashing import combine, hash_strings
from .cells import as_strings, buffers
from .conventions import Conventions
from .errors import CatalogError
from .kinds import KINDS, Kind, infer_kind
from .leaks import find_leak
from .names import find_column, name_key
from .products import ProductKey, find_product_key, with_identifier, with_variants
from .schema import Column, Schema

_OWN_OUTPUT = ("predicted", "confidence", "needsreview")


@dataclass(frozen=True)
class Choices:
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
    ) -> "Choices":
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


def _cell_hashes(cells: "pd.Series[Any]") -> NDArray[np.uint64]:
    if cells.dtype.kind == "f":
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True).view(np.uint64)
    return hash_strings(*buffers(as_strings(cells)))


def _is_own_output(name: str, names: Sequence[str]) -> bool:
    was_predicted = set(_OWN_OUTPUT) <= set(map(name_key, names))
    return was_predicted and name_key(name).startswith(
        (*_OWN_OUTPUT, "suggestion", "safelevel", "explanation")
    )


def select_columns(
    table: pd.DataFrame,
    labels: NDArray[np.int64] | None,
    choices: Choices,
    conventions: Conventions,
) -> tuple[Schema, ProductKey]:
    """Type a sample of labelled rows, and leave out the columns that would mislead."""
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
    if labels is None or not len(table):
        return Schema.measure(columns, table, conventions), ProductKey(group)
    key = find_product_key(table, columns, labels)
    named = key.named(table)
    products, features = named, [column.name for column in columns if column.used]
    if not named.all():
        for name in features:
            products = combine(products, _cell_hashes(table[name]), 0)
        products = np.where(named, named, products)
    for index, column in enumerate(columns):
        if (
            column.used
            and column.name not in forced
            and (leak := find_leak(table[column.name], column.kind, labels, products))
        ):
            columns[index] = replace(
                column, used=not leak.is_certain, reason=leak.reason, is_leak=True
            )
    key = (
        with_identifier(key, group, table, columns)
        if group
        else with_variants(key, table, columns, labels)
    )
    return Schema.measure(columns, table, conventions), key

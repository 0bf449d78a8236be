"""What the user has decided about the columns, and the columns that follow from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ..encoders import ENCODERS
from ..errors import CatalogError
from ..values.names import find_column, name_key
from .inference import infer_kind
from .schema import Column, Schema

_OWN_OUTPUT = ("predicted", "confidence", "needsreview")


@dataclass(frozen=True)
class ColumnOptions:
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    types: Mapping[str, str] | None = None
    group: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        """Accepts one name, or None, in place of a list."""
        for option, names in ("ignore", self.ignore), ("use", self.use):
            vars(self)[option] = (names,) if isinstance(names, str) else tuple(names or ())

    def resolve(self, option: Literal["group", "time"], names: list[str]) -> str | None:
        wanted = getattr(self, option)
        return None if wanted is None else find_column(names, wanted, f"--{option}")

    def conflicts(self, schema: Schema) -> Iterator[str]:
        """What an earlier model was trained with, wherever these options would change it."""
        columns = {column.name: column for column in schema.columns}
        for column in schema.used:
            if name_key(column.name) in map(name_key, self.ignore):
                yield f'"{column.name}", which --ignore would leave out'
        for name in self.use:
            column = columns[find_column(list(columns), name, "--use", "The earlier model")]
            if column.is_suspect or not column.used:
                yield f'"{column.name}" left out or suspected, which --use would change'
        for name, kind in chosen_kinds(list(columns), self.types).items():
            if kind != columns[name].kind and not (
                ENCODERS[kind].is_identifier and name in self.use
            ):
                yield f'"{name}" as {columns[name].kind}, not {kind}'


def chosen_kinds(names: list[str], types: Mapping[str, str] | None) -> dict[str, str]:
    chosen = {}
    for name, kind in (types or {}).items():
        if kind not in ENCODERS:
            kinds = ", ".join(ENCODERS)
            raise CatalogError(f'"{kind}" is not a kind of column. Choose from {kinds}.')
        chosen[find_column(names, name, "--type")] = kind
    return chosen


def _is_own_output(name: str, names: Sequence[str]) -> bool:
    was_predicted = set(_OWN_OUTPUT) <= set(map(name_key, names))
    return was_predicted and name_key(name).startswith(
        (*_OWN_OUTPUT, "reviewreason", "suggestion", "safelevel", "explanation")
    )


def typed_columns(table: pd.DataFrame, options: ColumnOptions) -> list[Column]:
    """Each column's kind, and whether it may be used whatever the labels are."""
    names = list(table.columns)
    ignored = {find_column(names, name, "--ignore") for name in options.ignore}
    forced = {find_column(names, name, "--use") for name in options.use}
    group, time = options.resolve("group", names), options.resolve("time", names)
    if both := ignored & forced:
        raise CatalogError(f'"{both.pop()}" is named by both --use and --ignore. Choose one.')
    kinds, columns = chosen_kinds(names, options.types), []
    for name in names:
        kind, reason, used = infer_kind(table[name])
        if name in kinds:
            kind = kinds[name]
            reason = "its kind was set"
            used = not ENCODERS[kinds[name]].is_identifier
        if name in forced:
            kind = "category" if ENCODERS[kind].is_identifier else kind
            reason, used = "it was asked for", True
        elif name in ignored or name in (group, time):
            reason, used = "it was ignored" if name in ignored else "it sets the split", False
        elif _is_own_output(name, names):
            reason, used = "it is an earlier prediction", False
        columns.append(Column.of(name, kind, used, reason))
    return columns

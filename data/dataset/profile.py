"""What a catalog holds, and how it is read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..columns.schema import Column, Schema
from ..errors import CatalogError
from ..files.source import Source
from ..labels.target import Classes
from ..progress import Progress, unwatched
from ..values.cells import as_strings, code_hashes
from ..values.conventions import Conventions
from ..values.names import quoted
from .census import Census
from .screening import USELESS
from .selection import ColumnOptions, typed_columns
from .spec import DatasetSpec

_POINTS = 1500


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: str
    used: bool
    suspect: bool
    reason: str
    missing: int
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Scatter:
    """A few labelled products, by two of their numbers."""

    x_name: str
    y_name: str
    points: np.ndarray  # (2, rows)
    labels: np.ndarray  # class numbers


@dataclass(frozen=True)
class Profile:
    rows: int
    unreadable: int
    target: str | None
    classes: dict[str, int]
    merges: dict[str, list[str]]
    columns: list[ColumnProfile]
    split: str  # how rows are held out
    scatter: Scatter | None = None
    remarks: list[str] = field(default_factory=list)
    column_remarks: list[str] = field(default_factory=list)

    @property
    def labelled_rows(self) -> int:
        return sum(self.classes.values())


def two_numbers(schema: Schema) -> list[int]:
    """Which of a record's numbers to plot: price and weight, if they are there."""
    columns = schema.number_owners()
    usable = [
        i
        for i, column in enumerate(columns)
        if column.kind == "number" and column.low != column.high and not column.is_suspect
    ]
    usable.sort(key=lambda i: ("price" not in columns[i].name.lower(), len(columns[i].name)))
    others = sorted(usable[1:], key=lambda i: "weight" not in columns[i].name.lower())
    return [usable[0], others[0]] if others else []


def _scatter(survey: DatasetSpec, sample: pd.DataFrame, conventions: Conventions) -> Scatter | None:
    if not (chosen := two_numbers(survey.schema)):
        return None
    sample = sample.iloc[:: len(sample) // _POINTS + 1]
    x, y = (survey.schema.number_owners()[index].name for index in chosen)
    points = survey.schema.records(sample, conventions).numbers[chosen]
    return Scatter(x, y, points, survey.classes.encode(sample[survey.target]))


def _described(column: Column, missing: int) -> ColumnProfile:
    limits = (column.low, column.high) if column.kind == "number" else (None, None)
    return ColumnProfile(
        column.name, column.kind, column.used, column.is_suspect, column.reason, missing, *limits
    )


def _blanks(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    if cells.dtype == object:  # a cell may be an array
        return cells.map(lambda cell: isinstance(cell, str) and not cell) | cells.isna()
    return (
        cells.isna() | cells.isin([""]) if isinstance(cells.dtype, pd.StringDtype) else cells.isna()
    )


def _column_remarks(columns: list[Column]) -> list[str]:
    useless = [column.name for column in columns if column.reason == USELESS]
    remarks = [
        column.remark()
        for column in columns
        if column.is_leak or not (column.used or column.reason in ("it is empty", USELESS))
    ]
    together = f"{len(useless):,} columns say nothing about the label, and are left out"
    return [*remarks, f"{together}: {quoted(useless)}."] if useless else remarks


def profile_of(census: Census, survey: DatasetSpec, conventions: Conventions) -> Profile:
    """From what training has already read. Gaps are estimated from its sample."""
    sample, classes = census.sample, survey.classes
    few = sample.iloc[:: len(sample) // 5000 + 1]
    columns = [
        _described(
            column,
            round(_blanks(few[column.name]).mean() * census.spellings.total()),
        )
        for column in survey.schema.columns
        if column.name in few
    ]
    return Profile(
        census.rows,
        census.unreadable,
        survey.target,
        dict(zip(classes.names, classes.sizes(census.spellings).tolist(), strict=True)),
        classes.merges(census.spellings),
        columns,
        survey.split_rule,
        _scatter(survey, sample, conventions),
        census.remarks(classes),
        _column_remarks([column for column in survey.schema.columns if column.name in few]),
    )


def _measure_all(
    source: Source, schema: Schema, conventions: Conventions, progress: Progress
) -> list[ColumnProfile]:
    """Count the gaps and find the ranges over every row."""
    numeric = [column for column in schema.columns if column.kind in ("number", "date")]
    missing = dict.fromkeys((column.name for column in schema.columns), 0)
    ranges: dict[str, list[float]] = {name: [] for name in missing}
    for chunk in source.chunks():
        table = chunk.clear_rows()
        for column in schema.columns:
            cells = table[column.name]
            values = None
            if column in numeric:
                try:
                    values = column.parse(cells, conventions)
                except CatalogError:
                    if column.used:
                        raise
            gaps = code_hashes(as_strings(cells)) == 0 if values is None else np.isnan(values)
            missing[column.name] += int(gaps.sum())
            if values is not None and not gaps.all():
                ranges[column.name] += [float(np.nanmin(values)), float(np.nanmax(values))]
        progress("Measuring", chunk.done)
    return [
        _described(
            replace(
                c, low=min(ranges[c.name], default=None), high=max(ranges[c.name], default=None)
            ),
            missing[c.name],
        )
        for c in schema.columns
    ]


def profile_under(survey: DatasetSpec, source: Source, target: str) -> Profile:
    """Another file, read with a trained model's columns."""
    census, conventions = Census.take(source, target), source.conventions()
    schema = survey.schema.named_as(census.sample)
    survey = replace(survey, target=target, classes=Classes.of(census.spellings), schema=schema)
    return profile_of(census, survey, conventions)


def inspect_source(
    source: Source, target: str | None, choices: ColumnOptions, progress: Progress = unwatched
) -> Profile:
    census, conventions = Census.take(source, target, progress), source.conventions()
    if target is None or not census.spellings:
        sample = Census.take(source, None).sample.drop(columns=target) if target else census.sample
        schema = Schema.measure(typed_columns(sample, choices), sample, conventions)
        profile = Profile(census.rows, census.unreadable, target, {}, {}, [], "")
    else:
        survey = DatasetSpec.of(census, target, choices, conventions)
        schema, profile = survey.schema, profile_of(census, survey, conventions)
    columns = _measure_all(source, schema, conventions, progress)
    if target is not None:
        label = ColumnProfile(
            target, "category", False, False, "it is the target", census.unlabelled, None, None
        )
        columns.insert(census.sample.columns.tolist().index(target), label)
    return replace(profile, columns=columns)

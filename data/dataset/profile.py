"""What a catalog holds, and how it is read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..columns.options import ColumnOptions, typed_columns
from ..columns.schema import Column, Schema
from ..encoders.base import ScalarEncoder
from ..errors import CatalogError
from ..files.source import Source
from ..labels.target import NO_TARGET, Target
from ..progress import Progress, unwatched
from ..subsampling import subsample
from ..values.conventions import Conventions
from ..values.missing import are_blank
from ..values.names import quoted
from .census import Census
from .screening import USELESS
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
    range: tuple[float | None, float | None] | None = None  # of an amount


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
    class_sizes: dict[str, int]
    merges: dict[str, list[str]]
    columns: list[ColumnProfile]
    split: str  # how rows are held out
    scatter: Scatter | None = None
    remarks: list[str] = field(default_factory=list)
    column_remarks: list[str] = field(default_factory=list)

    @property
    def labelled_rows(self) -> int:
        return sum(self.class_sizes.values())


def two_numbers(schema: Schema) -> list[int]:
    """Which of a record's numbers to plot: price and weight, if they are there."""
    names = {
        index: column.name.lower()
        for index, column in enumerate(schema.owners("numbers"))
        if (limits := column.encoder.amounts) and limits[0] != limits[1] and not column.is_suspect
    }
    usable = sorted(names, key=lambda index: ("price" not in names[index], len(names[index])))
    others = sorted(usable[1:], key=lambda index: "weight" not in names[index])
    return [usable[0], others[0]] if others else []


def _scatter(census: Census, schema: Schema) -> Scatter | None:
    if not (chosen := two_numbers(schema)):
        return None
    sample = subsample(census.sample, _POINTS)
    x, y = (schema.owners("numbers")[index].name for index in chosen)
    points = schema.records(sample, census.conventions).numbers[chosen]
    return Scatter(x, y, points, census.target.labels(sample))


def _values(column: Column, table: pd.DataFrame, conventions: Conventions) -> Floats:
    """NaN where a cell is missing, and infinity where it is filled but not a number or a date."""
    if isinstance(column.encoder, ScalarEncoder):
        try:
            return column.encoder.parse(table[column.name], conventions)
        except CatalogError:
            if column.used:
                raise
    return np.where(are_blank(table[column.name]), np.nan, np.inf)


def _described(column: Column, missing: int, limits: Any) -> ColumnProfile:
    limits = limits if column.encoder.is_amount else None
    facts = column.name, column.kind, column.used, column.is_suspect, column.reason
    return ColumnProfile(*facts, missing, limits)


def _column_remarks(columns: list[Column]) -> list[str]:
    useless = [column.name for column in columns if column.reason == USELESS]
    remarks = [
        column.remark()
        for column in columns
        if column.is_leak or not (column.used or column.reason in ("it is empty", USELESS))
    ]
    together = f"{len(useless):,} columns say nothing about the label, and are left out"
    return [*remarks, f"{together}: {quoted(useless)}."] if useless else remarks


def profile_of(census: Census, spec: DatasetSpec) -> Profile:
    """From what training has already read. Missing values are estimated from its sample."""
    few, target = subsample(census.sample, 5000), census.target
    columns = [column for column in spec.schema.columns if column.name in few]
    shares = [np.isnan(_values(column, few, census.conventions)).mean() for column in columns]
    return Profile(
        census.rows,
        census.unreadable,
        target.column,
        dict(zip(target.classes, census.class_sizes().tolist(), strict=True)),
        target.merges(census.spellings),
        [
            _described(column, round(share * census.labelled), column.encoder.amounts)
            for column, share in zip(columns, shares, strict=True)
        ],
        spec.split_rule,
        _scatter(census, spec.schema),
        census.remarks(),
        _column_remarks(columns),
    )


def profile_under(spec: DatasetSpec, source: Source, target: Target) -> Profile:
    """Another file, read with a trained model's columns."""
    census = Census.take(source, target)
    return profile_of(census, replace(spec, schema=spec.schema.named_as(census.sample)))


def _measure_all(
    source: Source, schema: Schema, conventions: Conventions, progress: Progress
) -> list[ColumnProfile]:
    """Count the missing values and find the ranges, over every row."""
    missing = Counter[str]()
    extremes: dict[str, list[float]] = {column.name: [] for column in schema.columns}
    for chunk in source.chunks():
        table = chunk.clear_rows()
        for column in schema.columns:
            values = _values(column, table, conventions)
            missing[column.name] += int(np.isnan(values).sum())
            if np.isfinite(values).any():
                extremes[column.name] += [float(np.nanmin(values)), float(np.nanmax(values))]
        progress("Measuring", chunk.done)
    ranges = [(min(each, default=None), max(each, default=None)) for each in extremes.values()]
    pairs = zip(schema.columns, ranges, strict=True)
    return [_described(column, missing[column.name], limits) for column, limits in pairs]


def inspect_source(
    source: Source, target: Target, options: ColumnOptions, progress: Progress = unwatched
) -> Profile:
    census = Census.take(source, target, progress)
    if census.labelled:
        spec = DatasetSpec.infer(census, options)
        schema, profile = spec.schema, profile_of(census, spec)
    else:
        sample = census.sample
        if target != NO_TARGET:  # then the sample has only labelled rows
            sample = Census.take(source, NO_TARGET).sample.drop(columns=target.column)
        schema = Schema.fit(typed_columns(sample, options), sample, census.conventions)
        profile = Profile(census.rows, census.unreadable, target.column or None, {}, {}, [], "")
    columns = _measure_all(source, schema, census.conventions, progress)
    if target != NO_TARGET:
        label = Column.of(target.column, "category", False, "it is the target")
        place = census.sample.columns.tolist().index(target.column)
        columns.insert(place, _described(label, census.unlabelled, None))
    return replace(profile, columns=columns)

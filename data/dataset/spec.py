"""How a labelled catalog's rows become blocks to train on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns.inference import Kind, infer_kind
from ..columns.schema import Column, Schema
from ..errors import CatalogError
from ..files.chunks import ROWS_A_PART, Chunk
from ..labels.target import Classes
from ..products.key import ProductKey, feature_hashes
from ..rows.records import Records
from ..rows.store import Block, Unkeyed
from ..values.conventions import Conventions
from .census import SAMPLE_ROWS, Census
from .selection import ColumnOptions, select_columns

BLOCK_BYTES = 2**28  # of features


def time_column(
    sample: pd.DataFrame, choices: ColumnOptions, conventions: Conventions
) -> Column | None:
    name = choices.resolve("time", list(sample.columns))
    if name is None:
        return None
    kind: Kind = "date" if infer_kind(sample[name]).kind == "date" else "number"
    time = Column(name, kind, False, "it sets the split")
    if np.isnan(time.parse(sample[name], conventions)).all():
        raise CatalogError(f'--time needs dates or numbers, and "{name}" has neither.')
    return time


@dataclass(frozen=True)
class DatasetSpec:
    target: str
    classes: Classes
    schema: Schema
    key: ProductKey
    time: Column | None

    @classmethod
    def of(
        cls, census: Census, target: str, choices: ColumnOptions, conventions: Conventions
    ) -> "DatasetSpec":
        classes, table = Classes.of(census.spellings), census.sample
        labels, features = classes.encode(table[target]), table.drop(columns=target)
        schema, key = select_columns(
            features, labels, classes, choices, conventions, census.sampled
        )
        return cls(target, classes, schema, key, time_column(features, choices, conventions))

    def _times(self, table: pd.DataFrame, conventions: Conventions) -> NDArray[np.float64]:
        if self.time is None:
            return np.zeros(len(table))
        times = self.time.parse(table[self.time.name], conventions)
        return np.nan_to_num(times, nan=-1e300)  # an undated row counts as old

    @property
    def split_rule(self) -> str:
        rule = f"Rows with {self.key} stay on one side of every split."
        if not str(self.key):
            rule = "Each row counts as a product."
        latest = self.time and f' The products that came last by "{self.time.name}" are held out.'
        return rule + (latest or "")

    def block(self, chunk: Chunk, conventions: Conventions) -> Unkeyed:
        """The chunk's labelled rows. Chunks teach the conventions, so they must come in order."""
        table, places = chunk.clear_rows(), chunk.places()
        labels = self.classes.encode(table[self.target])
        if labels.min(initial=0) < 0:
            table, places, labels = table[labels >= 0], places[labels >= 0], labels[labels >= 0]
        records, times = self.schema.records(table, conventions), self._times(table, conventions)

        def signed() -> Block:
            signatures = self.key.signatures(table, lambda: feature_hashes(records))
            return Block(records, labels, signatures[0], times, places, signatures)

        return signed

    def as_new(self, block: Block) -> Block:
        """As these products would be before they were labelled: without the suspects."""
        return replace(block, records=self.schema.without_suspects(block.records))

    def describer(self, records: Records, places: NDArray[np.int64]) -> Callable[[int], str]:
        return lambda row: f"row {places[row] % ROWS_A_PART}: {self.schema.describe(records, row)}"

    def blocks_needed(self, census: Census) -> int:
        """Enough that the features of any one fit in memory."""
        sample, rows = census.sample, census.spellings.total()
        text_bytes: Any = sum(
            sample[column.name]
            .iloc[:: len(sample) // 500 + 1]
            .astype("str")
            .str.len()
            .fillna(0)
            .mean()
            for column in self.schema.of_kind("text")
            if column.name in sample
        )
        width = sum(column.width for column in self.schema.used)
        row_bytes = 30 * text_bytes + 20 * width + min(300 * width, 5000)
        return math.ceil(rows / min(SAMPLE_ROWS, max(BLOCK_BYTES / row_bytes, 1000)))

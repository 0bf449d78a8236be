"""How a labelled catalog's rows become blocks to train on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..columns.inference import infer_kind
from ..columns.options import ColumnOptions
from ..columns.schema import Column, Schema
from ..encoders.base import ScalarEncoder
from ..errors import CatalogError
from ..files.chunks import ROWS_A_PART, Chunk, ReadOptions
from ..files.file_source import FileSource
from ..labels.target import Target
from ..products.key import ProductKey, feature_hashes
from ..products.key_finding import find_title, with_titles
from ..rows.block import Block, PendingBlock
from ..rows.records import Records
from ..subsampling import subsample
from ..values.cells import as_strings, plain_text
from ..values.conventions import Conventions
from ..values.names import name_key, positional_name
from .census import SAMPLE_ROWS, Census
from .selection import select_columns

BLOCK_BYTES = 2**28  # of features


def _time_column(census: Census, options: ColumnOptions) -> Column | None:
    name = options.resolve("time", list(census.inputs.columns))
    if name is None:
        return None
    kind = "date" if infer_kind(census.sample[name]).kind == "date" else "number"
    time = Column.of(name, kind, False, "it sets the split")
    if np.isnan(_times(time, census.sample, census.conventions)).all():
        raise CatalogError(f'--time needs dates or numbers, and "{name}" has neither.')
    return time


def _times(time: Column | None, table: pd.DataFrame, conventions: Conventions) -> Floats:
    if time and isinstance(time.encoder, ScalarEncoder):
        return time.encoder.parse(table[time.name], conventions)
    return np.zeros(len(table))


@dataclass(frozen=True)
class DatasetSpec:
    target: Target
    schema: Schema
    key: ProductKey
    time: Column | None

    @classmethod
    def infer(cls, census: Census, options: ColumnOptions) -> "DatasetSpec":
        return cls(census.target, *select_columns(census, options), _time_column(census, options))

    def extended(self, census: Census, options: ColumnOptions) -> "DatasetSpec":
        """For more rows of the same catalog: the same columns, with any new classes and words."""
        table, names = census.inputs, list(census.inputs.columns)
        # An inherited --group or --time applies only if the new rows have that column.
        lacking = {name_key(c.name) for c in self.schema.columns} - set(map(name_key, names))
        group, time = (None if name_key(n) in lacking else n for n in (options.group, options.time))
        options, schema = (
            replace(options, group=group, time=time),
            self.schema.named_as(census.sample),
        )
        texts = [column for column in schema.texts if not column.is_suspect]
        schema = replace(schema, title=schema.title or find_title(table, texts))
        key = self.key.within(names)
        if key.title:
            titles = plain_text(as_strings(table[key.title]))
            key = with_titles(key, titles, census.target.labels(census.sample), census.sampled)
        key = replace(key, group=options.resolve("group", names) or key.group)
        return DatasetSpec(census.target, schema, key, _time_column(census, options))

    def open(self, path: Path, options: ReadOptions, target: str | None = None) -> FileSource:
        """Open a file that should have these columns, even if it has no header."""
        names = [column.name for column in self.schema.columns]
        options = replace(options, known=[*names, self.target.column])
        by_position = [positional_name(position) for position in range(1, len(names) + 2)]
        if {*names, self.target.column} != set(by_position):
            expected = [column.name for column in self.schema.used]
            source = FileSource(path, replace(options, expected=expected, target=target))
        else:
            source = FileSource(path, options)
            if options.header is None and self.schema.used[0].name not in source.columns:
                source = FileSource(
                    path, replace(options, header=False)
                )  # like the file trained on
        if source.columns == by_position[:-1]:  # no header, and the training columns less the label
            source = FileSource(path, replace(options, header=False, names=names))
        return source

    @property
    def split_rule(self) -> str:
        rule = f"Rows with {self.key} stay on one side of every split."
        if not str(self.key):
            rule = "Each row counts as a product."
        latest = self.time and f' The products that came last by "{self.time.name}" are held out.'
        return rule + (latest or "")

    def block(self, chunk: Chunk, conventions: Conventions) -> PendingBlock:
        """The chunk's labelled rows. Chunks teach the conventions, so they must come in order."""
        table, places = chunk.clear_rows(), chunk.places()
        labels = self.target.labels(table)
        if labels.min(initial=0) < 0:
            table, places, labels = table[labels >= 0], places[labels >= 0], labels[labels >= 0]
        records = self.schema.records(table, conventions)
        times = np.nan_to_num(_times(self.time, table, conventions), nan=-1e300)  # undated is old

        def signed() -> Block:
            signatures = self.key.signatures(table, lambda: feature_hashes(records))
            return Block(records, labels, signatures[0], times, places, signatures)

        return signed

    def as_new(self, block: Block) -> Block:
        """As these products would be before they were labelled: without the suspects."""
        return replace(block, records=self.schema.without_suspects(block.records))

    def describer(self, records: Records, places: Integers) -> Callable[[int], str]:
        return lambda row: f"row {places[row] % ROWS_A_PART}: {self.schema.describe(records, row)}"

    def blocks_needed(self, census: Census) -> int:
        """Enough that the features of any one fit in memory."""
        sample, rows = subsample(census.sample, 500), census.labelled
        text_bytes: Any = sum(
            sample[column.name].astype("str").str.len().fillna(0).mean()
            for column in self.schema.texts
            if column.name in sample
        )
        width = sum(max(column.encoder.widths.values()) for column in self.schema.used)
        row_bytes = 30 * text_bytes + 20 * width + min(300 * width, 5000)
        return math.ceil(rows / min(SAMPLE_ROWS, max(BLOCK_BYTES / row_bytes, 1000)))

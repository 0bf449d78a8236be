"""The columns of a catalog, and how any file that has them is turned into records."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...backend.host.hashing import has_word
from ..arrays import Cells, Flags, Integers
from ..encoders import ENCODERS, Encoder
from ..errors import CatalogError
from ..rows.records import SECTIONS, Records, Section
from ..values.cells import buffers
from ..values.conventions import Conventions
from ..values.names import name_key, quoted


@dataclass(frozen=True)
class Column:
    name: str
    encoder: Encoder
    used: bool
    reason: str
    is_leak: bool = False  # or nearly one, if it is used
    is_suspect: bool = False  # used, but never counted on: new products may lack it

    @classmethod
    def of(cls, name: str, kind: str, used: bool = True, reason: str = "") -> "Column":
        return cls(name, ENCODERS[kind].for_column(name), used, reason)

    @property
    def kind(self) -> str:
        return self.encoder.kind

    @property
    def is_text(self) -> bool:
        return self.encoder.section == "texts"

    def remark(self) -> str:
        return f'"{self.name}" is {"used, but" if self.used else "left out:"} {self.reason}.'


def read_columns(columns: Iterable[Column], cells: Any, conventions: Conventions) -> dict[str, Any]:
    """Every column is read before any is used, since each may settle a doubt in another."""
    return {column.name: column.encoder.read(cells[column.name], conventions) for column in columns}


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    title: str | None = None  # the text that names a product, if it is used

    @classmethod
    def fit(
        cls,
        columns: list[Column],
        table: pd.DataFrame,
        conventions: Conventions,
        title: str | None = None,
    ) -> "Schema":
        """Fit the encoder of each column in use."""
        reads = read_columns((column for column in columns if column.used), table, conventions)

        def fitted(column: Column) -> Column:
            encoder = column.encoder.fit(table[column.name], reads[column.name], conventions)
            return replace(column, encoder=encoder)

        columns = [fitted(column) if column.used else column for column in columns]
        return cls(tuple(columns), title if title in reads else None)

    def records(self, table: pd.DataFrame, conventions: Conventions) -> Records:
        cells = self.cells(table)
        reads = read_columns(self.used, cells, conventions)
        parsed = [c.encoder.transform(cells[c.name], reads[c.name], conventions) for c in self.used]
        numbers, codes, texts = (
            [row for each in parsed for row in getattr(each, p)] for p in SECTIONS
        )
        return Records(
            np.array(numbers, np.float64).reshape(len(numbers), len(table)),
            np.array(codes, np.uint64).reshape(len(codes), len(table)),
            texts,
        )

    def cells(self, table: pd.DataFrame) -> dict[str, Cells]:
        """A suspect may be absent, and is then blank."""
        present = {name_key(name): name for name in reversed(table.columns.tolist())}
        absent = [column for column in self.used if name_key(column.name) not in present]
        if missing := [column.name for column in absent if not column.is_suspect]:
            listed, found = quoted(missing), quoted(table.columns.tolist())
            raise CatalogError(
                f"The model needs the column(s) {listed}, but the columns here are {found}. Add or "
                "rename them."
            )
        return {
            column.name: pd.Series("", table.index, "str", column.name)
            if column in absent
            else table[present[name_key(column.name)]]
            for column in self.used
        }

    def named_as(self, table: pd.DataFrame) -> "Schema":
        """The same columns in the same order, spelt as ``table`` spells those that it has."""
        self.cells(table)  # refuses a table that lacks one
        spelt = {name_key(name): str(name) for name in table.columns}
        columns = (replace(c, name=spelt.get(name_key(c.name), c.name)) for c in self.columns)
        return Schema(tuple(columns), self.title and spelt[name_key(self.title)])

    @cached_property
    def used(self) -> list[Column]:
        """By name, so that the order of a file's columns changes nothing."""
        return sorted((c for c in self.columns if c.used), key=lambda column: name_key(column.name))

    @cached_property
    def suspects(self) -> Flags:
        return np.array([column.is_suspect for column in self.used], np.bool_)

    @cached_property
    def places(self) -> dict[Section, Integers]:
        """For each of a record's numbers, codes and texts, its column's place in `used`."""
        widths = [[c.encoder.widths.get(each, 0) for c in self.used] for each in SECTIONS]
        places = (np.arange(len(self.used)).repeat(np.array(each, np.int64)) for each in widths)
        return dict(zip(SECTIONS, places, strict=True))

    def owners(self, section: Section) -> list[Column]:
        """The column of each of a record's numbers, codes or texts."""
        return [self.used[place] for place in self.places[section]]

    @cached_property
    def texts(self) -> list[Column]:
        return self.owners("texts")

    @cached_property
    def _firsts(self) -> dict[str, tuple[Section, int]]:
        firsts: dict[str, tuple[Section, int]] = {}
        for section in SECTIONS:
            for index, column in enumerate(self.owners(section)):
                if column.encoder.section == section:
                    firsts.setdefault(column.name, (section, index))
        return firsts

    def index_of(self, name: str) -> int:
        """Where a column's value starts, in its section of a record."""
        return self._firsts[name][1]

    def values_in(self, records: Records, name: str) -> Any:
        section, index = self._firsts[name]
        return getattr(records, section)[index]

    def missing(self, records: Records) -> Flags:
        """(columns in use, rows): where a cell is blank, or is a text without a word."""
        missing = np.empty((len(self.used), len(records)), np.bool_)
        for flags, column in zip(missing, self.used, strict=True):
            values = self.values_in(records, column.name)
            if column.is_text:
                flags[:] = ~has_word(*buffers(values))
            else:
                flags[:] = values == 0 if column.encoder.is_category else np.isnan(values)
        return missing

    def blanked(self, records: Records, cells: Flags) -> Records:
        """``cells`` is (columns in use, rows), or (columns in use,) for every row."""
        if not cells.any():
            return records
        cells = np.broadcast_to(cells.reshape(len(self.used), -1), (len(self.used), len(records)))
        numbers, codes, texts = (cells[places] for places in self.places.values())
        empty = pa.scalar("", pa.large_string())
        return Records(
            np.where(numbers, np.nan, records.numbers),
            np.where(codes, np.uint64(0), records.codes),
            [
                pc.if_else(blank, empty, text) if blank.any() else text
                for blank, text in zip(texts, records.texts, strict=True)
            ],
        )

    def without_suspects(self, records: Records) -> Records:
        return self.blanked(records, self.suspects)

    def describe(self, records: Records, row: int) -> str:
        """Enough of a row to recognise the product."""
        texts = [self.values_in(records, self.title)] if self.title else records.texts[:1]
        words = [" ".join(text[row].as_py().split()) for text in texts]
        numbers = zip(self.owners("numbers"), records.numbers[:, row], strict=True)
        amounts = [f"{c.name} {x:g}" for c, x in numbers if c.encoder.is_amount and np.isfinite(x)]
        return unicodedata.normalize("NFC", ", ".join(filter(None, words + amounts)))[:120]

"""The columns of a catalog, and how any file that has them is turned into records."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, has_word
from ..encoders.vector import read_vectors, vector_width
from ..errors import CatalogError
from ..rows.records import Records
from ..values.cells import as_strings, buffers, code_hashes, plain_text
from ..values.conventions import Conventions
from ..values.dates import TypedDates, read_dates
from ..values.names import name_key, quoted
from ..values.numbers import TypedNumbers, read_numbers
from ..values.spellings import as_written, written_unit
from ..values.units import Unit, unit_in_name
from .inference import Kind

Read = NDArray[np.float64] | TypedNumbers | TypedDates
CODES_OF_KIND = {"category": 1, "number": 1, "date": 2}  # a value; a unit; a month and a weekday


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    used: bool
    reason: str
    convention: str = ""  # its decimal mark or date order, where training had to settle one
    unit: Unit | None = None  # the commonest among its cells
    low: float | None = None
    high: float | None = None
    is_leak: bool = False  # or nearly one, if it is used
    is_suspect: bool = False  # used, but never counted on: new products may lack it
    width: int = 1  # of a vector

    def remark(self) -> str:
        return f'"{self.name}" is {"used, but" if self.used else "left out:"} {self.reason}.'

    def _likelier(
        self, values: NDArray[np.float64], usual: float, other: float, unit: Unit
    ) -> float:
        """Of two factors, the one that puts more of the values in the range seen in training."""
        if self.low is None or self.high is None:
            return usual
        if unit.measures == "share":  # 0.5% is rarer than 50%
            usual, other = max(usual, other), min(usual, other)
        fits = [
            ((values * f >= self.low) & (values * f <= self.high)).sum() for f in (usual, other)
        ]
        return other if fits[1] > fits[0] else usual

    def _amounts(self, numbers: TypedNumbers, mark: str) -> NDArray[np.float64]:
        """In the unit that the column's name gives, or else in kilograms, litres and so on."""
        written = numbers.commonest_unit()
        named = unit_in_name(self.name)
        if named and (written is None or written.measures == named.measures):
            return numbers.values(mark, named, named.size)
        values = numbers.values(mark, written, 1.0)
        if written is None:
            return self._bare_amounts(values, is_text=True)
        return self._from_base_unit(values, written)

    def _from_base_unit(self, values: NDArray[np.float64], written: Unit) -> NDArray[np.float64]:
        """Trained on bare numbers, 20% is 20 or 0.2, whichever is like them."""
        if (
            self.unit
            or self.low is None
            or self._likelier(values, 1 / written.size, 1.0, written) == 1
        ):
            return values
        return (values / written.size).round(9)

    def _bare_amounts(self, values: NDArray[np.float64], is_text: bool) -> NDArray[np.float64]:
        """Trained on 500 g, 600 is in grams; but 0.6, as `read_catalog` gives it, is not."""
        if self.unit is None or unit_in_name(self.name):
            return values
        factors = (self.unit.size, 1.0) if is_text else (1.0, self.unit.size)
        return values * self._likelier(values, *factors, self.unit)

    def values(
        self, cells: "pd.Series[Any]", read: Read, conventions: Conventions
    ) -> NDArray[np.float64]:
        if isinstance(read, TypedDates):
            return read.values(conventions.order_for(cells, read, self.convention))
        if isinstance(read, TypedNumbers):
            return self._amounts(read, conventions.mark_for(cells, read, self.convention))
        if (written := written_unit(cells)) and not unit_in_name(self.name):
            return self._from_base_unit(read, written)
        return self._bare_amounts(read, _is_text(cells))

    def parse(self, cells: "pd.Series[Any]", conventions: Conventions) -> NDArray[np.float64]:
        """The numbers or dates of this column alone."""
        read = read_values({self.name: self.kind}, {self.name: cells}, conventions)[self.name]
        return self.values(cells, read, conventions)

    def clues(self, read: Read, values: NDArray[np.float64]) -> list[Hashes]:
        """What a number leaves out: a date's month and weekday; an odd unit or a stray word."""
        if self.kind == "date":
            days = np.nan_to_num(values).astype("datetime64[D]")
            cycles = days.astype("datetime64[M]").astype(np.int64) % 12, days.astype(np.int64) % 7
            return [np.where(np.isnan(values), 0, cycle + 1).astype(np.uint64) for cycle in cycles]
        if not isinstance(read, TypedNumbers):
            return [np.zeros(len(values), np.uint64)]
        usual = self.unit.measures if self.unit else None
        words = [
            reading.unit.measures
            if reading and reading.unit and usual not in (None, reading.unit.measures)
            else stray
            for reading, stray in zip(read.readings, read.strays(), strict=True)
        ]
        return [code_hashes(pa.array(words, pa.large_string()))[read.which]]


def _is_text(cells: "pd.Series[Any]") -> bool:
    return cells.dtype.kind not in "iuf"


def read_values(
    kinds: Mapping[str, Kind], cells: Mapping[str, "pd.Series[Any]"], conventions: Conventions
) -> dict[str, Read]:
    """Read every column of numbers or dates first, since each may settle a doubt in another."""
    found: dict[str, Read] = {}
    for name, kind in kinds.items():
        if kind in ("number", "date"):
            found[name] = (read_dates if kind == "date" else read_numbers)(cells[name])
            if _is_text(cells[name]):
                conventions.observe(str(cells[name].name), found[name])
    return found


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    title: str | None = None  # the text that names a product, if it is used

    @classmethod
    def measure(
        cls,
        columns: list[Column],
        table: pd.DataFrame,
        conventions: Conventions,
        title: str | None = None,
    ) -> "Schema":
        """Record how the table writes its numbers and dates, and their ranges."""
        kinds = {column.name: column.kind for column in columns if column.used}
        cells = {name: table[name] for name in kinds}
        reads, measured = read_values(kinds, cells, conventions), []
        for column in columns:
            if (read := reads.get(column.name)) is not None:
                series = cells[column.name]
                if isinstance(read, TypedDates):
                    column = replace(column, convention=conventions.order_for(series, read))
                elif isinstance(read, TypedNumbers):
                    has_commas = any("," in cell for cell in read.cells) or bool(
                        read.doubtful_cells()
                    )
                    unit = read.commonest_unit()
                    mark = conventions.mark_for(series, read) if has_commas else ""
                    column = replace(column, convention=mark, unit=unit)
                values = column.values(series, read, conventions)
                if np.isfinite(values).any():
                    column = replace(
                        column, low=float(np.nanmin(values)), high=float(np.nanmax(values))
                    )
            elif column.used and column.kind == "vector":
                column = replace(column, width=vector_width(cells[column.name]))
                if not column.width:
                    raise CatalogError(
                        f'"{column.name}" does not hold lists of equally many numbers.'
                    )
            measured.append(column)
        return cls(tuple(measured), title if title in kinds else None)

    @cached_property
    def used(self) -> list[Column]:
        """By name, so that the order of a file's columns changes nothing."""
        return sorted((c for c in self.columns if c.used), key=lambda column: name_key(column.name))

    def of_kind(self, *kinds: Kind) -> list[Column]:
        return [column for column in self.used if column.kind in kinds]

    def code_owners(self) -> list[Column]:
        return [column for column in self.used for _ in range(CODES_OF_KIND.get(column.kind, 0))]

    def number_owners(self) -> list[Column]:
        return [c for c in self.of_kind("number", "date", "vector") for _ in range(c.width)]

    @cached_property
    def _places(self) -> list[NDArray[np.int64]]:
        """For each of a record's numbers, codes and texts, its column's place among those used."""
        place = {column.name: index for index, column in enumerate(self.used)}
        owners = self.number_owners(), self.code_owners(), self.of_kind("text")
        return [np.array([place[column.name] for column in each], np.int64) for each in owners]

    @cached_property
    def suspects(self) -> NDArray[np.bool_]:
        return np.array([column.is_suspect for column in self.used], np.bool_)

    @cached_property
    def _firsts(self) -> dict[str, tuple[int, int]]:
        """Whether each column starts among a record's numbers, codes or texts, and where."""
        firsts: dict[str, tuple[int, int]] = {}
        for part, places in enumerate(self._places):
            for index, place in enumerate(places):
                firsts.setdefault(self.used[place].name, (part, index))
        return firsts

    def index_of(self, name: str) -> int:
        """Where a column starts among the records' numbers, or else codes, or else texts."""
        return self._firsts[name][1]

    def cells_in(self, records: Records, column: Column) -> Any:
        part, index = self._firsts[column.name]
        return (records.numbers, records.codes, records.texts)[part][index]

    def gaps(self, records: Records) -> NDArray[np.bool_]:
        """(columns in use, rows): where a cell is blank, or is a text without a word."""
        gaps = np.empty((len(self.used), len(records)), np.bool_)
        for blank, column in zip(gaps, self.used, strict=True):
            cells = self.cells_in(records, column)
            if column.kind == "text":
                blank[:] = ~has_word(*buffers(cells))
            else:
                blank[:] = cells == 0 if column.kind == "category" else np.isnan(cells)
        return gaps

    def blanked(self, records: Records, cells: NDArray[np.bool_]) -> Records:
        """``cells`` is (columns in use, rows), or (columns in use,) for every row."""
        if not cells.any():
            return records
        cells = np.broadcast_to(cells.reshape(len(self.used), -1), (len(self.used), len(records)))
        numbers, codes, texts = (cells[places] for places in self._places)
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
        texts = [records.texts[self.index_of(self.title)]] if self.title else records.texts[:1]
        words = [" ".join(text[row].as_py().split()) for text in texts]
        numbers = zip(self.number_owners(), records.numbers[:, row], strict=True)
        amounts = [f"{c.name} {x:g}" for c, x in numbers if c.kind == "number" and np.isfinite(x)]
        return unicodedata.normalize("NFC", ", ".join(filter(None, words + amounts)))[:120]

    def cells(self, table: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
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

    def records(self, table: pd.DataFrame, conventions: Conventions) -> Records:
        cells = self.cells(table)
        reads = read_values({column.name: column.kind for column in self.used}, cells, conventions)
        numbers: list[NDArray[np.float64]] = []
        codes, texts = [], []
        for column in self.used:
            if column.kind == "text":
                texts.append(plain_text(as_strings(as_written(cells[column.name]))))
            elif column.kind == "category":
                codes.append(code_hashes(as_strings(as_written(cells[column.name]))))
            elif column.kind == "vector":
                numbers.extend(read_vectors(cells[column.name], column.width))
            else:
                numbers.append(column.values(cells[column.name], reads[column.name], conventions))
                codes.extend(column.clues(reads[column.name], numbers[-1]))
        return Records(
            np.array(numbers, np.float64).reshape(len(numbers), len(table)),
            np.array(codes, np.uint64).reshape(len(codes), len(table)),
            texts,
        )

"""Numbers, brought to one unit. A stray word or an odd unit is kept as a clue."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Floats, Integers
from ..labels.leaks import has_few_values, restatement
from ..rows.records import Section
from ..values.cells import code_hashes, is_numeric
from ..values.conventions import Conventions
from ..values.hints import names_a_measurement
from ..values.numbers import TypedNumbers, read_numbers
from ..values.spellings import written_unit
from ..values.units import Unit, unit_in_name
from .base import Parsed, ScalarEncoder

type Read = Floats | TypedNumbers


@dataclass(frozen=True)
class NumberEncoder(ScalarEncoder):
    kind = "number"
    unknown_codes = "cells are not numbers like those in training"

    unit: Unit | None = None  # the commonest among its cells
    named_unit: Unit | None = None  # as in "weight_g"

    @classmethod
    def for_column(cls, name: str) -> Self:
        return cls(named_unit=unit_in_name(name))

    @property
    def widths(self) -> Mapping[Section, int]:
        return {"numbers": 1, "codes": 1}

    @property
    def amounts(self) -> tuple[float | None, float | None]:
        return self.low, self.high

    def read(self, cells: Cells, conventions: Conventions) -> Read:
        conventions.observe(cells, numbers := read_numbers(cells))
        return numbers

    def fit(self, cells: Cells, read: Read, conventions: Conventions) -> Self:
        fitted = self
        if isinstance(read, TypedNumbers):
            has_marks = any("," in cell for cell in read.cells) or read.doubtful_cells()
            mark = conventions.mark_for(cells, read) if has_marks else ""
            fitted = replace(self, convention=mark, unit=read.commonest_unit())
        return fitted._with_range(fitted.values(cells, read, conventions))

    def transform(self, cells: Cells, read: Read, conventions: Conventions) -> Parsed:
        return Parsed([self.values(cells, read, conventions)], [self._clues(read)])

    def values(self, cells: Cells, read: Read, conventions: Conventions) -> Floats:
        if isinstance(read, TypedNumbers):
            return self._amounts(read, conventions.mark_for(cells, read, self.convention))
        if (written := written_unit(cells)) and not self.named_unit:
            return self._from_base_unit(read, written)
        return self._bare_amounts(read, is_text=not is_numeric(cells))

    def _likelier(self, values: Floats, usual: float, other: float, unit: Unit) -> float:
        """Of two factors, the one that puts more of the values in the range seen in training."""
        if self.low is None or self.high is None:
            return usual
        if unit.measures == "share":  # 0.5% is rarer than 50%
            usual, other = max(usual, other), min(usual, other)
        fits = [
            ((values * f >= self.low) & (values * f <= self.high)).sum() for f in (usual, other)
        ]
        return other if fits[1] > fits[0] else usual

    def _amounts(self, numbers: TypedNumbers, mark: str) -> Floats:
        """In the unit that the column's name gives, or else in kilograms, litres and so on."""
        written = numbers.commonest_unit()
        named = self.named_unit
        if named and (written is None or written.measures == named.measures):
            return numbers.values(mark, named, named.size)
        values = numbers.values(mark, written, 1.0)
        if written is None:
            return self._bare_amounts(values, is_text=True)
        return self._from_base_unit(values, written)

    def _from_base_unit(self, values: Floats, written: Unit) -> Floats:
        """If training had bare numbers, 20% becomes 20 or 0.2, whichever is in their range."""
        if (
            self.unit
            or self.low is None
            or self._likelier(values, 1 / written.size, 1.0, written) == 1
        ):
            return values
        return (values / written.size).round(9)

    def _bare_amounts(self, values: Floats, is_text: bool) -> Floats:
        """If training had "500 g", a bare 600 is grams. But `read_catalog` gives 0.6, in kg."""
        if self.unit is None or self.named_unit:
            return values
        factors = (self.unit.size, 1.0) if is_text else (1.0, self.unit.size)
        return values * self._likelier(values, *factors, self.unit)

    def _clues(self, read: Read) -> Hashes:
        if not isinstance(read, TypedNumbers):
            return np.zeros(len(read), np.uint64)
        usual = self.unit.measures if self.unit else None
        words = [
            reading.unit.measures
            if reading and reading.unit and usual not in (None, reading.unit.measures)
            else stray
            for reading, stray in zip(read.readings, read.strays(), strict=True)
        ]
        return code_hashes(pa.array(words, pa.large_string()))[read.which]

    def may_link(self, cells: Cells) -> bool:
        return _whole_numbers(cells.iloc[:2000]) is not None

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        name = str(cells.name)
        numbers = None if names_a_measurement(name) else _whole_numbers(cells)
        if numbers is None or not has_few_values(cells, labels):
            return None
        # Small counts may well keep to one class.
        return restatement(cells, labels, products, any_level=not (numbers < 100).any())


def _whole_numbers(cells: Cells) -> Floats | None:
    """The numbers, if they are plain and whole, and so could be codes."""
    numbers = read_numbers(cells)
    return None if isinstance(numbers, TypedNumbers) or (numbers % 1 > 0).any() else numbers

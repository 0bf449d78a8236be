"""Dates, as days since 1970, with the month and the weekday as clues."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Floats, Integers
from ..labels.leaks import follows_entry_order
from ..rows.records import Section
from ..values.conventions import Conventions
from ..values.dates import TypedDates, read_dates
from .base import Parsed, ScalarEncoder


class DateEncoder(ScalarEncoder):
    kind = "date"

    @property
    def widths(self) -> Mapping[Section, int]:
        return {"numbers": 1, "codes": 2}

    def read(self, cells: Cells, conventions: Conventions) -> TypedDates:
        conventions.observe(cells, dates := read_dates(cells))
        return dates

    def values(self, cells: Cells, read: TypedDates, conventions: Conventions) -> Floats:
        return read.values(conventions.order_for(cells, read, self.convention))

    def fit(self, cells: Cells, read: TypedDates, conventions: Conventions) -> Self:
        order = conventions.order_for(cells, read)
        return replace(self, convention=order)._with_range(read.values(order))

    def transform(self, cells: Cells, read: Any, conventions: Conventions) -> Parsed:
        values = self.values(cells, read, conventions)
        days = np.nan_to_num(values).astype("datetime64[D]")
        cycles = days.astype("datetime64[M]").astype(np.int64) % 12, days.astype(np.int64) % 7
        clues = [np.where(np.isnan(values), 0, cycle + 1).astype(np.uint64) for cycle in cycles]
        return Parsed([values], clues)

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        dates = read_dates(cells)
        if follows_entry_order(dates.values(dates.proven_order()), labels):
            return "the classes were entered in turn, so it acts as a row number"
        return None

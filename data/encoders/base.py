"""What the rest of SmartCart may ask of any kind of column."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Floats, Integers
from ..rows.records import Section
from ..values.cells import Strings
from ..values.conventions import Conventions

ENCODERS: dict[str, type["Encoder"]] = {}  # by kind


class Parsed(NamedTuple):
    """One column's share of `Records`."""

    numbers: Sequence[Floats] = ()
    codes: Sequence[Hashes] = ()
    texts: Sequence[Strings] = ()


@dataclass(frozen=True)
class Encoder:
    """Turns a column's cells into numbers, codes or text. A model file keeps its fields."""

    kind: ClassVar[str]  # its name for --type. A subclass that sets it is added to `ENCODERS`
    section: ClassVar[Section | None] = None  # of a record; the one that holds its main value

    is_identifier: ClassVar[bool] = False  # never learnt from, but it may join a product's rows
    may_be_title: ClassVar[bool] = True  # if it is a text
    is_distinctive: ClassVar[bool] = False  # two products are never equal in it by chance
    # The accuracy beyond chance, by itself, at which it is a suspect. None is never screened.
    gives_away: ClassVar[float | None] = None
    unknown_codes: ClassVar[str] = ""  # how a note words it when many of its codes are new

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            ENCODERS[cls.kind] = cls

    @classmethod
    def recognise(cls, cells: Cells) -> str | None:
        """What the cells are, if they can only be of this kind."""
        return None

    @classmethod
    def for_column(cls, name: str) -> Self:
        return cls()

    @property
    def widths(self) -> Mapping[Section, int]:
        """How many of a record's numbers, codes and texts it fills."""
        return {self.section: 1} if self.section else {}

    @property
    def is_category(self) -> bool:
        return self.section == "codes"

    @property
    def amounts(self) -> tuple[float | None, float | None] | None:
        """The least and the greatest in training, for a number that may come in another unit."""
        return None

    @property
    def is_amount(self) -> bool:
        return self.amounts is not None

    def read(self, cells: Cells, conventions: Conventions) -> Any:
        """A first pass, made over every column before any is fitted or transformed."""
        return None

    def fit(self, cells: Cells, read: Any, conventions: Conventions) -> Self:
        """With what a later file must be read by."""
        return self

    def transform(self, cells: Cells, read: Any, conventions: Conventions) -> Parsed:
        return Parsed()

    def may_link(self, cells: Cells) -> bool:
        """Whether rows with equal cells could be variants of one product."""
        return False

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        """How the column restates the label, if it does."""
        return None


@dataclass(frozen=True)
class ScalarEncoder(Encoder, ABC):
    """For one number a row, which files write by different conventions."""

    section = "numbers"
    gives_away = 0.9

    convention: str = ""  # its decimal mark or date order, where training had to settle one
    low: float | None = None
    high: float | None = None

    @abstractmethod
    def values(self, cells: Cells, read: Any, conventions: Conventions) -> Floats: ...

    def parse(self, cells: Cells, conventions: Conventions) -> Floats:
        """The values of this column alone."""
        return self.values(cells, self.read(cells, conventions), conventions)

    def _with_range(self, values: Floats) -> Self:
        if not np.isfinite(values).any():
            return self
        return replace(self, low=float(np.nanmin(values)), high=float(np.nanmax(values)))

"""The target: a column of labels, and the classes that they name."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Cells, Integers
from ..errors import CatalogError
from ..values.cells import as_strings, compact, distinct
from ..values.numbers import read_number

UNLABELLED, UNKNOWN = -1, -2
_REMEDY = "Name the category column with --target."


def label_key(label: str) -> str:
    """Equal for spellings that differ only in case, spaces or Unicode form."""
    return compact(unicodedata.normalize("NFKC", label).casefold())


@dataclass(frozen=True)
class Target:
    """The column to predict. All that is known of how its cells become class numbers is here."""

    column: str
    classes: tuple[str, ...] = ()  # their names, in the order of their numbers; some may lack rows

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def count(self, table: pd.DataFrame) -> Counter[str]:
        """How many rows have each spelling of a label."""
        spellings, which = distinct(as_strings(table[self.column]))
        counts: Counter[str] = Counter()
        for spelling, count in zip(spellings, np.bincount(which).tolist(), strict=True):
            if label_key(spelling):
                counts[spelling.strip()] += count
        return counts

    def extended(self, counts: Counter[str]) -> "Target":
        """With any new classes after the known ones. Each goes by its commonest spelling."""
        names = {label_key(name): name for name in self.classes}
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            names.setdefault(label_key(spelling), spelling)
        new = sorted(set(names.values()) - set(self.classes))
        if all(re.fullmatch(r"-?\d+(\.\d+)?", name) for name in new):
            new.sort(key=float)
        return replace(self, classes=(*self.classes, *new))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbers = {label_key(name): number for number, name in enumerate(self.classes)}
        return numbers | {"": UNLABELLED}

    @cached_property
    def _exact_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes)}

    def number_of(self, spelling: str) -> int:
        # An earlier release may have made two classes of what is now one spelling.
        exact = self._exact_numbers.get(spelling)
        return self._numbers.get(label_key(spelling), UNKNOWN) if exact is None else exact

    def numbers_of(self, cells: Cells) -> Integers:
        spellings, which = distinct(as_strings(cells))
        return np.array([self.number_of(spelling) for spelling in spellings], np.int64)[which]

    def labels(self, table: pd.DataFrame) -> Integers:
        """Each row's class number, or `UNLABELLED`, or `UNKNOWN`."""
        return self.numbers_of(table[self.column])

    def class_sizes(self, counts: Counter[str]) -> Integers:
        numbers = np.array([self.number_of(spelling) for spelling in counts], np.int64)
        return np.bincount(numbers, list(counts.values()), self.n_classes).astype(np.int64)

    def merges(self, counts: Counter[str]) -> dict[str, list[str]]:
        """For each class that is spelt in several ways, the other ways."""
        merged = defaultdict(list)
        for spelling in counts:
            if (name := self.classes[self.number_of(spelling)]) != spelling:
                merged[name].append(spelling)
        return dict(merged)

    def check_limit(self, counts: Counter[str]) -> None:
        if len(counts) > limits.CLASSES and len(set(map(label_key, counts))) > limits.CLASSES:
            raise CatalogError(
                f'"{self.column}" has over {limits.CLASSES:,} different values, which is the limit '
                f"for classes. It looks unique or continuous. {_REMEDY}"
            )

    def check_learnable(self, counts: Counter[str]) -> None:
        """Refuse a column that cannot be a set of classes."""
        rows, n_classes = counts.total(), self.n_classes
        if n_classes < 2:
            found = f'only one class, "{self.classes[0]}"' if rows else "no labels"
            raise CatalogError(f'"{self.column}" has {found}. At least two classes are needed.')
        readings = [read_number(name) for name in self.classes[:1000]]
        fractions = sum(bool(reading and reading.value % 1) for reading in readings)
        are_numbers = sum(reading is not None for reading in readings) > 0.9 * len(readings)
        if are_numbers and n_classes > max(20, rows / 100) and fractions > len(readings) / 4:
            raise CatalogError(
                f'"{self.column}" looks continuous: it holds {n_classes:,} different numbers, with '
                f"decimals. SmartCart predicts classes, not amounts. {_REMEDY}"
            )
        if n_classes > 0.6 * rows and (rows >= 20 or self.class_sizes(counts).max() == 1):
            raise CatalogError(
                f'"{self.column}" looks unique to each row: {n_classes:,} different values in '
                f"{rows:,} rows, so there is nothing to learn. {_REMEDY}"
            )


NO_TARGET = Target("")  # for a look at a file that has no labels

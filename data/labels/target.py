"""The classes in a target column."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import limits
from ..errors import CatalogError
from ..values.cells import as_strings, distinct
from ..values.numbers import read_number

UNLABELLED, UNKNOWN = -1, -2


def label_key(label: str) -> str:
    """Equal for spellings that differ only in case or spaces."""
    key = "".join(unicodedata.normalize("NFC", label).casefold().split())
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def count_labels(column: "pd.Series[Any]") -> Counter[str]:
    spellings, which = distinct(as_strings(column))
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(which).tolist(), strict=True):
        if spelling.strip():
            counts[spelling.strip()] += count
    return counts


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]

    @classmethod
    def of(cls, counts: Counter[str], known: Sequence[str] = ()) -> "Classes":
        """Each class goes by its commonest spelling. ``known`` ones keep their names and places."""
        names = {label_key(name): name for name in known}
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            names.setdefault(label_key(spelling), spelling)
        new = sorted(set(names.values()) - set(known))
        if all(re.fullmatch(r"-?\d+(\.\d+)?", name) for name in new):
            new.sort(key=float)
        return cls((*known, *new))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label_key(name): number for number, name in enumerate(self.names)} | {
            "": UNLABELLED
        }

    def number_of(self, spelling: str) -> int:
        return self._numbers.get(label_key(spelling), UNKNOWN)

    def encode(self, column: "pd.Series[Any]") -> NDArray[np.int64]:
        spellings, which = distinct(as_strings(column))
        return np.array([self.number_of(spelling) for spelling in spellings], np.int64)[which]

    def sizes(self, counts: Counter[str]) -> NDArray[np.int64]:
        numbers = np.array([self.number_of(spelling) for spelling in counts], np.int64)
        return np.bincount(numbers, list(counts.values()), len(self)).astype(np.int64)

    def merges(self, counts: Counter[str]) -> dict[str, list[str]]:
        """For each class that is spelt in several ways, the other ways."""
        merged = defaultdict(list)
        for spelling in counts:
            if (name := self.names[self.number_of(spelling)]) != spelling:
                merged[name].append(spelling)
        return dict(merged)


def check_class_count(counts: Counter[str], target: str) -> None:
    if len(counts) > limits.CLASSES and len(Classes.of(counts)) > limits.CLASSES:
        raise CatalogError(
            f'"{target}" has over {limits.CLASSES:,} different values, which is the limit for '
            "classes. It looks unique or continuous. Name the category column with --target."
        )


def check_target(counts: Counter[str], target: str) -> None:
    """Refuse a column that cannot be a set of classes."""
    classes, rows = Classes.of(counts), counts.total()
    sizes = classes.sizes(counts)
    if len(classes) < 2:
        found = f'only one class, "{classes.names[0]}"' if rows else "no labels"
        raise CatalogError(f'"{target}" has {found}. At least two classes are needed.')
    remedy = "Name the category column with --target."
    readings = [read_number(name) for name in classes.names[:1000]]
    fractions = sum(bool(reading and reading.value % 1) for reading in readings)
    is_numeric = sum(reading is not None for reading in readings) > 0.9 * len(readings)
    if (
        is_numeric
        and len(classes) > 20
        and fractions > len(readings) / 4
        and len(classes) > rows / 100
    ):
        raise CatalogError(
            f'"{target}" looks continuous: it holds {len(classes):,} different numbers, with '
            f"decimals. SmartCart predicts classes, not amounts. {remedy}"
        )
    if len(classes) > 0.6 * rows and (rows >= 20 or sizes.max() == 1):
        raise CatalogError(
            f'"{target}" looks unique to each row: {len(classes):,} different values in {rows:,} '
            f"rows, so there is nothing to learn. {remedy}"
        )

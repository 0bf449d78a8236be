"""The signatures of a row. Rows that share one are the same product, or variants of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...backend.host.hashing import Hashes, combine
from ..arrays import Cells
from ..rows.records import Records
from ..values.cells import as_strings, code_hashes, plain_text
from ..values.names import name_key
from .similarity import WordWeights, text_hashes
from .twins import Twins


def feature_hashes(records: Records) -> Hashes:
    hashes = np.zeros(len(records), np.uint64)
    numbers = np.nan_to_num(records.numbers + 0.0, nan=np.inf).view(np.uint64)
    for part in (*numbers, *records.codes, *map(text_hashes, records.texts)):
        hashes = combine(hashes, part, 0)
    return hashes


def value_hashes(cells: Cells, is_text: bool = False) -> Hashes:
    """Equal for equal cells, whatever their case; 0 where missing."""
    strings = as_strings(cells)
    return text_hashes(plain_text(strings)) if is_text else code_hashes(strings)


@dataclass(frozen=True)
class ProductKey:
    """The columns that tell which rows are one product. A match in any one of them is enough."""

    title: str | None = None
    words: WordWeights | None = None  # without them, only equal titles are joined
    twins: Twins | None = None
    features_identify: bool = True  # false if different products often have equal features
    group: str | None = None
    identifier: str | None = None
    own_identifier: str | None = None  # what ``identifier`` refers to, as a Parent does to a SKU
    description: str | None = None
    # Values that stand for "none", such as the link to a blank image.
    placeholders: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    variant_pattern: str | None = None  # what a model of format 1 cut from each title

    def __str__(self) -> str:
        named = (self.group, self.identifier, self.description)
        clauses = [f'the same "{name}"' for name in named if name]
        alike = f'a near-identical "{self.title}"' if self.title else "identical features"
        return " or ".join([alike] * bool(self.title or self.features_identify) + clauses)

    def _of_titles(self, table: pd.DataFrame) -> list[Hashes]:
        if self.title is None:
            return [np.zeros(len(table), np.uint64)]
        titles = plain_text(as_strings(table[self.title]))
        found = [text_hashes(titles), *(self.words.cores(titles) if self.words else ())]
        if self.twins:
            found.append(self.twins.of(found[0]))
        if self.variant_pattern:
            found.append(text_hashes(pc.replace_substring_regex(titles, self.variant_pattern, " ")))
        return found

    def _of_links(self, table: pd.DataFrame) -> list[Hashes]:
        found = []
        if self.identifier:
            found.append(value_hashes(table[self.identifier]))
            if self.own_identifier:
                own = value_hashes(table[self.own_identifier])
                found[0] = np.where(found[0], found[0], own)
        if self.description:
            found.append(value_hashes(table[self.description], is_text=True))
        found = [np.where(np.isin(each, self.placeholders), np.uint64(0), each) for each in found]
        if self.group:  # salted, since group 7 is not product 7
            groups = value_hashes(table[self.group])
            found.append(np.where(groups, combine(groups, groups, 1), groups))
        return found

    def signatures(self, table: pd.DataFrame, features: Callable[[], Hashes]) -> Hashes:
        """(signatures, rows), with 0 for none. The first is of the title, or else the features."""
        exact, *others = self._of_titles(table)
        if not exact.all():
            content = features()
            if not self.features_identify:  # then each row is its own product
                content = combine(content, table.index.to_numpy(np.uint64), 0)
            exact = np.where(exact, exact, content)
        return np.array([exact, *others, *self._of_links(table)])

    def within(self, names: Sequence[str]) -> "ProductKey":
        """For another file, which may spell the columns differently or lack some."""
        present = {name_key(name): name for name in names}
        roles = "title", "group", "identifier", "own_identifier", "description"
        spelt: dict[str, Any] = {
            role: present.get(name_key(name)) for role in roles if (name := getattr(self, role))
        }
        return replace(self, **spelt)

"""Which rows are the same product, so that repeats stay on one side of every split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..backend.hashing import Hashes, HashIndex, combine, split_words
from .cells import Strings, as_strings, buffers, code_hashes, plain_text
from .kinds import names_a_product_id, names_a_title
from .records import Records
from .schema import Column


def text_hashes(text: Strings) -> Hashes:
    """Equal for texts with the same words, in any order; 0 where there are none."""
    words = split_words(*buffers(text))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(words.hashes)])
    return np.diff(running[words.offsets])


def feature_hashes(records: Records) -> Hashes:
    hashes = np.zeros(len(records), np.uint64)
    numbers = np.nan_to_num(records.numbers + 0.0, nan=np.inf).view(np.uint64)
    for part in (*numbers, *records.codes, *map(text_hashes, records.texts)):
        hashes = combine(hashes, part, 0)
    return hashes


def positions(keys: Hashes, seed: int) -> NDArray[np.float64]:
    """A number from 0 to 1 for each key, which decides its side of a split."""
    return (combine(keys, keys, seed) >> np.uint64(11)) / 2.0**53


@dataclass(frozen=True)
class ProductKey:
    """A row's key is its identifier; if that is blank, its title; if that is too, its features."""

    identifier: str | None = None
    title: str | None = None

    def __str__(self) -> str:
        if self.identifier:
            return f'the same "{self.identifier}"'
        return f'the same words in "{self.title}"' if self.title else "identical features"

    def named(self, table: pd.DataFrame) -> Hashes:
        keys = np.zeros(len(table), np.uint64)
        if self.identifier:
            keys = code_hashes(as_strings(table[self.identifier]))
        if self.title and not keys.all():
            keys = np.where(keys, keys, text_hashes(plain_text(as_strings(table[self.title]))))
        return keys

    def of(self, table: pd.DataFrame, records: Records) -> Hashes:
        keys = self.named(table)
        return keys if keys.all() else np.where(keys, keys, feature_hashes(records))


def _count(keys: Hashes) -> int:
    return len(pd.unique(keys[keys != 0])) + int((keys == 0).sum())


def _one_label_each(keys: Hashes, labels: NDArray[Any]) -> bool:
    """Rows of one product share a label; rows of one order or one customer do not."""
    index = HashIndex(keys[keys != 0])
    known = labels[keys != 0]
    differing = np.count_nonzero(known != known[index.firsts][index.numbers])
    return bool(differing <= 0.1 * (len(known) - len(index.keys)))


def find_product_key(
    table: pd.DataFrame, columns: list[Column], labels: NDArray[Any]
) -> ProductKey:
    rows = len(table)
    texts = {
        c.name: _count(ProductKey(title=c.name).named(table)) for c in columns if c.kind == "text"
    }
    # A text with a handful of values is no product's name.
    titles = [name for name, count in texts.items() if count >= min(20, rows / 2)]
    title = min(
        titles, key=lambda name: (not names_a_title(name), -texts[name], name), default=None
    )
    identifiers = {}
    for column in columns:
        if column.kind == "id":
            keys = ProductKey(column.name).named(table)
            count = _count(keys)
            if 5 <= count < rows and (
                names_a_product_id(column.name) or _one_label_each(keys, labels)
            ):
                identifiers[column.name] = count
    identifier = min(identifiers, key=lambda name: (identifiers[name], name), default=None)
    # An identifier that hardly repeats would part more repeats than it joins.
    if identifier and title and texts[title] < 0.95 * identifiers[identifier]:
        identifier = None
    return ProductKey(identifier, title)

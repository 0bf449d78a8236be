"""Which rows are the same product, so that repeats stay on one side of every split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..backend.hashing import Hashes, HashIndex, combine, split_words
from .cells import Strings, as_strings, buffers, code_hashes, plain_text
from .kinds import names_a_measurement, names_a_product_id, names_a_title
from .names import name_key, name_words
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


_OPTIONS = (
    "xx?x?s|s|m|l|[2-5x]?x?xl|small|medium|large|black|white|red|blue|green|yellow|orange|purple|"
    "pink|brown|gr[ae]y|navy|beige|silver|gold"
)
_VARIANT_PARTS = {
    "ending": r"(\s[-–|/]\s[^-–|]{1,25}|\([^()]{1,25}\))\s*$",
    "size and colour": rf"\b({_OPTIONS})\b",
}
_FAMILY = re.compile(r"\b(parent|style|model|master|description|body)\b")
_MOST_VARIANTS = 12  # on average, for one product


@dataclass(frozen=True)
class ProductKey:
    """A row's key is its identifier; if that is blank, its title; if that is too, its features."""

    identifier: str | None = None
    title: str | None = None
    variant_part: str | None = None  # of the title, which does not count
    own_identifier: str | None = None  # what ``identifier`` refers to, as a Parent does to a SKU

    def __str__(self) -> str:
        if self.identifier:
            return f'the same "{self.identifier}"'
        apart = f", apart from its {self.variant_part}," if self.variant_part else ""
        return f'the same words in "{self.title}"{apart}' if self.title else "identical features"

    def named(self, table: pd.DataFrame) -> Hashes:
        keys = np.zeros(len(table), np.uint64)
        for name in filter(None, (self.identifier, self.own_identifier)):
            keys = np.where(keys, keys, code_hashes(as_strings(table[name])))
        if self.title and not keys.all():
            text = plain_text(as_strings(table[self.title]))
            if self.variant_part:
                text = pc.replace_substring_regex(text, _VARIANT_PARTS[self.variant_part], " ")
            keys = np.where(keys, keys, text_hashes(text))
        return keys

    def of(self, table: pd.DataFrame, records: Records) -> Hashes:
        keys = self.named(table)
        return keys if keys.all() else np.where(keys, keys, feature_hashes(records))

    def within(self, names: Sequence[str]) -> "ProductKey":
        """For another file, which may spell the columns differently or lack some."""
        present = {name_key(name): name for name in names}
        identifier, title, own = (
            present.get(name_key(n)) if n else None
            for n in (self.identifier, self.title, self.own_identifier)
        )
        return ProductKey(identifier, title, self.variant_part, own)


def _count(keys: Hashes) -> int:
    return len(pd.unique(keys[keys != 0])) + int((keys == 0).sum())


def _one_label_each(keys: Hashes, labels: NDArray[Any]) -> bool:
    """Rows of one product share a label; rows of one order or one customer do not."""
    index, known = HashIndex(keys[keys != 0]), labels[keys != 0]
    differing = np.count_nonzero(known != known[index.firsts][index.numbers])
    by_chance = (1 - ((np.bincount(labels) / len(labels)) ** 2).sum()) * (
        len(known) - len(index.keys)
    )
    return bool(differing <= 0.1 * by_chance)


def with_identifier(
    key: ProductKey, name: str, table: pd.DataFrame, columns: list[Column]
) -> ProductKey:
    values = ProductKey(name).named(table)
    others = (
        []
        if values.all() or not values.any()
        else [c.name for c in columns if c.kind == "id" and c.name != name]
    )
    referred = (
        other
        for other in others
        if np.isin(values[values != 0], ProductKey(other).named(table)).mean() > 0.5
    )
    return replace(key, identifier=name, own_identifier=next(referred, None))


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
    if identifier is None or (title and texts[title] < 0.95 * identifiers[identifier]):
        return ProductKey(title=title)
    return with_identifier(ProductKey(title=title), identifier, table, columns)


def with_variants(
    key: ProductKey, table: pd.DataFrame, columns: list[Column], labels: NDArray[Any]
) -> ProductKey:
    """A wider key, if one gathers the rows into small families that each share a label."""
    if key.title is None or len(table) < 100:
        return key
    candidates = [ProductKey(title=key.title, variant_part=part) for part in _VARIANT_PARTS]
    for column in columns:
        if (
            column.used
            and column.name != key.title
            and _FAMILY.search(" ".join(name_words(column.name)))
        ):
            if column.kind == "text":
                candidates.append(ProductKey(title=column.name))
            elif not names_a_measurement(column.name):
                candidates.append(with_identifier(key, column.name, table, columns))
    fewest = 0.7 * (products := _count(key.named(table)))
    for candidate in candidates:
        keys = candidate.named(table)
        if max(products / _MOST_VARIANTS, 20) <= _count(keys) < fewest and _one_label_each(
            keys, labels
        ):
            key, fewest = candidate, _count(keys)
    return key

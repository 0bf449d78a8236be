"""Finding a catalog's title and its product key, by measuring a sample."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, HashIndex, combine
from ..arrays import Integers
from ..columns.schema import Column
from ..subsampling import subsample
from ..values.cells import Strings, as_strings, plain_text
from ..values.hints import names_a_product_id, names_a_title
from ..values.numbers import read_numbers
from .key import ProductKey, value_hashes
from .similarity import SAME_LABEL, Titles, WordWeights, agreement_beyond_chance, text_hashes
from .twins import Twins

_MOST_VARIANTS = 100  # of a product, on average
_ALIKE = 0.5  # the overlap of two variants' titles
_LONGEST_TITLE = 300  # characters, on average
_PROBE = 2000


def find_title(table: pd.DataFrame, columns: list[Column]) -> str | None:
    """Of the short texts that most rows have, one named as a title, or else the first."""
    variety, table = {}, subsample(table, 20_000)
    for column in columns:
        if column.is_text and column.encoder.may_be_title:
            cells = pc.utf8_trim_whitespace(as_strings(table[column.name]))
            lengths = pc.utf8_length(cells).to_numpy()
            is_short = lengths.sum() <= _LONGEST_TITLE * np.count_nonzero(lengths)
            variety[column.name] = len(cells.unique()), np.count_nonzero(lengths), is_short
    most_values, most_filled = (max((v[at] for v in variety.values()), default=0) for at in (0, 1))

    def unfitness(name: str) -> tuple[Any, ...]:
        values, filled, is_short = variety[name]
        return (
            values < min(20, most_values),
            filled < most_filled / 2,
            not names_a_title(name),
            not is_short,
            values < most_values / 2,
        )

    return min(variety, key=unfitness, default=None)


def _repeats(values: Hashes) -> tuple[Integers, Integers]:
    """Each row whose value has come before, and the first row with that value."""
    index = HashIndex(values)
    firsts = index.firsts[index.numbers]
    rows = np.flatnonzero((firsts != np.arange(len(values))) & (values != 0))
    return rows, firsts[rows]


class _Link(NamedTuple):
    repeats: int
    name: str
    placeholders: Hashes


@dataclass(frozen=True)
class _Sample:
    table: pd.DataFrame
    labels: NDArray[Any]
    titles: Titles | None
    share: float  # of the catalog

    def _agreement(self, rows: Integers, firsts: Integers) -> float:
        return agreement_beyond_chance(self.labels[rows] == self.labels[firsts], self.labels)

    def _overlaps(self, rows: Integers, firsts: Integers) -> NDArray[Any]:
        """Without a title, nothing shows that two rows differ."""
        if self.titles is None:
            return np.ones(len(rows))
        is_blank = np.diff(self.titles.offsets) == 0
        return np.where(is_blank[rows] | is_blank[firsts], 1, self.titles.overlap(rows, firsts))

    def _placeholders(self, values: Hashes) -> Hashes:
        """Values that many rows share, though they have other labels or unlike titles."""
        rows, firsts = _repeats(values)
        repeats = np.bincount(firsts, minlength=len(values))
        relabelled = np.bincount(firsts, self.labels[rows] != self.labels[firsts], len(values))
        unlike = np.bincount(firsts, self._overlaps(rows, firsts) < _ALIKE, len(values))
        is_mixed = (repeats >= 10) & (relabelled > repeats / 2)
        is_huge = (repeats > max(_MOST_VARIANTS, len(values) / 50)) & (
            (unlike > repeats / 2) | (not self.titles)
        )
        return values[is_mixed | is_huge]

    def link(self, column: Column) -> _Link | None:
        """Whether rows with one value are one product, unlike those of one order or one brand."""
        values = value_hashes(self.table[column.name], column.is_text)
        placeholders = self._placeholders(values)
        values[np.isin(values, placeholders)] = 0
        rows, firsts = _repeats(values)
        filled = np.count_nonzero(values)
        # A code of the class itself has about one value for each.
        fewest = max(5, 2 * len(np.unique(self.labels[values != 0])))
        if (
            not len(rows)
            or filled - len(rows) < fewest
            or self._agreement(rows, firsts) < SAME_LABEL
        ):
            return None
        size, overlap = filled / (filled - len(rows)), np.median(self._overlaps(rows, firsts))
        if not column.encoder.is_identifier:
            is_product = overlap >= _ALIKE
        else:  # the code of a subcategory also keeps to one label, but its titles are unlike
            is_product = overlap >= _ALIKE / 2 or names_a_product_id(column.name)
        is_product &= size <= _MOST_VARIANTS
        return _Link(len(rows), column.name, placeholders) if is_product else None

    def may_link(self, column: Column) -> bool:
        if column.encoder.is_identifier or self.titles is None:
            return column.encoder.is_identifier
        cells = self.table[column.name]
        return (
            column.encoder.may_link(cells)
            and len(as_strings(cells).unique()) * _MOST_VARIANTS >= cells.count() / 10
        )

    def referred_to(self, name: str, columns: list[Column]) -> str | None:
        """The identifier that this column points at, as a Parent does at a SKU."""
        values = value_hashes(self.table[name])
        if values.all():
            return None
        for other in (c.name for c in columns if c.encoder.is_identifier and c.name != name):
            is_there = np.isin(values[values != 0], value_hashes(self.table[other]))
            if is_there.mean() > self.share / 2:
                return other
        return None

    def titles_coincide(self, title: str, columns: list[Column]) -> bool:
        """Whether equal titles are different products: their labels and numbers disagree."""
        numeric = [c.name for c in columns if c.encoder.is_amount and c.used]
        if len(numeric) < 3:
            return False
        rows, firsts = _repeats(value_hashes(self.table[title], is_text=True))
        if len(rows) < 20 or self._agreement(rows, firsts) > 0.97:
            return False
        rows, firsts = rows[:_PROBE], firsts[:_PROBE]
        for name in numeric:
            numbers = read_numbers(self.table[name].iloc[np.append(rows, firsts)])
            if not isinstance(numbers, np.ndarray):
                return False
            ours, theirs = pd.Series(numbers).rank(pct=True).to_numpy().reshape(2, -1)
            is_close, by_chance = (abs(ours - each) < 0.02 for each in (theirs, np.roll(theirs, 7)))
            if is_close.mean() > by_chance.mean() + 0.2:
                return False
        return True


def rows_coincide(columns: list[Hashes], labels: NDArray[Any]) -> bool:
    """Whether rows would often be identical even with each column shuffled within each class."""
    random = np.random.default_rng(0)

    def repeats(orders: Iterable[Integers]) -> int:
        hashes = np.zeros(len(labels), np.uint64)
        for column, order in zip(columns, orders, strict=False):
            hashes = combine(hashes, column[order], 0)
        return len(_repeats(hashes)[0])

    found = repeats(itertools.repeat(np.arange(len(labels))))
    shuffles = (np.argsort(labels + random.random(len(labels))) for _ in columns)
    return found > len(labels) / 10 and repeats(shuffles) > 0.8 * found


def with_titles(
    key: ProductKey, titles: Strings, labels: NDArray[Any], sampled: float
) -> ProductKey:
    """The key, with the twins among these titles and the weights of their new words."""
    twins, split = Twins.misspelt(titles, labels), Titles.of(titles)
    is_twin = twins.of(text_hashes(titles)) != 0
    # Misspelt titles are left out of the weights, or their typos would pass for options.
    has_typo = is_twin & (np.bincount(split.rows, split.counts[split.words] < 3, len(split)) > 0)
    rows = np.flatnonzero(~has_typo)
    words = WordWeights.fit(Titles.of(titles.take(rows)), labels[rows], sampled)
    rows = np.flatnonzero(~is_twin)
    rows = rows[HashIndex(words.cores(titles.take(rows))[0].copy()).firsts]
    twins = twins.extended(Twins.abridged(titles.take(rows), labels[rows]))
    return replace(
        key,
        words=key.words.extended(words) if key.words else words,
        twins=key.twins.extended(twins) if key.twins else twins,
    )


def find_product_key(
    table: pd.DataFrame,
    labels: NDArray[Any],
    columns: list[Column],
    title: str | None,
    sampled: float,
) -> ProductKey:
    """``sampled`` is the share of the catalog that ``table`` is."""
    text: Strings = plain_text(as_strings(table[title])) if title else None
    titles = Titles.of(text) if title else None
    sample, key = _Sample(table, labels, titles, sampled), ProductKey()
    # A text with a handful of values is no product's name.
    is_varied = title and len(text.unique()) >= min(20, len(table) / 2)
    if title and titles and is_varied and not sample.titles_coincide(title, columns):
        key = with_titles(ProductKey(title), text, labels, sampled)
    others = [column for column in columns if column.name != title and sample.may_link(column)]
    code, prose = (
        max(
            filter(None, (sample.link(c) for c in others if c.is_text == is_text)),
            default=None,
        )
        for is_text in (False, True)
    )
    if code:
        key = replace(
            key, identifier=code.name, own_identifier=sample.referred_to(code.name, columns)
        )
    placeholders = [key.placeholders, *(link.placeholders for link in (code, prose) if link)]
    return replace(
        key, description=prose.name if prose else None, placeholders=np.concatenate(placeholders)
    )

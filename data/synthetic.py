"""Generated catalogs whose truth is known.

Each product's numbers are drawn first. Its category is then drawn from probabilities that
depend on those numbers as they are written, so the best possible accuracy can be worked out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import limits
from .arrays import Floats, Integers
from .errors import CatalogError

_BLOCK_ROWS = 2**16
_FAMILY = 12  # classes are told apart within families of this many, which keeps a row's cost low
_NUMBERS = {  # name: centre, spread, lowest, highest, decimals
    "price": (420.0, 230.0, 1.0, 5000.0, 2),
    "weight_kg": (3.2, 1.6, 0.02, 40.0, 3),
    "rating": (3.9, 0.5, 1.0, 5.0, 1),
    "discount_pct": (24.0, 12.0, 0.0, 90.0, 1),
    "description_length": (95.0, 36.0, 5.0, 600.0, 0),
}
_NAMED = {  # name: where it lies among the five numbers, and what it sells
    "Electronics": ([1.0, 0.6, 0.3, -0.2, 0.7], "laptop headphones monitor speaker camera router"),
    "Grocery": ([-1.0, -0.1, 0.2, -0.6, -0.6], "rice coffee pasta honey cereal biscuits"),
    "Apparel": ([-0.1, -0.6, -0.5, 1.0, 0.0], "shirt jeans jacket dress socks scarf"),
}
_ADJECTIVES = "classic compact premium everyday large small light deluxe basic new fine essential"
_VAGUE = "set pack bundle gift kit selection"
_NOUNS_A_CLASS, _BRANDS_A_CLASS = 6, 3
_OWN_NOUN, _RELATIVES_NOUN, _OWN_BRAND = 0.8, 0.1, 0.4
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _invented(count: int, ending: str) -> list[str]:
    scattered = np.arange(count) * 104_729 % len(_SYLLABLES) ** 3
    digits = np.transpose(np.unravel_index(scattered, (len(_SYLLABLES),) * 3))
    return ["".join(_SYLLABLES[digit] for digit in word) + ending for word in digits]


def _choose(random: np.random.Generator, odds: NDArray[Any]) -> Integers:
    """``odds`` is (choices, rows)."""
    running = np.cumsum(odds, axis=0)
    chosen: Integers = (running < random.random(odds.shape[1]) * running[-1]).sum(axis=0)
    return chosen


@dataclass(frozen=True)
class SyntheticCatalog:
    """A population of products. ``seed`` picks a sample of it, so seeds share one truth.

    Parameters
    ----------
    classes : int
    text : bool
        Add a title and a brand, which hint at the category.
    boundary : {"curved", "linear"}
        Whether the classes depend on products of columns, or on each column alone.
    noise : float
        The share of labels that are replaced by a random class.
    """

    classes: int = 3
    text: bool = False
    boundary: str = "curved"
    noise: float = 0.0

    def __post_init__(self) -> None:
        if not 2 <= self.classes <= limits.CLASSES:
            raise CatalogError(f"Ask for 2 to {limits.CLASSES:,} classes, not {self.classes}.")
        if self.boundary not in ("linear", "curved"):
            raise CatalogError(f'The boundary is "linear" or "curved", not "{self.boundary}".')
        if not 0 <= self.noise <= 1:
            raise CatalogError(f"The noise is a share from 0 to 1, not {self.noise}.")

    @cached_property
    def names(self) -> list[str]:
        return [*_NAMED, *(f"Category {n + 1}" for n in range(3, self.classes))][: self.classes]

    @cached_property
    def _weights(self) -> Floats:
        """(members of a family, terms): each class's score is a weighted sum of the terms."""
        weights = np.random.default_rng(1).normal(0, 0.6, (_FAMILY, 8))
        weights[:3, :5] = [position for position, _ in _NAMED.values()]
        weights[:3, 5:] = [[0.8, 0.0, -0.5], [-0.8, 0.6, 0.0], [0.0, -0.6, 0.5]]
        weights[:, 5:] *= 1.6 * (self.boundary == "curved")
        return 2.5 * weights[: self.classes]

    @cached_property
    def _words(self) -> tuple[Any, Any, Any]:
        nouns = [noun for _, sold in _NAMED.values() for noun in sold.split()]
        nouns = [*nouns, *_invented(self.classes * _NOUNS_A_CLASS, "")][
            : self.classes * _NOUNS_A_CLASS
        ]
        brands = [name.title() for name in _invented(self.classes * _BRANDS_A_CLASS, "x")]
        return pa.array(nouns + _VAGUE.split()), pa.array(brands), pa.array(_ADJECTIVES.split())

    def _block(self, rows: int, random: np.random.Generator) -> tuple[dict[str, Any], float]:
        """Some products, and the best accuracy possible on them."""
        draws = random.standard_normal((5, rows))
        draws[1] = 0.3 * draws[0] + 0.95 * draws[1]  # dear things tend to be heavy
        columns, z = {}, []
        for draw, (name, (centre, spread, low, high, decimals)) in zip(
            draws, _NUMBERS.items(), strict=True
        ):
            # Amounts lean towards small values, with a tail of large ones.
            skewed = draw if name == "rating" else np.expm1(0.3 * draw) / 0.3
            values = np.clip(centre + spread * skewed, low, high).round(decimals)
            columns[name] = values if decimals else values.astype(np.int64)
            z.append((values - centre) / spread)
        scores = self._weights @ np.array([*z, z[0] * z[1], z[2] * z[3], z[3] * z[4]])
        first = random.integers(0, self.classes, rows) // _FAMILY * _FAMILY
        size = np.minimum(self.classes - first, _FAMILY)
        members = np.arange(len(scores))[:, None]
        scores = np.where(members < size, scores, -np.inf)
        odds = np.exp(scores - scores.max(axis=0))
        member = _choose(random, odds)
        if self.text:
            words, likelihood = self._describe(random, first, size, member)
            columns, odds = words | columns, odds * likelihood
            best = (odds.max(axis=0) / odds.sum(axis=0)).mean()
        else:
            best = self._best_without_family(odds / odds.sum(axis=0), size)
        labels = np.where(
            random.random(rows) < self.noise, random.integers(0, self.classes, rows), first + member
        )
        columns["category"] = pa.array(self.names).take(labels)
        return columns, float((1 - self.noise) * best + self.noise / self.classes)

    def _best_without_family(self, probabilities: NDArray[Any], size: NDArray[Any]) -> float:
        """Numbers say nothing of the family, so the best guess is a member of a full one."""
        full = size == size.max()
        return float(probabilities[:, full].max(axis=0).mean() * size.max() / self.classes)

    def _describe(
        self,
        random: np.random.Generator,
        first: NDArray[Any],
        size: NDArray[Any],
        member: NDArray[Any],
    ) -> tuple[dict[str, Any], NDArray[Any]]:
        """Titles and brands, and how likely each member of the family was to get them."""
        rows, (nouns, brands, adjectives) = len(member), self._words
        luck = random.random((2, rows))
        noun_of = np.where(luck[0] < _OWN_NOUN, member, random.integers(0, size))
        brand_of = np.where(luck[1] < _OWN_BRAND, member, random.integers(0, size))
        is_vague = luck[0] >= _OWN_NOUN + _RELATIVES_NOUN
        noun = np.where(is_vague, self.classes, first + noun_of) * _NOUNS_A_CLASS
        brand = brands.take(
            (first + brand_of) * _BRANDS_A_CLASS + random.integers(0, _BRANDS_A_CLASS, rows)
        )
        title = pc.binary_join_element_wise(
            brand,
            adjectives.take(random.integers(0, len(adjectives), rows)),
            nouns.take(noun + random.integers(0, _NOUNS_A_CLASS, rows)),
            pa.array(random.integers(1, 100, rows) * 10).cast(pa.string()),
            " ",
        )
        members = np.arange(len(self._weights))[:, None]
        by_noun = np.where(is_vague, 1, _OWN_NOUN * (members == noun_of) + _RELATIVES_NOUN / size)
        by_brand = _OWN_BRAND * (members == brand_of) + (1 - _OWN_BRAND) / size
        return {"title": title, "brand": brand}, by_noun * by_brand

    def blocks(self, rows: int, seed: int = 0) -> Iterator[pd.DataFrame]:
        if rows < 1:
            raise CatalogError(f"Ask for at least one row, not {rows}.")
        random = np.random.default_rng(seed)
        for start in range(0, rows, _BLOCK_ROWS):
            yield pa.table(self._block(min(_BLOCK_ROWS, rows - start), random)[0]).to_pandas()

    def best_accuracy(self) -> float:
        """What a model that knew the truth would score, to about a tenth of a point."""
        return self._block(_BLOCK_ROWS, np.random.default_rng(0))[1]


def make_catalog(
    rows: int = 5000,
    classes: int = 3,
    *,
    text: bool = False,
    boundary: str = "curved",
    noise: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """Generate products with five numbers and a ``category``. See `SyntheticCatalog`."""
    blocks = SyntheticCatalog(classes, text, boundary, noise).blocks(rows, seed)
    return pd.concat(blocks, ignore_index=True)

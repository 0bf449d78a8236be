"""Records as a network's inputs: dense for numbers, sparse for everything else."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...backend import SparseRows
from ...backend.host.hashing import Hashes, HashIndex, cross
from ...backend.host.sparse_building import first_in_row, merge, row_sums, rows_with
from ..arrays import Flags, Floats, Integers
from ..rows.records import Records
from .scaling import Scaling
from .tokens import TextTokens, Tokens, exact_values, text_tokens

MOST_TOKENS = 180_000
_MOST_CROSSED = 12
_LEAST_ROWS_A_VALUE = 4
# Beside text, whose vectors have length 1, the other inputs are scaled down.
_MOST_BESIDE_TEXT = 6  # filled cells in a row; with more, each is scaled down further
_SIZES = {  # dense, codes, values, pairs
    False: (1.0, 1.0, 0.7, 0.5),
    True: (0.4, 0.6, 0.3, 0.2),
}


class Detail(IntEnum):
    """How much a network is told. Each level adds to the one before."""

    PLAIN = 0  # scaled numbers, categories and text
    BINS = 1  # each number's quantile bins
    VALUES = 2  # each exact number that recurs
    PAIRS = 3  # each pair of values in two columns that recurs


class Encoded(NamedTuple):
    dense: NDArray[np.float32]
    sparse: SparseRows
    pieces: list[tuple[SparseRows, SparseRows]]  # for each text: rows x words, words x tokens


class View(NamedTuple):
    """The inputs that one network reads: the first dense columns, and a run of the tokens."""

    dense: int
    first_token: int
    tokens: int

    def of(self, encoded: Encoded) -> Encoded:
        dense, sparse, pieces = encoded
        if self.first_token:
            sparse = replace(sparse, columns=sparse.columns - np.int32(self.first_token))
            pieces = []
        if self.tokens < sparse.width:
            sparse = merge([sparse], len(dense), self.tokens)
            pieces = [(words, replace(by_word, width=self.tokens)) for words, by_word in pieces]
        return Encoded(np.ascontiguousarray(dense[:, : self.dense]), sparse, pieces)


class _Found(NamedTuple):
    keys: Hashes
    rows: Floats  # how many rows have each
    weights: Floats


def _counted(tokens: Tokens, weights: Floats) -> tuple[Hashes, Floats]:
    index = HashIndex(tokens.hashes)
    return index.keys, rows_with(tokens.offsets, index.numbers, weights, len(index.keys))


def _rarity(rows_with_token: Any, rows: int) -> Any:
    """Inverse document frequency."""
    return np.log((1 + rows) / (1 + rows_with_token)) + 1


def _found_in_text(text: TextTokens) -> list[_Found]:
    rows = len(text.word_offsets) - 1
    by_word = rows_with(text.word_offsets, text.words, np.ones(rows), len(text.pieces.offsets) - 1)
    found = []
    for tokens, weights, least in (text.contexts, np.ones(rows), 1), (text.pieces, by_word, 2):
        keys, counts = _counted(tokens, weights)
        keys, counts = keys[counts >= least], counts[counts >= least].clip(max=rows)
        found.append(_Found(keys, counts, _rarity(counts, rows)))
    return found


def _found_in_columns(
    values: Hashes, missing: Hashes, pairs: Integers, least: int, size: float
) -> _Found:
    """``missing`` is a blank row's values. They get no token: sparse columns would swamp it."""
    index = HashIndex(cross(values, pairs).ravel())
    counts = np.bincount(index.numbers).astype(np.float64)
    kept = (counts >= least) & (counts < values.shape[1])  # one that is always there says nothing
    kept &= ~np.isin(index.keys, cross(missing, pairs))
    return _Found(index.keys[kept], counts[kept], np.full(kept.sum(), size))


def _commonest(found: list[_Found], limit: int) -> _Found:
    keys, rows, weights = (np.concatenate(part) for part in zip(*found, strict=True))
    # Common tokens first, so that the rows of the table in constant use share the cache.
    order = np.argsort(-rows, kind="stable")
    if len(order) > limit:
        order = order[rows[order] > rows[order[limit]]]
    return _Found(keys[order], rows[order], weights[order])


def _singly(start: int, stop: int) -> Integers:
    return np.arange(start, stop).repeat(2).reshape(-1, 2)


@dataclass(frozen=True)
class Features:
    """Fitted on a sample, and safe to share among threads."""

    scaling: Scaling
    tokens: Hashes  # those of text, then the others in order of `Detail`
    weights: NDArray[np.float32]  # each token's, then that of an unknown piece of a word
    token_counts: tuple[int, ...]  # of text; then also up to BINS, VALUES and PAIRS
    column_pairs: Integers  # whose exact values are tokens; a column alone is (i, i)
    dense_size: float

    @classmethod
    def fit(cls, sample: Records, detail: Detail, limit: int = MOST_TOKENS) -> "Features":
        values, codes = exact_values(sample), len(sample.codes)
        blank = np.full((len(sample.numbers), 1), np.nan), np.zeros((codes, 1), np.uint64)
        missing = exact_values(Records(*blank, []))
        filled = np.count_nonzero(values != missing) / len(sample) if sample.texts else 0
        scale = math.sqrt(_MOST_BESIDE_TEXT / max(filled, _MOST_BESIDE_TEXT))
        dense_size, *sizes = (size * scale for size in _SIZES[bool(sample.texts)])
        singles = [_singly(0, codes)[sample.codes.any(axis=1)], _singly(codes, len(values))]
        crossed: list[int] = []
        if detail >= Detail.PAIRS:
            variety = np.array([len(pd.unique(column)) for column in values], np.int64)
            usable = np.flatnonzero((variety > 2) & (variety < len(sample) / 4))
            crossed = sorted(usable[np.argsort(-variety[usable], kind="stable")][:_MOST_CROSSED])
        pairs = [
            singles[0],
            singles[1][: len(values) * (detail >= Detail.VALUES)],
            np.array(list(combinations(crossed, 2)), np.int64).reshape(-1, 2),
        ]
        least = 1, max(_LEAST_ROWS_A_VALUE, len(sample) // 10_000), 2
        groups = [
            [_found_in_columns(values, missing, *options)]
            for options in zip(pairs, least, sizes, strict=True)
        ]
        in_text = [
            found
            for column, text in enumerate(sample.texts)
            for found in _found_in_text(text_tokens(text, column))
        ]
        groups.insert(0, in_text or [_Found(np.zeros(0, np.uint64), np.zeros(0), np.zeros(0))])
        limits = limit, limit // 2, limit // 8, limit // 2
        kept = [_commonest(group, most) for group, most in zip(groups, limits, strict=True)]
        return cls(
            Scaling.fit(sample.numbers, detail >= Detail.BINS),
            np.concatenate([found.keys for found in kept]),
            np.concatenate(
                [*(found.weights for found in kept), [_rarity(1, len(sample))]], dtype=np.float32
            ),
            tuple(np.cumsum([len(found.keys) for found in kept]).tolist()),
            np.concatenate(pairs),
            dense_size,
        )

    def extended(self, sample: Records) -> "Features":
        """Add the words and categories of new rows, between the old words and categories."""
        new, at = Features.fit(sample, Detail.PLAIN), self.token_counts[0]
        unknown = np.flatnonzero(self._index.find(new.tokens) < 0)
        words = int((unknown < new.token_counts[0]).sum())
        return replace(
            self,
            tokens=np.insert(self.tokens, at, new.tokens[unknown]),
            weights=np.insert(self.weights, at, new.weights[unknown]),
            token_counts=(at + words, *(count + len(unknown) for count in self.token_counts[1:])),
        )

    def view(self, detail: Detail, reads_text: bool) -> View:
        dense = self.scaling.width if detail >= Detail.BINS else self.scaling.plain_width
        first = 0 if reads_text else self.token_counts[0]
        return View(dense, first, self.token_counts[max(detail, 1)] - first)

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.tokens)

    def _looked_up(self, tokens: Tokens) -> SparseRows:
        """An unknown token has the column -1, which `merge` leaves out."""
        columns = self._index.find(tokens.hashes)
        return SparseRows(tokens.offsets, columns, self.weights.take(columns), len(self.tokens))

    def knows(self, hashes: Hashes) -> Flags:
        return self._index.find(hashes) >= 0

    def knows_codes(self, records: Records) -> Flags:
        """(codes, rows). A missing one is not known."""
        hashes = cross(np.ascontiguousarray(records.codes), _singly(0, len(records.codes)))
        return np.asarray(self.knows(hashes.ravel()).reshape(hashes.shape).T & (records.codes != 0))

    def rows_with(self, hashes: Hashes) -> NDArray[np.float32]:
        """How many of the training rows had each token of text: the inverse of `_rarity`."""
        places = self._index.find(hashes)
        counts = 2 * np.exp(self.weights[-1] - self.weights.take(places)) - 1
        return np.asarray(np.maximum(counts, 1) * (places >= 0), np.float32)

    def _text(self, text: TextTokens) -> tuple[SparseRows, tuple[SparseRows, SparseRows]]:
        """TF-IDF vectors of length 1: one of the words and pairs, and one of the pieces."""
        contexts, pieces = self._looked_up(text.contexts), self._looked_up(text.pieces)
        known = contexts.values * (contexts.columns >= 0)
        contexts = contexts.with_values(_unit_rows(contexts.offsets, known, known**2))
        # Unknown pieces count in the length, so an unfamiliar title gives small inputs.
        words, squares = pieces.shape[0], row_sums(pieces.offsets, pieces.values**2)
        once = first_in_row(text.word_offsets, text.words, words)
        values = _unit_rows(text.word_offsets, once, once * squares.take(text.words))
        by_word = merge([pieces], words, len(self.tokens))
        return contexts, (SparseRows(text.word_offsets, text.words, values, words), by_word)

    def transform(self, records: Records, view: View | None = None) -> Encoded:
        """With a ``view``, only what it reads is made."""
        rows, parts, pieces = len(records), [], []
        for column, text in enumerate([] if view and view.first_token else records.texts):
            contexts, factors = self._text(text_tokens(text, column))
            parts.append(contexts)
            pieces.append(factors)
        if len(self.column_pairs):
            hashes = cross(exact_values(records), self.column_pairs)
            offsets = np.arange(rows + 1) * len(self.column_pairs)
            parts.append(self._looked_up(Tokens(offsets, hashes.ravel())))
        with_bins = view is None or view.dense > self.scaling.plain_width
        dense = self.scaling.transform(records.numbers, self.dense_size, with_bins)
        encoded = Encoded(dense, merge(parts, rows, len(self.tokens)), pieces)
        return view.of(encoded) if view else encoded


def _unit_rows(
    offsets: Integers, values: NDArray[np.float32], squares: NDArray[np.float32]
) -> NDArray[np.float32]:
    lengths = np.sqrt(row_sums(offsets, squares))
    scaled = values / np.maximum(lengths, 1e-9).repeat(offsets[1:] - offsets[:-1])
    return np.asarray(scaled, np.float32)

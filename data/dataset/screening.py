"""What each column says of the label by itself: nearly everything, or nothing."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import chdtrc

from ...backend.host.hashing import Hashes, HashIndex, combine, split_words, word_contexts
from ...backend.host.sparse_building import first_in_row
from ..arrays import Flags
from ..columns.schema import Column, Schema
from ..labels.target import Target
from ..rows.records import Records
from ..subsampling import subsample
from ..values.cells import Strings, buffers, plain_text
from ..values.hints import names_a_title

_GIVES_AWAY_WITHOUT_TITLE = 0.98  # accuracy beyond chance; some column must then say a lot
_LEAST_ROWS = 30
_MOST_WORDS = 300_000
# Screening sees the held-out rows too, so a column that is kept by luck would inflate the score.
_FALSE_DISCOVERIES = 0.05
_EVIDENCE_IN_PAIRS = 5.0  # standard errors
_HARMLESS = 4  # useless columns are kept up to this many; more would drown a good one
_MOST_PAIRED = 1000
USELESS = "it says nothing about the label"

Numbers = NDArray[Any]


class _Tokens:
    """The tokens in one column of some rows, counted by class."""

    def __init__(self, rows: Numbers, tokens: Numbers, labels: Numbers) -> None:
        self.rows, self.tokens, self.labels = rows, tokens, labels
        n_classes = int(labels.max()) + 1
        self._pair, pairs = pd.factorize(tokens.astype(np.int64) * n_classes + labels[rows])
        self._pair_rows, self._pair_token = np.bincount(self._pair), pairs // n_classes
        self._token_rows = np.bincount(tokens)

    @classmethod
    def of_values(cls, values: Numbers, labels: Numbers) -> "_Tokens":
        return cls(np.arange(len(values)), pd.factorize(values, use_na_sentinel=False)[0], labels)

    @classmethod
    def of_text(cls, text: Strings, labels: Numbers) -> "_Tokens":
        words = split_words(*buffers(text))
        rows = max(int(np.searchsorted(words.offsets[1:], _MOST_WORDS)), min(len(text), 500))
        offsets, hashes = word_contexts(words.offsets[: rows + 1], words.hashes)
        index = HashIndex(hashes)
        once = first_in_row(offsets, index.numbers, len(index.keys)) > 0
        return cls(
            np.arange(rows).repeat(np.diff(offsets))[once], index.numbers[once], labels[:rows]
        )

    def p_value(self) -> float:
        """How often chance would make rows with a token in common share a label this much.

        It is a chi-squared test, scaled so that rare tokens and rare classes do not upset it.
        """
        shares = np.bincount(self.labels) / len(self.labels)
        chance, rows = float(shares @ shares), self._token_rows
        agreeing = np.bincount(
            self._pair_token, self._pair_rows * (self._pair_rows - 1.0), len(rows)
        )
        commonness = np.bincount(self.tokens, shares[self.labels[self.rows]], len(rows))
        excess = (agreeing - (rows - 1) * (2 * commonness - rows * chance)) / np.maximum(rows, 1)
        spread, tokens = chance + chance**2 - 2 * (shares**3).sum(), (1 - 1 / rows[rows > 0]).sum()
        if spread < 1e-9 or tokens <= 1:
            return 1.0
        scale = spread / (1 - chance)
        statistic = max(float(excess.sum() + tokens * (1 - chance)), 0) / scale
        return float(chdtrc((tokens - 1) * (1 - chance) / scale, statistic))

    def right_alone(self) -> Flags:
        """Predict each row from the others, by its most reliable token (Rivest, 1987)."""
        size, counts = len(self._token_rows), self._pair_rows
        first, second = np.zeros((2, size), np.int64)
        np.maximum.at(first, self._pair_token, counts)
        leads = counts == first[self._pair_token]
        leads &= np.bincount(self._pair_token, leads, size)[self._pair_token] == 1
        np.maximum.at(second, self._pair_token[~leads], counts[~leads])
        own = counts[self._pair] - 1
        rival = np.where(leads[self._pair], second[self.tokens], first[self.tokens])
        reliability = np.maximum(own, rival) / (self._token_rows[self.tokens] + 1)
        best = np.zeros((2, len(self.labels)))
        np.maximum.at(best, ((own > rival).astype(np.int64), self.rows), reliability)
        return np.asarray(best[1] > best[0])


def _beyond_chance(right: Flags, labels: Numbers, guesses: int = 1) -> float:
    """A class's only product cannot be predicted from the others, so it does not count."""
    counted = np.bincount(labels)[labels] > 1
    if counted.sum() < _LEAST_ROWS:
        return 0.0
    shares = np.bincount(labels[counted]) / counted.sum()
    chance = max(float(shares.max()), float(shares @ (1 - (1 - shares) ** guesses)))
    if (1 - chance) * counted.sum() < 10:
        return 0.0  # a few exceptions to one common answer are too little to go on
    return float((right[counted].mean() - chance) / (1 - chance))


def _measure_number(values: Numbers, labels: Numbers) -> tuple[float, float]:
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    edges = values[subsample(order, 8)]
    bins = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
    p_value = 2 * min(_Tokens.of_values(each, labels).p_value() for each in (bins, values))
    same = np.diff(labels[order]) == 0
    like_a_neighbour = np.append(same, False) | np.append(False, same)
    return p_value, _beyond_chance(like_a_neighbour[: len(order)], labels[order], guesses=2)


def _measure(cells: Any, filled: Flags, labels: Numbers) -> tuple[float, float]:
    """The p-value of a column's link to the label, and its accuracy alone where it is filled."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        return _measure_number(cells, labels)
    p_value = _Tokens.of_values(filled, labels).p_value()
    if not filled.any():
        return p_value, 0.0
    read = _Tokens.of_values if isinstance(cells, np.ndarray) else _Tokens.of_text
    tokens = read(cells.take(np.flatnonzero(filled)), labels[filled])
    return 2 * min(p_value, tokens.p_value()), _beyond_chance(tokens.right_alone(), tokens.labels)


def _spelling_out(text: Strings, labels: Numbers, target: Target) -> float:
    """The share of the filled cells that hold every word of their row's label, beyond chance."""
    words = split_words(*buffers(text))
    names = split_words(*buffers(plain_text(pa.array(target.classes, pa.large_string()))))
    rows, lengths = np.flatnonzero(np.diff(words.offsets)), np.diff(names.offsets)
    owners = np.arange(len(text), dtype=np.uint64).repeat(np.diff(words.offsets))
    held = HashIndex(combine(owners, words.hashes, 0))

    def share(own: Numbers) -> float:
        row = np.arange(len(rows)).repeat(lengths[own])
        first = (names.offsets[own + 1] - np.cumsum(lengths[own]))[row]
        wanted = combine(rows[row].astype(np.uint64), names.hashes[first + np.arange(len(row))], 0)
        lacking = np.bincount(row, held.find(wanted) < 0, len(rows))
        return float((lacking == 0).mean())

    if len(rows) < _LEAST_ROWS or (chance := share(np.roll(labels[rows], 1))) > 0.9:
        return 0.0
    return (share(labels[rows]) - chance) / (1 - chance)


def _matter_in_pairs(columns: list[Numbers | Hashes], labels: Numbers) -> Flags:
    """Whether each column's correlation with some other differs from class to class."""
    ranks = pd.DataFrame(dict(enumerate(columns))).rank()
    scaled = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy(np.float32)
    found = np.zeros(len(columns), np.bool_)
    for label in np.argsort(-np.bincount(labels))[:8]:
        centred = ((labels == label) - (labels == label).mean()).astype(np.float32)
        excess = abs(scaled.T * centred @ scaled)
        found |= (excess > _EVIDENCE_IN_PAIRS * np.linalg.norm(centred)).any(axis=1)
    return found


def _undiscovered(p_values: dict[str, float]) -> set[str]:
    """The columns whose link to the label could be chance (Benjamini and Hochberg, 1995)."""
    ranked = np.sort(list(p_values.values()))
    bars = _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1) / max(len(ranked), 1)
    highest = ranked[ranked <= bars].max(initial=-1)
    return {name for name, p_value in p_values.items() if p_value > highest}


def screen(
    schema: Schema, records: Records, labels: Numbers, target: Target, exempt: set[str]
) -> Schema:
    """Mark the suspects and leave out the useless columns. ``records`` has a row a product."""
    # The only text column was taken for the title. If it spells out the label, it is tags.
    if schema.title and len(schema.used) > 1 and not names_a_title(schema.title):
        text = schema.values_in(records, schema.title)
        if _spelling_out(text, labels, target) >= 0.95:
            schema = replace(schema, title=None)
    missing, cells, p_values, suspects = schema.missing(records), {}, {}, set()
    for column, blank in zip(schema.used, missing, strict=True):
        name, bar = column.name, column.encoder.gives_away
        if name != schema.title and bar is not None:
            cells[name] = schema.values_in(records, name)
            p_values[name], accuracy = _measure(cells[name], ~blank, labels)
            if accuracy >= (bar if schema.title else _GIVES_AWAY_WITHOUT_TITLE):
                suspects.add(name)
    # This finds tags in a catalog that is too small to learn a word for each class from.
    texts = (column.name for column in schema.texts if column.name in cells)
    suspects |= {name for name in texts if _spelling_out(cells[name], labels, target) >= 0.5}
    suspects -= exempt
    useless = _undiscovered(p_values) - suspects - exempt
    if len(useless) > _HARMLESS and not schema.title:
        dense = [
            column.name
            for column, blank in zip(schema.used, missing, strict=True)
            if column.name in cells and blank.mean() < 0.5
        ]
        if len(dense) > _MOST_PAIRED:
            useless -= set(dense)
        elif useless & set(dense):
            matters = _matter_in_pairs([cells[name] for name in dense], labels)
            useless -= {name for name, does in zip(dense, matters, strict=True) if does}
    # Something must be left to predict from.
    if len(useless) <= _HARMLESS or len(useless | suspects) == len(schema.used):
        useless = set()
    if len(suspects) == len(schema.used):
        suspects = set()

    def judged(column: Column) -> Column:
        if column.name in suspects:
            reason = (
                "it all but gives the label away, so the score and the review rule assume that "
                "new products lack it. If they will have it, name it with --use"
            )
            return replace(column, reason=reason, is_leak=True, is_suspect=True)
        return replace(column, used=False, reason=USELESS) if column.name in useless else column

    return replace(schema, columns=tuple(map(judged, schema.columns)))

"""How much of new rows a model has never seen."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ...backend.host.hashing import split_words
from ...backend.host.sparse_building import row_sums
from ...data.arrays import Flags, Integers
from ...data.columns.schema import Schema
from ...data.features.features import Encoded, Features
from ...data.features.tokens import word_tokens
from ...data.rows.records import Records
from ...data.subsampling import subsample
from ...data.values.cells import buffers

_FAINT = 0.12  # the squared length of a text's familiar pieces, out of 1
_HIGH_SHARE = 0.3
_ROWS = 500  # looked at in each chunk


def _familiar_words(records: Records, features: Features, column: int) -> tuple[Integers, Flags]:
    words = split_words(*buffers(records.texts[column]))
    return words.offsets, features.knows(word_tokens(words.hashes, column))


def nothing_to_go_on(
    records: Records, encoded: Encoded, features: Features, schema: Schema
) -> Flags:
    """Rows without a number, a known category, a known word or a word that resembles one."""
    informed = ~np.isnan(records.numbers).all(axis=0)
    if len(records.codes) and not informed.all():
        is_category = [owner.encoder.is_category for owner in schema.owners("codes")]
        informed |= features.knows_codes(records)[is_category].any(axis=0)
    for column, (words, pieces) in enumerate(encoded.pieces):
        familiar = row_sums(pieces.offsets, pieces.values**2).take(words.columns)
        informed |= row_sums(words.offsets, words.values**2 * familiar) > _FAINT
        if not informed.all():
            offsets, known = _familiar_words(records, features, column)
            informed |= row_sums(offsets, known.astype(np.float32)) > 0
    return np.asarray(~informed)


@dataclass
class Drift:
    """For each column and complaint, how many values training did not meet, out of how many."""

    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)
    total: Counter[tuple[str, str]] = field(default_factory=Counter)

    def _count(self, name: str, what: str, unseen: Flags) -> None:
        self.unseen[name, what] += int(unseen.sum())
        self.total[name, what] += len(unseen)

    @classmethod
    def of(cls, records: Records, schema: Schema, features: Features) -> "Drift":
        found, records = cls(), records.take(subsample(np.arange(len(records)), _ROWS))
        familiar = features.knows_codes(records)
        for column, codes, known in zip(
            schema.owners("codes"), records.codes, familiar, strict=True
        ):
            if complaint := column.encoder.unknown_codes:
                # A clue is meant to be absent, so then every row counts.
                counted = codes != 0 if column.encoder.is_category else slice(None)
                found._count(column.name, complaint, (~known & (codes != 0))[counted])
        scaling = features.scaling
        had_missing = (
            scaling.flagged if scaling.missing_share is None else scaling.missing_share > 0
        )
        numeric = schema.owners("numbers"), records.numbers, had_missing
        for column, numbers, was_missing in zip(*numeric, strict=True):
            found._count(
                column.name,
                "cells are empty or unreadable",
                np.isnan(numbers) & ~(was_missing | column.is_suspect),
            )
            low, high = column.encoder.amounts or (None, None)
            if low is not None and high is not None:
                numbers = numbers[~np.isnan(numbers)]
                outside = (numbers < low) | (numbers > high)
                found._count(column.name, "numbers are outside the range seen in training", outside)
        for index, column in enumerate(schema.texts):
            known = _familiar_words(records, features, index)[1]
            found._count(column.name, "words were never seen in training", ~known)
        return found

    def add(self, other: "Drift") -> None:
        self.unseen.update(other.unseen)
        self.total.update(other.total)

    def remarks(self) -> list[str]:
        return [
            f'In "{name}", {self.unseen[name, what] / count:.0%} of the {what}.'
            for (name, what), count in self.total.items()
            if self.unseen[name, what] > _HIGH_SHARE * count
        ]

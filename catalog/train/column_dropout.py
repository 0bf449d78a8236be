"""Training on rows with whole columns blank, so that a model can do without any one of them.

A block is encoded once with some altered copies of its rows after it. Each epoch then takes
either a row or one of its copies, so no device has to encode anything again.
"""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Floats, Integers
from ...data.columns.schema import Schema
from ...data.rows.records import Records

_COPIES, _LEAST_COPIED = 3000, 1 / 16  # rows of a block, or this share of them if that is more
_MOST_COPIED_WITHOUT_TITLE = 1 / 8
_BLANKED_SHARE, _SUSPECTS_SHARE = 0.15, 0.2  # of the epochs in which a copy stands in for its row
_ALSO_BLANK = 0.15  # the chance for each column, beside the one that is surely blank


class Copies(NamedTuple):
    originals: Integers  # the row that each stands in for
    shares: Floats  # how often it does

    def epoch(self, rows: int, random: np.random.Generator) -> Integers:
        """A shuffled epoch of ``rows`` rows, whose copies are numbered after them."""
        order, chosen = random.permutation(rows), np.arange(rows)
        used = np.flatnonzero(random.random(len(self.shares)) < self.shares)
        chosen[self.originals[used]] = rows + used
        return chosen[order]


def with_copies(records: Records, schema: Schema, seed: int) -> tuple[Records, Copies]:
    """The rows without their suspects; copies with other columns blank; and copies with all."""
    random, rows = np.random.default_rng(seed), len(records)
    plain, ordinary = schema.without_suspects(records), np.flatnonzero(~schema.suspects)
    count = min(max(_COPIES, int(_LEAST_COPIED * rows)), rows) * (len(ordinary) > 1)
    if not schema.title:
        count = min(count, int(_MOST_COPIED_WITHOUT_TITLE * rows))
    chosen = np.sort(random.choice(rows, count, replace=False))
    blank = random.random((len(schema.used), count)) < _ALSO_BLANK * bool(schema.title)
    blank[random.choice(ordinary, count), np.arange(count)] = True
    parts = [(schema.blanked(plain.take(chosen), blank), chosen, _BLANKED_SHARE)]
    if schema.suspects.any():
        parts.append((records, np.arange(rows), _SUSPECTS_SHARE))
    copies = Copies(
        np.concatenate([originals for _, originals, _ in parts]),
        np.concatenate([np.full(len(originals), share) for _, originals, share in parts]),
    )
    joined = [plain, *(part for part, _, _ in parts)]
    return Records.join(joined) if len(copies.shares) else plain, copies

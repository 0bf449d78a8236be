"""Numbers that may be in another unit than they were in training."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.arrays import Flags, Floats
from ...data.columns.schema import Schema
from ..model.replay_buffer import ReplayBuffer

_TAIL = 0.001
_LEAST_FACTOR = 1.08  # a metre over a yard
_LEAST_ROWS = 10
_MOST_CHECKED = 12  # columns, each of which costs a prediction


def _sizes(numbers: Floats) -> Floats:
    """Absolute values. Zeros are left out, since they are the same in every unit."""
    return np.where(numbers == 0, np.nan, np.abs(numbers))


def _by_chance(rows: int, remembered: int, columns: int) -> float:
    """How many standard deviations two means may differ by. More columns give chance more tries."""
    return math.sqrt(2 * math.log(50 * columns) * (1 / rows + 1 / max(remembered, 1)))


def _direction(ratios: Floats, remembered: int, columns: int) -> int:
    """1 or -1 if a sign test puts the ratios' median clearly above or below 1; otherwise 0."""
    ratios = ratios[~np.isnan(ratios)]
    if len(ratios) < _LEAST_ROWS:
        return 0
    enough = 0.5 + _by_chance(len(ratios), remembered, columns) / 2
    above, below = (ratios > 1).mean() > enough, (ratios < 1).mean() > enough
    is_far = abs(math.log(np.median(ratios))) > math.log(_LEAST_FACTOR)
    return (int(above) - int(below)) * is_far


class NumberRanges:
    """The sizes of each column's numbers, in the rows that a model remembers."""

    def __init__(self, buffer: ReplayBuffer, schema: Schema) -> None:
        owners = enumerate(schema.owners("numbers"))
        self.indices = [at for at, c in owners if c.encoder.is_amount and not c.is_suspect]
        self._sizes, self._labels = _sizes(buffer.numbers[self.indices]), buffer.labels
        known = (sizes[~np.isnan(sizes)] for sizes in self._sizes)
        quantiles = [np.quantile(k, [_TAIL, 1 - _TAIL]) if len(k) else [np.nan] * 2 for k in known]
        low, high = np.array(quantiles, np.float64).reshape(-1, 2).T
        slack = np.sqrt(high / low).clip(_LEAST_FACTOR, 2)
        is_signed = (buffer.numbers[self.indices] < 0).any(axis=1)  # then any small size is usual
        self._low, self._high = (low * ~is_signed / slack)[:, None], (high * slack)[:, None]

    @cached_property
    def _class_medians(self) -> pd.DataFrame:
        return pd.DataFrame(self._sizes.T).groupby(self._labels).median()

    def far_out(self, numbers: Floats) -> Flags:
        """(`indices`, rows): the cells that lie well beyond all but the rarest."""
        sizes = _sizes(numbers[self.indices])
        return np.asarray((sizes < self._low) | (sizes > self._high))

    def _shift(self, place: int, sizes: Floats) -> int:
        """1 or -1 if these sizes are on the whole larger or smaller than usual; otherwise 0."""
        new, old = (np.log(each[~np.isnan(each)]) for each in (sizes, self._sizes[place]))
        if min(len(new), len(old)) < _LEAST_ROWS:
            return 0
        change = new.mean() - old.mean()
        least = old.std() * _by_chance(len(new), len(old), len(self.indices))
        return int(np.sign(change) * (abs(change) > max(least, math.log(_LEAST_FACTOR))))

    def rescaled(
        self,
        numbers: Floats,
        importances: Floats,
        predict_without: Callable[[int], NDArray[Any]],
    ) -> list[int]:
        """The places in `indices` of the columns that are too large or too small in this batch.

        A batch of televisions is heavy in any unit, so each number is also set against those of
        its class. ``predict_without`` predicts that from the other columns, or gives -1.
        """
        if numbers.shape[1] < _LEAST_ROWS:
            return []
        sizes, remembered = _sizes(numbers[self.indices]), np.isfinite(self._sizes).sum(axis=1)

        def by_class(place: int) -> int:
            usual = self._class_medians[place].reindex(predict_without(place)).to_numpy()
            return _direction(sizes[place] / usual, remembered[place], len(sizes))

        places = np.argsort(-importances, kind="stable").tolist()
        shifts = [(place, shift) for place in places if (shift := self._shift(place, sizes[place]))]
        return [place for place, shift in shifts[:_MOST_CHECKED] if by_class(place) == shift]

"""Numbers as dense features: scaled, and coded piecewise over quantile bins."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...backend import Matrix, Namespace, Row, fuse
from ..arrays import Flags, Floats, Integers

BINS = 32
_ALL_BINS = 1024  # shared among the columns of a wide table
_BIN_SIZE = 0.5
_SOFT_LIMIT = 3.0
_MOST_FLAGS = 64


@fuse
def ramp(xp: Namespace, x: Matrix, start: Row, slope: Row, centre: Row, size: float) -> Matrix:
    """0 below a bin, 1 above it, and in proportion within it (Gorishniy et al., 2022)."""
    return size * (xp.minimum(xp.maximum((x - start) * slope, 0.0), 1.0) - centre)


def _edges(values: NDArray[Any], bins: int) -> NDArray[Any]:
    edges = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1)))
    if len(edges) < bins / 2:  # one value fills most rows: give the spare bins to the others
        spare = np.linspace(0, 1, bins + 1 - len(edges))
        edges = np.union1d(edges, np.quantile(np.unique(values), spare, method="nearest"))
    edges = np.unique(edges.astype(np.float32))
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-20]
    return edges if len(edges) > 2 else edges[:1]


@dataclass(frozen=True)
class Scaling:
    """The features are the scaled numbers, a flag for each missing one, then the bins."""

    median: Floats  # (columns,)
    spread: Floats
    flagged: Flags  # the columns that have a flag
    bin_column: Integers  # (bins,), ascending
    bin_start: NDArray[np.float32]
    bin_slope: NDArray[np.float32]
    bin_centre: NDArray[np.float32]
    # Flags are centred on it, and a missing number has no bin, so a sparse column is mostly zeros.
    missing_share: NDArray[np.float32] | None  # (columns,); None in a model of format 1

    @classmethod
    def fit(cls, numbers: Floats, with_bins: bool = True) -> Self:
        """``numbers`` is (columns, rows)."""
        bins = min(BINS, _ALL_BINS // max(len(numbers), 1)) * with_bins
        median, spread = np.zeros(len(numbers)), np.ones(len(numbers))
        found: list[tuple[int, float, float, float]] = []
        for column, values in enumerate(numbers):
            values = np.sort(values[~np.isnan(values)])
            if not len(values):
                continue
            low, median[column], high = np.quantile(values, [0.25, 0.5, 0.75])
            spread[column] = (high - low) or np.ptp(values) / 2 or 1.0
            scaled = np.clip((values - median[column]) / spread[column], -1e15, 1e15)
            edges = _edges(scaled, bins) if bins > 1 else scaled[:1]
            middles = np.searchsorted(scaled, (edges[:-1] + edges[1:]) / 2)
            for edge, width, below in zip(edges, np.diff(edges), middles, strict=False):
                found.append((column, edge, 1 / width, 1 - below / len(values)))
        owner, *ramps = np.array(found, np.float32).reshape(-1, 4).T.copy()
        start, slope, centre = ramps
        missing_share = np.isnan(numbers).mean(axis=1).astype(np.float32)
        # Training blanks cells at random, so every column gets a flag unless the table is wide.
        flagged = (missing_share > 0) | (len(numbers) <= _MOST_FLAGS)
        return cls(
            median, spread, flagged, owner.astype(np.int64), start, slope, centre, missing_share
        )

    @property
    def plain_width(self) -> int:
        return len(self.median) + int(self.flagged.sum())

    @property
    def width(self) -> int:
        return self.plain_width + len(self.bin_column)

    @cached_property
    def _bins_after_plain(self) -> list[NDArray[Any]]:
        """With room for the plain features, so that the bins need not be copied to join them."""
        bins = self.bin_column, self.bin_start, self.bin_slope, self.bin_centre
        column, *ramps = (np.pad(each, (self.plain_width, 0)) for each in bins)
        return [np.bincount(column.astype(np.int64), minlength=len(self.median)), *ramps]

    def transform(
        self, numbers: Floats, size: float, with_bins: bool = True
    ) -> NDArray[np.float32]:
        if not len(numbers):
            return np.zeros((numbers.shape[1], 0), np.float32)
        missing = np.isnan(numbers.T)
        scaled = np.where(missing, 0, (numbers.T - self.median) / self.spread)
        scaled = np.ascontiguousarray(scaled.clip(-1e15, 1e15), np.float32)
        plain = size * scaled / np.sqrt(1 + (scaled / _SOFT_LIMIT) ** 2)
        flags = missing if self.missing_share is None else missing - self.missing_share
        plain = np.hstack([plain, np.float32(size) * flags[:, self.flagged]])
        if not with_bins:
            return np.asarray(plain, np.float32)
        copies, *ramps = self._bins_after_plain
        features = scaled.repeat(copies, axis=1)
        ramp(features, *ramps, size * _BIN_SIZE)
        if self.missing_share is not None and len(rows := np.flatnonzero(missing.any(axis=1))):
            features[rows] *= ~missing[rows].repeat(copies, axis=1)
        features[:, : self.plain_width] = plain
        return features

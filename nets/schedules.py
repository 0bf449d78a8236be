"""How the learning rate changes from step to step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Schedule:
    """Rise for ``warmup`` steps, then fall, by ``decay``, to ``floor`` at step ``length``."""

    warmup: int = 0
    decay: str | None = None  # "linear" or "cosine"
    length: int = 0
    floor: float = 0.0

    def pace(self, steps: NDArray[np.float64]) -> NDArray[np.float64]:
        """The share of the full rate at each of ``steps``, counted from 0."""
        rising = np.minimum((steps + 1) / max(self.warmup, 1), 1.0)
        if self.decay is None:
            return rising
        done = np.clip((steps - self.warmup) / max(self.length - self.warmup, 1), 0.0, 1.0)
        left = 1 - done if self.decay == "linear" else (1 + np.cos(np.pi * done)) / 2
        return rising * (self.floor + (1 - self.floor) * left)

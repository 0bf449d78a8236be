"""How the learning rate changes from step to step."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """Rise for ``warmup`` steps, then fall, by ``decay``, to ``floor`` at step ``length``."""

    warmup: int = 0
    decay: str | None = None  # "linear" or "cosine"
    length: int = 0
    floor: float = 0.0

    def pace(self, step: int) -> float:
        """The share of the full rate at ``step``, counted from 0."""
        if step < self.warmup:
            return (step + 1) / self.warmup
        if self.decay is None:
            return 1.0
        done = min((step - self.warmup) / max(self.length - self.warmup, 1), 1.0)
        left = 1 - done if self.decay == "linear" else (1 + math.cos(math.pi * done)) / 2
        return self.floor + (1 - self.floor) * left

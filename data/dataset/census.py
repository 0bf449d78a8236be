"""One pass over a catalog: its size, its labels, and a sample of its rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import CatalogError
from ..files.chunks import Chunk
from ..files.source import Source
from ..labels.look_alikes import name_variants
from ..labels.target import Classes, check_class_count, count_labels
from ..progress import Progress, unwatched

SAMPLE_ROWS = 131_072
_SAMPLE_BYTES = 2**26


@dataclass(frozen=True)
class Census:
    rows: int
    unreadable: int
    spellings: Counter[str]  # of the labels
    sample: pd.DataFrame  # of the labelled rows: those that drew the lowest numbers
    draws: NDArray[np.float64]

    @classmethod
    def take(cls, source: Source, target: str | None, progress: Progress = unwatched) -> "Census":
        glance, parts = _Glance(target), []
        for part in source.map(glance, "Reading", progress):
            parts.append(part)
            if len(parts) == 1 or len(parts) > 4:
                parts = [glance.thinned(parts)]
        census = glance.thinned(parts) if len(parts) > 1 else parts[0]
        if census.rows == 0:
            raise CatalogError("It has no rows. Check the export.")
        return census

    @property
    def unlabelled(self) -> int:
        return self.rows - self.unreadable - self.spellings.total()

    @property
    def sampled(self) -> float:
        """The share of the labelled rows that is in the sample."""
        return len(self.sample) / max(self.spellings.total(), 1)

    def remarks(self, classes: Classes) -> list[str]:
        remarks = [f"{self.unlabelled:,} of {self.rows:,} rows have no label, and are left out."]
        for name, others in classes.merges(self.spellings).items():
            listed = ", ".join(f'"{spelling}"' for spelling in others)
            remarks.append(f'{listed} and "{name}" differ only in case or spaces, and are merged.')
        for names in name_variants(classes.names, typos=False):
            listed = " and ".join(f'"{name}"' for name in names)
            remarks.append(f"{listed} look alike, but are kept as different classes.")
        return remarks if self.unlabelled else remarks[1:]


@dataclass
class _Glance:
    """Counts one chunk, and keeps only the rows that could still end up in the sample."""

    target: str | None
    ceiling: float = 1.0

    def __call__(self, chunk: Chunk) -> Census:
        table, spellings = chunk.clear_rows(), Counter[str]()
        draws = np.random.default_rng(chunk.places()[:1].tolist()).random(len(table))
        kept = draws < self.ceiling
        if self.target is not None:
            spellings = count_labels(table[self.target])
            if spellings.total() < len(table):
                kept &= Classes.of(spellings).encode(table[self.target]) >= 0
        sample = table if kept.all() else table[kept]
        return Census(len(chunk.table), len(chunk.unclear), spellings, sample, draws[kept])

    def thinned(self, parts: list[Census]) -> Census:
        spellings = sum((part.spellings for part in parts), Counter[str]())
        check_class_count(spellings, str(self.target))
        sample = pd.concat([part.sample for part in parts]) if len(parts) > 1 else parts[0].sample
        draws = np.concatenate([part.draws for part in parts])
        room = int(
            len(sample) * _SAMPLE_BYTES / max(sum(sample[name].array.nbytes for name in sample), 1)
        )
        room = min(SAMPLE_ROWS, max(room, 1000))
        if len(sample) > room:
            self.ceiling = min(self.ceiling, np.partition(draws, room)[room])
        if (draws >= self.ceiling).any():
            sample, draws = sample[draws < self.ceiling], draws[draws < self.ceiling]
        rows, unreadable = sum(part.rows for part in parts), sum(part.unreadable for part in parts)
        return Census(rows, unreadable, spellings, sample, draws)

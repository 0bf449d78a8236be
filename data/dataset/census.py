"""One pass over a catalog: its size, its labels, and a sample of its rows."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import CatalogError
from ..files.chunks import Chunk
from ..files.source import Source
from ..labels.look_alikes import name_variants
from ..labels.target import NO_TARGET, UNLABELLED, Target
from ..progress import Progress, unwatched
from ..values.conventions import Conventions

SAMPLE_ROWS = 131_072
_SAMPLE_BYTES = 2**26


@dataclass(frozen=True)
class _Counts:
    rows: int
    unreadable: int
    spellings: Counter[str]  # of the labels
    sample: pd.DataFrame  # of the labelled rows: those that drew the lowest numbers
    draws: Floats


@dataclass
class _Sampler:
    """Counts one chunk, and keeps only the rows that could still end up in the sample."""

    target: Target
    ceiling: float = 1.0

    def __call__(self, chunk: Chunk) -> _Counts:
        table, spellings = chunk.clear_rows(), Counter[str]()
        draws = np.random.default_rng(chunk.places()[:1].tolist()).random(len(table))
        kept = draws < self.ceiling
        if self.target != NO_TARGET:
            spellings = self.target.count(table)
            if spellings.total() < len(table):
                kept &= self.target.labels(table) != UNLABELLED
        sample = table if kept.all() else table[kept]
        return _Counts(len(chunk.table), len(chunk.unclear), spellings, sample, draws[kept])

    def merged(self, parts: list[_Counts]) -> _Counts:
        spellings = sum((part.spellings for part in parts), Counter[str]())
        self.target.check_limit(spellings)
        sample = pd.concat([part.sample for part in parts]) if len(parts) > 1 else parts[0].sample
        draws = np.concatenate([part.draws for part in parts])
        size = max(sum(sample[name].array.nbytes for name in sample), 1)
        room = min(SAMPLE_ROWS, max(int(len(sample) * _SAMPLE_BYTES / size), 1000))
        if len(sample) > room:
            self.ceiling = min(self.ceiling, np.partition(draws, room)[room])
        if (draws >= self.ceiling).any():
            sample, draws = sample[draws < self.ceiling], draws[draws < self.ceiling]
        rows, unreadable = sum(part.rows for part in parts), sum(part.unreadable for part in parts)
        return _Counts(rows, unreadable, spellings, sample, draws)


@dataclass(frozen=True)
class Census(_Counts):
    target: Target  # with every class that was found
    conventions: Conventions

    @classmethod
    def take(cls, source: Source, target: Target, progress: Progress = unwatched) -> "Census":
        sampler, parts = _Sampler(target), []
        for part in source.map(sampler, "Reading", progress):
            parts.append(part)
            if len(parts) == 1 or len(parts) > 4:
                parts = [sampler.merged(parts)]
        counts = sampler.merged(parts) if len(parts) > 1 else parts[0]
        if counts.rows == 0:
            raise CatalogError("It has no rows. Check the export.")
        target = target.extended(counts.spellings)
        return cls(**vars(counts), target=target, conventions=source.conventions())

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The sample, without its labels."""
        return self.sample.drop(columns=self.target.column)

    @property
    def labelled(self) -> int:
        return self.spellings.total()

    @property
    def unlabelled(self) -> int:
        return self.rows - self.unreadable - self.labelled

    @property
    def sampled(self) -> float:
        """The share of the labelled rows that is in the sample."""
        return len(self.sample) / max(self.labelled, 1)

    def class_sizes(self) -> Integers:
        return self.target.class_sizes(self.spellings)

    def remarks(self) -> list[str]:
        remarks = [f"{self.unlabelled:,} of {self.rows:,} rows have no label, and are left out."]
        for name, others in self.target.merges(self.spellings).items():
            listed = ", ".join(f'"{spelling}"' for spelling in others)
            remarks.append(f'{listed} and "{name}" differ only in case or spaces, and are merged.')
        for names in name_variants(self.target.classes, typos=False):
            listed = " and ".join(f'"{name}"' for name in names)
            remarks.append(f"{listed} look alike, but are kept as different classes.")
        return remarks if self.unlabelled else remarks[1:]

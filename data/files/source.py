"""Rows that come a chunk at a time, from a file, a DataFrame or a cluster."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...backend.threads import in_order, one_ahead
from ..progress import Progress
from ..rows.block import PendingBlock
from ..rows.store import LocalStore, Store
from ..values.conventions import Conventions
from .chunks import CHUNK_ROWS, Chunk


class Source(ABC):
    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    @abstractmethod
    def conventions(self) -> Conventions: ...

    def map[Result](
        self, work: Callable[..., Result], task: str, progress: Progress, *shared: Any
    ) -> Iterator[Result]:
        """``work(chunk, *shared)`` for each chunk in order. Put anything large in ``shared``."""
        for chunk in one_ahead(self.chunks()):
            yield work(chunk, *shared)
            progress(task, chunk.done)

    def store(
        self, work: Callable[[Chunk], PendingBlock], blocks: int, progress: Progress
    ) -> Store:
        keyed = in_order(operator.call, self.map(work, "Shuffling", progress))
        return LocalStore(one_ahead(keyed), blocks)


@dataclass(frozen=True)
class TableSource(Source):
    table: pd.DataFrame
    decimal: str | None = None
    date_order: str | None = None

    def chunks(self) -> Iterator[Chunk]:
        rows = len(self.table)
        table = self.table.set_axis(pd.RangeIndex(1, rows + 1, name="row"))
        for start in range(0, max(rows, 1), CHUNK_ROWS):
            yield Chunk(
                table.iloc[start : start + CHUNK_ROWS], min((start + CHUNK_ROWS) / max(rows, 1), 1)
            )

    def conventions(self) -> Conventions:
        return Conventions(self.decimal, self.date_order)

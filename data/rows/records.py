"""Rows with their cells parsed: what features are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Floats
from ..values.cells import Strings

Section = Literal["numbers", "codes", "texts"]
SECTIONS: tuple[Section, ...] = "numbers", "codes", "texts"


@dataclass(frozen=True)
class Records:
    numbers: Floats  # (columns, rows); NaN where missing
    codes: NDArray[np.uint64]  # (columns, rows) hashes; 0 where missing
    texts: list[Strings]

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def take(self, rows: NDArray[Any]) -> "Records":
        texts = [text.take(rows) for text in self.texts]
        return Records(self.numbers.take(rows, 1), self.codes.take(rows, 1), texts)

    def between(self, start: int, stop: int) -> "Records":
        if stop - start == len(self):
            return self
        texts = [text[start:stop] for text in self.texts]
        return Records(self.numbers[:, start:stop], self.codes[:, start:stop], texts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        numbers = np.hstack([part.numbers for part in parts])
        texts = zip(*(part.texts for part in parts), strict=True)
        return cls(
            numbers, np.hstack([part.codes for part in parts]), list(map(pa.concat_arrays, texts))
        )

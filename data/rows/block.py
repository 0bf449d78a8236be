"""Labelled rows, with what places each of them in a split."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from ...backend.host.hashing import Hashes, hash_strings
from ..arrays import Floats, Integers
from ..values.cells import buffers
from .records import Records


@dataclass(frozen=True)
class Block:
    records: Records
    labels: Integers
    keys: Hashes  # equal within a family of near-identical products
    times: Floats
    places: Integers  # see `Chunk.places`
    signatures: Hashes  # (signatures, rows); see `ProductKey`

    def __len__(self) -> int:
        return len(self.labels)

    def _arrays(self) -> list[NDArray[Any]]:
        return [self.labels, self.keys, self.times, self.places, self.signatures]

    def take(self, rows: NDArray[Any]) -> "Block":
        return Block(self.records.take(rows), *(array.take(rows, -1) for array in self._arrays()))

    def thinned(self, limit: int) -> "Block":
        """No more than ``limit`` rows, evenly spaced."""
        if len(self) <= limit:
            return self
        return self.take(np.linspace(0, len(self) - 1, limit).astype(np.int64))

    @staticmethod
    def join(parts: Sequence["Block"]) -> "Block":
        if len(parts) == 1:
            return parts[0]
        arrays = map(np.hstack, zip(*(part._arrays() for part in parts), strict=True))
        return Block(Records.join([part.records for part in parts]), *arrays)

    def to_arrow(self) -> Any:
        records = self.records
        *vectors, signatures = self._arrays()
        arrays = [
            *vectors,
            *signatures.view(np.int64),
            *records.numbers,
            *records.codes,
            *records.texts,
        ]
        return pa.record_batch(arrays, names=list(map(str, range(len(arrays)))))

    @staticmethod
    def from_arrow(table: Any) -> "Block":
        columns = table.combine_chunks().to_batches()[0].columns

        def matrix(dtype: DTypeLike) -> NDArray[Any]:
            rows = [c.to_numpy() for c in columns[4:] if c.type == pa.from_numpy_dtype(dtype)]
            return np.array(rows, dtype).reshape(-1, len(table))

        numbers, codes, signatures = map(matrix, (np.float64, np.uint64, np.int64))
        records = Records(numbers, codes, [c for c in columns if c.type == pa.large_string()])
        labels, keys, times, places = (column.to_numpy().copy() for column in columns[:4])
        return Block(records, labels, keys, times, places, signatures.view(np.uint64))

    def checksum(self) -> int:
        records = self.records
        texts = (hash_strings(*buffers(text)) for text in records.texts)
        arrays = self.labels, self.keys, self.times, records.numbers, records.codes, *texts
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))

    def relabelled(self, keys: Hashes, times: Floats) -> "Block":
        return replace(self, keys=keys, times=times)


Filter = Callable[[Block], Block]
PendingBlock = Callable[[], Block]  # any thread may call it to do the slow part: signatures

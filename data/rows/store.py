"""Labelled rows, shuffled into blocks: in memory if there is one block, otherwise on disk."""

import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import SEEK_END, BufferedRandom
from itertools import accumulate
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ...backend.host.hashing import Hashes
from ...backend.threads import in_order
from ..arrays import Floats, Integers
from ..errors import OutputError
from .block import Block

_BYTES_AT_ONCE = 2**26


def scatter(chunk: Block, blocks: int) -> list[Integers]:
    """The rows of the chunk that go to each block."""
    random = np.random.default_rng(chunk.places[:1].tolist())
    shares = np.array_split(random.permutation(len(chunk)), blocks)
    return [shares[index] for index in random.permutation(blocks)]


class Store(ABC):
    """Each block is a random sample of the whole, so the order of a file does not matter."""

    blocks: int
    workers = 0  # of a cluster

    @abstractmethod
    def read[Result](self, index: int, keep: Callable[[Block], Result]) -> Result: ...

    @abstractmethod
    def relabel(self, index: int, keys: Hashes, times: Floats) -> None:
        """Replace a block's keys and times."""


@contextmanager
def scratch_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"The rows could not be shuffled in {tempfile.gettempdir()}: {error.strerror}. "
            "Free some space there, or set TMPDIR to another folder."
        ) from error


class LocalStore(Store):
    def __init__(self, chunks: Iterable[Block], blocks: int = 1) -> None:
        self.blocks = blocks
        self._file: BufferedRandom | None = None
        if blocks == 1:
            self._only = Block.join(list(chunks))
            return
        self._pieces: list[list[tuple[int, int]]] = [[] for _ in range(blocks)]
        self._lock = threading.Lock()
        self._relabelled: dict[int, tuple[int, int]] = {}
        with scratch_space():
            # The file has no name, so not even a killed process leaves it behind.
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._shuffle_to(chunks, self._file)

    def _messages(self, chunk: Block) -> list[Any]:
        """The chunk's rows for each block, as Arrow messages."""
        shares = scatter(chunk, self.blocks)
        shuffled, sizes = chunk.take(np.concatenate(shares)).to_arrow(), list(map(len, shares))
        self._header = shuffled.schema.serialize()
        return [
            shuffled.slice(start, size).serialize() if size else b""
            for start, size in zip(accumulate(sizes, initial=0), sizes, strict=False)
        ]

    def _shuffle_to(self, chunks: Iterable[Block], file: IO[bytes]) -> None:
        """Several chunks are written together, so that a block is read back in few pieces."""
        waiting: list[list[Any]] = []
        size = 0
        for shares in in_order(self._messages, chunks):
            waiting.append(shares)
            size += sum(map(len, shares))
            if size >= _BYTES_AT_ONCE:
                self._write(waiting, file)
                waiting, size = [], 0
        self._write(waiting, file)
        file.flush()

    def _write(self, scattered: list[list[Any]], file: IO[bytes]) -> None:
        for pieces, messages in zip(self._pieces, zip(*scattered, strict=True), strict=False):
            pieces.append((file.tell(), file.write(b"".join(messages))))

    def read[Result](self, index: int, keep: Callable[[Block], Result]) -> Result:
        if self._file is None:
            return keep(self._only)
        header, pieces = self._header, self._pieces[index]
        # Arrow reuses its memory, which spares the cost of touching fresh pages at each read.
        stream = pa.allocate_buffer(len(header) + sum(size for _, size in pieces))
        rest = memoryview(stream)
        rest[: len(header)], rest = header, rest[len(header) :]
        with self._lock:
            for start, size in pieces:
                self._file.seek(start)
                rest = rest[self._file.readinto(rest[:size]) :]
            start, size = self._relabelled.get(index, (0, 0))
            self._file.seek(start)
            later = np.empty((2, size // 16), np.uint64)
            self._file.readinto(later.reshape(-1).data)
        block = Block.from_arrow(pa.ipc.open_stream(stream).read_all())
        return keep(block.relabelled(later[0], later[1].view(np.float64)) if size else block)

    def relabel(self, index: int, keys: Hashes, times: Floats) -> None:
        if self._file is None:
            self._only = self._only.relabelled(keys, times)
            return
        with self._lock:
            start = self._file.seek(0, SEEK_END)
            self._relabelled[index] = start, self._file.write(keys.tobytes() + times.tobytes())
            self._file.flush()

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()

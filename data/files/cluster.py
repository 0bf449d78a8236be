"""Reading a source on Dask. Workers read their own parts of a folder that all of them can see.

Every input of a task comes from the task graph, so Dask repeats whatever a lost worker held.
"""

import copy
import logging
import operator
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from ...backend import visible_gpus
from ...backend.host.hashing import Hashes
from ...backend.threads import cores, one_thread, prefetch
from ..arrays import Floats
from ..errors import CatalogError
from ..files.chunks import Chunk
from ..files.file_source import FileSource
from ..progress import Progress
from ..rows.block import Block, PendingBlock
from ..rows.store import Store, scatter


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.workers = max(len(client.nthreads()), 1)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return self.client.submit(work, *arguments, pure=False)

    def share(self, value: Any) -> Any:
        """Send a value once, for many tasks. Sealed, so that Dask does not look inside it."""
        return self.submit(_Sealed(value))


@dataclass(frozen=True)
class _Sealed:
    value: Any

    def __call__(self) -> Any:
        return self.value


def _local_cluster(backend: str) -> Any:
    """A worker for each core, or one for each GPU with its share of the cores."""
    from distributed import Nanny, Scheduler, SpecCluster

    environments: list[dict[str, str]] = [{}] * cores()
    if backend != "cpu":
        environments = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in visible_gpus()]
    loopback, count = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}, len(environments)
    share = {"nthreads": max(cores() // count, 1), "memory_limit": 1 / count}
    options = loopback | share | {"silence_logs": logging.CRITICAL}
    return SpecCluster(
        workers={
            number: {"cls": Nanny, "options": options | {"env": environment}}
            for number, environment in enumerate(environments)
        },
        scheduler={"cls": Scheduler, "options": loopback},
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def connect(address: str, backend: str) -> Iterator[Cluster]:
    """``address`` is a scheduler's, or "local" for worker processes on this machine."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise CatalogError(
            '--cluster needs Dask. Install the extra: pip install ".[dask]".'
        ) from error
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        scheduler = stack.enter_context(_local_cluster(backend)) if address == "local" else address
        try:
            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise CatalogError(
                f"No Dask cluster with workers answers at {address}: {error}"
            ) from error
        try:
            yield Cluster(client)
        except KilledWorker as error:
            raise CatalogError(
                "Workers keep dying on one task, most likely for lack of memory. "
                "Split the catalog into smaller parts."
            ) from error


def _map_part[Result](
    source: FileSource, number: int, work: Callable[..., Result], *shared: Any
) -> tuple[list[Result], list[str]]:
    source = copy.copy(source)
    source.notes = {}
    with one_thread():
        return [work(chunk, *shared) for chunk in source.chunks_of(number)], list(source.notes)


def _scatter_part(
    source: FileSource, number: int, work: Callable[[Chunk], PendingBlock], blocks: int
) -> list[Block]:
    chunks = _map_part(source, number, lambda chunk: work(chunk)())[0]
    if blocks == 1:
        return [Block.join(chunks)]
    shares = [[chunk.take(rows) for rows in scatter(chunk, blocks)] for chunk in chunks]
    return [Block.join(pieces) for pieces in zip(*shares, strict=True)]


@dataclass
class ClusterStore(Store):
    """Blocks in the workers' memory, which Dask spills to their disks."""

    cluster: Cluster
    futures: list[Any]

    def __post_init__(self) -> None:
        self.blocks, self.workers = len(self.futures), self.cluster.workers

    def read[Result](self, index: int, keep: Callable[[Block], Result]) -> Result:
        result: Result = self.cluster.submit(keep, self.futures[index]).result()
        return result

    def relabel(self, index: int, keys: Hashes, times: Floats) -> None:
        self.futures[index] = self.cluster.submit(
            Block.relabelled, self.futures[index], keys, times
        )


class ClusterSource(FileSource):
    def __init__(self, source: FileSource, cluster: Cluster) -> None:
        vars(self).update(vars(source))
        self.cluster = cluster
        remote = copy.copy(source)
        remote.columns = source.columns
        vars(remote).pop("first")  # its rows are not needed there
        self._remote = cluster.share(remote)

    def map[Result](
        self, work: Callable[..., Result], task: str, progress: Progress, *shared: Any
    ) -> Iterator[Result]:
        sent, parts = [self.cluster.share(value) for value in shared], len(self.parts)
        futures = (
            self.cluster.submit(_map_part, self._remote, n, work, *sent) for n in range(parts)
        )
        # A short queue keeps the workers busy, and bounds the results that wait here.
        for number, (results, notes) in enumerate(prefetch(futures, 2 * self.cluster.workers)):
            self.notes.update(dict.fromkeys(notes))
            yield from results
            progress(task, (number + 1) / parts)

    def store(
        self, work: Callable[[Chunk], PendingBlock], blocks: int, progress: Progress
    ) -> Store:
        submit = self.cluster.submit
        scattered = [
            submit(_scatter_part, self._remote, number, work, blocks)
            for number in range(len(self.parts))
        ]
        joined = [
            submit(Block.join, [submit(operator.getitem, part, index) for part in scattered])
            for index in range(blocks)
        ]
        return ClusterStore(self.cluster, joined)

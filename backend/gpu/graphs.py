"""A scan that records its step once, and replays it as a CUDA graph."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import cupy
import numpy as np
from cuda.bindings import driver
from numpy.typing import NDArray

from ..formulas import Array
from ..scan import Scan, Step
from .launch import Launch, launches_for, noting, submit
from .plan import levels_of
from .streams import spare_stream
from .tasks import load_turn, next_turn

_WORTH_RECORDING = 8  # steps


@contextmanager
def _capturing(graphs: list[Any]) -> Iterator[Any]:
    with spare_stream() as stream, stream:
        stream.begin_capture()
        try:
            yield stream
        finally:
            graphs.append(stream.end_capture())


def _graph_of(levels: list[list[Launch]]) -> Any:
    """A level's launches run side by side, each on a branch of the graph."""
    graphs: list[Any] = []
    with ExitStack() as stack:
        # A branch is part of the capture until that ends, so no one else may have it before.
        spare = [stack.enter_context(spare_stream()) for _ in range(max(map(len, levels)) - 1)]
        with _capturing(graphs) as stream:
            for launches in levels:
                branches = spare[: len(launches[1:])]
                for branch in branches:
                    branch.wait_event(stream.record())
                for launch, branch in zip(launches, [stream, *branches], strict=False):
                    launch(branch)
                for branch in branches:
                    stream.wait_event(branch.record())
    return graphs[0]


class _Recording:
    """Each replay loads the next row of ``picks`` and of ``numbers``, and takes the step."""

    def __init__(
        self,
        step: Callable[..., None],
        picks: Array,
        numbers: NDArray[Any],
        workspaces: list[Array],
    ) -> None:
        self._picks, self._table = cupy.empty_like(picks), cupy.empty(1 + numbers.size)
        turn, rows, dials = self._table[:1], cupy.empty_like(picks[0]), cupy.empty(len(numbers[0]))
        graphs: list[Any] = []
        self.is_complete = False
        # A user's own layer may use plain CuPy, which is captured and not noted, or refuses.
        with suppress(RuntimeError):
            with noting() as tasks, _capturing(graphs):
                submit(load_turn(self._picks, turn, rows))
                submit(load_turn(self._table[1:], turn, dials))
                step(rows, *(dials[index, ...] for index in range(len(dials))))
                submit(next_turn(turn))
            self.is_complete = driver.cuGraphGetNodes(graphs[0].graph)[2] == 0
        if not self.is_complete:
            return
        # A graph keeps no array alive, so these are kept beside it.
        self._levels = [launches_for(level, workspaces) for level in levels_of(tasks)]
        self._graph = _graph_of(self._levels)

    def play(self, picks: Array, numbers: NDArray[Any], first: int) -> None:
        stream = cupy.cuda.get_current_stream()
        self._picks[...] = picks
        self._table.set(np.append(first, numbers), stream)
        for _ in range(first, len(picks)):
            self._graph.launch(stream)


class _Run:
    """The steps of one size on one set of data."""

    def __init__(self, workspaces: list[Array]) -> None:
        self._workspaces, self._taken = workspaces, 0
        self._recording: _Recording | None = None

    def __call__(self, step: Callable[..., None], picks: Array, numbers: NDArray[Any]) -> None:
        for turn in range(len(picks)):
            # The first step is never recorded: it makes the buffers that the others reuse.
            is_due = self._taken and self._taken + len(picks) - turn >= _WORTH_RECORDING
            if is_due and self._recording is None:
                self._recording = _Recording(step, picks, numbers, self._workspaces)
            if self._recording and self._recording.is_complete:
                return self._recording.play(picks, numbers, turn)
            step(picks[turn], *numbers[turn].tolist())
            self._taken += 1
        return None


class Replay(Scan):
    def __init__(self) -> None:
        self._runs: WeakKeyDictionary[Any, dict[Any, _Run]] = WeakKeyDictionary()
        self._workspaces: list[Array] = []

    def __call__(
        self, step: Step, data: Any, order: Array, size: int, numbers: NDArray[np.float64]
    ) -> None:
        runs, full = self._runs.setdefault(data, {}), len(order) // size
        try:
            for picks, table in (
                (order[: full * size].reshape(full, size), numbers[:full]),
                (order[full * size :][None, :], numbers[full:]),
            ):
                if picks.size:
                    if (kind := (picks.shape, picks.dtype)) not in runs:
                        runs[kind] = _Run(self._workspaces)
                    runs[kind](partial(step, data), picks, table)
        finally:
            cupy.cuda.get_current_stream().synchronize()  # a graph's buffers may now be freed

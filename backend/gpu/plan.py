"""Pack a sequence of tasks into few kernels, without changing what it computes.

A task goes in the first level after everything that it depends on. It may also share a level
with a task that it depends on, if each tile of rows needs only the same tile of the other's
work. Such tasks form a chain, which one block runs from end to end for its tile. A level's
chains make one kernel, in which each has its own range of blocks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .codegen import Code, written_code
from .tasks import RESIDENT_BLOCKS, THREADS, Task

_MOST_ARGUMENTS = 480  # a kernel may have 4 KB of them
_CACHED_ELEMENTS = 4096  # of a tile, so that the next stage finds them in the cache
_TYPES = {
    "f4": "float*",
    "f8": "double*",
    "i4": "int*",
    "i8": "long long*",
    "u2": "unsigned short*",
}
_BLOCKS_A_PROCESSOR = 4


class _Touch(NamedTuple):
    start: int
    stop: int
    tiling: tuple[int, int] | None  # the same for arrays whose tiles are the same memory
    task: Task


def _is_array(argument: Any) -> bool:
    return not isinstance(argument, int | float)


def _touch(task: Task, array: Any) -> _Touch:
    start = array.data.ptr
    # An array that is passed twice may be tiled in one role alone.
    uses = [sum(each is array for each in arrays) for arrays in (task.by_row, task.arguments)]
    tiling = (start, array.nbytes // len(array)) if uses[0] == uses[1] and array.size else None
    return _Touch(start, start + array.nbytes, tiling, task)


Chain = list[Task]


def levels_of(tasks: Sequence[Task]) -> list[list[Chain]]:
    levels: list[list[Chain]] = []
    arguments: list[int] = []
    level_of: dict[Task, int] = {}
    reads: list[_Touch] = []
    writes: list[_Touch] = []
    for task in tasks:
        read = [_touch(task, each) for each in task.arguments if _is_array(each)]
        written = [_touch(task, each) for each in task.writes]
        needs = [
            (other.task, tiling is None or tiling != other.tiling)
            for own, earlier in ((read, writes), (written, reads))
            for start, stop, tiling, _ in own
            for other in earlier
            if start < other.stop and other.start < stop
        ]
        level = max((level_of[other] + must_wait for other, must_wait in needs), default=0)
        size = len(task.arguments) + 3
        while level < len(levels) and arguments[level] + size > _MOST_ARGUMENTS:
            level += 1
        if level == len(levels):
            levels.append([])
            arguments.append(0)
        needed, chains = {other for other, _ in needs}, levels[level]
        joined = [each for chain in chains if needed.intersection(chain) for each in chain]
        chains[:] = [*(chain for chain in chains if needed.isdisjoint(chain)), [*joined, task]]
        level_of[task] = level
        arguments[level] += size
        reads += read
        writes += written
    return levels


def _tile(chain: Chain) -> int:
    """Enough rows to keep a block busy, and few enough to keep the GPU busy."""
    rows, width = max(task.rows for task in chain), max(1, *(task.width for task in chain))
    tile = max(THREADS // width, min(math.ceil(rows / RESIDENT_BLOCKS), _CACHED_ELEMENTS // width))
    least = max(task.least_tile for task in chain)
    return math.ceil(max(tile, 1) / least) * least


class _Call(NamedTuple):
    stage: str
    types: tuple[str, ...]
    is_tiled: bool
    code: tuple[Code, ...]


def _type(argument: Any) -> str:
    if _is_array(argument):
        return _TYPES[argument.dtype.str[1:]]
    return "double" if isinstance(argument, float) else "long long"


Outline = tuple[tuple[_Call, ...], ...]


@dataclass(frozen=True, slots=True)
class Kernel:
    """Sizes are arguments, so one outline, compiled once, serves every shape."""

    outline: Outline
    blocks: int
    arguments: tuple[Any, ...]

    @classmethod
    def of(cls, chains: Sequence[Chain]) -> "Kernel":
        outline, blocks = [], 0
        arguments: list[Any] = []
        # Long chains start first, since they finish last.
        for chain in sorted(chains, key=len, reverse=True):
            tile = _tile(chain)
            blocks += max(task.blocks or math.ceil(task.rows / tile) for task in chain)
            arguments += blocks, tile
            calls = []
            for task in chain:
                arguments += task.rows, *task.arguments
                types = tuple(map(_type, task.arguments))
                calls.append(_Call(task.stage, types, not task.blocks, tuple(task.code)))
            outline.append(tuple(calls))
        return cls(tuple(outline), blocks, tuple(arguments))


def source_of(outline: Outline) -> str:
    """The CUDA C++ of a kernel named ``fused``."""
    parameters: list[str] = []

    def parameter(kind: str) -> str:
        parameters.append(f"{kind} p{len(parameters)}")
        return f"p{len(parameters) - 1}"

    branches, first = [], "0"
    for chain in outline:
        last, tile, lines = parameter("whole"), parameter("whole"), []
        for call in chain:
            rows, block = parameter("whole"), f"blockIdx.x - {first}"
            place = f"tile_of({block}, {tile}, {rows})" if call.is_tiled else block
            lines.append(f"{call.stage}({', '.join([place, *map(parameter, call.types)])});")
        body = "\n    __syncthreads();\n    ".join(lines)
        branches.append(f"if (blockIdx.x < {last}) {{\n    {body}\n  }}")
        first = last
    needs = dict.fromkeys(code.source for chain in outline for call in chain for code in call.code)
    return f"""{written_code("stages.cu").source}{"".join(needs)}

extern "C" __global__ void __launch_bounds__(THREADS, {_BLOCKS_A_PROCESSOR})
fused({", ".join(parameters)}) {{
  {" else ".join(branches)}
}}
"""

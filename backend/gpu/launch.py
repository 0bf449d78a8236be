"""Running tasks on the GPU: at once, or noted down for a graph."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import cupy

from ..formulas import Array, Formula
from . import blas
from .plan import Chain, Kernel, Outline, source_of
from .tasks import THREADS, Task, formula_task

Launch = Callable[[Any], None]  # on a stream


class _Notes(threading.local):
    tasks: list[Task] | None = None


_notes = _Notes()
_kernels: dict[tuple[int, Outline], Any] = {}


def _compiled(outline: Outline) -> Any:
    """CuPy keeps the machine code on disk. Threads that compile at once all get one copy."""
    key = cupy.cuda.runtime.getDevice(), outline
    if (kernel := _kernels.get(key)) is None:
        kernel = cupy.RawKernel(source_of(outline), "fused", ("--std=c++17",))
        kernel.compile()
        kernel = _kernels.setdefault(key, kernel)
    return kernel


def _launch(compiled: Any, kernel: Kernel, stream: Any) -> None:
    compiled((kernel.blocks,), (THREADS,), kernel.arguments, stream=stream)


def launches_for(level: Sequence[Chain], workspaces: list[Array]) -> list[Launch]:
    """The level's one kernel, and each of its large products. They may run side by side."""
    products = [chain for chain in level if chain[0].stage == blas.STAGE]
    if len(products) > 1 and all(blas.fills_the_gpu(task) for (task,) in products):
        products = [[task for (task,) in products]]  # side by side, they slow each other down
    workspaces += (blas.workspace() for _ in products[len(workspaces) :])
    launches: list[Launch] = [
        partial(blas.multiply, *pair) for pair in zip(products, workspaces, strict=False)
    ]
    kernel = Kernel.of([chain for chain in level if chain[0].stage != blas.STAGE])
    if kernel.blocks:
        launches.append(partial(_launch, _compiled(kernel.outline), kernel))
    return launches


def submit(*tasks: Task) -> None:
    if _notes.tasks is not None:
        _notes.tasks += tasks
        return
    for task in tasks:
        for launch in launches_for([[task]], []):
            launch(cupy.cuda.get_current_stream())


@contextmanager
def noting() -> Iterator[list[Task]]:
    """Collect this thread's tasks without running them."""
    _notes.tasks = []
    try:
        yield _notes.tasks
    finally:
        _notes.tasks = None


def apply(formula: Formula, operands: Sequence[Any]) -> None:
    with operands[0].device:
        if all(each.flags.c_contiguous for each in operands if isinstance(each, cupy.ndarray)):
            submit(formula_task(formula, operands))
        else:
            formula.unfused(*operands)

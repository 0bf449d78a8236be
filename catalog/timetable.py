"""Which block a member visits when, and having its rows ready by then."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ..data.features import View
from ..nets.batches import Examples, size_bytes
from .course import Course
from .learners import Learner


def block_at(visit: int, blocks: int, seed: int) -> int:
    """All of a visit's randomness follows from its number, so a run can resume at any one."""
    epoch, turn = divmod(visit, blocks)
    return int(np.random.default_rng([seed, epoch]).permutation(blocks)[turn]) if blocks > 1 else 0


class Timetable:
    """Spare threads encode the next blocks. A GPU with room for all of them keeps them."""

    def __init__(
        self, course: Course, view: View, learner: Learner, visits: int, seed: int, helpers: int
    ) -> None:
        self.course, self.view, self.learner = course, view, learner
        self.blocks = [block_at(visit, course.blocks, seed) for visit in range(visits)]
        # One helper keeps up with a CPU, and each holds a block in memory.
        self._helpers = min(helpers, course.blocks - 1, helpers if learner.device.runs_apart else 1)
        self._pool = ThreadPoolExecutor(max(self._helpers, 1))
        self._coming: dict[int, Future[Examples]] = {}
        self._kept: dict[int, Examples] = {}
        self._keeps: bool | None = None

    def _prepare(self, block: int) -> Examples:
        lesson = self.course.lesson(block, self.view)
        with self.learner.device.own_queue():
            return self.learner.examples(*lesson)

    def _has_room(self, examples: Examples) -> bool:
        # Other members may want as much, and a recorded step has buffers of its own.
        size, device = 4 * self.course.blocks * size_bytes(examples.inputs), self.learner.device
        return self.course.blocks == 1 or (device.runs_apart and device.has_room_for(size))

    def examples(self, visit: int) -> Examples:
        block, *next_blocks = self.blocks[visit : visit + 1 + self._helpers]
        coming = self._coming.pop(block, None)
        for upcoming in next_blocks:
            if upcoming not in self._coming and upcoming not in self._kept and upcoming != block:
                self._coming[upcoming] = self._pool.submit(self._prepare, upcoming)
        if block in self._kept:
            return self._kept[block]
        examples = coming.result() if coming else self._prepare(block)
        if self._keeps is None:
            self._keeps = self._has_room(examples)
        if self._keeps:
            self._kept[block] = examples
        return examples

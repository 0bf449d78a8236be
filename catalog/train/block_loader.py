"""The order in which training visits blocks and rows, with the next blocks prefetched."""

from collections.abc import Iterator

import numpy as np

from ...backend.threads import in_order
from ...data.arrays import Integers
from ...data.features.features import View
from ...nets.batches import Examples, size_bytes
from .column_dropout import Copies
from .learners import Learner
from .training_set import TrainingSet

Visit = tuple[Examples, Integers]  # a block, and the order of its rows


def block_at(visit: int, blocks: int, seed: int) -> int:
    """All of a visit's randomness follows from its number, so a run can resume at any one."""
    epoch, turn = divmod(visit, blocks)
    return int(np.random.default_rng([seed, epoch]).permutation(blocks)[turn]) if blocks > 1 else 0


def order_at(visit: int, rows: int, copies: Copies, seed: int) -> Integers:
    """``rows`` counts the copies."""
    return copies.epoch(rows - len(copies.shares), np.random.default_rng([seed, visit, 1]))


class BlockLoader:
    """Spare threads prepare the next visits. A GPU with room for every block keeps them."""

    def __init__(
        self, training_set: TrainingSet, view: View, learner: Learner, seed: int, helpers: int
    ) -> None:
        self.training_set, self.view, self.learner, self.seed = training_set, view, learner, seed
        # One helper keeps up with a CPU, and each holds a block in memory.
        self._helpers = min(
            helpers, training_set.blocks - 1, helpers if learner.device.runs_apart else 1
        )
        self._kept: dict[int, tuple[Examples, Copies]] = {}
        self._keeps: bool | None = None

    def _has_room(self, examples: Examples) -> bool:
        # Other members may want as much, and a recorded step has buffers of its own.
        size = 4 * self.training_set.blocks * size_bytes(examples.inputs)
        device = self.learner.device
        return self.training_set.blocks == 1 or (device.runs_apart and device.has_room_for(size))

    def _prepare(self, visit: int) -> Visit:
        block = block_at(visit, self.training_set.blocks, self.seed)
        if (ready := self._kept.get(block)) is None:
            inputs, labels, copies = self.training_set.encoded(block, self.view)
            with self.learner.device.stream():
                ready = self.learner.examples(inputs, labels), copies
                if self._keeps is None:
                    self._keeps = self._has_room(ready[0])
            if self._keeps:
                ready = self._kept.setdefault(block, ready)
        examples, copies = ready
        return examples, order_at(visit, len(examples), copies, self.seed)

    def load(self, visits: range) -> Iterator[Visit]:
        return in_order(self._prepare, visits, 1 + self._helpers)

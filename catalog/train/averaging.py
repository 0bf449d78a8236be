"""Training one network on a cluster: workers learn side by side, and their weights are averaged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend.device import Device
from ...backend.selection import select_device
from ...backend.threads import one_thread
from ...data.files.cluster import ClusterStore
from ...data.rows.block import Block, Filter
from .block_loader import block_at, order_at
from .jobs import Job, JobRunner, Rounds, start_of, train_on_block
from .learners import Learner, learner_for
from .training_set import TrainingSet

State = list[NDArray[Any]]


@dataclass(frozen=True)
class _Worker:
    """What a worker needs for any round of one job."""

    training_set: TrainingSet
    keep: Filter
    learner: Callable[[Device, int], Learner]  # of a device and a seed
    backend: str
    seed: int

    def train(
        self, state: State, block: Block, visit: int, share: slice, number: int
    ) -> tuple[State, float]:
        learner = self.learner(select_device(self.backend), self.seed + 16 * number)
        learner.restore(state)
        view = learner.start.recipe.view(self.training_set.features)
        inputs, labels, copies = self.training_set.encode(self.keep(block), view)
        with one_thread():
            order = order_at(visit, len(labels), copies, self.seed)[share].copy()
            loss = train_on_block(learner, learner.examples(inputs, labels), order)
        return learner.state(), loss


def average(before: State, results: list[State]) -> State:
    """The mean of the workers' states. A row of a table counts only where it was touched."""
    merged = []
    for old, *new in zip(before, *results, strict=True):
        change = sum(array - old for array in new)
        touched = sum((array != old).any(axis=1) for array in new) if old.ndim == 2 else len(new)
        share = (1 / np.maximum(touched, 1)).astype(np.float32)
        merged.append(
            old + (change * (share[:, None] if old.ndim == 2 else share)).astype(old.dtype)
        )
    return merged


@dataclass
class ClusterRunner(JobRunner):
    """In each round, every worker trains on other rows from the same weights."""

    backend: str = "cpu"

    def _begin(self, job: Job, helpers: int) -> tuple[Learner, int, Rounds]:
        training_set = job.training_set
        store = job.training_set.subset.store
        seed = self.seed_for(job.name)
        if not isinstance(store, ClusterStore):
            return super()._begin(job, helpers)
        cluster = store.cluster
        shares = math.ceil(cluster.workers / store.blocks)  # of one block, if there are few
        rows = math.ceil(training_set.rows / cluster.workers)
        make = partial(learner_for, start_of(job, seed), rows, training_set.class_sizes())
        sent = cluster.share(
            _Worker(training_set, training_set.subset.filter, make, self.backend, seed)
        )
        learner = make(self.device, seed)

        def run_round(number: int) -> float:
            before = learner.state()
            state, futures = cluster.share(before), []
            for worker in range(cluster.workers):
                visit, share = divmod(number * cluster.workers + worker, shares)
                block = store.futures[block_at(visit, store.blocks, seed)]
                task = state, block, visit, slice(share, None, shares), worker
                futures.append(cluster.submit(_Worker.train, sent, *task))
            states, losses = zip(*cluster.client.gather(futures), strict=True)
            learner.restore(average(before, list(states)))
            return float(np.mean(losses))

        rounds = math.ceil(job.recipe.epochs(rows) * store.blocks * shares / cluster.workers)
        return learner, rounds, partial(map, run_round)

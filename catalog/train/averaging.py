"""Training one network on a cluster: workers learn side by side, and their weights are averaged."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend.selection import select_device
from ...backend.threads import one_thread
from ...data.files.cluster import ClusterStore
from ...data.rows.block import Block, Filter
from ..model.member import Member
from .block_loader import block_at, order_at
from .jobs import Job, JobRunner, Rounds, start_of, train_on_block
from .learners import Learner, learner_for
from .training_set import TrainingSet

State = list[NDArray[Any]]


@dataclass(frozen=True)
class _Assignment:
    """What a worker needs for any round of one job."""

    training_set: TrainingSet
    keep: Filter
    start: Member
    backend: str
    seed: int
    rows: int
    sizes: NDArray[Any]

    def learner(self, backend: str, worker: int = 0) -> Learner:
        return learner_for(
            self.start, select_device(backend), self.seed + 16 * worker, self.rows, self.sizes
        )


def _train_share(
    assignment: _Assignment, state: State, block: Block, visit: int, share: slice, worker: int
) -> tuple[State, float]:
    learner = assignment.learner(assignment.backend, worker)
    learner.restore(state)
    training_set = assignment.training_set
    view = assignment.start.recipe.view(training_set.features)
    inputs, labels, copies = training_set.encode(assignment.keep(block), view)
    with one_thread():
        order = order_at(visit, len(labels), copies, assignment.seed)[share].copy()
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
        training_set, store, seed = (
            job.training_set,
            job.training_set.subset.store,
            self.seed_for(job.name),
        )
        if not isinstance(store, ClusterStore):
            return super()._begin(job, helpers)
        cluster = store.cluster
        shares = math.ceil(cluster.workers / store.blocks)  # of one block, if there are few
        rows = math.ceil(training_set.rows / cluster.workers)
        assignment = _Assignment(
            training_set,
            training_set.subset.filter,
            start_of(job, seed),
            self.backend,
            seed,
            rows,
            training_set.class_sizes(),
        )
        learner, sent = assignment.learner("cpu"), cluster.share(assignment)

        def run_round(number: int) -> float:
            before = learner.state()
            state, futures = cluster.share(before), []
            for worker in range(cluster.workers):
                visit, share = divmod(number * cluster.workers + worker, shares)
                block = store.futures[block_at(visit, store.blocks, seed)]
                futures.append(
                    cluster.submit(
                        _train_share, sent, state, block, visit, slice(share, None, shares), worker
                    )
                )
            states, losses = zip(*cluster.client.gather(futures), strict=True)
            learner.restore(average(before, list(states)))
            return float(np.mean(losses))

        rounds = math.ceil(job.recipe.epochs(rows) * store.blocks * shares / cluster.workers)
        return learner, rounds, partial(map, run_round)

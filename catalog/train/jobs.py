"""Trains the networks of an ensemble, with progress reports and checkpoints."""

import math
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...backend import Device
from ...backend.threads import in_parallel, spare_threads, stop_if_cancelled
from ...data.arrays import Integers
from ...data.progress import Progress, unwatched
from ...nets import DivergenceError
from ...nets.batches import Examples
from ..model.member import Member
from ..model.recipes import Recipe
from .block_loader import BlockLoader
from .checkpoints import Checkpoint, Checkpoints
from .learners import Learner, learner_for
from .training_set import TrainingSet


@dataclass(frozen=True)
class Job:
    name: str  # unique within a run; it seeds the job and names its checkpoint
    training_set: TrainingSet
    recipe: Recipe
    vote: float = 1.0
    start: Member | None = None  # the trained member keeps this one's recipe, not the job's

    @property
    def visits(self) -> int:
        return self.recipe.epochs(self.training_set.rows) * self.training_set.blocks

    @property
    def cost(self) -> float:
        return self.visits * self.training_set.rows * (sum(self.recipe.hidden) + 32)


@dataclass(frozen=True)
class TrainedMember:
    member: Member
    losses: list[float]  # for each visit to a block


def train_on_block(learner: Learner, examples: Examples, order: Integers) -> float:
    loss = learner.visit(examples, order) if len(order) else 0.0
    if not math.isfinite(loss):
        raise DivergenceError("Training diverged: the loss overflowed. Try another --seed.")
    return loss


Rounds = Callable[[range], Iterator[float]]  # trains for these rounds, and yields each one's loss


def start_of(job: Job, seed: int) -> Member:
    start = job.start or Member.untrained(
        job.recipe, job.training_set.features, job.training_set.n_classes, seed
    )
    return replace(start, recipe=job.recipe, vote=job.vote)


@dataclass
class JobRunner:
    device: Device
    seed: int
    progress: Progress = unwatched
    checkpoints: Checkpoints | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def seed_for(self, name: str) -> int:
        return zlib.crc32(f"{self.seed} {name}".encode()) >> 1

    def _begin(self, job: Job, helpers: int) -> tuple[Learner, int, Rounds]:
        """The job's learner, and its number of rounds. Here a round is a visit to one block."""
        training_set, seed = job.training_set, self.seed_for(job.name)
        learner = learner_for(
            start_of(job, seed), training_set.rows, training_set.class_sizes(), self.device, seed
        )
        view = job.recipe.view(training_set.features)
        loader = BlockLoader(training_set, view, learner, seed, helpers)

        def run(visits: range) -> Iterator[float]:
            return (train_on_block(learner, *visit) for visit in loader.load(visits))

        return learner, job.visits, run

    def _train(self, job: Job, helpers: int, report: Progress) -> TrainedMember:
        (learner, rounds, run), losses, saved_at = self._begin(job, helpers), [], time.monotonic()
        if self.checkpoints and (checkpoint := self.checkpoints.read(job.name)):
            learner.restore(checkpoint.state)
            losses = checkpoint.losses
        for loss in run(range(len(losses), rounds)):
            stop_if_cancelled()
            losses.append(loss)
            if self.checkpoints and self.checkpoints.is_due(saved_at, len(losses) >= rounds):
                self.checkpoints.write(job.name, Checkpoint(learner.state(), losses))
                saved_at = time.monotonic()
            report(job.name, len(losses) / rounds)
        member = replace(learner.member(), recipe=(job.start or job).recipe)
        member.round_table()
        return TrainedMember(member, losses)

    def train(self, jobs: Sequence[Job], task: str = "Training") -> list[TrainedMember]:
        costs = {job.name: job.cost for job in jobs}
        done = dict.fromkeys(costs, 0.0)

        def report(name: str, share: float) -> None:
            with self._lock:
                done[name] = share * costs[name]
                self.progress(task, sum(done.values()) / sum(costs.values()))

        helpers = spare_threads(self.device.threads, len(jobs))

        def train(job: Job) -> TrainedMember:
            with self.device.stream():
                return self._train(job, helpers, report)

        # The longest first, so that no thread is left with it at the end.
        queue = sorted(jobs, key=lambda job: -job.cost)
        results = in_parallel(train, queue, self.device.threads)
        by_name = {job.name: result for job, result in zip(queue, results, strict=True)}
        return [by_name[job.name] for job in jobs]

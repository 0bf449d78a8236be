"""What every job that trains starts from: a dataset, and somewhere to train on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...backend.selection import select_device
from ...backend.threads import in_parallel
from ...data.dataset.dataset import Dataset
from ...data.dataset.spec import DatasetSpec
from ...data.features.features import Features
from ...data.files.cluster import ClusterSource
from ...data.files.source import Source
from ...data.labels.target import Target
from ...data.progress import Progress, unwatched
from ...data.rows.block import Block
from ...data.rows.subsets import Subset
from ..model.ensemble import Ensemble, Scorer
from .averaging import ClusterRunner
from .jobs import Job, JobRunner, TrainedMember
from .settings import Settings

JobsFor = Callable[
    [str, Subset], list[Job]
]  # the jobs that make one ensemble, named, of these rows


@dataclass(frozen=True)
class Candidate:
    """A trained ensemble, and the loss curve of its member with the largest vote."""

    ensemble: Ensemble
    losses: list[float]

    @classmethod
    def of(cls, features: Features, results: list[TrainedMember]) -> "Candidate":
        leader = max(results, key=lambda result: result.member.vote)
        return cls(Ensemble(features, tuple(result.member for result in results)), leader.losses)


@dataclass(frozen=True)
class Run:
    dataset: Dataset
    runner: JobRunner
    effort: str

    @classmethod
    def start(
        cls,
        source: Source,
        target: Target,
        settings: Settings,
        progress: Progress = unwatched,
        earlier: DatasetSpec | None = None,
    ) -> "Run":
        runner: JobRunner
        if isinstance(source, ClusterSource):  # then it is the workers that need the device
            runner = ClusterRunner(
                select_device("cpu"), settings.seed, progress, backend=settings.backend
            )
        else:
            runner = JobRunner(select_device(settings.backend), settings.seed, progress)
        dataset = Dataset.read(source, target, settings.columns, progress, earlier)
        return cls(dataset, runner, settings.effort)

    @property
    def spec(self) -> DatasetSpec:
        return self.dataset.spec

    @property
    def whole(self) -> Subset:
        return self.dataset.whole

    def quietly(self) -> "Run":
        """For a caller that reports progress itself."""
        return replace(self, runner=replace(self.runner, progress=unwatched))

    def fit(self, subsets: dict[str, Subset], jobs_for: JobsFor) -> list[Candidate]:
        """An ensemble for each subset. All their members train side by side."""
        runner = self.runner
        plans = in_parallel(
            lambda pair: jobs_for(*pair), list(subsets.items()), runner.device.threads
        )
        results = iter(runner.train([job for jobs in plans for job in jobs]))
        return [
            Candidate.of(jobs[0].training_set.features, [next(results) for _ in jobs])
            for jobs in plans
        ]

    def held_out(self, subset: Subset, most: int) -> Block:
        """Rows to score on, as they would be before they were labelled."""
        return self.spec.as_new(subset.collect(most))

    def scorer(self, ensemble: Ensemble) -> Scorer:
        return Scorer(ensemble, self.runner.device)

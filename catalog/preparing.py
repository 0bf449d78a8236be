"""A labelled catalog, read and ready to train on."""

import zlib
from dataclasses import dataclass
from functools import cached_property, partial

from ..data import CatalogError
from ..data.census import Census
from ..data.chunked import Chunked
from ..data.conventions import Conventions
from ..data.labels import check_target
from ..data.products import feature_hashes
from ..data.progress import Progress, unwatched
from ..data.selection import Choices
from ..data.splits import Part
from ..data.survey import Survey
from .profile import Profile, profile_of


@dataclass(frozen=True)
class Prepared:
    census: Census
    survey: Survey
    conventions: Conventions
    whole: Part

    @classmethod
    def read(
        cls, source: Chunked, target: str, choices: Choices, progress: Progress = unwatched
    ) -> "Prepared":
        census, conventions = Census.take(source, target, progress), source.conventions()
        check_target(census.spellings, target)
        survey = Survey.of(census, target, choices, conventions)
        if not survey.schema.used:
            reasons = "".join(f' "{c.name}": {c.reason}.' for c in survey.schema.columns[:8])
            raise CatalogError(
                f"No column can be learnt from.{reasons} Add columns, or force one with --use."
            )
        return cls.store(source, census, survey, conventions, progress)

    @classmethod
    def store(
        cls,
        source: Chunked,
        census: Census,
        survey: Survey,
        conventions: Conventions,
        progress: Progress,
    ) -> "Prepared":
        work = partial(survey.block, conventions=conventions)
        store = source.store(work, survey.blocks_needed(census), progress)
        return cls(census, survey, conventions, Part(store))

    @property
    def has_text(self) -> bool:
        return bool(self.survey.schema.of_kind("text"))

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.census, self.survey, self.conventions)

    def remarks(self) -> list[str]:
        """What a user would be surprised to learn later."""
        leaks = [column for column in self.survey.schema.columns if "restates" in column.reason]
        left_out = [f'"{column.name}" is left out: {column.reason}.' for column in leaks]
        return self.census.remarks(self.survey.classes) + left_out

    def checksum(self, settings: object) -> int:
        sample = self.whole.sample
        described = repr((settings, sorted(self.census.spellings.items()), self.survey)).encode()
        return zlib.crc32(
            feature_hashes(sample.records).tobytes() + sample.labels.tobytes() + described
        )

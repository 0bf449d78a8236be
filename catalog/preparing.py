"""A labelled catalog, read and ready to train on."""

import zlib
from dataclasses import dataclass
from functools import cached_property, partial

from ..backend.hashing import hash_strings
from ..data import CatalogError
from ..data.cells import buffers
from ..data.census import Census
from ..data.chunked import Chunked
from ..data.conventions import Conventions
from ..data.families import join_families
from ..data.labels import check_target
from ..data.progress import Progress, unwatched
from ..data.selection import Choices
from ..data.splits import Part
from ..data.store import Block
from ..data.survey import Survey
from .profile import Profile, profile_of


def _block_checksum(block: Block) -> int:
    words = (hash_strings(*buffers(text)) for text in block.records.texts)
    arrays = (
        block.labels,
        block.keys,
        block.times,
        block.records.numbers,
        block.records.codes,
        *words,
    )
    return zlib.crc32(b"".join(array.tobytes() for array in arrays))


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
        join_families(store)
        return cls(census, survey, conventions, Part(store))

    @property
    def has_text(self) -> bool:
        return bool(self.survey.schema.of_kind("text"))

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.census, self.survey, self.conventions)

    def remarks(self) -> list[str]:
        """What a user would be surprised to learn later."""
        leaks = [column for column in self.survey.schema.columns if column.is_leak]
        return self.census.remarks(self.survey.classes) + [column.remark() for column in leaks]

    def checksum(self, *settings: object) -> int:
        """Of every row, in its place, and of the settings."""
        return zlib.crc32(
            repr((settings, self.survey, list(self.whole.each(_block_checksum)))).encode()
        )

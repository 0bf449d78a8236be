"""A labelled catalog, read and ready to train on."""

import zlib
from dataclasses import dataclass
from functools import cached_property, partial

from ...backend.host.hashing import hash_strings
from .. import CatalogError
from ..files.source import Source
from ..labels.target import check_target
from ..products.families import join_families
from ..progress import Progress, unwatched
from ..rows.store import Block
from ..rows.subsets import Subset
from ..values.cells import buffers
from ..values.conventions import Conventions
from .census import Census
from .profile import Profile, profile_of
from .selection import ColumnOptions
from .spec import DatasetSpec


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
class Dataset:
    census: Census
    survey: DatasetSpec
    conventions: Conventions
    whole: Subset

    @classmethod
    def read(
        cls, source: Source, target: str, choices: ColumnOptions, progress: Progress = unwatched
    ) -> "Dataset":
        census, conventions = Census.take(source, target, progress), source.conventions()
        check_target(census.spellings, target)
        survey = DatasetSpec.of(census, target, choices, conventions)
        if not survey.schema.used:
            reasons = "".join(f' "{c.name}": {c.reason}.' for c in survey.schema.columns[:8])
            raise CatalogError(
                f"No column can be learnt from.{reasons} Add columns, or force one with --use."
            )
        return cls.store(source, census, survey, conventions, progress)

    @classmethod
    def store(
        cls,
        source: Source,
        census: Census,
        survey: DatasetSpec,
        conventions: Conventions,
        progress: Progress,
    ) -> "Dataset":
        work = partial(survey.block, conventions=conventions)
        store = source.store(work, survey.blocks_needed(census), progress)
        join_families(store)
        return cls(census, survey, conventions, Subset(store))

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

"""A labelled catalog, read and ready to train on."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..columns.options import ColumnOptions
from ..errors import CatalogError
from ..files.source import Source
from ..labels.target import Target
from ..products.families import join_families
from ..progress import Progress, unwatched
from ..rows.block import Block
from ..rows.subsets import Subset
from .census import Census
from .profile import Profile, profile_of
from .spec import DatasetSpec


@dataclass(frozen=True)
class Dataset:
    census: Census
    spec: DatasetSpec
    whole: Subset

    @classmethod
    def read(
        cls,
        source: Source,
        target: Target,
        options: ColumnOptions,
        progress: Progress = unwatched,
        earlier: DatasetSpec | None = None,
    ) -> "Dataset":
        """With an ``earlier`` model's spec, its columns and classes are kept."""
        if earlier:
            target = replace(earlier.target, column=target.column)
        census = Census.take(source, target, progress)
        if not earlier:  # an update may bring a single row
            census.target.check_learnable(census.spellings)
        if not census.labelled:
            raise CatalogError(f'"{target.column}" has no labels.')
        spec = earlier.extended(census, options) if earlier else DatasetSpec.infer(census, options)
        if not spec.schema.used:
            reasons = "".join(f' "{c.name}": {c.reason}.' for c in spec.schema.columns[:8])
            raise CatalogError(
                f"No column can be learnt from.{reasons} Add columns, or force one with --use."
            )
        work = partial(spec.block, conventions=census.conventions)
        store = source.store(work, spec.blocks_needed(census), progress)
        join_families(store)
        return cls(census, spec, Subset(store))

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.census, self.spec)

    def remarks(self) -> list[str]:
        """What a user would be surprised to learn later."""
        leaks = [column for column in self.spec.schema.columns if column.is_leak]
        return self.census.remarks() + [column.remark() for column in leaks]

    def checksum(self, *settings: object) -> int:
        """Of every row, in its place, and of the settings."""
        return zlib.crc32(
            repr((settings, self.spec, list(self.whole.each(Block.checksum)))).encode()
        )

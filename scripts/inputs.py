"""From options to the objects that the work takes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..data import CatalogError
from ..data.dataset.selection import ColumnOptions
from ..data.files.chunks import ReadOptions
from ..data.files.file_source import FileSource, naming
from ..data.values.names import find_column, name_key
from .terminal import remark

if TYPE_CHECKING:
    from ..catalog.predict.labeller import Labeller


def choices_from(
    ignore: list[str] | None,
    use: list[str] | None,
    types: list[str] | None,
    group: str | None,
    time: str | None,
) -> ColumnOptions:
    for setting in types or ():
        if "=" not in setting:
            raise CatalogError(f'--type takes COLUMN=KIND, such as price=number, not "{setting}".')
    return ColumnOptions.of(
        ignore, use, dict(setting.rsplit("=", 1) for setting in types or ()), group, time
    )


def row_count(text: str) -> int:
    with suppress(ValueError, OverflowError):
        if int(float(text)) == float(text) > 0:
            return int(float(text))
    raise CatalogError(f'--rows takes whole numbers above zero, such as 5000 or 1e6, not "{text}".')


def labeller_from(path: Path, backend: str, cluster: str | None) -> "Labeller":
    from ..catalog.saving.model_file import load_catalog_model

    # On a cluster it is the workers that need the device.
    labeller = load_catalog_model(path, "cpu" if cluster else backend).labeller()
    labeller.backend = backend
    return labeller


def labelled_source(path: Path, target: str, options: ReadOptions) -> tuple[FileSource, str]:
    source = FileSource(path, replace(options, expected=[target]))
    return source, target_in(source, target)


def inherited_target(source: FileSource, earlier: str) -> str:
    """The earlier model's label column, unless the file has only the default one."""
    names = set(map(name_key, source.columns))
    return "category" if name_key(earlier) not in names and "category" in names else earlier


def target_in(source: FileSource, target: str) -> str:
    return find_column(source.columns, target, "--target", str(source.path))


@contextmanager
def reading(
    source: FileSource, cluster: str | None = None, backend: str = "cpu"
) -> Iterator[FileSource]:
    """Errors name the file, and what was skipped or mended is told at the end."""
    with ExitStack() as stack:
        if cluster:
            from ..catalog.train.cluster import ClusterSource, connect

            source = ClusterSource(source, stack.enter_context(connect(cluster, backend)))
        with naming(source.path):
            yield source
    remark(source.notes)

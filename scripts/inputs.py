"""From options to the objects that the work takes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..data import CatalogError
from ..data.files.chunks import ReadOptions
from ..data.files.file_source import FileSource, naming
from ..data.labels.target import Target
from ..data.values.names import find_column, name_key
from .terminal import remark

if TYPE_CHECKING:
    from ..catalog.predict.labeller import Labeller
    from ..data.dataset.spec import DatasetSpec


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


def labelled_source(
    path: Path, target: str | None, options: ReadOptions, earlier: "DatasetSpec | None" = None
) -> tuple[FileSource, Target]:
    """By default the target is an ``earlier`` model's, unless the file has only "category"."""
    if earlier:
        source = earlier.open(path, options, target or earlier.target.column)
        present, wanted = set(map(name_key, source.columns)), earlier.target.column
        if name_key(wanted) in present or "category" not in present:
            target = target or wanted
    else:
        source = FileSource(path, replace(options, expected=[target or "category"]))
    return source, target_in(source, target)


def target_in(source: FileSource, target: str | None) -> Target:
    columns = source.columns
    try:
        return Target(find_column(columns, target or "category", "--target", source.name))
    except CatalogError:
        remark(source.notes)  # the wrong sheet or header may be the cause
        raise


@contextmanager
def reading(
    source: FileSource, cluster: str | None = None, backend: str = "cpu"
) -> Iterator[FileSource]:
    """Errors name the file, and what was skipped or mended is told at the end."""
    with ExitStack() as stack:
        if cluster:
            from ..data.files.cluster import ClusterSource, connect

            source = ClusterSource(source, stack.enter_context(connect(cluster, backend)))
        with naming(source.name):
            yield source
    remark(source.notes)

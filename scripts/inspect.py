from dataclasses import replace
from typing import Annotated

from typer import Option

from . import options


def run(
    file: options.File,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help='The label column; by default "category", if it is there.'),
    ] = None,
    columns: options.ColumnsGroup = options.COLUMNS,
    time: options.Time = None,
    how: options.ReadingGroup = options.READING,
    as_json: options.Json = False,
) -> None:
    """Show what was read from a file, and which columns would be used."""
    from ..data.dataset.profile import inspect_source
    from ..data.files.file_source import FileSource
    from ..data.labels.target import NO_TARGET
    from ..data.values.names import name_key
    from .inputs import reading, target_in
    from .showing import profile_json, show_profile
    from .terminal import progress_bar, remark, say, show_json

    source, labels = FileSource(file, replace(how, expected=[target or "category"])), NO_TARGET
    if target is not None or "category" in map(name_key, source.columns):
        labels = target_in(source, target)
    with reading(source), progress_bar() as progress:
        profile = inspect_source(source, labels, replace(columns, time=time), progress)
    remark(profile.remarks)
    if as_json:
        show_json(profile_json(profile))
    else:
        show_profile(profile)
        say(
            profile.split
            or "Name a column of labels with --target to see the classes and check for leaks."
        )

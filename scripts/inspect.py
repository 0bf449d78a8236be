from typing import Annotated

from typer import Option

from . import options


def run(
    file: options.File,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help='The label column; by default "category", if it is there.'),
    ] = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    types: options.Types = None,
    group: options.Group = None,
    time: options.Time = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    as_json: options.Json = False,
) -> None:
    """Show what was read from a file, and which columns would be used."""
    from ..data.dataset.profile import inspect_source
    from ..data.files.chunks import ReadOptions
    from ..data.files.file_source import FileSource
    from ..data.values.names import name_key
    from .inputs import choices_from, reading, target_in
    from .showing import profile_json, show_profile
    from .terminal import progress_bar, remark, say, show_json

    source = FileSource(
        file, ReadOptions(encoding, header, sheet, decimal, date_order, [target or "category"])
    )
    has_target = target is not None or "category" in map(name_key, source.columns)
    target = target_in(source, target or "category") if has_target else None
    with reading(source), progress_bar() as progress:
        profile = inspect_source(
            source, target, choices_from(ignore, use, types, group, time), progress
        )
    remark(profile.remarks)
    if as_json:
        show_json(profile_json(profile))
    else:
        show_profile(profile)
        say(
            profile.split
            or "Name a column of labels with --target to see the classes and check for leaks."
        )

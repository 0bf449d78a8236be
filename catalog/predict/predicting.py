"""Labelling a file, a chunk at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...data import CatalogError
from ...data.dataset.spec import DatasetSpec
from ...data.files.chunks import Chunk, ReadOptions, text_column
from ...data.files.file_source import FileSource
from ...data.files.writing import table_writer
from ...data.progress import Progress, unwatched
from ...data.values.conventions import Conventions
from ...data.values.names import name_key, positional_name
from .drift import Drift
from .labeller import Labeller

REVIEW_SUGGESTIONS = 3


def source_for(path: Path, options: ReadOptions, survey: DatasetSpec) -> FileSource:
    """Open a file that should have the model's columns."""
    names = [column.name for column in survey.schema.columns]
    by_position = [positional_name(position) for position in range(1, len(names) + 2)]
    if {*names, survey.target} != set(by_position):
        source = FileSource(
            path, replace(options, expected=[column.name for column in survey.schema.used])
        )
    else:
        source = FileSource(path, options)
        if options.header is None and survey.schema.used[0].name not in source.columns:
            source = FileSource(path, replace(options, header=False))  # like the file trained on
    if source.columns == by_position[:-1]:  # no header, and the training columns less the label
        source = FileSource(path, replace(options, header=False, names=names))
    return source


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """Names for added columns. The user's own columns keep theirs."""
    keys, names = set(map(name_key, taken)), {}
    for name in wanted:
        free, copy = name, 1
        while name_key(free) in keys:
            copy += 1
            free = f"{name}_{copy}"
        names[name] = free
    return names


@dataclass(frozen=True)
class Labelled:
    table: pd.DataFrame  # as it was read
    added: pd.DataFrame
    drift: Drift


@dataclass(frozen=True)
class Prediction:
    rows: int
    needs_review: int
    escaped: int  # cells that a spreadsheet would have taken for formulas
    remarks: list[str]


def _label_chunk(
    chunk: Chunk, labeller: Labeller, conventions: Conventions, top: int, explain: bool
) -> Labelled:
    table = chunk.clear_rows()
    records = labeller.records(table, conventions)
    columns = labeller.label(records, top, explain).items()
    typed = {
        name: text_column(values) if values.dtype == object else values for name, values in columns
    }
    added = pd.DataFrame(typed, table.index)
    if len(chunk.unclear):  # kept in their place, without a label
        added = added.reindex(chunk.table.index).fillna(
            {"confidence": 0.0, "review_reason": "the row could not be read"}
        )
        added["needs_review"] = added["needs_review"].ne(False).astype(bool)
    return Labelled(chunk.table, added, labeller.drift(records))


def _suggestions_past(top: int, added: pd.DataFrame) -> list[str]:
    return [
        name
        for name in added.columns
        if name.startswith("suggestion_") and int(name.split("_")[1]) > top
    ]


def predict_file(
    labeller: Labeller,
    source: FileSource,
    out: Path,
    review: Path | None = None,
    top: int = 0,
    explain: bool = False,
    progress: Progress = unwatched,
) -> Prediction:
    """Write every row of ``source``, in order, with the model's columns added."""
    suggestions = max(top, REVIEW_SUGGESTIONS if review else 0)
    work = partial(
        _label_chunk, conventions=labeller.conventions(source), top=suggestions, explain=explain
    )
    flagged, names, drift = 0, {}, Drift()
    with ExitStack() as stack:
        everything = stack.enter_context(table_writer(out, source.first.separator))
        doubtful = (
            stack.enter_context(table_writer(review, source.first.separator)) if review else None
        )
        for result in source.map(work, "Labelling", progress, labeller):
            names, added = free_names(result.added.columns, result.table.columns), result.added
            table = pd.concat([result.table, added.rename(columns=names)], axis=1)
            everything.write(
                table.drop(columns=[names[name] for name in _suggestions_past(top, added)])
            )
            needs_review = added["needs_review"].to_numpy(np.bool_)
            if doubtful:
                doubtful.write(table[needs_review])
            flagged += int(needs_review.sum())
            drift.add(result.drift)
        if not everything.rows:
            raise CatalogError("It has no rows. Check the export.")
        # Both are complete on disk before either replaces an earlier file.
        for writer in filter(None, (everything, doubtful)):
            writer.close()
    renamed = [
        f'The file has a column "{old}", so the new one is "{new}".'
        for old, new in names.items()
        if old != new
    ]
    return Prediction(
        everything.rows,
        flagged,
        everything.escaped,
        renamed + drift.remarks() + everything.remarks(),
    )

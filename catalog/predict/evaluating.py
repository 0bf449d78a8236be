"""Scoring a model on a labelled file, a chunk at a time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...data import CatalogError
from ...data.arrays import Flags
from ...data.files.chunks import Chunk
from ...data.files.file_source import FileSource
from ...data.labels.target import Target
from ...data.products.families import family_keys
from ...data.progress import Progress, unwatched
from ...data.rows.block import Block
from ...data.values.conventions import Conventions
from ..model.scorecard import Answers, Scorecard, Tally
from .drift import Drift
from .labeller import Labeller


@dataclass(frozen=True)
class _Answered:
    spellings: Counter[str]
    target: Target  # with the model's classes, then any others in this chunk
    block: Block
    answers: Answers
    needs_review: Flags
    unscored: int
    seen: int
    right_with_suspects: int | None
    drift: Drift


@dataclass(frozen=True)
class Evaluation:
    scorecard: Scorecard | None  # None if the model has seen every product
    seen: int  # rows that were set aside
    coverage: float | None  # the share of rows that would need no review
    precision: float | None  # the accuracy on those
    accuracy_with_suspects: float | None  # None if the model has none, or the file lacks them
    remarks: list[str]
    examples: Block  # a few rows, for plots


def _answer(
    chunk: Chunk, labeller: Labeller, target: Target, conventions: Conventions, include_seen: bool
) -> _Answered:
    spec, spellings = labeller.model.spec, target.count(chunk.clear_rows())
    key = spec.key.within(list(chunk.table.columns))
    spec = replace(spec, target=target.extended(spellings), key=key, time=None)
    labelled = spec.block(chunk, conventions)()
    block = labelled = replace(labelled, keys=family_keys(labelled.signatures))
    if not include_seen:
        block = block.take(np.flatnonzero(labeller.model.unseen.keeps(block)))
    counts = len(chunk.table) - len(labelled), len(labelled) - len(block)
    right = None
    if not labeller.schema.missing(block.records)[labeller.schema.suspects].all():
        right = int((labeller.scorer.predict(block.records) == block.labels).sum())
    block = spec.as_new(block)
    return _Answered(
        spellings,
        spec.target,
        block,
        *labeller.reviewed(block.records),
        *counts,
        right,
        labeller.drift(block.records),
    )


def evaluate_file(
    labeller: Labeller,
    source: FileSource,
    target: Target,
    include_seen: bool = False,
    progress: Progress = unwatched,
) -> Evaluation:
    """Products that the model was trained on, and their variants, are set aside.

    Suspects are blanked, since a labelled file has them filled in and a new product may not.
    """
    spec, drift, spellings = labeller.model.spec, Drift(), Counter[str]()
    target = replace(spec.target, column=target.column)
    tally = Tally(target.classes)
    scored = seen = unscored = strangers = accepted = right = 0
    examples: list[Block] = []
    right_with_suspects, has_suspects = 0, False
    work = partial(
        _answer, target=target, conventions=labeller.conventions(source), include_seen=include_seen
    )
    for result in source.map(work, "Scoring", progress, labeller):
        block, answers = result.block, result.answers
        spellings.update(result.spellings)
        target.check_limit(spellings)
        target = target.extended(result.spellings)
        tally.classes = list(target.classes)
        labels = np.array([target.number_of(name) for name in result.target.classes])[block.labels]
        tally.add(labels, answers, spec.describer(block.records, block.places), block.keys)
        if sum(map(len, examples)) < 20_000:
            examples.append(replace(block, labels=labels).thinned(1000))
        drift.add(result.drift)
        has_suspects |= (hits := result.right_with_suspects) is not None
        right_with_suspects += int((labels == answers.predicted).sum()) if hits is None else hits
        accepted += int((~result.needs_review).sum())
        right += int((labels == answers.predicted)[~result.needs_review].sum())
        strangers += int((labels >= spec.target.n_classes).sum())
        scored, seen, unscored = scored + len(block), seen + result.seen, unscored + result.unscored
    if not spellings:
        raise CatalogError(f'"{target.column}" has no labels. Name the label column with --target.')
    remarks = drift.remarks()
    if unscored:
        remarks.append(
            f"{unscored:,} row(s) have no label or could not be read, and are not scored."
        )
    if strangers:
        remarks.append(
            f"{strangers:,} row(s) have a label that the model does not know, such as "
            f'"{target.classes[spec.target.n_classes]}". They count as wrong.'
        )
    return Evaluation(
        tally.scorecard() if scored else None,
        seen,
        accepted / scored if scored else None,
        right / accepted if accepted else None,
        right_with_suspects / scored if has_suspects else None,
        remarks,
        Block.join(examples),
    )

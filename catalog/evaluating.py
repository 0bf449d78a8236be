"""Scoring a model on a labelled file, a chunk at a time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..data import CatalogError
from ..data.chunks import Chunk
from ..data.conventions import Conventions
from ..data.labels import Classes, check_class_count, count_labels
from ..data.products import ProductKey
from ..data.progress import Progress, unwatched
from ..data.source import Source
from ..data.store import Block
from .labeller import Labeller
from .novelty import Novelty
from .scoring import Answers, Scorecard, Tally


@dataclass(frozen=True)
class _Answered:
    spellings: Counter[str]
    classes: Classes  # the model's, then any others in this chunk
    block: Block
    answers: Answers
    unscored: int
    novelty: Novelty


@dataclass(frozen=True)
class Evaluation:
    scorecard: Scorecard
    coverage: float  # the share of rows that would need no review
    precision: float | None  # the accuracy on those
    remarks: list[str]
    examples: Block  # a few rows, for plots


def _answer(chunk: Chunk, labeller: Labeller, target: str, conventions: Conventions) -> _Answered:
    survey, spellings = labeller.model.survey, count_labels(chunk.clear_rows()[target])
    classes = Classes.of(spellings, survey.classes.names)
    block = replace(survey, target=target, classes=classes, key=ProductKey(), time=None).block(
        chunk, conventions
    )()
    answers, novelty = labeller.answers(block.records), labeller.novelty(block.records)
    return _Answered(spellings, classes, block, answers, len(chunk.table) - len(block), novelty)


def evaluate_file(
    labeller: Labeller, source: Source, target: str, progress: Progress = unwatched
) -> Evaluation:
    survey, threshold = labeller.model.survey, np.float64(labeller.model.rule.threshold)
    classes, tally, novelty, seen = (
        survey.classes,
        Tally(survey.classes.names),
        Novelty(),
        Counter[str](),
    )
    unscored = strangers = accepted = right = 0
    examples: list[Block] = []
    work = partial(_answer, target=target, conventions=labeller.conventions(source))
    for result in source.map(work, "Scoring", progress, labeller):
        block, answers = result.block, result.answers
        seen.update(result.spellings)
        check_class_count(seen, target)
        classes = Classes.of(result.spellings, classes.names)
        tally.classes = list(classes.names)
        labels = np.array([classes.number_of(name) for name in result.classes.names])[block.labels]
        tally.add(labels, answers, survey.describer(block.records, block.places))
        if len(examples) < 20:
            examples.append(
                replace(block, labels=labels).take(np.arange(0, len(block), len(block) // 1000 + 1))
            )
        novelty.add(result.novelty)
        accepted += int((answers.confidence >= threshold).sum())
        right += int((labels == answers.classes)[answers.confidence >= threshold].sum())
        strangers += int((labels >= len(survey.classes)).sum())
        unscored += result.unscored
    if not seen:
        raise CatalogError(f'"{target}" has no labels. Name the label column with --target.')
    remarks = novelty.remarks()
    if unscored:
        remarks.append(
            f"{unscored:,} row(s) have no label or could not be read, and are not scored."
        )
    if strangers:
        remarks.append(
            f"{strangers:,} row(s) have a label that the model does not know, such as "
            f'"{classes.names[len(survey.classes)]}". They count as wrong.'
        )
    return Evaluation(
        tally.scorecard(),
        accepted / seen.total(),
        right / accepted if accepted else None,
        remarks,
        Block.join(examples),
    )

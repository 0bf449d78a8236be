"""Reading new rows with an earlier model's settings and columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...data import CatalogError
from ...data.dataset.census import Census
from ...data.dataset.dataset import Dataset
from ...data.dataset.selection import chosen_kinds
from ...data.dataset.spec import DatasetSpec, time_column
from ...data.files.source import Source
from ...data.labels.target import Classes
from ...data.products.key import ProductKey
from ...data.products.key_finding import find_title, learnt
from ...data.progress import Progress
from ...data.values.cells import as_strings, plain_text
from ...data.values.names import find_column, name_key
from ..model.trained import TrainedModel
from .settings import Settings


def _conflicts(earlier: TrainedModel, settings: Settings) -> Iterator[str]:
    """The options that would change what the earlier model is."""
    for option, wanted, own in (
        ("model", settings.model, earlier.kind),
        ("effort", settings.effort, earlier.effort),
    ):
        if wanted != own:
            yield f"--{option} {own}, not {wanted}"
    columns = {column.name: column for column in earlier.survey.schema.columns}
    choices = settings.choices
    for name in choices.ignore:
        if (column := columns.get(_spelt(name, columns))) and column.used:
            yield f'"{column.name}", which --ignore would leave out'
    for name in choices.use:
        column = columns[find_column(list(columns), name, "--use", "The earlier model")]
        if column.is_suspect or not column.used:
            yield f'no --use "{column.name}"'
    for name, kind in chosen_kinds(list(columns), choices.types).items():
        if kind != columns[name].kind and not (kind == "id" and name in choices.use):
            yield f'"{name}" as {columns[name].kind}, not {kind}'


def _spelt(name: str, columns: Iterable[str]) -> str:
    return next((each for each in columns if name_key(each) == name_key(name)), name)


def _key_for(census: Census, survey: DatasetSpec, group: str | None) -> ProductKey:
    key = survey.key.within(list(census.sample.columns))
    if key.title:
        titles = plain_text(as_strings(census.sample[key.title]))
        labels = survey.classes.encode(census.sample[survey.target])
        key = learnt(key, titles, labels, census.sampled)
    return replace(key, group=group or key.group)


def prepare_more(
    source: Source, target: str, earlier: TrainedModel, settings: Settings, progress: Progress
) -> Dataset:
    """Read new rows with the earlier model's columns."""
    if conflict := next(_conflicts(earlier, settings), None):
        raise CatalogError(
            f"The earlier model was trained with {conflict}. --from keeps its settings, so drop "
            "that option, or train afresh."
        )
    if name_key(target) in (name_key(column.name) for column in earlier.survey.schema.columns):
        raise CatalogError(
            f'The earlier model predicts "{earlier.survey.target}", and "{target}" is another of '
            "its columns. Drop --target, or train afresh."
        )
    census, conventions = Census.take(source, target, progress), source.conventions()
    if not census.spellings:
        raise CatalogError(f'"{target}" has no labels.')
    old, choices, names = earlier.survey, settings.choices, list(census.sample.columns)
    # An inherited --group or --time applies only if the new rows have that column.
    lacking = {name_key(c.name) for c in old.schema.columns} - set(map(name_key, names))
    group, time = (None if name_key(n) in lacking else n for n in (choices.group, choices.time))
    choices, schema = replace(choices, group=group, time=time), old.schema.named_as(census.sample)
    texts = [column for column in schema.of_kind("text") if not column.is_suspect]
    survey = replace(
        old,
        target=target,
        classes=Classes.of(census.spellings, old.classes.names),
        schema=replace(schema, title=schema.title or find_title(census.sample, texts)),
        time=time_column(census.sample, choices, conventions),
    )
    survey = replace(survey, key=_key_for(census, survey, choices.resolve("group", names)))
    return Dataset.store(source, census, survey, conventions, progress)

"""A DataFrame in, labels out."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from ..data import CatalogWarning
from ..data.arrays import Integers
from ..data.columns.options import ColumnOptions
from ..data.files.source import Source, TableSource
from ..data.labels.target import UNLABELLED, Target
from ..data.progress import Progress, unwatched
from ..data.rows.records import Records
from ..data.values.conventions import Conventions
from .frames import as_labels, as_table, labelled_table, named_table, typed_classes
from .model.trained import TrainedModel
from .predict.labeller import Labeller
from .train.checkpoints import Checkpoints
from .train.settings import TrainingSettings
from .train.training import Training, train

_NAMES_A_CLASS = re.compile(r"predicted|suggestion_\d+")
_ENOUGH_TO_WARN = 20  # rows, of values unlike those in training


@dataclass(repr=False, eq=False)
class CatalogClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Sorts products into categories from any mix of text, category, number and date columns.

    Parameters
    ----------
    model : {"mlp", "logistic", "logistic_binned", "perceptron"}
    effort : {"fast", "balanced", "best"}
    precision : float or None
        Choose the review threshold so that this share of the unreviewed labels is right.
    ignore, use : lists of column names
        Leave columns out, or keep ones that would be left out.
    types : mapping of column name to kind
        "number", "category", "text", "date", "attributes", "vector" or "id".
    group, time : column name or None
        Hold out whole groups, or the latest rows.
    decimal : ".", "," or None
    date_order : "dmy", "mdy" or None
        For columns of text in which every number or date could be read either way.
    warm_start : bool
        Make ``fit`` add to what the model knows: new rows, corrections and new classes.
        ``model``, ``effort`` and the columns must stay as they were.
    backend : {"cpu", "gpu", "gpu-tf32", "gpu-bf16"}
    random_state : int

    Attributes
    ----------
    classes_ : array
    columns_ : tuple
        Each column's ``name`` and ``kind``, whether it is ``used``, and the ``reason``.
    accuracy_, macro_f1_ : float
        On held-out products; NaN after an update whose rows could not give a fair score.
    threshold_ : float
        The confidence below which a row needs review.

    Examples
    --------
    >>> from smartcart.data import make_catalog
    >>> table = make_catalog(1000, text=True)
    >>> model = CatalogClassifier().fit(table.drop(columns="category"), table["category"])
    >>> model.label(table).columns.tolist()
    ['predicted', 'confidence', 'needs_review', 'review_reason']
    """

    model: str = "mlp"
    _: KW_ONLY
    effort: str = "balanced"
    precision: float | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    types: Mapping[str, str] | None = None
    group: str | None = None
    time: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    warm_start: bool = False
    backend: str = "cpu"
    random_state: int = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ready"}

    def settings(self) -> TrainingSettings:
        """Refuses an argument that is not allowed."""
        columns = ColumnOptions(self.ignore, self.use, self.types, self.group, self.time)
        return TrainingSettings(
            self.effort, columns, self.backend, self.random_state or 0, self.model, self.precision
        )

    def fit(self, X: Any, y: Any) -> Self:
        """Rows whose label is missing are left out."""
        table, target = labelled_table(named_table(X), y)
        source = TableSource(table, self.decimal, self.date_order)
        examples = table[target.column].dropna().drop_duplicates().tolist()
        training = self.fit_source(source, target, self.warm_start, examples)
        for remark in training.dataset.remarks() + training.assessment.remarks:
            warnings.warn(remark, CatalogWarning, stacklevel=2)
        return self

    def fit_source(
        self,
        source: Source,
        target: Target,
        warm_start: bool,
        examples: Iterable[Any] = (),
        progress: Progress = unwatched,
        checkpoints: Checkpoints | None = None,
    ) -> Training:
        """What `fit` and ``smartcart train`` share. Classes take the type of ``examples``."""
        earlier = vars(self).get("trained_") if warm_start else None
        training = train(source, target, self.settings(), earlier, progress, checkpoints)
        examples = [*examples, *(self.classes_.tolist() if earlier else ())]
        self.trained_: TrainedModel = training.model
        self.classes_: NDArray[Any] = typed_classes(training.model.spec.target, examples)
        return training

    def _trained(self) -> TrainedModel:
        if "trained_" not in vars(self):
            raise NotFittedError("This CatalogClassifier is not fitted yet. Call fit first.")
        return self.trained_

    @property
    def columns_(self) -> tuple[Any, ...]:
        return self._trained().spec.schema.columns

    @property
    def accuracy_(self) -> float:
        card = self._trained().scorecard
        return card.accuracy if card else math.nan

    @property
    def macro_f1_(self) -> float:
        card = self._trained().scorecard
        return card.macro_f1 if card else math.nan

    @property
    def threshold_(self) -> float:
        return self._trained().rule.threshold

    def _prepared(self) -> tuple[Labeller, Integers, NDArray[Any]]:
        """The labeller, its number for each of ``classes_``, and those in its order."""
        ready = vars(self).get("_ready")
        if ready is None or ready[0].backend != self.backend or ready[0].model is not self.trained_:
            numbers = self._trained().spec.target.numbers_of(pd.Series(self.classes_))
            labeller = Labeller(self.trained_, self.backend)
            ready = self._ready = labeller, numbers, self.classes_[np.argsort(numbers)]
        return ready

    def labeller(self) -> Labeller:
        return self._prepared()[0]

    def _records(self, X: Any) -> Records:
        labeller = self.labeller()
        records = labeller.schema.records(
            named_table(X), Conventions(self.decimal, self.date_order)
        )
        for remark in labeller.drift(records).remarks() if len(records) >= _ENOUGH_TO_WARN else []:
            warnings.warn(remark, CatalogWarning, stacklevel=3)
        return records

    def predict(self, X: Any) -> NDArray[Any]:
        """The most likely class of each row. Columns that the model does not use are ignored."""
        labeller, _, classes = self._prepared()
        return classes.take(labeller.scorer.predict(self._records(X)))

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Each class's probability, in the order of ``classes_``."""
        labeller, numbers, _ = self._prepared()
        return labeller.probabilities(self._records(X)).take(numbers, axis=1)

    def label(self, X: Any, *, top: int = 0, explain: bool = False) -> pd.DataFrame:
        """The columns that ``smartcart predict`` adds, with the index of ``X``."""
        columns = self.labeller().label(self._records(X), top, explain)
        if not isinstance(self.classes_[0], str):
            classes, numbers = self._prepared()[2], pd.Index(self.trained_.spec.target.classes)
            for name in filter(_NAMES_A_CLASS.fullmatch, columns):
                columns[name] = classes[numbers.get_indexer(pd.Index(columns[name]))]
        return pd.DataFrame(columns, as_table(X).index)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labelled rows. Case and spaces in a label do not matter."""
        labels = self._trained().spec.target.numbers_of(as_labels(y))
        weights = (labels != UNLABELLED) * (
            1 if sample_weight is None else np.asarray(sample_weight)
        )
        return float(
            np.average(self.labeller().scorer.predict(self._records(X)) == labels, weights=weights)
        )

"""scikit-learn's gradient boosting on the columns that are not text, as a yardstick."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.rows.block import Block
from ...data.rows.records import Records
from ..model.scorecard import Answers

_MOST_VALUES = 250  # scikit-learn's limit for one category column is 255


class Trees:
    def __init__(self, block: Block, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        records = block.records
        self._values = [
            pd.Series(codes).value_counts().index[:_MOST_VALUES] for codes in records.codes
        ]
        self._varies = np.array(
            [len(np.unique(column[~np.isnan(column)])) > 1 for column in self._columns(records).T]
        )
        self._varies[0] |= not self._varies.any()
        is_code = (np.arange(len(self._varies)) >= len(records.numbers))[self._varies]
        # Its own early stopping fails on one-row classes; the penalty keeps rare classes stable.
        self._model = HistGradientBoostingClassifier(
            categorical_features=is_code,
            early_stopping=False,
            l2_regularization=1.0,
            random_state=seed,
        ).fit(self._columns(records)[:, self._varies], block.labels)

    def _columns(self, records: Records) -> NDArray[Any]:
        numbered = [
            values.get_indexer(codes)
            for values, codes in zip(self._values, records.codes, strict=True)
        ]
        return np.column_stack([*records.numbers, *(np.where(n < 0, np.nan, n) for n in numbered)])

    def answers(self, records: Records) -> Answers:
        predicted, confidence = Answers.of(
            self._model.predict_proba(self._columns(records)[:, self._varies])
        )
        return Answers(self._model.classes_[predicted], confidence.astype(np.float32))

    @property
    def size_bytes(self) -> int:
        return sum(tree.nodes.nbytes for trees in self._model._predictors for tree in trees)

"""Saving and loading any of the four estimators.

The names in `_CODECS`, and the fields of their types, are part of the file format.
"""

from collections.abc import Callable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ...backend import SparseRows, select_device
from ...data import CatalogError
from ...data.columns.schema import Column, Schema
from ...data.dataset.spec import DatasetSpec
from ...data.encoders.base import ENCODERS
from ...data.features.features import Detail, Features
from ...data.features.scaling import Scaling
from ...data.labels.target import Target
from ...data.products.key import ProductKey
from ...data.products.similarity import WordWeights
from ...data.products.twins import Twins
from ...data.values.units import Unit
from ...nets import LogisticRegression, MLPClassifier, Perceptron
from ...nets.estimators.descent import History
from ...nets.estimators.mlp import Paused
from ...nets.weights import Weights
from ..classifier import CatalogClassifier
from ..model.archive import FORMAT_VERSION, Codec, read_archive, write_archive
from ..model.ensemble import Ensemble
from ..model.member import Member, table_steps
from ..model.recipes import Recipe
from ..model.replay_buffer import ReplayBuffer
from ..model.review_rule import ReviewRule, Safeguards
from ..model.scorecard import Scorecard
from ..model.seen import Unseen
from ..model.trained import TrainedModel
from .migration import MIGRATIONS

_ESTIMATORS = (CatalogClassifier, LogisticRegression, MLPClassifier, Perceptron)
_RECORDS = {
    "Column": Column, "DatasetSpec": DatasetSpec, "Ensemble": Ensemble, "Features": Features,
    "History": History, "Paused": Paused, "ProductKey": ProductKey, "Recipe": Recipe,
    "ReplayBuffer": ReplayBuffer, "ReviewRule": ReviewRule, "Safeguards": Safeguards,
    "Scaling": Scaling, "Schema": Schema, "Scorecard": Scorecard, "SparseRows": SparseRows,
    "Target": Target, "TrainedModel": TrainedModel, "Twins": Twins, "Unseen": Unseen,
    "Weights": Weights, "WordWeights": WordWeights,
}  # fmt: skip


def _fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _record(kind: type) -> Codec:
    return Codec(kind, _fields_of, lambda parts: kind(**parts))


def _estimator(kind: type) -> Codec:
    def take_apart(estimator: Any) -> dict[str, Any]:
        state = {name: value for name, value in vars(estimator).items() if name != "_ready"}
        # A function cannot be saved, and has done its work once the weights are drawn.
        return {
            name: value for name, value in state.items() if not (name == "init" and callable(value))
        }

    def put_together(parts: dict[str, Any]) -> Any:
        estimator = kind()
        vars(estimator).update(parts)
        return estimator

    return Codec(kind, take_apart, put_together)


def _pack_member(member: Member) -> dict[str, Any]:
    steps, levels = table_steps(member.table), np.empty(member.table.shape, np.int8)
    np.divide(member.table, steps[:, None], out=levels, casting="unsafe")
    return _fields_of(member) | {"table": (levels, steps)}


def _unpack_member(parts: dict[str, Any]) -> Member:
    levels, steps = parts["table"]
    return Member(**parts | {"table": levels * steps[:, None]})


def _random_state(parts: dict[str, Any]) -> np.random.RandomState:
    random = np.random.RandomState()
    random.set_state(parts["state"])
    return random


_CODECS = {
    **{kind.__name__: _estimator(kind) for kind in _ESTIMATORS},
    **{key: _record(kind) for key, kind in _RECORDS.items()},
    "Member": Codec(Member, _pack_member, _unpack_member),
    "Detail": Codec(
        Detail, lambda detail: {"name": detail.name}, lambda parts: Detail[parts["name"]]
    ),
    "Unit": Codec(Unit, Unit._asdict, lambda parts: Unit(**parts)),
    "RandomState": Codec(
        np.random.RandomState, lambda random: {"state": random.get_state()}, _random_state
    ),
}


def _migrating(codec: Codec, migrate: Callable[[dict[str, Any]], dict[str, Any]]) -> Codec:
    return codec._replace(put_together=lambda parts: codec.put_together(migrate(parts)))


def _codecs_of(version: int) -> dict[str, Codec]:
    """An older format's parts pass through each later migration in turn."""
    if version == FORMAT_VERSION:
        return _CODECS | {f"{kind} encoder": _record(each) for kind, each in ENCODERS.items()}
    steps, codecs = MIGRATIONS[version].items(), _codecs_of(version + 1)
    return codecs | {old: _migrating(codecs[new], migrate) for old, (new, migrate) in steps}


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator as one safetensors file. An earlier file survives a failure."""
    if type(model) not in _ESTIMATORS:
        names = ", ".join(kind.__name__ for kind in _ESTIMATORS)
        raise TypeError(f"save takes one of {names}; not a {type(model).__name__}.")
    check_is_fitted(model)
    write_archive(Path(path), model, _codecs_of(FORMAT_VERSION))


def load(path: str | PathLike[str], backend: str | None = "cpu") -> Any:
    """Read an estimator, to run on ``backend`` wherever it was trained. No code is run."""
    select_device(backend)
    model = read_archive(Path(path), _codecs_of)
    if type(model) not in _ESTIMATORS:
        raise CatalogError(f"{path} is a checkpoint, not a model. Finish its run with --resume.")
    return model.set_params(backend=backend)


def load_catalog_model(path: Path, backend: str) -> CatalogClassifier:
    model = load(path, backend)
    if not isinstance(model, CatalogClassifier):
        raise CatalogError(
            f"{path} holds a bare {type(model).__name__}, which knows nothing of columns. "
            "Use it from Python, or make a model with smartcart train."
        )
    return model

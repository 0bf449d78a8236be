"""The other tools, set up as a practitioner would. Each takes a task and returns a predictor."""

import ctypes
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler
from sklearn.svm import LinearSVC

from .measure import Task


def svm(task: Task, seed: int, characters: bool = True):
    parts = [
        (OneHotEncoder(handle_unknown="ignore"), task.categories),
        (
            make_pipeline(SimpleImputer(strategy="median"), QuantileTransformer(random_state=seed)),
            task.numbers,
        ),
        (TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), "title"),
    ]
    if characters:
        parts.append(
            (
                TfidfVectorizer(
                    analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True
                ),
                "title",
            )
        )
    features = make_column_transformer(*parts).set_params(
        transformer_weights={"onehotencoder": 0.3, "pipeline": 0.3}
    )
    return make_pipeline(features, LinearSVC(C=0.5, random_state=seed)).fit(task.X, task.y).predict


def fast_text(task: Task, seed: int, characters: bool = False):
    import fasttext

    def lines(table):
        text = table["title"].str.lower().str.replace(r"\W+", " ", regex=True)
        for name in task.categories:
            text = text + f" {name}=" + table[name].str.replace(r"\s", "_", regex=True)
        return text.tolist()

    # With under ten threads fastText leaves most of its weights unset, and counts on new memory
    # being zero. Handing freed memory back to the system first keeps that true.
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    numbers, names = pd.factorize(task.y)
    options = {
        "lr": 0.7,
        "epoch": 25,
        "wordNgrams": 2,
        "bucket": 200_000,
        "thread": os.cpu_count(),
        "verbose": 0,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.txt")
        path.write_text(
            "".join(
                f"__label__{n} {line}\n" for n, line in zip(numbers, lines(task.X), strict=True)
            ),
            "utf-8",
        )
        model = fasttext.train_supervised(
            str(path), seed=seed, **options, **({"minn": 3, "maxn": 5} if characters else {})
        )
    by_label = {f"__label__{number}": name for number, name in enumerate(names)}
    return lambda table: [by_label[labels[0]] for labels in model.predict(lines(table))[0]]


def light_gbm(task: Task, seed: int, stop_on: str = "logloss"):
    import lightgbm

    kinds = {name: pd.CategoricalDtype(task.X[name].unique()) for name in task.categories}
    X, (y, names) = task.X.astype(kinds), pd.factorize(task.y)
    held = (np.random.default_rng(seed).random(len(y)) < 0.1) & pd.Series(y).duplicated().to_numpy()
    model = lightgbm.LGBMClassifier(
        learning_rate=0.05,
        num_leaves=63,
        reg_lambda=1,
        n_estimators=1000,
        random_state=seed,
        verbose=-1,
        metric=f"{'multi' if len(names) > 2 else 'binary'}_{stop_on}",
    )
    model.fit(
        X[~held],
        y[~held],
        eval_set=[(X[held], y[held])],
        callbacks=[lightgbm.early_stopping(30 if stop_on == "logloss" else 100, verbose=False)],
    )
    return lambda table: names[model.predict(table.astype(kinds))]


def cat_boost(task: Task, seed: int):
    import catboost

    model = catboost.CatBoostClassifier(
        cat_features=task.categories, random_seed=seed, verbose=0, allow_writing_files=False
    )
    model.fit(task.X, task.y)
    return lambda table: model.predict(table).ravel()


def default_mlp(task: Task, seed: int):
    features = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), task.categories),
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), task.numbers),
    )
    return make_pipeline(features, MLPClassifier(random_state=seed)).fit(task.X, task.y).predict

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.numpy
from sklearn.exceptions import NotFittedError
from smartcart.catalog import load, save
from smartcart.data import CatalogError
from smartcart.nets import LogisticRegression, MLPClassifier, Perceptron


@pytest.fixture
def path(tmp_path, classifier):
    save(classifier, tmp_path / "shop.smartcart")
    return tmp_path / "shop.smartcart"


def test_a_new_process_predicts_exactly_as_before(path, classifier, new_products):
    new_products.to_parquet(path.with_name("new.parquet"))
    code = (
        "import numpy, pandas, smartcart.catalog as c;"
        "numpy.save('out', "
        "c.load('shop.smartcart').predict_proba(pandas.read_parquet('new.parquet')))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=path.parent, check=True)
    np.testing.assert_array_equal(
        np.load(path.with_name("out.npy")), classifier.predict_proba(new_products)
    )


@pytest.mark.parametrize(
    "model",
    [
        MLPClassifier(
            (5,),
            max_iter=3,
            batch_norm=True,
            dropout=0.1,
            early_stopping=True,
            class_weight={"Grocery": 2},
        ),
        MLPClassifier(
            range(4, 6), max_iter=3, init=lambda random, *shape: random.normal(0, 0.1, shape)
        ),
        LogisticRegression(max_iter=3, C=np.inf),
        Perceptron(max_iter=2, average=True),
    ],
    ids=range(4),
)
@pytest.mark.filterwarnings("ignore::smartcart.nets.CollapseWarning")
def test_an_estimator_loads_whole_and_trains_on_as_if_never_saved(tmp_path, products, model):
    X, y = products.select_dtypes("number"), products["category"]
    save(model.set_params(warm_start=True).fit(X, y), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.feature_names_in_.tolist() == X.columns.tolist()
    assert vars(loaded).keys() == vars(model).keys()
    answer = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    np.testing.assert_array_equal(getattr(loaded, answer)(X), getattr(model, answer)(X))
    np.testing.assert_array_equal(
        getattr(loaded.fit(X, y), answer)(X), getattr(model.fit(X, y), answer)(X)
    )


def test_any_cut_or_changed_byte_is_noticed(path):
    whole = path.read_bytes()
    header = 8 + int.from_bytes(whole[:8], "little")
    places = [
        *np.linspace(0, header - 9, 60, dtype=int),
        *np.linspace(header, len(whole) - 1, 20, dtype=int),
    ]
    for place in places:
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(CatalogError, match=r"shop\.smartcart is damaged"):
                load(path)


def test_a_newer_format_says_to_upgrade(path):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    safetensors.numpy.save_file({}, path, metadata | {"format_version": "4"})
    with pytest.raises(CatalogError, match=r"format 4.*Upgrade"):
        load(path)


def test_only_fitted_estimators_are_saved(tmp_path):
    with pytest.raises(NotFittedError):
        save(Perceptron(), tmp_path / "model")
    with pytest.raises(TypeError, match="not a dict"):
        save({}, tmp_path / "model")


def test_the_file_holds_no_product_text(path, products):
    """Columns and classes keep their names. Shorter words could be there by chance."""
    words = {word for title in products["title"] for word in title.lower().split()}
    content, long_words = path.read_bytes().lower(), [word for word in words if len(word) > 5]
    assert len(long_words) > 40
    assert b"electronics" in content
    assert [word for word in long_words if word.encode() in content] == []


@pytest.mark.parametrize("name", ["catalog", "mlp", "logistic", "perceptron"])
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("version", [1, 2, 3])
def test_models_of_every_format_predict_the_same_and_can_learn_more(name, version):
    """These files stand for users' models. Never write them again."""
    folder = Path(__file__).parent / f"format_{version}"
    model, table = load(folder / f"{name}.smartcart"), pd.read_csv(folder / "products.csv")
    X = table[getattr(model, "feature_names_in_", table.columns.drop("category"))]
    answer = getattr(model, "predict_proba", None) or model.decision_function
    expected = json.loads((folder / "expected.json").read_text())[name]
    np.testing.assert_allclose(answer(X), expected, atol=1e-5)
    model.set_params(warm_start=True).fit(X, table["category"])
    assert not np.allclose(answer(X), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("version", [2, 3])
def test_a_saved_model_keeps_its_reasons_for_review(version):
    folder = Path(__file__).parent / f"format_{version}"
    labelled = load(folder / "catalog.smartcart").label(pd.read_csv(folder / "products.csv"))
    expected = json.loads((folder / "expected.json").read_text())["reasons"]
    assert labelled["review_reason"].tolist() == expected


def test_a_twice_updated_model_of_format_1_regains_its_settings_and_knows_its_products(shell):
    folder = Path(__file__).parent / "format_1"
    model = load(folder / "updated.smartcart")
    assert model.model == "logistic"
    assert {member.recipe.steps for member in model.trained_.ensemble.members} <= {300, 800}
    found = shell.json(f"evaluate '{folder}/updated.smartcart' '{folder}/variants.csv'")
    assert (found["rows"], found["set_aside"]) == (0, 180)

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score
from smartcart.catalog import CatalogClassifier, load, save
from smartcart.data import CatalogError, make_catalog

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")


@pytest.fixture(scope="module")
def numbers():
    table = make_catalog(600)
    return table.drop(columns="category"), pd.factorize(table["category"], sort=True)[0]


def test_a_blank_among_numeric_labels_is_no_class(numbers):
    X, y = numbers
    model = CatalogClassifier(effort="fast").fit(X, [*y[:-5].tolist(), "", " ", None, "", np.nan])
    assert model.classes_.tolist() == [0, 1, 2]
    assert (model.predict(X) == y).mean() > 0.8


def test_whole_numbers_with_a_gap_stay_whole_from_polars(numbers):
    y = pytest.importorskip("polars").Series([None, *numbers[1][1:].tolist()])
    assert CatalogClassifier(effort="fast").fit(numbers[0], y).classes_.dtype == np.int64


def test_classes_are_in_numpys_order(numbers):
    X, y = numbers[0], np.where(numbers[1], "9", "10")
    model = CatalogClassifier(effort="fast").fit(X, y)
    assert model.classes_.tolist() == np.unique(y).tolist()
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.9


def test_an_added_class_takes_its_place_in_that_order(numbers, tmp_path):
    X, y = numbers
    model = CatalogClassifier(effort="fast", warm_start=True).fit(X[y > 0], y[y > 0])
    save(model.fit(X[y == 0], y[y == 0]), tmp_path / "model")
    for each in model, load(tmp_path / "model"):
        assert each.classes_.tolist() == [0, 1, 2]
        assert (each.predict_proba(X).argmax(axis=1) == each.predict(X)).all()
        assert (each.label(X)["predicted"] == each.predict(X)).all()
        assert (each.predict(X) == y).mean() > 0.75


@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_other_frames_are_read_by_their_column_names(classifier, products, new_products, library):
    convert = pa.table if library == "arrow" else pytest.importorskip("polars").from_pandas
    table = convert(products)
    model = CatalogClassifier().fit(convert(products.drop(columns="category")), table["category"])
    np.testing.assert_array_equal(
        model.predict_proba(convert(new_products.iloc[:, ::-1])),
        classifier.predict_proba(new_products),
    )


@pytest.mark.parametrize("cell", [np.array, list, lambda vector: str(vector.tolist())])
def test_a_column_of_vectors_is_read_as_numbers(cell):
    random = np.random.default_rng(0)
    y = random.integers(0, 4, 900)
    vectors = random.normal(size=(4, 16))[y] + random.normal(size=(900, 16))
    X = pd.DataFrame({"embedding": [None, "", "unknown", *map(cell, vectors[3:])]})
    model = CatalogClassifier(effort="fast").fit(X[:600], y[:600])
    assert model.columns_[0].kind == "vector"
    spread_out = CatalogClassifier(effort="fast").fit(vectors[:600], y[:600])
    assert model.score(X[600:], y[600:]) > spread_out.score(vectors[600:], y[600:]) - 0.02 > 0.9
    with pytest.raises(
        CatalogError, match=r'"embedding" .* 16 numbers in training, but row 0 has 3'
    ):
        model.predict(pd.DataFrame({"embedding": [cell(vectors[0, :3])]}))

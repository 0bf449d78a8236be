import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from smartcart.data import SyntheticCatalog, make_catalog, read_catalog
from smartcart.data.generating import write_synthetic


def test_the_default_catalog():
    table = make_catalog()
    assert table.columns.tolist() == [
        "price",
        "weight_kg",
        "rating",
        "discount_pct",
        "description_length",
        "category",
    ]
    assert set(table["category"]) == {"Electronics", "Grocery", "Apparel"}
    assert table["rating"].between(1, 5).all()
    assert (table[["price", "weight_kg"]] > 0).all(axis=None)
    assert table.equals(make_catalog())
    assert not table.equals(make_catalog(seed=1))


def accuracy_of_polynomial(degree, **options):
    train, test = (
        make_catalog(20_000, **options | {"noise": 0}),
        make_catalog(20_000, seed=1, **options),
    )
    model = make_pipeline(
        StandardScaler(), PolynomialFeatures(degree), LogisticRegression(max_iter=300)
    )
    return model.fit(train.iloc[:, :5], train["category"]).score(test.iloc[:, :5], test["category"])


@pytest.mark.parametrize(
    "options",
    [{"boundary": "linear"}, {"noise": 0.2}, {"classes": 5}, {"classes": 14, "boundary": "linear"}],
)
def test_a_model_of_the_right_form_reaches_the_stated_best(options):
    degree = 1 if "boundary" in options else 2
    assert accuracy_of_polynomial(degree, **options) == pytest.approx(
        SyntheticCatalog(**options).best_accuracy(), abs=0.012
    )


def test_curved_classes_defeat_a_linear_model():
    assert accuracy_of_polynomial(1) < SyntheticCatalog().best_accuracy() - 0.1


def test_parts_hold_the_same_rows_as_one_table(tmp_path):
    write_synthetic(SyntheticCatalog(text=True), tmp_path / "parts.csv", 1000, parts=3)
    assert len(list((tmp_path / "parts.csv").iterdir())) == 3
    pd.testing.assert_frame_equal(
        read_catalog(tmp_path / "parts.csv"), make_catalog(1000, text=True)
    )

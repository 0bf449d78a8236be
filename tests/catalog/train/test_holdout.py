"""What training prints is what new products get."""

import numpy as np
import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier, compare
from smartcart.catalog.model.scorecard import Answers, Tally
from smartcart.data import make_catalog

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")


def fit(table, **settings):
    model = CatalogClassifier(effort="fast", **settings)
    return model.fit(table.drop(columns="category"), table["category"])


def accuracy(model, table):
    return model.score(table, table["category"])


def in_sizes(table):
    return pd.concat([table.assign(title=table["title"] + f" Größe {n}") for n in range(36, 44)])


def test_variants_do_not_inflate_the_score(stock):
    model = fit(in_sizes(stock(400)))
    low, high = model.trained_.scorecard.interval
    assert model.trained_.scorecard.products == 400
    assert low < accuracy(model, in_sizes(stock(1000, seed=1))) < high < 0.8


def test_nor_the_comparison(stock):
    models = compare(in_sizes(stock(150)), effort="fast").models
    assert max(model.accuracy for model in models.values()) < 0.8


def leaks(table):
    random, number = np.random.default_rng(0), table["category"].str[-1].astype(int)
    return {
        "tags": "sale, " + table["category"] + ", " + table["title"].str[8:12],
        "keywords": table["category"].where(random.random(len(table)) < 0.65, "sale")
        + " "
        + table["title"].str[8:],
        "Regal": 50 * number + random.integers(0, 50, len(table)),
        "score": number + random.random(len(table)),
    }


@pytest.fixture(scope="module")
def by_title_alone(stock):
    return accuracy(fit(stock(1500)), stock(3000, seed=1))


@pytest.mark.parametrize("name", ["tags", "keywords", "Regal", "score"])
def test_the_score_is_that_of_a_product_without_the_leak(stock, by_title_alone, name):
    table, new = stock(1500), stock(3000, seed=1)
    model = fit(table.assign(**{name: leaks(table)[name]}))
    assert [column.name for column in model.columns_ if column.is_leak] == [name]
    assert accuracy(model, new) > by_title_alone - 0.02
    assert model.accuracy_ == pytest.approx(accuracy(model, new), abs=0.04)


def test_tags_do_not_pass_for_the_title_of_a_table_without_one(stock):
    table = make_catalog(1000, noise=0.3)
    model = fit(table.assign(Schlagworte=table["category"] + " " + stock(1000)["title"]))
    assert model.accuracy_ < 0.75


def test_a_suspect_is_read_but_trusted_only_on_request(stock):
    table, new = (t.assign(tags=leaks(t)["tags"]) for t in (stock(1000), stock(1000, seed=1)))
    model = fit(table)
    assert accuracy(model, new) > 0.9
    misleading, without = model.label(new.assign(tags="class0")), model.label(stock(1000, seed=1))
    assert (misleading["predicted"] == without["predicted"])[~misleading["needs_review"]].all()
    assert misleading["review_reason"].str.contains('"tags"').mean() > 0.3
    assert fit(table, use=["tags"]).accuracy_ > 0.97


def with_noise(table, filled):
    random, rows = np.random.default_rng(len(table)), len(table)
    columns = {
        f"a{n}": pd.Series(random.choice(["x", "y"], rows) if n % 2 else random.random(rows)).where(
            random.random(rows) < filled
        )
        for n in range(100)
    }
    return pd.concat([table, pd.DataFrame(columns)], axis=1)


@pytest.mark.parametrize(("filled", "forced"), [(0.1, False), (1, False), (0.1, True)])
def test_a_hundred_useless_columns_do_not_drown_the_title(stock, by_title_alone, filled, forced):
    model = fit(with_noise(stock(1500), filled), use=[f"a{n}" for n in range(100 * forced)])
    assert accuracy(model, with_noise(stock(3000, seed=1), filled)) > by_title_alone - 0.02


def test_leaving_out_useless_columns_does_not_flatter_the_score():
    random = np.random.default_rng(0)
    cells = np.where(random.random((300, 400)) < 0.1, random.choice(list("xy"), (300, 400)), "")
    table = pd.DataFrame(cells).add_prefix("a").assign(category=random.integers(0, 2, 300))
    assert fit(table).accuracy_ < 0.58


def test_columns_that_matter_only_together_are_kept():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 20))).add_prefix("x")
    table["category"] = (table["x0"] * table["x1"] > 0) + 2 * (table["x2"] + table["x3"] > 0)
    used = {column.name for column in fit(table).columns_ if column.used}
    assert {"x0", "x1", "x2", "x3"} <= used
    assert len(used) < 8


def test_an_interval_counts_products_and_not_their_rows():
    def interval(copies):
        right, tally = np.tile(np.arange(50) < 40, copies), Tally("ab")
        answers = Answers(right.astype(np.int64), np.full(len(right), 0.8, np.float32))
        tally.add(np.ones(len(right), np.int64), answers, str, np.tile(np.arange(50), copies))
        return tally.scorecard().interval

    assert interval(1) == interval(12) == pytest.approx((0.6696, 0.8876), abs=1e-4)

import numpy as np
import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier
from smartcart.catalog.review.precision import precision_rule

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")


def weighed(table):
    random, number = np.random.default_rng(len(table)), table["category"].str[-1].astype(int)
    return table.assign(
        weight=np.exp(0.6 * number + random.normal(0, 0.25, len(table))),
        price=random.uniform(5, 50, len(table)),
    )


@pytest.fixture(scope="module")
def new(stock):
    return weighed(stock(3000, seed=1))


@pytest.fixture(scope="module", params=[None, 0.9])
def model(stock, request):
    table = weighed(stock(2500))
    model = CatalogClassifier(effort="fast", precision=request.param)
    return model.fit(table.drop(columns="category"), table["category"])


def test_the_printed_share_of_the_catalogs_own_products_is_accepted(model, new):
    labelled = model.label(new)
    accepted = ~labelled["needs_review"]
    assert accepted.mean() == pytest.approx(model.trained_.rule.coverage, abs=0.05)
    assert accepted.mean() > 0.5
    assert (~accepted & (labelled["confidence"] >= model.threshold_)).mean() <= 0.04
    assert (labelled["predicted"] == new["category"])[accepted].mean() >= (model.precision or 0.8)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"weight": np.nan}, '"weight" is blank'),
        ({"title": " - "}, '"title" is blank'),
        ({"weight": lambda t: t["weight"] * 1000}, '"weight" is far outside'),
        ({"weight": lambda t: t["weight"] * 2.2}, '"weight" .* unit'),
    ],
)
def test_an_important_column_that_is_blank_or_rescaled_is_named(model, new, change, reason):
    assert model.label(new.assign(**change))["review_reason"].str.match(reason).mean() > 0.99


def test_a_slightly_rescaled_column_costs_no_precision(model, new):
    labelled = model.label(new.assign(weight=new["weight"] / 1.4))
    assert labelled["review_reason"].str.match('"weight" .* unit').mean() > 0.15
    wrong = (labelled["predicted"] != new["category"])[~labelled["needs_review"]]
    assert wrong.sum() <= (1 - (model.precision or 0.9)) * len(wrong)


def test_a_range_of_dear_products_is_labelled_as_usual(model, new):
    assert model.label(new[new["price"] > 40])["needs_review"].mean() < 0.3


def test_one_row_in_grams_is_enough(model, new):
    reason = model.label(new[:1].assign(weight=900))["review_reason"][0]
    assert reason == '"weight" is far outside its usual range; check its unit'


@pytest.mark.parametrize("factor", [np.nan, 100])
def test_a_column_that_does_not_matter_may_be_blank_or_rescaled(model, new, factor):
    labelled = model.label(new.assign(price=new["price"] * factor))
    accepted = ~labelled["needs_review"]
    assert accepted.mean() > 0.4
    assert (labelled["predicted"] == new["category"])[accepted].mean() >= (model.precision or 0.8)


def test_a_batch_of_one_heavy_class_is_not_in_another_unit(model, new):
    for _, batch in new.groupby("category"):
        assert model.label(batch)["review_reason"].str.contains("unit").mean() < 0.02


def test_without_the_weight_the_title_still_counts(model, new):
    assert model.score(new.assign(weight=np.nan), new["category"]) > 0.66  # of 0.73 at best


def test_another_catalogs_products_need_review(model, stock, new):
    """Their weights are ordinary, and each title ends in a word that the model knows."""
    foreign = new.assign(title=stock(3000, language=1)["title"] + new["title"].str[-8:])
    assert (model.label(foreign)["confidence"] >= model.threshold_).mean() > 0.3
    assert model.label(foreign)["needs_review"].mean() >= 0.98
    among_others = model.label(pd.concat([foreign[:200], new]))[:200]
    assert (among_others["review_reason"] == '"title" is unlike those in training').mean() > 0.9


def test_a_precision_never_loosens_the_default_rule():
    confidence = np.linspace(0.01, 1, 2000)
    assert precision_rule(confidence, np.ones(2000, bool), np.arange(2000), 0.6).threshold == 0.5


def test_the_search_is_steady_where_even_the_surest_labels_have_errors():
    random, confidence = np.random.default_rng(0), np.linspace(0.999, 0.5, 12_000) ** 0.3
    coverages = [
        precision_rule(confidence, right, np.arange(12_000), 0.95).coverage
        for right in random.random((40, 12_000)) < np.minimum(confidence, 0.97)
    ]
    assert 0.3 < np.quantile(coverages, 0.05) < max(coverages) < 0.65

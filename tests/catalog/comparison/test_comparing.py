import numpy as np
import pandas as pd
import pytest
from scipy import stats
from smartcart.catalog import compare
from smartcart.catalog.comparison.cross_validation import CrossValidation
from smartcart.catalog.comparison.verdict import Gain, decide, gain_on_one_split, gain_over_folds
from smartcart.catalog.findings.insights import confusions_changed
from smartcart.catalog.model.scorecard import Scorecard
from smartcart.catalog.train.holdout import split_to_compare
from smartcart.catalog.train.run import Run
from smartcart.catalog.train.settings import Settings
from smartcart.data import make_catalog
from smartcart.data.errors import CatalogError
from smartcart.data.files.source import TableSource
from smartcart.data.labels.look_alikes import name_variants
from smartcart.data.labels.target import Target
from smartcart.nets import DivergenceError


def test_curved_classes_need_a_network_and_it_says_why():
    table = make_catalog(1500).assign(noise=np.random.default_rng(0).random(1500))
    result = compare(table, trees=True)
    assert result.verdict == "needed"
    assert list(result.models) == [
        "majority",
        "perceptron",
        "logistic",
        "logistic_binned",
        "mlp",
        "trees",
    ]
    assert result.confusions[0].linear_errors > result.confusions[0].network_errors
    assert result.importances[-1].column == "noise"


def test_the_mix_ups_include_those_that_the_network_makes_worse():
    def card(errors):
        confusion = np.array([(*pair, rows) for pair, rows in errors.items()])
        return Scorecard(tuple("abc"), confusion, np.zeros((3, 10)), (), None)

    linear, network = card({(0, 1): 40, (2, 0): 9}), card({(1, 0): 5, (0, 2): 10, (1, 2): 30})
    assert confusions_changed(linear, network) == [("a", "b", 40, 5), ("b", "c", 0, 30)]


def test_linear_classes_do_not():
    table = make_catalog(20_000, boundary="linear")
    assert compare(table.drop(columns="category"), table["category"]).verdict == "not_needed"


def test_it_says_when_bins_alone_close_the_gap():
    x, y = np.random.default_rng(0).normal(size=(2, 3000))
    rings = pd.DataFrame({"x": x, "y": y, "category": np.where(x**2 + y**2 < 1.4, "in", "out")})
    result = compare(rings, margin=2)
    assert "bins alone close the gap" in " ".join(result.explanation)
    assert result.models["logistic_binned"].scorecard.roc_auc > 0.99


@pytest.mark.parametrize("fault", ["diverges", "collapses"])
def test_a_failed_network_is_reported_as_that(monkeypatch, fault):
    real = CrossValidation.network

    def sabotaged(folds, model):
        trial = real(folds, model)
        if model == "mlp" and fault == "diverges":
            raise DivergenceError
        for answers in trial.answers if model == "mlp" else []:
            answers.predicted[:] = 0
        return trial

    monkeypatch.setattr(CrossValidation, "network", sabotaged)
    result = compare(make_catalog(300, boundary="linear"), effort="fast")
    assert (result.verdict, result.network_failed) == ("inconclusive", True)
    assert "failed to train" in result.headline


@pytest.mark.parametrize("rows", [500, 12_000])
def test_no_tested_row_is_trained_or_tuned_on(rows):
    split = split_to_compare(
        Run.start(TableSource(make_catalog(rows)), Target("category"), Settings())
    )
    for test, training in zip(split.tests, split.trainings, strict=True):
        assert not set(test.sample.keys) & {*training.sample.keys, *split.validation.sample.keys}
        assert test.rows + training.rows == rows


def test_one_split_uses_mcnemars_exact_test_and_discounts_repeats():
    differences = np.repeat([1, -1, 0], [30, 14, 200])
    expected = stats.binomtest(30, 44).pvalue
    assert gain_on_one_split(differences, np.arange(244)).p_value == pytest.approx(expected)
    repeated = gain_on_one_split(np.tile(differences, 5), np.tile(np.arange(244), 5))
    assert repeated.p_value == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    one_group = gain_on_one_split(np.repeat([1, -1, 0], [100, 100, 2300]), np.zeros(2500))
    assert decide(one_group, 0.01, 2500, "it")[0] == "inconclusive"


def test_folds_use_the_corrected_t_test():
    folds = list(np.random.default_rng(0).choice([1, 0, -1], (10, 200), p=[0.06, 0.9, 0.04]))
    plain = stats.ttest_1samp(np.mean(folds, axis=1), 0).statistic
    expected = 2 * stats.t.sf(abs(plain) / np.sqrt(1 + 10 * 0.25), 9)
    assert gain_over_folds(folds, 0.25).p_value == pytest.approx(expected)


def test_the_rows_that_would_settle_an_open_verdict():
    verdict, _, rows = decide(Gain(0.0, 0.02, 1.0), 0.01, 1000, "it")
    assert (verdict, rows) == ("inconclusive", 15_000)  # 1000 * (1.96 * 0.02 / 0.01) ** 2


def test_class_names_that_look_alike():
    names = ["T-Shirts", "Tshirt", "Fruit & Veg", "Veg and Fruits", "Electronics", "Electornics"]
    others = [
        "Men's Shoes",
        "Women's Shoes",
        "Shirts",
        "Skirts",
        "Category 11",
        "Category 12",
        "<=50K",
        ">50K",
    ]
    assert name_variants(names + others) == [
        ["Electornics", "Electronics"],
        ["Fruit & Veg", "Veg and Fruits"],
        ["T-Shirts", "Tshirt"],
    ]


def test_python_takes_the_command_lines_options_for_ambiguous_cells():
    table = make_catalog(300, boundary="linear").assign(added=range(300))
    table["weight_kg"] = [f"{1 + weight:.3f}".replace(".", ",") for weight in table["weight_kg"]]
    with pytest.raises(CatalogError, match="ambiguous"):
        compare(table, effort="fast")
    columns = compare(table, effort="fast", decimal=",", time="added").profile.columns
    assert next(each.range for each in columns if each.name == "weight_kg")[1] < 50

import numpy as np
import pytest
from sklearn import metrics
from smartcart.catalog import CatalogClassifier
from smartcart.catalog.model.calibration import fit_votes
from smartcart.catalog.model.scorecard import Answers, Tally
from smartcart.catalog.review.precision import precision_rule
from smartcart.data import make_catalog
from smartcart.data.labels.taxonomy import deepest_safe, levels_of


@pytest.mark.parametrize("repeats", [1, 5])
def test_a_threshold_misses_its_precision_in_at_most_one_run_in_twenty(repeats):
    random, misses, coverage = np.random.default_rng(0), 0, []
    for _ in range(300):
        confidence = random.uniform(0.6, 1, 800)
        right = random.random(800) < confidence
        rule = precision_rule(
            *(np.repeat(a, repeats) for a in (confidence, right, np.arange(800))), 0.9
        )
        misses += (rule.threshold + 1) / 2 < 0.9  # the true precision above that threshold
        coverage.append(rule.coverage)
    assert misses <= 15
    assert np.median(coverage) > 0.3


def test_a_few_errors_at_the_top_do_not_end_the_search():
    confidence, right = np.linspace(0.999, 0.6, 4000), np.arange(4000) >= 8
    assert precision_rule(confidence, right, np.arange(4000), 0.95).coverage == 1


@pytest.mark.parametrize(("rows", "is_reachable"), [(58, False), (59, True)])
def test_95_percent_needs_59_rows_without_an_error(rows, is_reachable):
    rule = precision_rule(np.full(rows, 0.99), np.ones(rows, bool), np.arange(rows), 0.95)
    assert rule.is_reachable == is_reachable


def test_the_precision_holds_on_new_products():
    table, new = make_catalog(6000), make_catalog(20_000, seed=1)
    model = CatalogClassifier(precision=0.95, effort="fast").fit(
        table.iloc[:, :5], table["category"]
    )
    labelled = model.label(new)
    alone = ~labelled["needs_review"]
    assert (labelled["predicted"] == new["category"])[alone].mean() >= 0.95
    assert 0.5 < alone.mean() < 0.9


def test_votes_recover_the_true_mixture():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, 20_000, 4)).astype(np.float32)
    labels = (2 * scores[0] + 0.5 * scores[1] + random.gumbel(size=(20_000, 4))).argmax(axis=1)
    np.testing.assert_allclose(fit_votes(scores, labels)[0], [2, 0.5, 0], atol=0.06)


@pytest.mark.parametrize("classes", [2, 7])
def test_scores_added_in_chunks_match_scikit_learn(classes):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet(np.ones(classes), 900)
    labels = (np.log(probabilities) + 2 * random.gumbel(size=probabilities.shape)).argmax(axis=1)
    tally, (predicted, confidence) = Tally(list("abcdefg")[:classes]), Answers.of(probabilities)
    for rows in np.array_split(np.arange(900), 4):
        tally.add(labels[rows], Answers.of(probabilities[rows]), str)
    card, tenth = tally.scorecard(), (confidence * 10).astype(int)
    assert card.accuracy == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert card.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert card.calibration_error == pytest.approx(
        np.abs(np.bincount(tenth, (labels == predicted) - confidence)).sum() / 900
    )
    assert card.mistakes[0].confidence == confidence[labels != predicted].max()
    if classes == 2:
        assert card.roc_auc == pytest.approx(
            metrics.roc_auc_score(labels, probabilities[:, 1]), abs=1e-4
        )


def test_the_deepest_safe_branch_of_a_taxonomy():
    levels = levels_of(
        ["Home > Kitchen > Knives", "Home > Kitchen > Pans", "Home > Garden", "Toys > Dolls"]
    )
    probabilities = np.array([[0.5, 0.45, 0.05, 0], [0.3, 0.2, 0.45, 0.05], [0.2, 0.2, 0.1, 0.5]])
    assert deepest_safe(probabilities, levels, 0.9).tolist() == ["Home > Kitchen", "Home", ""]
    assert not levels_of(["Tea/Coffee", "Bread", "Milk"])

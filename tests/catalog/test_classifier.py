import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from smartcart.backend import select_device
from smartcart.catalog import CatalogClassifier
from smartcart.catalog.model.member import flattened
from smartcart.catalog.model.recipes import search_space
from smartcart.catalog.train.jobs import Job, JobRunner
from smartcart.catalog.train.training_set import TrainingSet
from smartcart.data import CatalogError, CatalogWarning, SyntheticCatalog, make_catalog
from smartcart.data.columns.options import ColumnOptions
from smartcart.data.dataset import spec
from smartcart.data.dataset.dataset import Dataset
from smartcart.data.features.features import Detail, Features
from smartcart.data.files.source import TableSource
from smartcart.data.labels.target import Target
from smartcart.data.values.conventions import Conventions


def fit(table, **settings):
    return CatalogClassifier(**settings).fit(table.drop(columns="category"), table["category"])


def accuracy(model, table):
    return (model.predict(table) == table["category"]).mean()


def test_it_nears_the_best_possible_and_reports_its_accuracy_honestly(classifier, new_products):
    best = SyntheticCatalog(6, text=True).best_accuracy()
    assert best - 0.07 < accuracy(classifier, new_products) < best + 0.01
    assert classifier.accuracy_ == pytest.approx(accuracy(classifier, new_products), abs=0.04)


def test_numbers_alone_near_the_best_possible():
    model = fit(make_catalog(3000))
    assert accuracy(model, make_catalog(5000, seed=1)) > SyntheticCatalog().best_accuracy() - 0.02


@pytest.mark.parametrize("model", ["logistic", "logistic_binned", "perceptron"])
def test_the_linear_models_learn(products, new_products, model):
    assert accuracy(fit(products, model=model), new_products) > 0.8


def test_repeated_products_with_random_labels_score_as_chance():
    table = make_catalog(500, text=True, noise=1.0)
    assert fit(pd.concat([table] * 4)).accuracy_ < 0.45


def test_probabilities_labels_and_confidence_agree(classifier, new_products):
    probabilities, labelled = (
        classifier.predict_proba(new_products),
        classifier.label(new_products, top=2),
    )
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert (
        classifier.classes_[probabilities.argmax(axis=1)] == classifier.predict(new_products)
    ).all()
    assert (labelled["predicted"] == labelled["suggestion_1"]).all()
    np.testing.assert_allclose(labelled["confidence"], probabilities.max(axis=1), atol=1e-4)
    np.testing.assert_allclose(
        labelled["suggestion_2_confidence"], np.sort(probabilities)[:, -2], atol=1e-4
    )
    assert labelled["needs_review"].equals(labelled["review_reason"] != "")
    unsure = labelled["confidence"] < 0.5
    assert labelled["needs_review"][unsure].all()
    assert not (labelled["review_reason"][~unsure] == "low confidence").any()
    assert labelled["needs_review"][~unsure].mean() < 0.04
    assert abs(labelled["confidence"].mean() - accuracy(classifier, new_products)) < 0.04


def test_a_rows_answer_depends_on_neither_its_neighbours_nor_the_columns_order(
    classifier, new_products
):
    expected = classifier.predict_proba(new_products)
    reworded = new_products[7:8].iloc[:, ::-1].rename(columns=str.upper).astype("str")
    np.testing.assert_allclose(classifier.predict_proba(reworded), expected[7:8], atol=1e-5)
    assert classifier.predict(new_products[:0]).shape == (0,)


def test_looking_words_up_once_gives_the_inputs_that_training_saw(classifier, new_products):
    labeller = classifier.labeller()
    features = labeller.model.ensemble.features
    encoded = features.transform(labeller.schema.records(new_products, Conventions()))
    flat = encoded._replace(sparse=flattened(encoded).sparse, pieces=[])
    np.testing.assert_allclose(
        labeller.scorer.scores(encoded), labeller.scorer.scores(flat), atol=1e-4
    )


def test_one_seed_gives_one_catalog_network_on_every_backend(other_xp, products):
    dataset = Dataset.read(TableSource(products[:200]), Target("category"), ColumnOptions())
    part = dataset.whole
    training_set = TrainingSet(part, Features.fit(part.sample.records, Detail.VALUES), dataset.spec)
    recipe = replace(
        search_space("mlp", "balanced", dataset.spec.schema)[0][0], hidden=(8,), steps=20
    )
    expected, actual = (
        JobRunner(device, 0).train([Job("job", training_set, recipe)])[0]
        for device in (select_device("cpu"), other_xp.device("float32"))
    )
    np.testing.assert_allclose(actual.losses, expected.losses, atol=1e-4)
    np.testing.assert_allclose(
        actual.member.weights.coefs[1], expected.member.weights.coefs[1], atol=1e-3
    )


def test_a_row_with_nothing_to_go_on_needs_review(products):
    model = fit(products[["title", "brand", "category"]])
    rows = pd.DataFrame(
        {
            "title": ["", "qqqq zzzz", "<br>", "laptop", "laptops"],
            "brand": [None, "new", "", "", ""],
        }
    )
    labelled = model.label(rows)
    assert labelled["confidence"][:3].tolist() == [0, 0, 0]
    assert labelled["needs_review"][:3].all()
    assert labelled["predicted"][3:].tolist() == ["Electronics"] * 2


def test_explanations_name_the_telling_word(classifier, new_products):
    rows = new_products[
        new_products["title"].str.contains("laptop") & (new_products["category"] == "Electronics")
    ]
    assert classifier.label(rows, explain=True)["explanation"].str.contains('"laptop"').mean() > 0.9


@pytest.mark.parametrize(
    "nouns", [("咖啡", "衬衫"), ("قهوة", "قميص"), ("กาแฟ", "เสื้อ"), ("КОФЕ", "Рубашка")]
)
def test_text_in_any_script_spaced_or_not(nouns):
    titles = [f"{nouns[n % 2]}{chr(ord(nouns[0][0]) + n % 5)}{n}" for n in range(200)]
    model = fit(pd.DataFrame({"title": titles, "category": ["a", "b"] * 100}), effort="fast")
    assert model.predict(pd.DataFrame({"title": [noun.lower() for noun in nouns]})).tolist() == [
        "a",
        "b",
    ]


def test_labels_keep_their_type_and_gaps_are_left_out(products):
    numbers = pd.Series(pd.factorize(products["category"])[0] * 5, dtype="Int64").mask(
        products.index < 10
    )
    with pytest.warns(CatalogWarning, match="10 of 1,500 rows have no label"):
        model = fit(products.assign(category=numbers), effort="fast")
    assert model.classes_.tolist() == [0, 5, 10, 15, 20, 25]
    assert model.predict(products).dtype == model.label(products)["predicted"].dtype == np.int64


def test_tiny_catalogs_and_one_row_classes():
    table = pd.DataFrame(
        {
            "title": ["red shirt", "blue shirt", "green tea", "black tea", "usb cable"],
            "category": list("AABBC"),
        }
    )
    assert fit(table).predict(table).tolist() == list("AABBC")


def test_a_missing_column_is_named(classifier, new_products):
    with pytest.raises(CatalogError, match='"price"'):
        classifier.predict(new_products.drop(columns="price"))


def test_it_works_with_scikit_learn_and_plain_arrays(products):
    X, y = products.select_dtypes("number").to_numpy(), products["category"].to_numpy()
    assert cross_val_score(CatalogClassifier(effort="fast"), X, y, cv=2).min() > 0.6


def test_threads_share_one_model(classifier, new_products):
    model, parts = (
        pickle.loads(pickle.dumps(classifier)),
        [new_products[n::4] for n in range(4)] * 6,
    )
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(model.predict_proba, parts))
    for part, result in zip(parts, results, strict=True):
        np.testing.assert_array_equal(result, classifier.predict_proba(part))


def test_a_sorted_catalog_streamed_from_disk_trains_as_well(monkeypatch, new_products):
    table = make_catalog(8000, 6, text=True, seed=2)
    in_memory = accuracy(fit(table), new_products)
    monkeypatch.setattr(spec, "SAMPLE_ROWS", 2000)
    table = table.sort_values("category")
    assert (
        Dataset.read(TableSource(table), Target("category"), ColumnOptions()).whole.store.blocks
        == 4
    )
    assert accuracy(fit(table), new_products) > in_memory - 0.01


def test_it_learns_a_new_class_and_keeps_the_old_ones(products, new_products):
    is_new, test_is_new = products["category"] == "Grocery", new_products["category"] == "Grocery"
    model = fit(products[~is_new])
    before = accuracy(model, new_products[~test_is_new])
    model.set_params(warm_start=True).fit(
        products[is_new].drop(columns="category"), products["category"][is_new]
    )
    assert accuracy(model, new_products[test_is_new]) > 0.8
    assert accuracy(model, new_products[~test_is_new]) > before - 0.05


def test_it_learns_corrections(products):
    model = fit(products, warm_start=True)
    laptops = products[products["title"].str.contains("laptop")].assign(category="Apparel")
    assert accuracy(model.fit(laptops.drop(columns="category"), laptops["category"]), laptops) > 0.9


def update(model, table):
    return model.set_params(warm_start=True).fit(table.drop(columns="category"), table["category"])


def test_an_update_is_never_scored_on_rows_that_the_model_had_learnt():
    old, new = (
        make_catalog(rows, 6, text=True, noise=0.3, seed=seed)
        for seed, rows in enumerate([2000, 600])
    )
    model = update(fit(old).set_params(precision=0.95), pd.concat([old, new]))
    assert model.accuracy_ < SyntheticCatalog(6, True, noise=0.3).best_accuracy() + 0.1
    assert model.label(new)["needs_review"].all()


@pytest.mark.parametrize("count", [1, 300])
def test_a_list_of_errors_does_not_upset_the_confidence(classifier, new_products, count):
    others = make_catalog(4000, 6, text=True, seed=5)
    errors = others[classifier.predict(others) != others["category"]][:count]
    with pytest.warns(CatalogWarning, match="score no longer applies"):
        model = update(pickle.loads(pickle.dumps(classifier)), errors)
    assert model.label(new_products)["confidence"].mean() == pytest.approx(
        accuracy(model, new_products), abs=0.1
    )


def test_useless_titles_do_not_hide_a_telling_column():
    random = np.random.default_rng(0)
    kinds = random.integers(0, 12, 900)
    titles = [
        " ".join("".join(random.choice(list("abcdefghij"), 5)) for _ in range(3)) for _ in kinds
    ]
    table = pd.DataFrame(
        {"title": titles, "brand": [f"b{kind}" for kind in kinds], "category": kinds // 3}
    )
    assert accuracy(fit(table[:400]), table[400:]) > 0.97


def test_streaming_keeps_the_words_of_rare_classes(monkeypatch):
    monkeypatch.setattr(spec, "SAMPLE_ROWS", 1000)
    words = ["".join(word) for word in np.random.default_rng(0).choice(list("cjqwxyh"), (40, 7))]
    rare = pd.DataFrame(
        {
            "title": [f"{word} {size}" for word in words for size in range(8)],
            "category": np.repeat(words, 8),
        }
    )
    model = fit(pd.concat([make_catalog(8000, text=True)[["title", "category"]], rare]))
    assert (model.predict(pd.DataFrame({"title": words})) == words).mean() > 0.95

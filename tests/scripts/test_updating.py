"""train --from, and evaluate on products that a model has seen."""

from pathlib import Path

import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier, load, save
from smartcart.data import make_catalog


def test_an_update_keeps_the_columns_order_the_steps_and_the_settings(shell, new_products):
    shell.ok("train shop.csv --out m0 --model logistic --effort fast --ignore rating")
    new_products[:100].iloc[:, ::-1].to_csv("more.csv", index=False)
    shell.ok("train more.csv --from m0 --out m1")
    shell.ok("train more.csv --from m1 --out m2 --model logistic --ignore Rating")
    first, last = load("m0"), load("m2")
    assert (last.model, last.effort, last.ignore) == ("logistic", "fast", ("Rating",))
    assert load("m1").get_params() == first.get_params()
    assert [m.recipe for m in last.trained_.ensemble.members] == [
        m.recipe for m in first.trained_.ensemble.members
    ]
    new_products.drop(columns="category").to_csv("bare.csv", index=False, header=False)
    shell.ok("predict m2 bare.csv --out out.csv")
    assert (pd.read_csv("out.csv", header=None).iloc[:, -4] == last.predict(new_products)).all()


@pytest.mark.parametrize(
    ("option", "own"),
    [
        ("--model logistic", "--model mlp"),
        ("--effort best", "--effort balanced"),
        ("--ignore price", '"price"'),
        ("--type price=category", '"price" as number'),
    ],
)
def test_a_conflicting_setting_is_refused(shell, option, own):
    assert own in shell.refusal(f"train new.csv --from shop.smartcart --out later {option}")
    assert not Path("later").exists()


def test_another_column_cannot_become_the_target(shell):
    assert 'predicts "category"' in shell.refusal(
        "train new.csv --from shop.smartcart --out m --target brand"
    )


def test_evaluate_does_not_count_on_a_suspect(shell, stock):
    for name, table in ("in", stock(800)), ("later", stock(800, seed=1)):
        table.assign(tags=table["category"] + " " + table["title"]).to_csv(
            f"{name}.csv", index=False
        )
    shell.ok("train in.csv --out model --effort fast")
    found = shell.json("evaluate model later.csv")
    assert found["accuracy"] < 0.76 < 0.8 < found["accuracy_with_suspects"]


def test_integer_classes_stay_integers(shell):
    table = make_catalog(600).replace({"Apparel": "9", "Grocery": "10", "Electronics": "2"})
    old = table[table["category"] != "2"]
    save(CatalogClassifier(effort="fast").fit(old.iloc[:, :5], old["category"].astype(int)), "m0")
    table.to_csv("more.csv", index=False)
    shell.ok("train more.csv --from m0 --out m1")
    assert load("m1").classes_.tolist() == [2, 9, 10]


def test_a_narrow_batch_gets_no_score_and_no_guarantee(shell, new_products):
    assert shell.json("train shop.csv --out m0 --precision 0.9 --effort fast")["coverage"] > 0.5
    narrow = new_products[new_products["category"].isin(["Grocery", "Apparel"])]
    narrow.to_csv("narrow.csv", index=False)
    assert "%" not in shell.ok("train narrow.csv --from m0 --out m1 --report page.html").out
    assert "has no score" in Path("page.html").read_text("utf-8")
    found = shell.json("train narrow.csv --from m0 --out m1")
    assert [found[name] for name in ("accuracy", "interval", "threshold")] == [None] * 3
    make_catalog(1500, 6, text=True, seed=7).to_csv("broad.csv", index=False)
    found = shell.json("train broad.csv --from m1 --out m2")
    delivered = shell.json("evaluate m2 new.csv")
    assert found["accuracy"] == pytest.approx(delivered["accuracy"], abs=0.04)
    assert delivered["precision"] >= found["precision"] == 0.9


def test_evaluate_sets_aside_seen_products_and_their_variants(shell, stock):
    def in_colours(table, *colours):
        return pd.concat([table.assign(title=table["title"] + f" {c}") for c in colours])

    old, new = stock(300), in_colours(stock(200, seed=1), "rojo", "azul")
    seen = pd.concat(
        [in_colours(old[:200], "rojo", "azul"), in_colours(old[200:], "azul", "verde")]
    )
    seen.to_csv("in.csv", index=False)
    new.to_csv("unseen.csv", index=False)
    pd.concat([in_colours(old, "verde"), new]).to_csv("mixed.csv", index=False)
    shell.ok("train in.csv --out model --effort fast")
    found = shell.json("evaluate model mixed.csv")
    assert (found["rows"], found["products"], found["set_aside"]) == (400, 200, 300)
    assert found["accuracy"] == shell.json("evaluate model unseen.csv")["accuracy"]
    assert "300 row(s) are set aside" in shell.ok("evaluate model mixed.csv").out
    assert "no new products" in shell.ok("evaluate model in.csv --report page.html").out
    assert shell.json("evaluate model in.csv")["accuracy"] is None
    assert shell.json("evaluate model in.csv --include-seen")["rows"] == 600


def test_a_few_products_get_an_interval_and_no_figure(shell):
    titles = [f"{noun} {n}{n}" for n in range(10) for noun in ("tea", "shirt")]
    pd.DataFrame({"title": titles, "category": ["a", "b"] * 10}).to_csv("in.csv", index=False)
    shown = shell.ok("train in.csv --out model --effort fast").out
    assert "too few products" in shown
    assert "labels 100" not in shown

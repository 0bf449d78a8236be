"""The command line, on files as shops export them."""

import csv
import io
import json
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier
from smartcart.data.labels.target import Target

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")


@pytest.fixture
def pipe(monkeypatch):
    return lambda raw: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))


def test_a_dash_is_standard_input_and_output(shell, pipe, new_products):
    shell.ok("predict shop.smartcart new.csv --out out.csv")
    pipe(Path("new.csv").read_bytes())
    result = shell.ok("predict shop.smartcart - --out - --json")
    assert result.out == Path("out.csv").read_text()
    assert json.loads(result.err)["rows"] == len(new_products)
    pipe(new_products[:5].to_json(orient="records").encode())
    found = json.loads(shell.ok("predict shop.smartcart - --out -").out)
    assert [each["predicted"] for each in found] == pd.read_csv("out.csv")["predicted"][:5].tolist()
    pipe(b"")
    assert "standard input: It is empty" in shell.refusal("inspect -")
    assert "Only one" in shell.refusal("predict shop.smartcart new.csv --out - --review -")
    assert "Only a table" in shell.refusal("train shop.csv --out -")


def test_the_review_file_is_written_like_the_input(shell, new_products):
    table = (
        new_products[:200].assign(a="- café", b="x").rename(columns={"a": "Image", "b": "Image"})
    )
    table.to_csv("in.csv", sep="|", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    shell.ok("predict shop.smartcart in.csv --out out.csv --review review.csv")
    lines = Path("in.csv").read_bytes().splitlines()
    header, *rows = Path("review.csv").read_bytes().split(b"\r\n")[:-1]
    assert header.startswith(lines[0] + b"|predicted|")
    assert rows
    assert all(row.startswith(tuple(lines[1:])) for row in rows)


def test_nested_json_goes_from_training_to_labels_in_its_own_shape(shell, stock):
    products = [
        {"name": {"en": title}, "confidence": {"stock": 1}, "category": {"name": label}}
        for title, label in stock(200).to_numpy()
    ]
    Path("in.json").write_text(json.dumps({"products": products}))
    shell.ok("train in.json --target category.name --effort fast --out nested.smartcart")
    shell.ok("predict nested.smartcart in.json --out out.json")
    found = json.loads(Path("out.json").read_text())["products"]
    assert [{key: each[key] for key in products[0]} for each in found] == products
    assert np.mean([each["predicted"] == each["category"]["name"] for each in found]) > 0.6


def test_mysqls_null_is_no_class(shell, stock):
    with Path("in.csv").open("w") as file:
        file.write('"title","category"\n')
        for row, (title, label) in enumerate(stock(100).to_numpy()):
            file.write(f'"{title} 12\\", boxed",' + ("\\N\n" if row < 15 else f'"{label}"\n'))
    found = shell.json("inspect in.csv")
    assert (found["rows"], found["labelled_rows"], len(found["classes"])) == (100, 85, 6)


def test_a_label_in_several_unicode_forms_is_one_class(shell):
    forms = ["Café", "Café", unicodedata.normalize("NFD", "Café"), "Ｃａｆé", "TV", "TV", "ＴＶ"]
    with Path("in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["title", "category"], *enumerate(forms * 3)])
    assert shell.json("inspect in.csv")["classes"] == {"Café": 12, "TV": 9}


def test_an_older_models_two_forms_of_a_label_stay_apart():
    assert list(map(Target("category", ("TV", "ＴＶ")).number_of, ["TV", "ＴＶ"])) == [0, 1]


@pytest.mark.parametrize("leak", [False, True])
def test_attributes_in_one_cell_are_learnt_from_unless_they_hold_the_label(stock, leak):
    random, titles = np.random.default_rng(0), stock(600)["title"]
    material = random.integers(0, 12, 600)
    labels = pd.Series(material % 4).map("class{}".format)
    attributes = [
        f"material=m{each}x,width={random.integers(99)}" + f",category_id={each % 4}" * leak
        for each in material
    ]
    table = pd.DataFrame({"attributes": attributes, "wording": titles})
    model = CatalogClassifier(effort="fast").fit(table, labels)
    (column,) = (each for each in model.columns_ if each.name == "attributes")
    assert (column.kind, column.used) == ("attributes", not leak)
    assert model.accuracy_ < 0.4 if leak else model.accuracy_ > 0.97


def test_a_table_with_a_repeated_column_name_fits_and_predicts(products):
    table = products[["price", "weight_kg", "rating"]][:300]
    repeated, labels = (
        table.set_axis(["price", "price", "Price"], axis=1),
        products["category"][:300],
    )
    model = CatalogClassifier("logistic", effort="fast").fit(repeated, labels)
    names = [column.name for column in model.columns_]
    assert (
        model.predict_proba(repeated) == model.predict_proba(table.set_axis(names, axis=1))
    ).all()

import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from smartcart.catalog import load
from smartcart.data import make_catalog, read_catalog


def test_the_main_job_gives_the_same_model_as_python(shell, classifier, new_products):
    trained = shell.json("train shop.csv --out new.smartcart")
    scored = shell.json("evaluate new.smartcart new.csv --include-seen")
    shell.ok("predict new.smartcart new.csv --out labelled.csv")
    labelled = pd.read_csv("labelled.csv", keep_default_na=False)
    assert trained["accuracy"] == classifier.accuracy_
    assert labelled.iloc[:, :-4].equals(new_products)
    assert labelled.iloc[:, -4:].equals(classifier.label(new_products))
    assert (scored["rows"], scored["accuracy"]) == (
        3000,
        (labelled["predicted"] == labelled["category"]).mean(),
    )


def test_inspect(shell, products):
    table = products.assign(
        url="https://shop.example/x", price=products["price"].mask(products.index < 3)
    )
    table.assign(category=table["category"].mask(table.index >= 1490)).to_csv("in.csv", index=False)
    found = shell.json("inspect in.csv --type rating=category")
    columns = {column["name"]: column for column in found["columns"]}
    assert (found["rows"], found["labelled_rows"]) == (1500, 1490)
    assert found["classes"] == table["category"][:1490].value_counts().to_dict()
    assert [columns[name]["kind"] for name in ("title", "brand", "rating", "url")] == [
        "text",
        "category",
        "category",
        "id",
    ]
    assert [columns["price"][key] for key in ("missing", "min", "max")] == [
        3,
        table["price"].min(),
        table["price"].max(),
    ]
    assert [name for name, column in columns.items() if not column["used"]] == ["category", "url"]


def test_a_file_from_another_locale_gets_the_same_labels(shell, new_products, classifier):
    table = new_products.iloc[:, ::-1].rename(columns=str.title).assign(predicted="mine")
    table.to_csv("in.csv", sep=";", decimal=",", encoding="utf-16", index=False)
    assert '"predicted_2"' in shell.ok("predict shop.smartcart in.csv --out out.xlsx").err
    labelled = pd.read_excel("out.xlsx")
    assert (labelled["predicted"] == "mine").all()
    assert (labelled["predicted_2"] == classifier.predict(new_products)).all()


def test_files_without_a_header(shell, products, new_products):
    products.iloc[:, ::-1].to_csv("in.csv", index=False, header=False)
    new_products.iloc[:, -2::-1].to_csv("bare.csv", index=False, header=False)
    shell.ok("train in.csv --target 1 --out model --effort fast")
    assert shell.json("evaluate model in.csv --include-seen")["rows"] == 1500
    assert "predicted, confidence," in shell.ok("predict model bare.csv --out out.csv").err
    predicted = pd.read_csv("out.csv", header=None).iloc[:, -4]  # it comes back without one
    assert (predicted == new_products["category"]).mean() > 0.8


def test_an_unreadable_row_keeps_its_place_and_needs_review(shell):
    lines = Path("new.csv").read_text().splitlines()
    Path("in.csv").write_text("\n".join([*lines[:5], "a,b,c,d,e,f,g,h,i,j", *lines[5:]]))
    assert (
        "line 6" in shell.ok("predict shop.smartcart in.csv --out out.csv --review doubts.csv").err
    )
    labelled, doubts = pd.read_csv("out.csv"), pd.read_csv("doubts.csv")
    assert (len(labelled), labelled["title"][4], labelled["needs_review"][4]) == (3001, "a", True)
    assert doubts["title"].tolist() == labelled["title"][labelled["needs_review"]].tolist()
    assert "suggestion_3" in doubts
    assert "suggestion_1" not in labelled


def test_many_unseen_values_are_reported(shell, new_products):
    assert shell.ok("predict shop.smartcart new.csv --out out.csv").err == ""
    new_products.assign(brand="Unheard", price=new_products["price"] * 1000).to_csv(
        "in.csv", index=False
    )
    remarks = shell.ok("predict shop.smartcart in.csv --out out.csv").err
    assert '"brand", 100% of the values were never seen' in remarks
    assert '"price"' in remarks


def test_unknown_labels_count_as_wrong(shell, new_products):
    new_products.assign(category="Toys").to_csv("in.csv", index=False)
    assert shell.json("evaluate shop.smartcart in.csv --report page.html")["accuracy"] == 0


def test_paths_are_scored_and_offered_by_level(shell):
    table = make_catalog(2000, 4)
    paths = {"Electronics": "A > x", "Grocery": "A > y", "Apparel": "B > x", "Category 4": "B > y"}
    table.replace(paths).to_csv("in.csv", index=False)
    found = shell.json("train in.csv --out model --effort fast --report page.html")
    assert found["level_accuracies"][0] > found["level_accuracies"][1] == found["accuracy"]
    shell.ok("predict model in.csv --out out.csv")
    labelled = pd.read_csv("out.csv")
    is_unsure = labelled["review_reason"] == "low confidence"
    assert set(labelled["safe_level"][is_unsure]) == {"A", "B"}
    assert labelled["safe_level"][labelled["needs_review"] & ~is_unsure].isna().all()
    assert (labelled["safe_level"] == labelled["predicted"])[~labelled["needs_review"]].all()


def test_an_unreachable_precision_sends_everything_to_review(shell):
    assert (
        "No threshold" in shell.ok("train shop.csv --out model --precision 0.999 --effort fast").out
    )
    assert shell.json("predict model new.csv --out out.parquet")["needs_review"] == 3000


def test_train_from_an_earlier_model(shell):
    before = shell.json("evaluate shop.smartcart shop.csv --include-seen")["accuracy"]
    shell.ok("train new.csv --from shop.smartcart --out later.smartcart")
    assert (
        shell.json("evaluate later.smartcart shop.csv --include-seen")["accuracy"] > before - 0.06
    )


def test_audit_ranks_swapped_labels_first(shell):
    table = make_catalog(4000, 24, text=True, boundary="linear")
    table["was"] = table["category"]
    table.loc[:199, "category"] = table["category"][200:400].to_numpy()
    table.to_csv("in.csv", index=False)
    shell.ok("audit in.csv --out suspects.csv --ignore was --effort fast")
    worst = pd.read_csv("suspects.csv")[:100]
    assert (worst["category"] != worst["was"]).mean() > 0.85
    assert (worst["suggested"] == worst["was"]).mean() > 0.8
    assert worst["title"].tolist() == table["title"][worst["source_row"] - 2].tolist()


def test_compare_without_a_file_says_so(shell):
    assert "generated catalog" in shell.ok("compare --effort fast").out
    found = shell.json("compare --effort fast")
    assert found["verdict"] == "needed"
    assert all(
        found["models"][name]["fit_seconds"] > 0 for name in ("perceptron", "logistic", "mlp")
    )


@pytest.mark.parametrize(
    "name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet", "out.xlsx", "folder"]
)
def test_generate(shell, name):
    shell.ok(f"generate {name} --rows 1e2 --classes 4 --text --seed 3")
    pd.testing.assert_frame_equal(read_catalog(name), make_catalog(100, 4, text=True, seed=3))


def test_scale(shell):
    (size,) = shell.json("scale --rows 1e3 --effort fast --plot plot.png")["sizes"]
    assert size["rows"] == 1000
    assert size["accuracy"] > 0.8
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_text_stays_text_in_the_terminal(shell):
    Path("in.csv").write_text("[bold]x,category\n" + "1.5,[red]a\x1b[2J\n2.5,:smile:[/]\n" * 5)
    shown = shell.ok("inspect in.csv").out
    assert all(text in shown for text in ("[bold]x", r"[red]a\x1b[2J", ":smile:[/]"))


def test_help_imports_nothing_heavy():
    code = (
        "import sys, smartcart.scripts.app; sys.exit(bool({'numpy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_digits_demo_reproduces_the_textbook(shell):
    found = shell.json("demo digits")
    assert (found["parameters"], found["epochs"], found["test_accuracy"]) == (4810, 164, 0.98)


def test_the_sigmoid_demo_is_no_better_than_a_linear_model(shell):
    accuracies = {
        name: model["accuracy"] for name, model in shell.json("demo sigmoid")["models"].items()
    }
    assert 0.67 <= accuracies["sigmoid"] <= 0.69
    assert accuracies["logistic"] == 0.675
    assert accuracies["relu"] > 0.87


def test_the_lab_demo(shell):
    shown = shell.ok("demo lab --report page.html").out
    assert all(
        part in shown for part in ("loss", "against price", "predicted", "Recall", "Perceptron")
    )
    assert "Neural network" in Path("page.html").read_text("utf-8")


def test_the_neuron_demo_reads_folders_of_images(shell):
    from PIL import Image

    for number in range(20):
        colour = ("red", "blue")[number % 2]
        Path("images", colour).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 50), colour).save(f"images/{colour}/{number}.png")
    found = shell.json("demo neuron --data images")
    assert (found["costs"][0], len(found["costs"]), found["test_accuracy"]) == (
        pytest.approx(np.log(2)),
        20,
        1,
    )


def test_the_tiny_demo_reports_its_collapse_on_many_pixels(shell):
    iris = shell.json("demo tiny")
    assert (iris["train_accuracy"], iris["test_accuracy"], iris["collapsed"]) == (1, 1, [])
    random = np.random.default_rng(0)
    digits = random.choice([5, 1, 2], 150)
    pixels = random.integers(0, 120, (150, 200)) + 120 * (
        (digits == 5)[:, None] == (np.arange(200) < 100)
    )
    pd.DataFrame(np.c_[pixels, digits]).to_csv("in.csv", index=False, header=False)
    found = shell.json("demo tiny --data in.csv")
    assert found["collapsed"] == ["tiny"]
    assert found["models"]["small start"]["accuracy"] == 1


def test_python_reads_a_new_file_as_the_command_does(shell):
    rows = np.arange(400)
    sizes, grams = (
        np.array(["1L", "500ml", "big", "XL", "tiny", "huge"])[rows % 6],
        100 + rows * 37 % 1900,
    )
    labels = np.char.add(sizes, (grams > 1000).astype(str))
    pd.DataFrame({"size": sizes, "weight": grams, "category": labels}).to_csv("in.csv", index=False)
    Path("later.csv").write_text("size,weight\n1L,250 g\n500ml,1750 g\n")
    shell.ok("train in.csv --out model --use size")
    shell.ok("predict model later.csv --out out.csv")
    expected = ["1LFalse", "500mlTrue"]
    assert pd.read_csv("out.csv")["predicted"].tolist() == expected
    assert load("model").predict(read_catalog("later.csv")).tolist() == expected


def test_nested_and_exact_parquet_values_pass_through(shell, new_products):
    extra = {
        "nested": pa.array([{"a": 2**53 + 1}, None]),
        "pairs": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        "cost": pa.array([Decimal("1.10"), None]),
        "day": pa.array([date(2024, 1, 31), None]),
    }
    table = pa.table(new_products[:2].to_dict("list") | extra)
    pq.write_table(table, "in.parquet")
    for ending in "csv", "xlsx", "parquet":
        shell.ok(f"predict shop.smartcart in.parquet --out out.{ending}")
    assert pq.read_table("out.parquet", columns=table.column_names).to_pylist() == table.to_pylist()
    assert [column["kind"] for column in shell.json("inspect in.parquet")["columns"][-2:]] == [
        "number",
        "date",
    ]


def test_train_and_inspect_count_the_same_missing_values(shell):
    table = make_catalog(200, text=True).astype("str")
    table.loc[:9, "price"], table.loc[:4, "brand"], table.loc[5:6, "brand"] = "N/A", " ", "?"
    table.to_csv("in.csv", index=False)
    for line in "inspect in.csv", "train in.csv --out model --effort fast":
        missing = {column["name"]: column["missing"] for column in shell.json(line)["columns"]}
        assert (missing["price"], missing["brand"], missing["title"]) == (10, 7, 0)


def test_a_bad_option_is_not_blamed_on_the_file(shell):
    shell.ok("generate in.csv --rows 50")
    assert shell.refusal("train in.csv --out model --precision 95").startswith("Error: The prec")

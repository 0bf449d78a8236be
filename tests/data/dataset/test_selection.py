import numpy as np
import pandas as pd
import pytest
from smartcart.data import CatalogError
from smartcart.data.columns.inference import infer_kind
from smartcart.data.columns.options import ColumnOptions
from smartcart.data.dataset.dataset import Dataset
from smartcart.data.files.source import TableSource
from smartcart.data.labels.target import Target

random = np.random.default_rng(0)
ROWS = 600


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("", np.arange(ROWS), "id"),
        ("n", random.permutation(3 * ROWS)[:ROWS], "id"),
        ("ProductID", random.integers(0, 20, ROWS), "id"),
        ("a", random.integers(10**12, 10**13, ROWS), "id"),
        ("a", [f"{n:x}0" for n in random.integers(2**60, 2**61, ROWS)], "id"),
        ("a", [f"https://shop.example/{n % 3}" for n in range(ROWS)], "id"),
        ("store_id", random.integers(0, 9, ROWS), "category"),
        ("a", random.choice(["007", "012"], ROWS), "category"),
        (
            "a",
            random.choice(["Home > Big Kitchen Things", "Home > Garden Tools"], ROWS),
            "category",
        ),
        ("price", np.sort(random.integers(1, 5000, ROWS)), "number"),
        ("area", random.integers(20_000, 90_000, ROWS), "number"),
        ("size", [f"{n} ml" if n % 3 else "ask" for n in range(ROWS)], "number"),
        ("a", [f"mug number {n}" for n in range(ROWS)], "text"),
        ("a", [f"咖啡杯{chr(0x4E00 + n)}" for n in range(ROWS)], "text"),
        ("added", random.integers(45_000, 45_300, ROWS), "date"),
        ("a", pd.date_range("2020", periods=ROWS), "date"),
    ],
)
def test_kinds(name, values, kind):
    column = pd.Series(values, name=name)
    assert infer_kind(column).kind == infer_kind(column.astype("str")).kind == kind


@pytest.fixture
def table():
    fine = random.integers(0, 24, ROWS)
    label = fine // 4
    return pd.DataFrame(
        {
            "title": [f"thing{c} model {n}" for n, c in enumerate(label)],
            "brand": [f"maker {chr(65 + n)}" for n in fine],
            "weight": label + random.random(ROWS).round(2) / 2,
            "colour": random.choice(["red", "blue"], ROWS),
            "shelf": [f"shelf {chr(65 + n)}" for n in fine],
            "hall": np.where(label < 3, "east", "west"),
            "ledger": 100 + 7 * label,
            "added": pd.Timestamp("2020")
            + pd.to_timedelta(label * 50 + random.integers(0, 40, ROWS), "D"),
            "category": [f"class {n}" for n in label],
        }
    )


def prepare(table, **choices):
    return Dataset.read(TableSource(table), Target("category"), ColumnOptions(**choices))


def used(dataset):
    return {column.name for column in dataset.spec.schema.used}


def test_columns_that_restate_the_label_are_left_out_and_good_predictors_stay(table):
    assert used(prepare(table)) == {"title", "brand", "weight", "colour"}


def test_a_brand_that_is_the_label_is_left_out(table):
    assert "brand" not in used(prepare(table.assign(brand=table["category"].str.upper())))


def test_repeats_of_a_product_do_not_make_a_column_look_like_a_leak(table):
    table = table.assign(style=[f"style {chr(0x100 + n)}" for n in range(ROWS)])
    assert "style" in used(prepare(pd.concat([table] * 5), types={"style": "category"}))


def test_choices_override(table):
    dataset = prepare(table, ignore=["BRAND"], use=["shelf"], types={"weight": "id"})
    assert used(dataset) == {"title", "colour", "shelf"}
    with pytest.raises(CatalogError, match='Did you mean "shelf"'):
        prepare(table, ignore=["shelff"])


def sides(dataset):
    held, rest = dataset.whole.split(0.3, seed=1)
    assert held.rows + rest.rows == dataset.whole.rows
    assert 0.2 < held.rows / dataset.whole.rows < 0.4
    return (set((part.sample.places - 1) % ROWS) for part in (held, rest))


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (
            lambda t: t.assign(
                sku=np.arange(2 * ROWS) % ROWS, title=t["title"] + np.repeat(["", " new"], ROWS)
            ),
            '"sku"',
        ),
        (
            lambda t: t.assign(
                title=[*t["title"][:ROWS], *("<b>" + t["title"][ROWS:].str.upper() + "!")]
            ),
            '"title"',
        ),
        (lambda t: t.drop(columns="title"), "identical features"),
    ],
)
def test_repeats_stay_on_one_side(table, change, rule):
    dataset = prepare(change(pd.concat([table, table], ignore_index=True)))
    held, rest = sides(dataset)
    assert rule in dataset.spec.split_rule
    assert not held & rest


def test_an_order_number_is_not_a_product_key(table):
    assert prepare(table.assign(order_id=np.arange(ROWS) // 3)).spec.key.identifier is None


def test_explicit_groups_and_times(table):
    held, rest = sides(prepare(table, group="brand"))
    assert not set(table["brand"][list(held)]) & set(table["brand"][list(rest)])
    held, rest = prepare(table, time="added").whole.split(0.2, None)
    assert (
        table["added"][held.sample.places - 1].min() > table["added"][rest.sample.places - 1].max()
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Collection_Title", lambda table: table["category"]),
        ("Warengruppe", lambda table: 100 * (table["ledger"] - 99) + table.index % 5),
        ("supplier_category", lambda table: table["shelf"]),
        ("sub", lambda table: table["shelf"].mask(table.index % 3 == 0, "NULL")),
        ("subcategory", lambda table: table["shelf"].mask(table.index % 50 == 0, "shelf A")),
        ("MATNR", lambda table: 1000 * table["ledger"] + 7 * table.index),
    ],
)
def test_leaks_in_other_forms(table, name, values):
    assert name not in used(prepare(table.assign(**{name: values})))


def test_names_that_merely_mention_an_identifier_are_features(table):
    names = {"title": "SKU Name", "weight": "Price per SKU", "colour": "Handle Material"}
    assert set(names.values()) <= used(prepare(table.rename(columns=names)))


@pytest.mark.parametrize(
    ("endings", "extra"),
    [
        (["", " - Petite", " - Tall"], {}),
        ([" S", " M", " XL"], {}),
        (
            ["", " one", " two"],
            {
                "SKU": np.arange(3 * ROWS).astype(str),
                "Parent": [""] * ROWS + [*map(str, range(ROWS))] * 2,
            },
        ),
        (["", " one", " two"], {"description": [f"all about item {n}" for n in range(ROWS)] * 3}),
    ],
)
def test_variants_of_a_product_stay_on_one_side(table, endings, extra):
    variants = pd.concat([table.assign(title=table["title"] + ending) for ending in endings])
    held, rest = sides(prepare(variants.assign(**extra)))
    assert not held & rest

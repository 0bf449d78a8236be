from itertools import combinations
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from smartcart.backend.host.word_sets import letters_apart
from smartcart.data import make_catalog
from smartcart.data.columns.options import ColumnOptions
from smartcart.data.dataset import census, spec
from smartcart.data.dataset.dataset import Dataset
from smartcart.data.files.source import TableSource
from smartcart.data.labels.target import Target
from smartcart.data.products.families import family_keys
from smartcart.data.rows.block import Block
from smartcart.data.values.cells import buffers

PRODUCTS = 300


def prepare(table, **choices):
    return Dataset.read(TableSource(table), Target("category"), ColumnOptions(**choices))


def in_file_order(table, **choices):
    block = Block.join(list(prepare(table, **choices).whole))
    return block.take(np.argsort(block.places))


def assert_families_are(table, products, **choices):
    pairs = pd.DataFrame({"family": in_file_order(table, **choices).keys, "product": products})
    assert pairs.groupby("product")["family"].nunique().mean() <= 1.01
    assert pairs["family"].nunique() >= 0.9 * pairs["product"].nunique()


def varied(table, vary):
    return table.assign(title=table["title"].map(vary)).explode("title").astype("str")


random = np.random.default_rng(0)
SHADES = ["".join(word) for word in random.choice(list("jqvwxyz"), (150, 6))]
VARIANTS = {
    "grid": lambda t: [f"{t} - {c} / {s}" for c in ("Rot", "Blau", "Grün") for s in (38, 40, 42)],
    "in front": lambda t: [f"{n} шт. {t}" for n in random.choice(30, 4, replace=False)],
    "inside": lambda t: [t.replace(" ", f" {c} ", 1) for c in ("أحمر", "أزرق", "أسود")],
    "chinese": lambda t: [t + colour for colour in ("红色", "蓝色", "深灰色")],
    "thai": lambda t: [f"{t}เสื้อยืด{colour}" for colour in ("สีแดง", "สีน้ำเงิน", "สีเขียว")],
    "rare shades": lambda t: [f"{t} {c}" for c in random.choice(SHADES, 4, replace=False)],
    "own codes": lambda t: [f"{t} X{n}" for n in random.integers(10**9, size=4)],
    "only some": lambda t: [t, *(f"{t} {c}" for c in SHADES[: 6 * (random.random() < 0.15)])],
    "cut short": lambda t: [f"{t} mit deckel"[:length] for length in (14, 19, 27, 40)],
    "a word less": lambda t: [t + " neu", t, t[8:] + " neu"],
    "misspelt": lambda t: [t, t[:10] + t[11:], t[:-3] + "ü" + t[-2:]],
}


@pytest.mark.parametrize("kind", VARIANTS)
def test_variants_of_any_kind_are_one_family(stock, kind):
    table = varied(stock(PRODUCTS), VARIANTS[kind])
    assert_families_are(table, table.index)


def test_families_span_the_blocks_of_a_streamed_catalog(stock, monkeypatch):
    monkeypatch.setattr(spec, "SAMPLE_ROWS", 2000)
    monkeypatch.setattr(census, "SAMPLE_ROWS", 2000)
    table = varied(stock(1000), VARIANTS["grid"]).sample(frac=1, random_state=0)
    assert prepare(table).whole.store.blocks == 5
    assert_families_are(table, table.index)


@pytest.mark.parametrize("column", ["meta_title", "barcode", "image", "SKU"])
def test_a_bad_key_neither_parts_nor_merges_products(stock, column):
    table = pd.concat([stock(PRODUCTS)] * 3)
    rows = np.arange(len(table))
    values = {
        "meta_title": np.where(rows % 4, "", stock(len(rows), seed=1)["title"]),
        "barcode": [f"{n / 100:.2f}E+12" for n in random.integers(400, 900, len(rows))],
        "image": [f"https://shop.example/{n if n % 2 else 'none'}.jpg" for n in rows],
        "SKU": rows,
    }
    assert_families_are(table.assign(**{column: values[column]}), table.index)


def test_a_group_joins_rows_and_parts_none(stock):
    table = pd.concat([stock(PRODUCTS)] * 2)
    lots = np.append(np.arange(PRODUCTS) // 2, np.arange(PRODUCTS) + 1000)
    assert_families_are(table.assign(lot=lots), table.index // 2, group="lot")


def test_a_code_of_the_class_is_no_identifier():
    table = make_catalog(600, 60, text=True)
    assert_families_are(
        table.assign(group_id=table["category"].map(lambda name: crc32(name.encode()))), table.index
    )


@pytest.mark.parametrize(
    ("kinds", "nouns"),
    [
        ("男士 女士 纯棉 休闲 牛仔 儿童", "衬衫 长裤 外套"),
        ("red_ big_ old_ new_ tiny_ soft_", "tea hat pen"),
    ],
)
def test_short_titles_do_not_make_each_class_one_family(kinds, nouns):
    rows = [(a + b + n, n) for a, b in combinations(kinds.split(), 2) for n in nouns.split()]
    assert len(set(in_file_order(pd.DataFrame(rows, columns=["title", "category"])).keys)) >= 3 * 3


def test_a_brand_is_no_family(stock):
    table = stock(PRODUCTS)
    table["maker"] = table["category"] + random.choice(list("abcdefghij"), PRODUCTS)
    assert_families_are(table, table.index)


@pytest.mark.parametrize("sample_rows", [200, 10_000])
def test_a_family_is_as_old_as_its_first_row(stock, monkeypatch, sample_rows):
    monkeypatch.setattr(spec, "SAMPLE_ROWS", sample_rows)
    table = pd.concat([stock(PRODUCTS)] * 2).assign(day=random.random(2 * PRODUCTS))
    first = table.groupby(level=0)["day"].transform("min")
    np.testing.assert_array_equal(in_file_order(table, time="day").times, first)


def test_rows_that_coincide_by_chance_are_different_products():
    generated = make_catalog(20_000, text=True)
    assert generated["title"].duplicated().mean() > 0.05
    assert len(set(in_file_order(generated).keys)) == len(generated)
    few = pd.DataFrame(random.choice(list("abc"), (600, 3)), columns=["x", "y", "category"])
    assert_families_are(few, few.index)


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 30)), min_size=1, max_size=25))
def test_families_are_the_connected_components(rows):
    signatures = np.array(rows, np.uint64).T.copy()
    touching = np.array([[bool(set(a) & set(b) - {0}) for a in rows] for b in rows])
    expected = connected_components(touching)[1]
    assert pd.factorize(family_keys(signatures))[0].tolist() == expected.tolist()


def edit_distance(left, right):
    row = list(range(len(right) + 1))
    for a in left:
        above, row = row, [row[0] + 1]
        for j, b in enumerate(right):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    return row[-1]


@given(st.lists(st.text("aбвก", max_size=5), min_size=2, max_size=12))
def test_letters_apart_is_the_edit_distance(words):
    one, other = np.indices((len(words),) * 2).reshape(2, -1)
    found = letters_apart(*buffers(pa.array(words, pa.large_string())), one, other)
    assert found.tolist() == [min(edit_distance(a, b), 3) for a in words for b in words]

"""Raw exports as their publishers saved them, and catalogs of variants made from a task."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from smartcart.data import read_catalog


class Catalog(NamedTuple):
    name: str
    X: pd.DataFrame
    y: pd.Series
    products: pd.Series  # which rows are one product, known apart from SmartCart


# For each file: its label, and the column that tells its products apart.
_EXPORTS = {
    "BigBasket.csv": ("Category", "ProductName"),
    "pricerunner_aggregate.csv": ("Category Label", "Cluster ID"),
    "styles.csv": ("articleType", "productDisplayName"),
    "olist_products_dataset.csv": ("product_category_name", None),
    "shopify_fashion.csv": ("Type", "Title"),
    "superstore_semicolon.csv": ("Category", "Product Name"),
    "superstore_excel_formatted.csv": ("Category", "Product Name"),
    "bigmart_train.csv": ("Item_Type", "Item_Identifier"),
    "google_merchant_products-feed.csv": ("Category", "Title"),
    "google_merchant_feed.xml": ("google_product_category", "title"),
    "grocer_products.json": ("category_slug", None),
    "magento_products.csv": ("categories", "description"),
    "woocommerce_export.csv": ("Categories", "Name"),
    "russian_grocery.csv": ("Subcategory", "Title"),
    "suning.csv": ("type", "title"),
    "Telco-Customer-Churn.csv": ("Churn", None),
    "winequality-white.csv": ("quality", None),
    "adult-test.csv": ("column_15", None),
}


def _read(path: Path) -> pd.DataFrame:
    if path.suffix == ".xml":
        return pd.read_xml(path, xpath=".//item", parser="etree", dtype="str")
    return pd.read_json(path) if path.suffix == ".json" else read_catalog(path)


def exports(folder: Path) -> Iterator[Catalog]:
    for name, (target, product) in _EXPORTS.items():
        if path := next(folder.rglob(name), None):
            table = _read(path).dropna(subset=target).reset_index(drop=True)
            X = table.drop(columns=target)
            same = table[[product]] if product else X
            products = pd.util.hash_pandas_object(same.astype("str"), index=False)
            yield Catalog(name, X, table[target], products)


def invented_words(count: int, random: np.random.Generator) -> list[str]:
    return ["".join(word) for word in random.choice(list("abcdefghiklmnoprstu"), (count, 6))]


def _ways_to_vary(random: np.random.Generator) -> dict[str, Callable[[str], list[str]]]:
    shades = invented_words(200, random)

    def some(options: list[str], count: int) -> list[str]:
        return list(random.choice(options, count, replace=False))

    def abridged(title: str) -> str:
        words = title.split()
        del words[random.integers(len(words))]
        return " ".join(words) or title

    def misspelt(title: str) -> str:
        at = random.integers(len(title))
        return title[:at] + title[at + 1 :]

    return {
        "colour and size": lambda title: [
            f"{title} - {colour} / {size}"
            for colour in ("Red", "Blue", "Black")
            for size in ("XS", "S", "M", "L")
        ],
        "Finnish colours": lambda title: [
            f"{title} {colour}" for colour in ("punainen", "sininen", "musta", "vihreä")
        ],
        "Chinese colours": lambda title: [title + colour for colour in ("红色", "蓝色", "黑色")],
        "pack in front": lambda title: [f"Pack of {n} {title}" for n in some([*range(2, 25)], 5)],
        "200 rare shades": lambda title: [f"{title} {shade}" for shade in some(shades, 4)],
        "a code on each": lambda title: [f"{title} {code}" for code in invented_words(5, random)],
        "a fifth have variants": lambda title: [
            f"{title} {shade}" for shade in some(shades[:25], 6 if random.random() < 0.2 else 1)
        ],
        "cut short": lambda title: [title[:length] for length in (20, 25, 30, 200)],
        "a word left out": lambda title: [title, *(abridged(title) for _ in range(3))],
        "misspellings": lambda title: [title, *(misspelt(title) for _ in range(3))],
    }


def variants(titles: pd.Series, labels: pd.Series, seed: int) -> Iterator[Catalog]:
    for name, vary in _ways_to_vary(np.random.default_rng(seed)).items():
        rows = pd.DataFrame({"title": titles.map(vary), "label": labels}).explode("title")
        rows = rows.astype("str").reset_index(names="product")
        yield Catalog(name, rows[["title"]], rows["label"], rows["product"])

from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier, load, save
from smartcart.data.encoders import ENCODERS, Encoder
from smartcart.data.encoders.base import Parsed
from smartcart.data.encoders.text import TextEncoder


@pytest.fixture
def colours():
    class ColourEncoder(Encoder):
        kind, section, widths = "colour", "numbers", MappingProxyType({"numbers": 3})

        @classmethod
        def recognise(cls, cells):
            return "colours" if cells.astype("str").str.fullmatch("#[0-9a-f]{6}").all() else None

        def transform(self, cells, read, conventions):
            return Parsed(
                list(np.array([list(bytes.fromhex(cell[1:])) for cell in cells], float).T)
            )

    yield
    del ENCODERS["colour"]


def test_one_class_adds_a_kind_of_column(colours, tmp_path):
    shades = np.random.default_rng(0).integers(0, 256, (900, 3), np.uint8)
    table = pd.DataFrame({"shade": ["#" + shade.tobytes().hex() for shade in shades]})
    labels = np.array(["red", "green", "blue"])[shades.argmax(axis=1)]
    save(CatalogClassifier(effort="fast").fit(table[:600], labels[:600]), tmp_path / "model")
    model = load(tmp_path / "model")
    assert [column.kind for column in model.columns_] == ["colour"]
    labelled = model.label(table[600:], explain=True)
    assert (labelled["predicted"] == labels[600:]).mean() > 0.9
    assert labelled["explanation"].mode()[0] == "shade"


@pytest.fixture
def measured_texts():
    @dataclass(frozen=True)
    class MeasuredTextEncoder(TextEncoder):
        kind, widths = "measured", MappingProxyType({"texts": 1, "numbers": 1})
        usual: float = 0.0

        def fit(self, cells, read, conventions):
            return replace(self, usual=cells.str.count("!").mean())

        def transform(self, cells, read, conventions):
            marks = cells.str.count("!").to_numpy(float) - self.usual
            return super().transform(cells, read, conventions)._replace(numbers=[marks])

    yield
    del ENCODERS["measured"]


def test_a_kind_may_add_fitted_numbers_to_a_title(measured_texts, products, tmp_path):
    """Only the numbers tell the label, since punctuation is in no word."""
    labels = np.arange(len(products)) % 2
    table = pd.DataFrame({"title": products["title"] + np.where(labels, "!!!", "!")})
    save(CatalogClassifier(types={"title": "measured"}).fit(table, labels), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.columns_[0].encoder.usual == 2
    assert model.trained_.spec.key.title == "title"
    assert model.accuracy_ > 0.95
    assert (model.label(table[:50], explain=True)["predicted"] == labels[:50]).mean() > 0.95

import numpy as np
import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier, load, save
from smartcart.data.encoders import ENCODERS, Encoder
from smartcart.data.encoders.base import Parsed


@pytest.fixture
def colours():
    class ColourEncoder(Encoder):
        kind, part, width = "colour", "numbers", 3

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

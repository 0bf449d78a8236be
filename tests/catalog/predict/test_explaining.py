import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier


@pytest.mark.parametrize(
    ("word", "title"),
    [
        *(("café", title) for title in ("café—set", "«CAFÉ»", "set、café", "café×12")),
        ("燕窝", "燕窝礼盒12"),
        ("ペン", "set ペン"),
        ("ガ", "ガ set"),
    ],
)
def test_the_words_named_are_those_that_the_model_reads(word, title):
    table = pd.DataFrame({"title": [f"{each} {n}" for each in (word, "soap") for n in range(40)]})
    model = CatalogClassifier(effort="fast").fit(table, [0] * 40 + [1] * 40)
    explained = model.label(pd.DataFrame({"title": [title]}), explain=True)["explanation"][0]
    assert explained.split(", ")[0] == f'"{word}"'

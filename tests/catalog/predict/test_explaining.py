import pandas as pd
import pytest
from smartcart.catalog import CatalogClassifier


@pytest.mark.parametrize("title", ["café—set", "«CAFÉ»", "set、café", "café×12", "café™ café"])
def test_the_words_named_are_those_that_the_model_reads(title):
    titles = [f"{word} {n}" for word in ("café", "soap") for n in range(40)]
    model = CatalogClassifier(effort="fast").fit(
        pd.DataFrame({"title": titles}), [0] * 40 + [1] * 40
    )
    explained = model.label(pd.DataFrame({"title": [title]}), explain=True)["explanation"][0]
    assert explained.split(", ")[0] == '"café"'

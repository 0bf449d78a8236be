from collections import Counter

import pandas as pd
import pytest
from smartcart.data.errors import CatalogError
from smartcart.data.labels.target import UNKNOWN, UNLABELLED, Target


def test_spellings_that_differ_in_case_or_spaces_are_one_class():
    counts = Counter({"Low Fat": 5, "low  fat": 2, "NA": 1, "007": 1, "7": 1})
    target = Target("fat").extended(counts)
    assert target.classes == ("007", "7", "Low Fat", "NA")
    assert target.merges(counts) == {"Low Fat": ["low  fat"]}


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        (["a"] * 9, "only one class"),
        ([f"{n % 99 / 7:.2f}" for n in range(900)], "continuous"),
        ([f"p{n}" for n in range(50)], "unique"),
    ],
)
def test_a_target_that_is_not_a_set_of_classes_is_refused(labels, reason):
    with pytest.raises(CatalogError, match=reason):
        Target("target").extended(Counter(labels)).check_learnable(Counter(labels))


def test_known_classes_keep_their_numbers_even_without_rows():
    table = pd.DataFrame({"aisle": ["tea", "Bread", "", "jam", "BREAD", "Bread"]})
    target = Target("aisle", ("Tea", "Soap"))
    assert target.labels(table).tolist() == [0, UNKNOWN, UNLABELLED, UNKNOWN, UNKNOWN, UNKNOWN]
    target = target.extended(counts := target.count(table))
    assert target.classes == ("Tea", "Soap", "Bread", "jam")
    assert target.class_sizes(counts).tolist() == [1, 0, 3, 1]


def test_a_label_of_only_nul_characters_is_no_label():
    table, target = pd.DataFrame({"aisle": ["tea", "\0", "jam"]}), Target("aisle")
    counts = target.count(table)
    assert target.extended(counts).class_sizes(counts).tolist() == [1, 1]

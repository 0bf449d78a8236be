import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from smartcart.data import CatalogError
from smartcart.data.columns.schema import Column, Schema
from smartcart.data.values.conventions import Conventions


def parse(cells, kind="number", name="amount", **conventions):
    column = pd.Series(cells, name=name, dtype="str")
    return Column.of(name, kind).encoder.parse(column, Conventions(**conventions)).tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,234.50", "€ 7", "352 AED", "Rs. 1,23,456", "R$ 5"], [1234.5, 7, 352, 123456, 5]),
        (["1.234,5", "1.234", "12,-"], [1234.5, 1234, 12]),
        (["1 234,5", "1\u00a0234", "1'234'567,25"], [1234.5, 1234, 1234567.25]),
        (["-5", "−5", "(5.00)", "5-", "-$5", "$-5", "+5"], [-5] * 6 + [5]),
        (["20%", "0.5", "7.5 %"], [0.2, 0.005, 0.075]),
        (["500 g", "2 kg", "2x200g", "1 lb"], [0.5, 2, 0.4, 0.45359237]),
        (["1.5e3", "１２", ".5", "approx. 3"], [1500, 12, 0.5, 3]),
        (["950", "1,299", "12,500", "2,000"], [950, 1299, 12500, 2000]),
        (["1.250", "3.413"], [1.25, 3.413]),
        (["20x30 cm", "32x34"], [np.nan] * 2),
        (["$1,299"], [1299]),
        (
            ["3.5", "n/a", "call us", "", "inf", "#DIV/0!", "1-2", "08.11.2019"],
            [3.5] + [np.nan] * 7,
        ),
    ],
)
def test_numbers_as_they_are_typed(cells, expected):
    assert parse(cells) == pytest.approx(expected, nan_ok=True)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]),
    st.sampled_from(["{}", "${}", "{} €", "EUR {}"]),
)
def test_any_convention_reads_back(cents, marks, form):
    spelling = str.maketrans({",": marks[0], ".": marks[1]})
    cells = [form.format(f"{amount / 100:,.2f}".translate(spelling)) for amount in cents]
    assert parse(cells) == [amount / 100 for amount in cents]


def test_an_ambiguous_column_names_the_cell_and_the_option():
    with pytest.raises(CatalogError, match=r'"amount", row 1: "1,234" is ambiguous.*--decimal'):
        parse(["5", "1,234"])
    with pytest.raises(CatalogError, match="ambiguous"):
        parse(["1.234"], semicolons=True)
    with pytest.raises(CatalogError, match="ambiguous"):
        parse(["1.250", "2.500", "3.125", "120"])
    assert parse(["1.250", "2.500", "3.125", "120"], decimal=".") == [1.25, 2.5, 3.125, 120]
    assert parse(["1,234"], decimal=",") == [1.234]
    assert parse(["1,234"], decimal=".") == [1234]


def test_another_column_settles_a_doubt():
    table = pd.DataFrame({"a": ["1,234"], "b": ["2,5"]})
    schema = Schema(tuple(Column.of(name, "number") for name in table))
    assert schema.records(table, Conventions()).numbers.ravel().tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("name", "trained_on", "new", "expected"),
    [
        ("weight", ["500 g", "750 g"], ["2 kg", "250 g"], [2, 0.25]),
        ("weight", ["500 g", "750 g"], ["600"], [0.6]),
        ("weight_g", ["500", "750"], ["2 kg", "250"], [2000, 250]),
        ("weight", ["500", "750"], ["600 g"], [600]),
        ("discount", ["0.1", "0.8"], ["20%"], [0.2]),
        ("discount", ["0", "0.8"], ["0%", "0%", "0%", "20%"], [0, 0, 0, 0.2]),
        ("discount", ["0", "80"], ["20%"], [20]),
        ("discount", ["10%", "80%"], ["0.2", "0.5"], [0.2, 0.5]),
        ("discount", ["10%", "80%"], ["20", "50"], [0.2, 0.5]),
        ("price", ["1,299.50", "3"], ["1.299,50", "2.000"], [1299.5, 2000]),
        ("price", ["1,299.50", "3"], ["1,299"], [1299]),
    ],
)
def test_a_new_file_is_read_on_the_training_files_scale(name, trained_on, new, expected):
    schema = Schema.fit(
        [Column.of(name, "number")], pd.DataFrame({name: trained_on}), Conventions()
    )
    assert schema.records(pd.DataFrame({name: new}), Conventions()).numbers[
        0
    ].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m-%d-%Y %I:%M %p",
    ],
)
def test_dates(spelling):
    dates = pd.to_datetime(["2024-01-31", "2023-02-01"])
    assert parse(dates.strftime(spelling), "date") == [19753, 19389]


def test_ambiguous_dates_name_the_option():
    with pytest.raises(CatalogError, match="--date-order"):
        parse(["01/02/2024"], "date")
    assert parse(["01/02/2024", "45323"], "date", date_order="dmy") == [19754, 19754]

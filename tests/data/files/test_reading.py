import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.cell_range import CellRange
from smartcart.data import CatalogError, CatalogWarning, limits, read_catalog
from smartcart.data.files import streams

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")

HEADER = ["title", "price", "code", "category"]
words = st.sampled_from(
    ["crème", "café", "tea, green", 'a 5" nail', "size; big", "two\nlines", "mug", "€uro"]
)
rows = st.lists(
    st.tuples(
        st.lists(words, min_size=1, max_size=3).map(" ".join),
        st.integers(-99_999, 999_999).map(lambda cents: cents / 100),
        st.sampled_from(["007", "0042"]),
        st.sampled_from(["NA", "None", "Home"]),
    ),
    min_size=4,
    max_size=12,
)


def as_text(table, separator=",", ending="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    for row in table:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(row)
        text.write(line.getvalue()[:-2] + ending)
    return text.getvalue()


def assert_reads_back(path, table):
    read = read_catalog(path).rename(columns=str.lower)
    assert list(read[HEADER].itertuples(index=False, name=None)) == table


@given(
    table=rows,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(
        [[], [["Spring export"], []], [["Export", "", "", ""]], [["Exported", "today"], []]]
    ),
    quirks=st.sets(st.sampled_from(["gzip", "padded", "blank rows", "index", "decimal comma"])),
)
def test_a_table_reads_back_however_it_is_saved(
    tmp_path_factory, table, separator, encoding, ending, quoting, above, quirks
):
    lines = [[f" {name.upper()} " for name in HEADER] if "padded" in quirks else HEADER]
    for title, price, *rest in table:
        lines.append(
            [title, str(price).replace(".", "," if "decimal comma" in quirks else "."), *rest]
        )
    if "index" in quirks:
        lines = [[number - 1 if number else "", *line] for number, line in enumerate(lines)]
    if "blank rows" in quirks:
        lines = [*lines[:2], [], [""] * len(lines[0]), *lines[2:], []]
    raw = as_text(above + lines, separator, ending, quoting).encode(encoding)
    path = tmp_path_factory.mktemp("table") / ("in.csv.gz" if "gzip" in quirks else "in.csv")
    path.write_bytes(gzip.compress(raw) if "gzip" in quirks else raw)
    assert_reads_back(path, table)


@given(table=rows, ending=st.sampled_from(["xlsx", "parquet", "jsonl"]))
def test_a_table_reads_back_from_typed_formats(tmp_path_factory, table, ending):
    path = tmp_path_factory.mktemp("table") / f"in.{ending}"
    if ending == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["Read me"])
        sheet = book.create_sheet()
        for row in [["Spring export"], [], HEADER, *table]:
            sheet.append(row)
        book.save(path)
    elif ending == "parquet":
        pd.DataFrame(table, columns=HEADER).to_parquet(path)
    else:
        path.write_text("\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in table))
    assert_reads_back(path, table)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "in.csv").write_text(text, "utf-8")
        return read_catalog(tmp_path / "in.csv", **options)

    return read


BODY = "".join(f"item {n} of many,{n}.5,{'AB'[n % 2]}\n" for n in range(12))
CLEAN = "title,price,category\n" + BODY


def test_a_file_without_a_header_keeps_its_first_row(read):
    assert read(BODY).columns.tolist() == ["column_1", "column_2", "column_3"]
    assert read(BODY).to_numpy().tolist() == read(CLEAN).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "sep=,\n" + CLEAN,
        "Product,,Class\n" + CLEAN,
        "title,price,category\n,EUR,\n" + BODY,
        CLEAN + "Total,72,\n",
        CLEAN.replace("item 6", "title,price,category\nitem 6"),
        CLEAN.replace(",", ", "),
    ],
)
def test_rows_that_are_not_products_are_skipped(read, text):
    pd.testing.assert_frame_equal(read(text), read(CLEAN))


def test_a_product_called_total_is_kept(read):
    assert len(read(CLEAN + "Total,1.5,\n")) == 13


def test_ragged_rows_are_mended_where_clear_and_otherwise_named(read):
    with pytest.warns(CatalogWarning) as caught:
        table = read(CLEAN + "salt, fine,2.5,A\nshort,3.5\nodd,words,in,the,way\n")
    assert table.iloc[12].tolist() == ["salt, fine", 2.5, "A"]
    assert table.iloc[13, :2].tolist() == ["short", 3.5]
    assert len(table) == 14
    assert any("could not be read: line 16" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("title", ['"Big TV', '"12" pizza', '5" nail'])
def test_a_stray_quote_swallows_no_rows(read, title):
    table = read(f"title,price,category\n{title},1.5,A\n{BODY}")
    assert (len(table), table["title"][0], table["price"][0]) == (13, title, 1.5)


ODDITIES = ["", ",,", "title,price,category", '"12" pizza,1.5,A', "a, b,1.5,A", " NA ,,A", "short"]


def test_cells_and_rows_survive_the_edges_of_blocks(read, monkeypatch):
    text = CLEAN + "".join(f'"line\nbreak {n}",{n}.25,A\n' for n in range(100))
    text += "".join(BODY + f'"quoted, ""twice""",1.5,A\n{oddity}\n' + BODY for oddity in ODDITIES)
    whole = read(text)
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 301)
    pd.testing.assert_frame_equal(read(text), whole)


def test_a_folder_of_parts_is_one_table(tmp_path):
    for label, columns in ("A", ["title", "price"]), ("B", ["price", "title"]):
        (tmp_path / f"category={label}").mkdir()
        pd.DataFrame({"title": ["x"], "price": [1.5]})[columns].to_parquet(
            tmp_path / f"category={label}/0.parquet"
        )
    (tmp_path / "_SUCCESS").touch()
    assert read_catalog(tmp_path).to_numpy().tolist() == [["x", 1.5, "A"], ["x", 1.5, "B"]]


def test_another_encoding_is_an_option(tmp_path):
    (tmp_path / "in.csv").write_bytes("title,price\nкружка,1.5\n".encode("cp1251"))
    assert read_catalog(tmp_path / "in.csv", encoding="cp1251")["title"][0] == "кружка"
    with pytest.raises(CatalogError, match="--encoding"):
        read_catalog(tmp_path / "in.csv", encoding="utf-8")
    with pytest.raises(CatalogError, match="no encoding"):
        read_catalog(tmp_path / "in.csv", encoding="klingon")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", b"", "empty"),
        (
            "in.csv",
            b"a,b\n" + b"x" * (limits.CELL_CHARACTERS + 1) + b",1\n",
            "Line 2 has a cell over",
        ),
        ("in.csv", b"a," * limits.COLUMNS + b"a\n", "columns, and the limit"),
        ("in.csv.gz", gzip.compress(b"a,b\n" * 10**7), "unpacks"),
        ("in.csv.gz", gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        ("in.jsonl", b'{"a": 1}\n{"a": \n', "Line 2"),
        ("in.xlsx", b"not a workbook", "xlsx"),
        ("in.parquet", b"not parquet", "Parquet"),
    ],
    ids=range(8),
)
def test_bad_files_are_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CatalogError, match=f"{name}.*{message}"):
        read_catalog(tmp_path / name)


def test_a_workbook_with_a_far_stray_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD100000"] = "title", "x"
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(CatalogError, match="XFD100000"):
        read_catalog(tmp_path / "in.xlsx")


def test_a_stray_quote_and_a_later_inch_mark_swallow_no_rows(read):
    table = read(CLEAN + '"12 inch boot,1.5,A\nblue tee,2.5,B\ncap 7",3.5,A\n')
    assert table["title"][12:].tolist() == ['"12 inch boot', "blue tee", 'cap 7"']


def test_a_header_with_blank_names_is_still_the_header(read):
    table = read("title,,,category\n" + BODY.replace(".5,", ".5,x,"))
    assert (table.columns.tolist(), len(table)) == (
        ["title", "column_2", "column_3", "category"],
        12,
    )


def test_a_list_of_titles_keeps_its_commas(read):
    assert read("title\nboot, size 9\ntee\ncap, wool\ntote, big\n")["title"].tolist() == [
        "boot, size 9",
        "tee",
        "cap, wool",
        "tote, big",
    ]


@pytest.mark.parametrize(
    ("name", "labels"), [("category", ["250ml", "1L"]), ("section", ["1.1", "1.10"])]
)
def test_labels_that_look_like_numbers_stay_as_written(read, name, labels):
    assert (
        read(f"title,{name}\n" + f"a,{labels[0]}\nb,{labels[1]}\n" * 8)[name][:2].tolist() == labels
    )


def test_a_workbooks_own_numbers_are_not_read_by_its_texts_convention(tmp_path):
    book = openpyxl.Workbook()
    for row in [["title", "weight"], ["a", 1.125], ["b", "1,5 kg"], ["c", "2,25 kg"]]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    assert read_catalog(tmp_path / "in.xlsx")["weight"].tolist() == [1.125, 1.5, 2.25]


def save_sheet(path, table, corner=(0, 0), merges=()):
    book, (top, left) = openpyxl.Workbook(), corner
    for row, cells in enumerate(table, top + 1):
        for column, cell in enumerate(cells, left + 1):
            book.active.cell(row, column, cell)
    for merge in merges:
        cells = CellRange(merge)
        cells.shift(left, top)
        book.active.merge_cells(cells.coord)
    book.save(path)
    return path


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_merged_cell_counts_for_every_product_beside_it(tmp_path, corner):
    table = [
        ["Spring export"],
        ["title", "weight", "category"],
        [None, "kg", None],
        ["mug", 0.5, "Home"],
        ["cup", None, None],
        [],  # the lower half of the cup's tall row
        ["hat", 0.25, None],  # not merged, so it has no label
        ["tea", 1, "Grocery"],
        ["rice", 2, None],
    ]
    merges = ["A1:C1", "A2:A3", "C2:C3", "B4:B6", "C4:C6", "A5:A6", "C8:C12", "F4:F6", "A20:A21"]
    catalog = read_catalog(save_sheet(tmp_path / "in.xlsx", table, corner, merges))
    assert catalog.fillna("").to_dict("list") == {
        "title": ["mug", "cup", "hat", "tea", "rice"],
        "weight": [0.5, 0.5, 0.25, 1, 2],
        "category": ["Home", "Home", "", "Grocery", "Grocery"],
    }


def test_an_empty_merged_cell_outside_the_table_changes_nothing(tmp_path):
    table = [["title", "price", "category"], ["mug", 2, "Home"], ["cup", 3, None]]
    path = save_sheet(tmp_path / "in.xlsx", table, corner=(0, 1))
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert read_catalog(path)["category"].isna().tolist() == [False, True]


def test_a_note_names_the_row_that_the_sheet_shows(tmp_path):
    table = [["title", "price"], ["mug", 2], ["cup", 3], ["Total", 5]]
    with pytest.warns(CatalogWarning, match="totals from row 9 on"):
        read_catalog(save_sheet(tmp_path / "in.xlsx", table, corner=(5, 1)))


def test_an_error_names_the_row_that_the_sheet_shows(tmp_path):
    table = [["title", "price"], ["mug", "1,234"], ["cup", "2,345"]]
    with pytest.raises(CatalogError, match=r"row 7\b"):
        read_catalog(save_sheet(tmp_path / "in.xlsx", table, corner=(5, 1)))

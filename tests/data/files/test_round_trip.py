"""In the input's own format, an output differs from it only by what was added."""

import codecs
import csv
import datetime
import decimal
import io
import json
import re
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from smartcart.data import CatalogError
from smartcart.data.files import streams

HEADER = ["title", "code", "note"]
AWKWARD = ["crème", "tea, green", 'a 5" nail', "size; big", "two\nlines", "=1+1", "- safe", "a|b"]
AWKWARD += ["<b>&amp;</b>", "{}", "back\\slash", "€9", "007", "NA", "1.50", "tab\tbed", "it's"]
cells = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3).map(" ".join)
rows = st.lists(st.tuples(cells, cells, cells | st.just("")).map(list), min_size=1, max_size=8)
answers = st.sampled_from(["Home", 'Nails, 5" & up', "Café; bar", "<Tools>", "a\\b"])

CSV_STYLES = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
JSON_STYLES = st.fixed_dictionaries(
    {"ensure_ascii": st.booleans(), "separators": st.sampled_from([None, (",", ":")])}
)
WRAPPERS = [lambda p: p, lambda p: {"shop": "}", "data": {"tags": [], "products": p}, "page": 1}]
STYLES = {
    ".csv": CSV_STYLES,
    ".csv.gz": CSV_STYLES,
    ".csv.zip": CSV_STYLES,
    ".json": st.builds(
        dict.__or__,
        JSON_STYLES,
        st.fixed_dictionaries(
            {"indent": st.sampled_from([None, 2, "\t"]), "wrap": st.sampled_from(WRAPPERS)}
        ),
    ),
    ".jsonl": JSON_STYLES,
    ".xml": st.fixed_dictionaries(
        {
            "tags": st.sampled_from([("rss", "item"), ("feed", "entry")]),
            "indent": st.sampled_from(["", "\n  "]),
            "encoding": st.sampled_from(["utf-8", "utf-16", "iso-8859-1"]),
        }
    ),
    ".xlsx": st.fixed_dictionaries({"constant_memory": st.booleans()}),
    ".xlsx.zip": st.just({}),
    ".ods": st.just({}),
    ".parquet": st.just({}),
}


@pytest.mark.parametrize("ending", STYLES)
@settings(max_examples=20)
@given(table=rows, answer=answers, data=st.data())
def test_a_table_comes_back_cell_for_cell(saved, cells_of, copied, ending, table, answer, data):
    style = data.draw(STYLES[ending])
    path = saved(f"in{ending}", [HEADER, *table], **style)
    out = copied(path, added=answer, expected=HEADER)
    wanted = [[*HEADER, "answer"], *([*row, answer] for row in table)]
    assert cells_of(out.path, expected=HEADER) == wanted
    if ending in (".json", ".jsonl") and not style["ensure_ascii"]:
        assert out.raw == saved(f"in{ending}", wanted, **style).read_bytes()
    elif ending == ".csv":
        text = io.StringIO(out.raw.decode(style["encoding"]), newline="")
        assert list(csv.reader(text, delimiter=style["delimiter"])) == wanted


@pytest.mark.parametrize("ending", [".xlsx", ".parquet", ".json", ".jsonl.gz"])
@settings(max_examples=8)
@given(table=rows)
def test_a_table_keeps_its_cells_in_another_format(saved, cells_of, copied, ending, table):
    table = [*table, ["mug", "x", "y"]]  # so that no column is all numerals
    out = copied(saved("in.xls", [HEADER, *table]), f"out{ending}", expected=HEADER)
    assert cells_of(out.path, expected=HEADER)[1:] == [[*row, "new"] for row in table]


BODY = "".join(f"item {n},{n}.5,{'AB'[n % 2]}+\n" for n in range(12))


@pytest.mark.parametrize("block", [150, 2**22])
@pytest.mark.parametrize(
    "marked",  # "+" is where the answer goes, "^" its name, and "~" is padding
    [
        "\ufefftitle,Image,Image^\r\n" + BODY.replace("\n", "\r\n"),
        "title,,category^\n" + BODY + '"- Dishwasher safe",1,"=A1"+',
        "sep=,\nSpring export\n\ntitle,price,category^\n,kg,~\n" + BODY + "\n,,~\n" + BODY,
        "title,price,category^\n" + BODY + "title,price,category^\n" + BODY + "short,1~+\n",
        "title,price,category^\n" + BODY + '"two\r\nlines",1,A+\r\r\n5" nail,2,B+\n',
        "title,price,category^\n" + BODY.replace("+", "+,"),
        '"title","price","category"^\n"12\\", boxed",\\N,\\N+\n' + BODY,
        BODY,
    ],
    ids=range(8),
)
def test_csv_keeps_every_byte(saved, copied, monkeypatch, marked, block):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", block)
    plain = marked.translate(dict.fromkeys(b"+^~"))
    wanted = marked.translate({ord("+"): ",new", ord("^"): ",answer", ord("~"): ","})
    assert copied(saved("in.csv", plain)).raw.decode() == wanted


def test_a_row_that_would_misalign_is_quoted(saved, copied):
    body = "title,price,category\n" + BODY.replace("+", "")
    out = copied(saved("in.csv", body + 'salt, fine,2.5,A\n"12 inch,1.5,B\n'), added="x,=y")
    assert list(csv.reader(io.StringIO(out.raw.decode())))[-2:] == [
        ["salt, fine", "2.5", "A", "x,=y"],
        ['"12 inch', "1.5", "B", "x,=y"],
    ]


def test_big_endian_text_stays_so(saved, copied):
    path = saved("in.csv", codecs.BOM_UTF16_BE + "title\tprice\nmug\t1\n".encode("utf-16-be"))
    assert copied(path).raw.decode("utf-16-be") == "\ufefftitle\tprice\tanswer\nmug\t1\tnew\n"


def test_the_encoding_changes_only_when_an_added_cell_needs_it(saved, copied):
    path = saved("in.csv", "title;price\ncrème brûlée;1,5\n".encode("cp1252"))
    wanted = "title;price;answer\ncrème brûlée;1,5;{}\n"
    kept = copied(path, added="Café")
    assert (kept.raw, kept.remarks) == (wanted.format("Café").encode("cp1252"), "")
    changed = copied(path, added="Łóżka")
    assert changed.raw == wanted.format("Łóżka").encode()
    assert "UTF-8" in changed.remarks


def test_only_added_or_moved_text_is_escaped(saved, copied):
    table = [["title", "note"], ["=1+1", "- safe"]]
    assert copied(saved("in.csv", table), added="@home").raw.endswith(b"=1+1,- safe,'@home\n")
    assert copied(saved("in.xlsx", table), "out.csv").raw.endswith(b"'=1+1,'- safe,new\n")


def test_a_list_of_titles_gains_commas(saved, copied):
    out = copied(saved("in.csv", "title\nboot, size 9\n- tee\n"))
    assert out.raw == b'title,answer\n"boot, size 9",new\n- tee,new\n'


def test_a_zip_keeps_its_other_files(saved, copied):
    path = saved("in.csv.zip", "title,price\nmug,1\n")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("images/mug.png", b"picture")
    with zipfile.ZipFile(copied(path, "out.zip").path) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "in.csv": b"title,price,answer\nmug,1,new\n",
            "images/mug.png": b"picture",
        }


def test_xlsx_keeps_sheets_formats_links_formulas_and_widths(tmp_path, cells_of, copied):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "Hello")
        sheet, yellow = book.add_worksheet("Products"), book.add_format({"bg_color": "yellow"})
        sheet.set_column(1, 1, 44)
        sheet.write_row(2, 1, ["title", "ean", "link", "gross"], book.add_format({"bold": True}))
        for row in 3, 4:
            sheet.write(row, 1, f"mug {row}")
            sheet.write(row, 2, 12345000037, book.add_format({"num_format": "0" * 13}))
            sheet.write_url(row, 3, "https://example.com/mug", string="view")
            sheet.write_formula(row, 4, "=ROW()*2", value=2 * row + 2)
        sheet.write_formula(3, 5, '=""', value="")
        sheet.write_row(4, 5, [None] * 4, yellow)
    out = copied(tmp_path / "in.xlsx", added=["=cmd", "a\x07_x0041_"])
    with zipfile.ZipFile(tmp_path / "in.xlsx") as before, zipfile.ZipFile(out.path) as after:
        assert before.namelist() == after.namelist()
        changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]
    old, new = (openpyxl.load_workbook(p)["Products"] for p in (tmp_path / "in.xlsx", out.path))

    def looks(sheet):
        return [
            (cell.value, cell.number_format, cell.hyperlink, cell.fill.fgColor.rgb)
            for row in sheet.iter_rows(max_col=9)
            for cell in row
            if cell.column != 7
        ], sheet.column_dimensions["B"].width

    assert looks(new) == looks(old)
    assert (new["G3"].value, new["G3"].font.b) == ("answer", True)
    assert (new["G4"].value, new["G4"].data_type) == ("=cmd", "s")
    assert [row[3::2] for row in cells_of(out.path)[1:]] == [[8, "=cmd"], [10, "a\x07_x0041_"]]


def test_xlsx_from_other_programs_is_extended_too(saved, copied):
    """Some put a prefix on every tag, and leave out the cells' places."""
    path = saved("in.xlsx", [["title"]])
    row = '<x:row><x:c t="inlineStr"><x:is><x:t>{}</x:t></x:is></x:c></x:row>'.format
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<x:worksheet xmlns:x="{namespace}"><x:sheetData>{row("title")}{row("mug")}'
    other = path.with_name("other.xlsx")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(other, "w") as new:
        for name in old.namelist():
            is_sheet = name.endswith("sheet1.xml")
            new.writestr(
                name, f"{sheet}</x:sheetData></x:worksheet>" if is_sheet else old.read(name)
            )
    values = openpyxl.load_workbook(copied(other).path).active.values
    assert list(values) == [("title", "answer"), ("mug", "new")]


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods"])
def test_a_padded_code_is_written_as_it_was_shown(saved, copied, ending):
    table = [["ean", "title"], [12345000037, "mug"], [4012345000037, "cup"]]
    out = copied(saved(f"in{ending}", table, first_format="0" * 13), "out.csv")
    assert out.raw == b"ean,title,answer\n0012345000037,mug,new\n4012345000037,cup,new\n"


@pytest.mark.parametrize(
    ("shown_as", "code"),
    [("00000\\-0000", "00001-2345"), ('"SKU-"000', "SKU-12345"), ("0.00", 12345), ("0", 12345)],
)
def test_only_formats_that_pad_make_a_number_a_code(saved, cells_of, shown_as, code):
    path = saved("in.xlsx", [["code", "title"], [12345, "mug"]], first_format=shown_as)
    assert cells_of(path)[1] == [code, "mug"]


TYPED = {
    "title": pa.array(["mug", None], pa.string_view()),
    "brand": pa.array(["Acme", "Borg"]).dictionary_encode(),
    "size": pa.array([1, None], pa.int8()),
    "weight": pa.array([0.5, None], pa.float32()),
    "price": pa.array([decimal.Decimal("1.50"), None]),
    "added": pa.array([datetime.date(2024, 1, 31), None]),
    "seen": pa.array([1, None], pa.timestamp("ms", "Europe/Paris")),
    "tags": pa.array([["a"], []]),
}


def test_parquet_keeps_every_type(tmp_path, copied):
    table = pa.table(TYPED | {"maker": [{"id": 1}, None]}, metadata={"shop": "ours"})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=1, compression="zstd")
    out = copied(tmp_path / "in.parquet")
    found = pq.read_table(out.path).drop_columns("answer")
    assert found.schema.equals(pq.read_schema(tmp_path / "in.parquet"), check_metadata=True)
    assert found.to_pylist() == table.to_pylist()
    assert pq.read_metadata(out.path).row_group(0).column(0).compression == "ZSTD"


def test_a_folder_of_parquet_keeps_every_type(tmp_path, copied):
    (tmp_path / "in").mkdir()
    parts = pa.table(TYPED), pa.table(TYPED | {"brand": pa.array(["C", "D"]).dictionary_encode()})
    for number, part in enumerate(parts):
        pq.write_table(part, tmp_path / f"in/{number}.parquet")
    found = pq.read_table(copied(tmp_path / "in", "out.parquet").path).drop_columns("answer")
    assert found.schema == pq.read_schema(tmp_path / "in/0.parquet")
    assert found.to_pylist() == pa.concat_tables(parts).to_pylist()


def test_json_keeps_its_numbers_and_escapes_as_written(saved, copied):
    marked = '{"n": 1E3, "products": [{"title": "\\u00e9}", "price": {"net": 1.50}+}, {@}]}\n'
    out = copied(saved("in.json", marked.replace("+", "").replace("@", "")))
    assert out.raw.decode() == marked.replace("+", ", @").replace("@", '"answer": "new"')


def test_json_from_another_format_keeps_numbers_and_gaps(tmp_path, copied):
    table = {"title": ['a "b"', "c"], "price": [1.5, None], "sold": [True, False]}
    pq.write_table(pa.table(table), tmp_path / "in.parquet")
    assert json.loads(copied(tmp_path / "in.parquet", "out.json").raw) == [
        {"title": 'a "b"', "price": 1.5, "sold": True, "answer": "new"},
        {"title": "c", "price": None, "sold": False, "answer": "new"},
    ]


@pytest.mark.parametrize("block", [40, 2**22])
def test_a_feed_keeps_every_byte(saved, copied, monkeypatch, block):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", block)
    item = (
        "<item>\r\n  <title><![CDATA[é </item>]]></title><!-- </item> -->\r\n  <a>1</a>+\r\n</item>"
    )
    marked = f'\n<?xml version="1.0"?><rss><channel>{item * 3}</channel></rss>\n'
    out = copied(saved("in.xml", marked.replace("+", "")), added="A & B")
    assert out.raw.decode() == marked.replace("+", "\r\n  <answer>A &amp; B</answer>")


@pytest.mark.parametrize("name", ["out.xls", "out.ods", "out.xml", "out.xlsm", "out.xlsx.gz"])
def test_a_format_that_cannot_be_made_is_refused(saved, copied, name):
    path = saved("in.xlsx", [["title"], ["mug"]])
    with pytest.raises(CatalogError, match=name):
        copied(path, name)
    assert list(path.parent.iterdir()) == [path]


def test_added_cells_are_in_order_and_in_view(tmp_path, copied):
    book = openpyxl.Workbook()
    for row in ["title", "note"], ["mug", "wide"], ["cup", "x"]:
        book.active.append(row)
    book.active.merge_cells("B2:C2")
    book.active["D3"].number_format = book.active["E3"].number_format = "0%"
    book.active.column_dimensions.group("D", "XFD", hidden=True)
    book.save(tmp_path / "in.xlsx")
    out = copied(tmp_path / "in.xlsx").path
    sheet = openpyxl.load_workbook(out).active
    assert [cell.value for cell in sheet["D"]] == ["answer", "new", "new"]
    assert [name for name, each in sheet.column_dimensions.items() if each.hidden] == ["E"]
    with zipfile.ZipFile(out) as archive:
        columns = re.findall(rb'<c r="(\w)3"', archive.read("xl/worksheets/sheet1.xml"))
    assert b"".join(columns) == b"ABDE"


def test_sparks_far_dates_stay(tmp_path, copied):
    table = pa.table({"title": ["mug"], "until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(
        table, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    out = copied(tmp_path / "in.parquet").path
    assert pq.read_metadata(out).schema[1].physical_type == "INT96"
    assert pq.read_table(out, coerce_int96_timestamp_unit="us")["until"] == table["until"]


def test_a_cell_that_loses_its_padding_does_not_become_a_formula(saved, copied):
    out = copied(saved("in.csv", "title, price, note\nmug, 1.5, =1+1\n"), "out.tsv")
    assert out.raw.endswith(b"'=1+1\tnew\n")


def test_mysqls_tabbed_file_gains_no_quotes(saved, copied):
    out = copied(saved("in.tsv", "title\tprice\nmug\t\\N\n"), added='"a" b\tc')
    assert out.raw.endswith(b'mug\t\\N\t\\"a" b\\\tc\n')

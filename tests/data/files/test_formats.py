"""What shops and their tools export is read rightly, or refused by name."""

import bz2
import json
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from smartcart.data import CatalogError, limits, read_catalog
from smartcart.data.files import streams

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.data.CatalogWarning")

LANGUAGES = {
    "utf-8": ["Mug™ 9 €"],
    "utf-8-sig": ["Mug™ 9 €"],
    "cp1252": ["Mug £9"],
    "cp1250": ["Żółta koszula męska", "Łóżko dziecięce", "Świeca zapachowa"],
    "cp1251": ["Кружка белая", "Мужская рубашка", "Детская кровать"],
    "cp1253": ["Ανδρικό πουκάμισο", "Γυναικείο φόρεμα", "Κούπα καφέ"],
    "cp1254": ["Kadın gömlek beyaz", "Çay bardağı", "Işıklı oyuncak"],
    "cp932": ["白いマグカップ", "男性用のシャツ", "子供のベッド"],
}


@pytest.mark.parametrize("encoding", LANGUAGES)
@pytest.mark.parametrize("plain_rows", [0, 5000])
def test_letters_are_read_rightly(saved, cells_of, encoding, plain_rows):
    titles = ["plain white mug"] * plain_rows + LANGUAGES[encoding] * 5
    table = [["title", "link"], *([title, "https://example.com/shop/item"] for title in titles)]
    assert cells_of(saved("in.csv", table, encoding=encoding)) == table


def test_rows_that_stop_early_are_read_unless_their_cells_have_moved(saved, cells_of):
    rows = [f"item {n},{n}.5,Tools,Size,S,Colour,Red" for n in range(20)]
    rows += ["rug,1.5,Rugs,Width,Wide", "lamp,2.5,Lamps", "no price,Tools,Size,S,Colour,Red"]
    rows += ["no class,3.5,Size,S,Colour,Red"]
    text = "\n".join(["Name,Price,Category,Key 1,Value 1,Key 2,Value 2", *rows])
    assert cells_of(saved("in.csv", text))[21:] == [
        ["rug", "1.5", "Rugs", "Width", "Wide", "", ""],
        ["lamp", "2.5", "Lamps", "", "", "", ""],
    ]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('"12\\", boxed",\\N,"A"', ['12", boxed', "", "A"]),
        ('"8\\"",1,"A"', ['8"', "1", "A"]),
        ('"a\\\\b\\nc",1,\\N', ["a\\b\nc", "1", ""]),
        ("a\\, b,1,\\N", ["a, b", "1", ""]),
        ('"5"" Men\\tops",\\N,A', ['5" Men\\tops', "", "A"]),
        ('"C:\\new\\",1,"A"', ["C:\\new\\", "1", "A"]),
        ("Home\\Tools\\new,\\N,A", ["Home\\Tools\\new", "", "A"]),
        ('"{""a"": ""5\\"" x""}",1,A', ['{"a": "5\\" x"}', "1", "A"]),
    ],
)
def test_backslashes_escape_only_where_the_file_shows_it(saved, cells_of, text, row):
    found = cells_of(saved("in.csv", f'title,price,category\n"mug",1,"A"\n{text}\n"cup",2,"B"\n'))
    assert found[1:] == [["mug", "1", "A"], row, ["cup", "2", "B"]]


PRODUCTS = [
    {"name": {"en": f"mug {n}"}, "price": {"amount": n + 0.5}, "category": {"name": "AB"[n % 2]}}
    for n in range(8)
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.json", json.dumps(PRODUCTS, indent=2)),
        ("in.json.gz", json.dumps({"errors": [{"code": 1}], "data": {"products": PRODUCTS}})),
        ("in.json", "\n".join(map(json.dumps, PRODUCTS))),
        ("in.jsonl", json.dumps(PRODUCTS)),
        ("export", json.dumps(PRODUCTS)),
        ("in.parquet", None),
    ],
    ids=range(6),
)
def test_nested_objects_become_dotted_columns(saved, name, text):
    path = saved(name, text or "")
    if text is None:
        pq.write_table(pa.Table.from_pylist(PRODUCTS), path)
    pd.testing.assert_frame_equal(read_catalog(path), pd.json_normalize(PRODUCTS))


def test_the_list_with_the_target_is_read_though_another_is_longer(saved, cells_of):
    path = saved("in.json", json.dumps({"brands": [{"id": 1}] * 50, "products": PRODUCTS}))
    assert len(cells_of(path, expected=["category.name"])) == 9


def test_a_key_may_first_appear_or_be_nested_in_a_later_block(saved, cells_of, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 20)
    lines = (
        '{"title": "mug", "size": null}\n{"title": "cup \\ud83d", "size": {"eu": "S"}, "new": "y"}'
    )
    assert cells_of(saved("in.jsonl", lines)) == [
        ["title", "size.eu", "new"],
        ["mug", "", ""],
        ["cup ?", "S", "y"],
    ]


def test_an_object_stays_whole_for_a_model_that_read_it_so(saved, cells_of):
    path = saved("in.json", json.dumps(PRODUCTS))
    assert cells_of(path, known=["name"])[1] == ['{"en": "mug 0"}', 0.5, "A"]


def test_an_object_keyed_by_product_stays_whole(saved, cells_of):
    products = [{"title": "mug", "stock": {f"sku{n}": 1}} for n in range(limits.COLUMNS + 1)]
    assert cells_of(saved("in.json", json.dumps(products)))[1] == ["mug", '{"sku0": 1}']


def test_a_feed_has_a_column_for_each_field(saved, cells_of):
    feed = """<feed xmlns:g="urn:g"><title>Shop</title><entry>
        <title>Mug &amp; cup</title><g:title>Mug &amp; cup</g:title><link href="a.html"/>
        <g:shipping><g:country>DE</g:country></g:shipping><summary>A <b>big</b> mug</summary>
        <g:image>1.jpg</g:image><g:image>2.jpg</g:image></entry></feed>"""
    assert dict(zip(*cells_of(saved("in.xml", feed)), strict=True)) == {
        "title": "Mug & cup",
        "link.href": "a.html",
        "shipping.country": "DE",
        "summary": "A big mug",
        "image": "1.jpg, 2.jpg",
    }


TABLE = [["title", "category"], *([f"mug {n}", "AB"[n % 2]] for n in range(8))]


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods", ".parquet", ".xml", ".csv.zip"])
def test_a_file_is_known_by_its_contents(saved, cells_of, ending):
    path = saved(f"in{ending}", TABLE)
    assert cells_of(path.rename(path.with_name("export.csv"))) == TABLE


def test_text_that_is_called_xls_is_read(saved, cells_of):
    assert cells_of(saved("in.xls", "\n".join(map("\t".join, TABLE)))) == TABLE


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "old" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("expected", [["category"], ["title"], []])
def test_the_visible_sheet_of_products_is_read(tmp_path, cells_of, expected):
    path = workbook(
        tmp_path / "in.xlsx",
        values=[["colour", "size", "fit"], *[["red", "S", "slim"]] * 50],
        categories=[["category", "code"], *([f"class {n}", n] for n in range(50))],
        old=TABLE + TABLE[1:],
        products=TABLE,
    )
    assert cells_of(path, expected=expected) == TABLE
    assert len(cells_of(path, sheet="old")) == 17


LABELS, FIELDS = (
    ["Product Type", "SKU", "Name", "Price"],
    ["feed_type", "item_sku", "item_name", "price"],
)
LISTINGS = [[["tools", "rugs"][n % 2], f"P{n}", f"big mug {n}", f"{n}.50"] for n in range(12)]


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("expected", "header"), [(["feed_type"], FIELDS), (["Product Type"], LABELS), ([], FIELDS)]
)
def test_a_templates_header_rows_are_not_products(saved, cells_of, ending, expected, header):
    top = ["TemplateType=fptcustom", "Version=2020.0101", "Leave these rows.", ""]
    path = saved(f"in{ending}", [top, LABELS, FIELDS, *LISTINGS])
    assert cells_of(path, expected=expected) == [header, *LISTINGS]


def test_rows_of_advice_are_not_products(saved, cells_of):
    header, rows = (
        ["name", "price", "stock", "category"],
        [[f"mug {n}", f"{n}.5", "3", "AB"[n % 2]] for n in range(20)],
    )
    advice = [
        ["Required", "Required", "Optional", "Required"],
        ["A title", "In euros", "Units", "Pick one"],
    ]
    assert cells_of(saved("in.csv", [header, *advice, *rows])) == [header, *rows]
    unpriced = ["vase", "on request", "plenty", "A"]
    assert cells_of(saved("in.csv", [header, unpriced, *rows])) == [header, unpriced, *rows]


def test_each_linked_part_is_read_once(tmp_path):
    for folder in "in/a", "elsewhere":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "0.csv").write_text(f"title,price\n{folder},1\n")
    (tmp_path / "in/b").symlink_to("../elsewhere")
    (tmp_path / "in/latest").symlink_to("a")
    (tmp_path / "in/a/circle").symlink_to("..")
    (tmp_path / "in/README.txt").write_text("These are our products.")
    assert read_catalog(tmp_path / "in")["title"].tolist() == ["in/a", "elsewhere"]
    (tmp_path / "in/gone.csv").symlink_to("nowhere")
    with pytest.raises(CatalogError, match=r"gone\.csv"):
        read_catalog(tmp_path / "in")


@pytest.mark.parametrize("inside", ["", "table", "table/data"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/x", "Hudi"),
    ],
)
def test_a_table_format_is_refused_by_name(tmp_path, log, name, inside):
    for file in tmp_path / "lake/table" / log, tmp_path / "lake/table/data/0.csv":
        file.parent.mkdir(parents=True)
        file.write_text("title\nmug\n")
    with pytest.raises(CatalogError, match=name):
        read_catalog(tmp_path / "lake" / inside)


def test_a_zip_of_parts_is_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for name in "shop/1.csv", "shop/2.csv", "__MACOSX/shop/._1.csv", "README.txt":
            archive.writestr(name, f"title,price\n{name},1\n")
    assert read_catalog(tmp_path / "in.zip")["title"].tolist() == ["shop/1.csv", "shop/2.csv"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", b"%PDF-1.4\n1 0 obj\n", r"a \.pdf file"),
        ("in.csv", b"\x89PNG\r\n\x1a\n" + bytes(99), r"a \.png file"),
        ("in.csv", bz2.compress(b"title\nmug\n"), "bz"),
        ("in.db", b"SQLite format 3\0" + bytes(99), "sqlite"),
        ("in.csv", bytes(range(256)) * 9, "binary file"),
        ("in.txt", b"-- MySQL dump 10.13\nINSERT INTO a VALUES (1,2);", "SQL"),
        ("in.xls", b"<html><table><tr><td>mug", "web page"),
        ("in.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(999), "xls workbook"),
        ("in.xlsx", b"PK\x03\x04" + bytes(99), "cannot be read"),
        ("in.xml", b"<urlset><url/></urlset>", "<urlset>"),
        ("in.xml", b"<rss><item><title>mug", "line 1"),
        ("in.xml", b'<!DOCTYPE rss [<!ENTITY a SYSTEM "in.xml">]><rss>&a;</rss>', 'entity "a"'),
        ("in.xml", b'<!DOCTYPE rss SYSTEM "in.dtd"><rss>&a;</rss>', 'entity "a"'),
        ("in.json", b'[{"title": "mug"},\n{"tit', "line 2"),
        ("in.json", b'[{"title": "mug"}, 5]', "Item 2"),
        ("in.json", b'{"title": {"0": "mug"}}', "no list of products"),
        ("in.json", b'{"shop": "ours", "products": []}', "no products"),
    ],
    ids=range(17),
)
def test_other_files_are_named_for_what_they_are(saved, name, content, message):
    with pytest.raises(CatalogError, match=f"{name}.*{message}") as caught:
        read_catalog(saved(name, content))
    assert "--encoding" not in str(caught.value)


CAPPED = """
import resource, sys
from smartcart.data import CatalogError, read_catalog
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, used + 2**30))
for path in sys.argv[1:]:
    try:
        print(read_catalog(path).shape)
    except CatalogError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads its own size from /proc")
def test_input_past_a_limit_is_refused_within_a_cap_on_memory(saved):
    def ods(rows, columns, cell="<text:p>x</text:p>"):
        path = saved("in.ods", TABLE)
        row = (
            f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
            f'table:number-columns-repeated="{columns}" office:value-type="string">{cell}'
            "</table:table-cell></table:table-row></table:table>"
        )
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("big.ods"), "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"</table:table>", row.encode()))
        return path.with_name("big.ods")

    huge, repeated = saved("in.json", '[{"a": 1}' + " " * 9999), saved("in.parquet", "")
    with huge.open("r+b") as file:
        file.truncate(limits.JSON_BYTES + 1)
    words = pa.DictionaryArray.from_arrays([0] * 60_000, ["x" * 100_000])
    pq.write_table(pa.table({"title": words}), repeated)
    laughs = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))
    sparse = [{f"key{n % 9000}": 1} for n in range(20_000)]
    refusals = {
        saved("in.json", "[" * 1_000_000): "32 levels",
        saved("in.jsonl", '{"a":' * 40 + "1" + "}" * 40): "32 levels",
        saved("in.xml", "<rss><item>" + "<a>" * 100_000): "32 levels",
        saved("in.xml", f'<!DOCTYPE rss [<!ENTITY a0 "x">{laughs}]><rss>&a12;</rss>'): "entity",
        saved("in.xml", "<rss><item><title>" + "x" * 25_000_000): "Item 1 is over the limit",
        saved("in.json", json.dumps(sparse)): "cells at once",
        saved("in.csv.zip", b"a,b\n" * 10**7): "500 times",
        saved("in.json.gz", b" " * 10**7 * 3): "500 times",
        huge: "limit of 1 GB",
        repeated: "limit of 2 GB",
        ods(1_000_000, 10_000): "limit of 2 GB",
        ods(1, 1, '<text:p><text:s text:c="9000000000"/></text:p>'): "limit of 2 GB",
    }
    done = subprocess.run([sys.executable, "-c", CAPPED, *refusals], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for said, wanted in zip(done.stdout.splitlines(), refusals.values(), strict=True):
        assert wanted in said


def test_one_damaged_character_is_named_and_garbles_nothing(saved):
    raw = b"title,price\n" + "Größe café,1\n".encode() * 50 + "crème,2\n".encode("cp1252")
    with pytest.raises(CatalogError, match="Line 52 is not utf-8"):
        read_catalog(saved("in.csv", raw))


@pytest.mark.parametrize("word", ["Jalapeño", "Maß", "Ø 5 cm", "2½ m²"])
def test_a_lone_accent_is_western(saved, cells_of, word):
    assert cells_of(saved("in.csv", [*TABLE, [word, "A"]], encoding="cp1252"))[-1] == [word, "A"]


SHOP = "title,category,price,stock\n" + "".join(
    f"Mug {n},{['Toys', 'Home'][n % 2]},{n}.5,3\n" for n in range(12)
)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SHOP.replace("Mug 6", "\ufefftitle,category,price,stock\nMug 6"),
        SHOP.replace("Mug 0", "-----,---,---,---\nMug 0") + "(12 rows affected)\n",
        SHOP + "\x1a",
        SHOP + "Total,,,0\n",
        SHOP + "Kite,To",
    ],
    ids=range(5),
)
def test_debris_and_a_cut_last_line_are_not_products(saved, cells_of, text):
    assert cells_of(saved("in.csv", text)) == cells_of(saved("in.csv", SHOP))


@pytest.mark.parametrize(
    "first", ["Oak table,Furniture,POA,to order", "gift_card,gift_cards,on_request,no_limit"]
)
def test_an_odd_first_product_is_kept(saved, cells_of, first):
    assert cells_of(saved("in.csv", SHOP.replace("Mug 0", f"{first}\nMug 0")))[1] == first.split(
        ","
    )


def test_text_with_control_characters_is_text(saved, cells_of):
    assert len(cells_of(saved("in.csv", SHOP.replace("Mug", "\x1d")))) == 13


def test_products_are_found_within_a_wrapper(saved, cells_of, copied):
    products = [{"title": "mug"}, {"title": "cup"}]
    for document in (
        {"category": "All", "title": "Shop", "products": products},
        [{"type": "header"}, {"type": "database"}, {"type": "table", "data": products}],
    ):
        out = copied(saved("in.json", json.dumps(document)), expected=["title", "category"])
        assert cells_of(out.path, expected=["title"])[1:] == [["mug", "new"], ["cup", "new"]]


def test_a_target_may_be_a_key_of_a_list_of_objects(saved, cells_of):
    products = [{"categories": [{"name": "A"}, {"name": "B"}]}, {"categories": []}]
    path = saved("in.json", json.dumps(products))
    assert cells_of(path, expected=["categories.name"]) == [
        ["categories.name"],
        ['["A", "B"]'],
        [""],
    ]

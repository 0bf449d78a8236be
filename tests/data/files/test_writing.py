import csv

import openpyxl
import pandas as pd
import pytest
from smartcart.data import CatalogError
from smartcart.data.files.atomic import whole_file
from smartcart.data.files.file_source import FileSource
from smartcart.data.files.writing import writing

RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "{=A1}"]
TABLE = pd.DataFrame(
    {"=name": [*RISKY, 'say "hi", twice\nover', "007", "-"], "amount": ["-12.50", "3"] * 5}
)


@pytest.fixture
def write(saved):
    def write(path, table=TABLE, separator="\t"):
        with writing(FileSource(saved("in.tsv", f"a{separator}b\n1{separator}2\n"))) as outputs:
            writer = outputs.table(path)
            writer.write(table[:4])
            writer.write(table[4:])
        return writer

    return write


def test_csv_escapes_formulas_and_counts_them(tmp_path, write):
    writer = write(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        names, amounts = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *("'" + cell for cell in RISKY[:6]), *TABLE["=name"][6:]]
    assert list(amounts[1:]) == TABLE["amount"].tolist()
    assert writer.escaped == 7


def test_xlsx_holds_text_exactly_and_numbers_as_numbers(tmp_path, write):
    write(tmp_path / "out.xlsx")
    names, amounts = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [
        (text, "s") for text in ["=name", *TABLE["=name"]]
    ]
    assert (amounts[1].value, amounts[1].number_format) == (-12.5, "0.00")


def test_parquet_keeps_every_cell(tmp_path, write):
    write(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), TABLE)


def test_a_file_with_semicolons_keeps_them(tmp_path, write):
    write(tmp_path / "out.csv", pd.DataFrame({"price": ["-1,5"], "confidence": [0.25]}), ";")
    assert (tmp_path / "out.csv").read_text() == "price;confidence\n-1,5;0,25\n"


def test_a_cell_too_long_for_xlsx_is_refused_not_cut(tmp_path, write):
    with pytest.raises(CatalogError, match="row 2 has a cell longer"):
        write(tmp_path / "out.xlsx", pd.DataFrame({"text": ["x" * 40_000]}))
    assert not list(tmp_path.iterdir())


def test_replacing_a_file_keeps_its_permissions_and_its_links(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with whole_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600

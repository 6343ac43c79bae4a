import io
import zipfile
from itertools import repeat

import pytest
from python_calamine import CalamineWorkbook

from queues.errors import TooLarge
from queues.reports import spreadsheet
from queues.reports.spreadsheet import csv_chunks, escape_cell, unescape_cell, xlsx_chunks


def sheets_of(chunks):
    book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(chunks)))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", "-5\n=1"])
def test_text_that_could_be_a_formula_is_escaped_and_comes_back(text):
    assert escape_cell(text) == "'" + text
    assert unescape_cell(escape_cell(text)) == text


@pytest.mark.parametrize("text", ["-5", "-12.50", "-12,50", "007", "a=b", "'tis", ""])
def test_harmless_text_is_left_alone(text):
    assert escape_cell(text) == unescape_cell(text) == text


def test_a_file_for_editing_shields_what_a_spreadsheet_would_rewrite():
    row = ["007", "4000123412341234", "1E5", "01/02/2024", "-5", "12.5"]
    written = b"".join(csv_chunks(["a"], [row], for_editing=True)).decode().splitlines()[1].split(",")
    assert written == ["'007", "'4000123412341234", "'1E5", "'01/02/2024", "-5", "12.5"]
    assert [unescape_cell(cell) for cell in written] == row


def test_csv_is_marked_as_utf8_and_escapes_its_header_too():
    written = b"".join(csv_chunks(["=a", "b", "c"], [["é,\ud800", 3, None]]))
    assert written.decode() == '\ufeff\'=a,b,c\r\n"é,\\ud800",3,\r\n'


def test_csv_is_sent_before_the_rows_end():
    assert next(csv_chunks(["a"], repeat(["x"]))).endswith(b"x\r\n")


def test_a_workbook_holds_text_as_text():
    row = ["=1+1", "{=A1}", "007", "https://example.org", "<r><t>a&b</t></r>", 3]
    data = b"".join(xlsx_chunks(list("abcdef"), [row]))
    assert sheets_of([data]) == {"Rows": [list("abcdef"), row]}
    assert b"</f>" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_rows_past_the_end_of_a_sheet_go_on_in_the_next(monkeypatch):
    monkeypatch.setattr(spreadsheet, "SHEET_ROWS", 3)
    sheets = sheets_of(xlsx_chunks(["a"], [["x"], ["y"], ["z"]]))
    assert sheets == {"Rows": [["a"], ["x"], ["y"]], "Rows 2": [["a"], ["z"]]}


def test_text_too_long_for_a_cell_is_marked_and_kept_whole_in_another_sheet():
    fits, long = "x" * 32_767, "🙂" * 20_000
    sheets = sheets_of(xlsx_chunks(["a", "b"], [[fits, long]]))
    assert sheets["Rows"][1][0] == fits
    assert sheets["Rows"][1][1].endswith("the whole text is in the sheet “Long cells”]")
    assert [row[:3] for row in sheets["Long cells"][1:]] == [["Rows", "B2", 1], ["Rows", "B2", 2]]
    assert "".join(row[3] for row in sheets["Long cells"][1:]) == long


def test_more_columns_than_a_sheet_has_are_refused():
    with pytest.raises(TooLarge, match="16,384 columns"):
        xlsx_chunks(["a"] * 16_385, [])

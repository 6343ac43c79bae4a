import io
import zipfile
from itertools import repeat
from xml.etree.ElementTree import fromstring

import pytest
from python_calamine import CalamineWorkbook

from queues.errors import TooLarge
from queues.reports import workbook
from queues.reports.workbook import xlsx_chunks


def sheets_of(chunks):
    book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(chunks)))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def test_a_workbook_holds_text_as_text():
    row = ["=1+1", "{=A1}", "007", "https://example.org", "<r><t>a&b</t></r>", 3]
    data = b"".join(xlsx_chunks(list("abcdef"), [row]))
    assert sheets_of([data]) == {"Rows": [list("abcdef"), row]}
    assert b"</f>" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_rows_past_the_end_of_a_sheet_go_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 3)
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


def test_a_sheet_also_ends_before_it_outgrows_the_archive(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_BYTES", 1000)
    rows = [["x" * 600], ["y" * 600], ["z"]]
    assert sheets_of(xlsx_chunks(["a"], rows)) == {"Rows": [["a"], *rows[:2]], "Rows 2": [["a"], ["z"]]}


def test_characters_that_xml_cannot_hold_come_back():
    row = [" a\r\nb ", "\x01\x1f", "_x0041_", "_x0041\r", "]]>&amp;", 0]
    assert sheets_of(xlsx_chunks(list("abcdef"), [row]))["Rows"][1] == row


def test_the_header_is_bold_and_every_text_cell_is_formatted_as_text():
    archive = zipfile.ZipFile(io.BytesIO(b"".join(xlsx_chunks(["a"], [["007"]]))))
    styles, sheet = (fromstring(archive.read(f"xl/{part}.xml")) for part in ("styles", "worksheets/sheet1"))
    formats = [styles.find("{*}cellXfs")[int(cell.get("s"))] for cell in sheet.findall(".//{*}c")]
    fonts = [styles.find("{*}fonts")[int(each.get("fontId"))] for each in formats]
    assert [each.get("numFmtId") for each in formats] == ["49", "49"]
    assert [font.find("{*}b") is not None for font in fonts] == [True, False]


def test_a_workbook_is_sent_before_the_rows_end():
    assert next(xlsx_chunks(["a"], repeat(["x"]))).startswith(b"PK")

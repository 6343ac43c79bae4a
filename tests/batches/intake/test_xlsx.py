import io
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from xlsxwriter import Workbook

from queues import limits
from queues.errors import Invalid, TooLarge
from tests.batches.intake.reading import read, table_of

SHEET = "xl/worksheets/sheet1.xml"


def workbook(fill, **options):
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, **options}) as book:
        fill(book)
    return file.getvalue()


def column(*cells):
    return workbook(lambda book: book.add_worksheet().write_column(0, 0, cells))


def rewritten(data, old, new):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new) if name == SHEET else source.read(name))
    return file.getvalue()


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_cell_reads_as_a_person_would_expect(date_1904):
    cases = [
        (31001.0, "General", "31001"),
        (0.1 + 0.7, "General", "0.8"),
        (-1234.5, '#,##0.00 "days";[Red]-0', "-1234.5"),
        (1e-7, "0.00E+00", "0.0000001"),
        (1e21, "General", "1000000000000000000000"),
        (7, "000", "007"),
        (0.07, "0%", "7%"),
        ("007", "@", "007"),
        (" a\r\nb_x0041_ ", "@", " a\r\nb_x0041_ "),
        (True, "General", "TRUE"),
        (date(2024, 2, 1), 14, "2024-02-01"),
        (datetime(2024, 2, 1, 13, 5, 9), "dd/mm/yyyy hh:mm", "2024-02-01T13:05:09"),
        (time(9, 30), "h:mm AM/PM", "09:30:00"),
        (timedelta(hours=30), "[h]:mm", "30:00:00"),
    ]

    def fill(book):
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Value")
        for row, (value, number_format, _) in enumerate(cases, 1):
            sheet.write(row, 0, value, book.add_format({"num_format": number_format}))
        sheet.write_formula(20, 0, "=1/0", None, "#DIV/0!")
        sheet.write_rich_string(21, 0, "half ", book.add_format({"bold": True}), "bold")

    expected = [[shown] for *_, shown in cases] + [["#DIV/0!"], ["half bold"]]
    assert read(workbook(fill, date_1904=date_1904))[1:] == expected


def test_the_first_visible_sheet_with_cells_is_read_unless_another_is_named():
    def fill(book):
        book.add_worksheet("Blank")
        lists = book.add_worksheet("Lists")
        lists.write_column(0, 0, ["Unit", "kg"])
        lists.hide()
        orders = book.add_worksheet("Orders")
        orders.write("B1", "Orders")
        orders.write_row("B3", ["Code", "Name"])
        orders.write_row("B5", [1, "Bolt"])

    table = table_of(workbook(fill))
    assert (table.format, table.sheets) == ("xlsx", ["Blank", "Lists", "Orders"])
    assert (table.options.sheet, table.header_row, table.headers) == ("Orders", 3, ["Code", "Name"])
    assert list(table.rows()) == [(5, ["1", "Bolt"])]
    assert read(workbook(fill), sheet="Lists") == [["Unit"], ["kg"]]
    with pytest.raises(Invalid, match="No sheet is called “Other”"):
        read(workbook(fill), sheet="Other")


def test_a_first_sheet_that_may_be_a_cover_is_not_guessed():
    def fill(book):
        book.add_worksheet("About").write_column(0, 0, ["Orders", "Exported today"])
        orders = book.add_worksheet("Orders")
        orders.write_row(0, 0, ["Code", "Name"])
        orders.write_row(1, 0, [1, "Bolt"])

    with pytest.raises(Invalid, match="“About” could be a cover for “Orders”") as refusal:
        read(workbook(fill))
    assert refusal.value.details["sheets"] == ["About", "Orders"]


def test_a_cell_in_the_far_corner_is_one_problem_row():
    rows = read(
        rewritten(
            column("a", 1, 2, 3), b'<row r="4" spans="1:1"><c r="A4"', b'<row r="1048576"><c r="XFD1048576"'
        )
    )
    assert rows[:3] == [["a"], ["1"], ["2"]]
    assert rows[3].startswith("Line 1048576: The row has 16384 cells")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"</worksheet>", b"", "damaged"),
        (b"<worksheet", b'<!DOCTYPE w [<!ENTITY e "x">]><worksheet', "damaged"),
        (b"<v>5</v>", b"<v>five</v>", "damaged"),
        (b"<v>5</v>", b"<f>2+3</f><v/>", "Line 2: The formula in column A has no saved result"),
    ],
)
def test_a_broken_workbook_is_refused(old, new, message):
    with pytest.raises(Invalid, match=message):
        read(rewritten(column("a", 5), old, new))


def test_a_workbook_that_expands_hugely_is_refused(monkeypatch):
    with pytest.raises(TooLarge, match="unpacks to 20 MiB"):
        read(rewritten(column("a", 5), b"<sheetData>", b"<sheetData>" + b" " * 20 * limits.MIB))
    one_long_string_many_times = column("a", *["x" * 30_000] * 100)
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MIB)
    with pytest.raises(TooLarge, match="The sheet's text passes 1 MiB"):
        read(one_long_string_many_times)
    monkeypatch.setattr(limits, "WORKBOOK_TEXT_BYTES", 1000)
    with pytest.raises(TooLarge, match="distinct text"):
        read(one_long_string_many_times)

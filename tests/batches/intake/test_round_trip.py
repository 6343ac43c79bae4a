import csv
import io
import string

from hypothesis import given, settings
from hypothesis import strategies as st

from queues.errors import Invalid
from queues.reports.spreadsheet import csv_chunks, unescape_cell
from queues.reports.workbook import xlsx_chunks
from tests.batches.intake.reading import read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
HEADERS = ["Id", "Name", "Due date", "Größe", "Amount (€)", "x", "2024"]
LATIN = string.printable + "éüß€“”\xa0"
AWKWARD = ["007", "1,5", 'say "hi"', "a;b", "a\tb", "x\r\ny", "\n", " ", "=1+1", "'=x", "-5", "'7", "_x0041_"]


@st.composite
def tables(draw, encoding="utf-8"):
    headers = draw(st.lists(st.sampled_from(HEADERS), min_size=1, max_size=5, unique=True))
    cell = st.sampled_from(AWKWARD) | st.text(
        LATIN if encoding == "cp1252" else LATIN + "Вета暗🙂\u2028", max_size=12
    )
    row = st.lists(cell, min_size=len(headers), max_size=len(headers))
    kept = row.filter(lambda cells: "".join(cells).strip() and cells != headers)
    return [headers, *draw(st.lists(kept, min_size=1, max_size=6))]


@seeded
@given(st.data())
def test_a_random_table_in_a_random_dialect_reads_back_equal(data):
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    table = data.draw(tables(encoding))
    delimiter, end = data.draw(st.sampled_from(",;\t")), data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    several = len(table[0]) > 1
    # Only quotes tell one column that holds delimiters from several columns.
    quoting = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])) if several else csv.QUOTE_ALL
    lines = [f"sep={delimiter}"] if data.draw(st.booleans()) else []
    if several and data.draw(st.booleans()):
        lines += ["Monthly report", ""]
    padding = [""] * data.draw(st.integers(0, 2))
    for row in table:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row + padding)
        lines += [line.getvalue().removesuffix("\r\n")] + [""] * data.draw(st.integers(0, 1))
    saved = end.join(lines).encode(encoding)
    try:
        rows = read(saved)
    except Invalid as refusal:
        # Random accented letters are no language, and can be a word in another code page.
        assert encoding == "cp1252" and "encoding is in doubt" in refusal.message
        rows = read(saved, encoding=encoding)
    assert rows == table


@seeded
@given(tables(), st.booleans())
def test_an_exported_csv_file_gives_back_the_original_text(table, for_editing):
    exported = b"".join(csv_chunks(table[0], table[1:], for_editing=for_editing))
    rows = read(exported, delimiter=",", header_row=1)
    assert [[unescape_cell(cell) for cell in row] for row in rows] == table


@settings(seeded, max_examples=40)
@given(tables())
def test_an_exported_workbook_gives_back_the_original_text(table):
    assert read(b"".join(xlsx_chunks(table[0], table[1:]))) == table

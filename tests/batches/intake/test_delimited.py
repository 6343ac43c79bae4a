import io
import re
import tracemalloc
from dataclasses import asdict

import pytest

from batches.intake import ENCODINGS, ReadOptions, open_table
from queues import limits
from queues.errors import Invalid, TooLarge
from tests.batches.intake.reading import read, table_of

CLEAN = "Code,Name\n007,Café €5\n007,Café €5\n"
ROWS = [["Code", "Name"], ["007", "Café €5"], ["007", "Café €5"]]


@pytest.mark.parametrize(
    "saved",
    [
        *(
            CLEAN.encode(name)
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
        ),
        *(CLEAN.replace(",", delimiter) for delimiter in ";\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n  \n", ",,\n", "\n,\n")),
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";"),
        "Orders\n" + CLEAN,
        "Orders,\n,\n" + CLEAN,
        "Orders, by code\n\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("Code,Name", " Code , Name "),
        CLEAN.rstrip(),
        f"```csv\n{CLEAN}```\n",
        CLEAN + "\x1a",
    ],
)
def test_a_file_as_people_save_it_gives_the_rows_of_a_clean_one(saved):
    assert read(saved) == ROWS
    assert read(saved, **asdict(table_of(saved).options)) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\n1,5;2,5\n", [["a", "b"], ["1,5", "2,5"]]),
        ("a,b\n x , y \n", [["a", "b"], [" x ", " y "]]),
        ('"a", "b"\n"1", "x, y"\n', [["a", "b"], ["1", "x, y"]]),
        ('a,b\n5" nail,x\n', [["a", "b"], ['5" nail', "x"]]),
        ("a,b\nShell,1\nTotal,2\n", [["a", "b"], ["Shell", "1"], ["Total", "2"]]),
        ("a,b,c\n1\n", [["a", "b", "c"], ["1", "", ""]]),
        (",a\n0,x\n", [["Column 1", "a"], ["0", "x"]]),
        ("a,,b\n1,,2\n", [["a", "b"], ["1", "2"]]),
        ("To\na@x.org;b@x.org\nc@x.org;d@x.org\n", [["To"], ["a@x.org;b@x.org"], ["c@x.org;d@x.org"]]),
        ('Name\n"Doe, J"\n', [["Name"], ["Doe, J"]]),
        ("Report\n\na,b\n1,\n2,\n", [["a", "b"], ["1", ""], ["2", ""]]),
        ("By,operator\nOn,2024-01-02\n\na,b,c\n1,2,3\n", [["a", "b", "c"], ["1", "2", "3"]]),
    ],
)
def test_cells_stay_as_typed_under_the_right_header(text, rows):
    assert read(text) == rows


def test_rows_carry_the_line_that_they_start_on():
    table = table_of('sep=,\nOrders\n\na,b\n"x\r\ny",1\n\nz,2\n')
    assert list(table.rows()) == [(5, ["x\r\ny", "1"]), (8, ["z", "2"])]
    assert table.options == ReadOptions(encoding="utf-8", delimiter=",", header_row=4)


def test_an_accent_far_into_the_file_decides_the_encoding():
    assert read(("a,b\n" + "1,plain text\n" * 20_000 + "2,Müller\n").encode("cp1252"))[-1] == ["2", "Müller"]


@pytest.mark.parametrize("plain_rows", [0, 5000])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1251", "Москва"),
        ("cp1250", "Dvořák"),
        ("cp1253", "Αθήνα"),
        ("cp1257", "Rīga"),
        ("cp932", "東京"),
        ("gb18030", "北京"),
        ("big5hkscs", "台北"),
        ("cp949", "서울"),
        ("mac-roman", "Müller"),
    ],
)
def test_another_code_page_is_refused_by_name_until_it_is_chosen(encoding, word, plain_rows):
    data = ("a,b\n" + "1,plain text\n" * plain_rows + f"2,{word}").encode(encoding)
    with pytest.raises(Invalid, match=re.escape(f"“{word}” in {ENCODINGS[encoding]}")):
        read(data)
    assert read(data, encoding=encoding)[-1] == ["2", word]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
@pytest.mark.parametrize("cell", ["Café", "€5", "è", "a – b", "20°C", "città", "Niccolò", "Peña", "1\xa0000"])
def test_a_single_western_word_or_sign_is_read_without_asking(cell, encoding):
    assert read(f"a,b\n1,{cell}".encode(encoding))[-1] == ["1", cell]


@pytest.mark.parametrize("shift", range(3))
def test_utf8_is_recognised_wherever_the_sample_of_it_ends(shift):
    table = table_of("a" * (shift + 1) + "\n" + ("東" * 1000 + "\n") * 400)
    assert table.options.encoding == "utf-8"


def test_options_replace_what_is_detected():
    data = '"broken title\nа;б\nв,г;д\n'.encode("cp1251")
    assert read(data, encoding="windows-1251", delimiter=";", header_row=2) == [["а", "б"], ["в,г", "д"]]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", {}, "The file is empty"),
        ("\n ,\n", {}, "The file is empty"),
        ("a,b\n\n", {}, "Line 1: The file has a header but no rows"),
        ('a,b\n1,2\n3,"x\n4,5\n', {}, "Line 3: An unclosed quote"),
        ('a,b\n1,"x\n2,"y"\n', {}, "Line 2: A quoted cell is unclosed"),
        ("a,b, a\n1,2,3\n", {}, "Line 1: The header “a” is repeated, in columns 1 and 3"),
        ("a,b;c\n1,2;3\n", {}, "Comma and semicolon split the file equally well"),
        ("Tags\nred;blue\nold;new\n", {}, "Line 1: “Tags” could be a title or the header"),
        ("a\0,b\n1,2\n", {"encoding": "utf-8"}, "Line 1: The header holds a NUL"),
        (b"a,b\n" + b"1,2\n" * 5000 + b"3,\xe9\n", {"encoding": "utf-8"}, "Line 5002: The text is not valid"),
        (b"%PDF-1.7\n", {}, "The file is a PDF"),
        (CLEAN, {"encoding": "zlib"}, "is not an encoding"),
        (CLEAN, {"delimiter": '"'}, "can't be a delimiter"),
        (CLEAN, {"header_row": 9}, "Line 9 is empty"),
        (CLEAN, {"header_row": 0}, "counted from 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_or_ambiguous_file_is_refused_with_its_cause(data, options, message):
    with pytest.raises(Invalid, match=message):
        read(data, **options)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,,2,3", "The row has 4 cells, but the header on line 1 has 3"),
        ("1,x,2", "Column 2 holds “x” but has no header"),
        ("1,,x\0", "The cell under “b” holds a NUL"),
        ("a,,b", "The header is repeated here"),
        ("Total,,", "“Total” looks like a sum of the rows above"),
    ],
)
def test_a_bad_row_is_a_problem_that_spares_its_neighbours(row, cause):
    _, before, problem, after = read(f"a,,b\n1,,2\n{row}\n3,,4\n")
    assert (before, after) == (["1", "2"], ["3", "4"])
    assert problem.startswith(f"Line 3: {cause}")


def test_a_short_header_is_not_taken_for_a_title():
    header, *rows = read("a,b\nx,y,z\np,q,r\n")
    assert header == ["a", "b"]
    assert [row[:27] for row in rows] == ["Line 2: The row has 3 cells", "Line 3: The row has 3 cells"]


def test_input_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(TooLarge, match="Line 2: The row is longer than 8 MiB"):
        read("a,b\n" + "x" * 9 * limits.MIB)
    monkeypatch.setattr(limits, "FILE_ROWS", 2)
    assert len(read("a\n1\n2\n")) == 3
    with pytest.raises(TooLarge, match="Line 4: The file has more than 2 rows"):
        read("a\n1\n2\n3\n")
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    with pytest.raises(TooLarge, match="The file is larger"):
        read("a\n1\n")


def test_rows_stream_with_progress_and_leave_the_file_open():
    file = io.BytesIO(b"a,b\n" + (b"1," + b"x" * 500 + b"\n") * 10_000)
    table = open_table(file)
    tracemalloc.start()
    halfway = [table.progress for row in table.rows() if row.line == 5000]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert halfway == [pytest.approx(0.5, abs=0.05)]
    assert (table.progress, file.closed) == (1, False)
    assert peak < limits.MIB

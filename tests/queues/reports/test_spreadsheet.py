from itertools import repeat

import pytest

from queues.reports.spreadsheet import csv_chunks, escape_cell, unescape_cell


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

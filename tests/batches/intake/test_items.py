import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from batches.intake import Problem, read_items, suggest_columns
from queues.errors import Invalid, TooLarge
from queues.limits import CONTENT_BYTES
from tests.batches.intake.reading import table_of


def items(text, columns=None, **options):
    return list(read_items(table_of(text), columns, **options))


def due_dates(*cells, **options):
    found = items("Due\n" + "".join(f'"{cell}"\n' for cell in cells), {"dueDate": "Due"}, **options)
    return [item.message if isinstance(item, Problem) else item.due_date.isoformat()[:19] for item in found]


def test_a_mapping_is_suggested_from_the_headers():
    assert suggest_columns(["ID", "REF.", "Due_Date", "priority", "Amount due"]) == {
        "reference": "REF.",
        "priority": "priority",
        "dueDate": "Due_Date",
    }


def test_a_first_column_that_numbers_the_rows_is_suggested_unless_references_must_be_unique():
    for header in ("Invoice id", "order_no", "CaseNumber"):
        assert suggest_columns([header, "Total"]) == {"reference": header}
    assert suggest_columns(["Invoice id"], unique=True) == suggest_columns(["Paid", "Invoice id"]) == {}


def test_mapped_columns_fill_the_item_and_stay_in_its_content():
    columns = {"reference": "Ref", "priority": "P", "dueDate": "Due", "deferDate": "From"}
    text = "Ref,P,Due,From\n007, HIGH,2024-07-01,2024-01-01T08:00Z\n,,,2024-01-01\n"
    full, blank = items(text, columns, zone=ZoneInfo("Europe/Berlin"))
    assert full.content == {"Ref": "007", "P": " HIGH", "Due": "2024-07-01", "From": "2024-01-01T08:00Z"}
    assert json.loads(full.content_json) == full.content
    assert (full.line, full.reference, full.priority) == (2, "007", "High")
    assert full.due_date == datetime(2024, 6, 30, 22, tzinfo=UTC)
    assert full.defer_date == datetime(2024, 1, 1, 8, tzinfo=UTC)
    assert (blank.reference, blank.priority, blank.due_date) == (None, "Normal", None)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-01T10:30:00.250+02:00", "2024-02-01T08:30:00"),
        ("2024/2/1 9:05", "2024-02-01T09:05:00"),
        ("20240201", "2024-02-01T00:00:00"),
        ("5/19/2006 0:00:00", "2006-05-19T00:00:00"),
        ("19.05.24 12:15 AM", "2024-05-19T00:15:00"),
        ("03/03/2024", "2024-03-03T00:00:00"),
        ("1-Feb-24", "2024-02-01T00:00:00"),
        ("February 1st, 2024 3 pm", "2024-02-01T15:00:00"),
    ],
)
def test_dates_are_read_as_people_write_them(cell, moment):
    assert due_dates(cell) == [moment]


@pytest.mark.parametrize(
    "cell", ["soon", "45123", "2024-02-30", "13/13/2024", "2024-02", "0001-01-01T00:00+05:00"]
)
def test_what_is_not_a_date_is_a_problem(cell):
    assert due_dates(cell)[0].startswith(f"Line 2: “{cell}” under “Due” is not a date.")


def test_day_and_month_are_settled_by_the_column_or_the_user_and_never_guessed():
    refusal = (
        "Line 2: “01/02/2024” under “Due” could be day-first or month-first. "
        "Write it as YYYY-MM-DD, or choose the date order."
    )
    assert due_dates("01/02/2024") == [refusal]
    assert due_dates("01/02/2024", "13/02/2024", "02/13/2024")[0] == refusal
    assert due_dates("01/02/2024", "13/02/2024")[0] == "2024-02-01T00:00:00"
    assert due_dates("01/02/2024", "02/13/2024")[0] == "2024-01-02T00:00:00"
    assert due_dates("01/02/2024", date_order="dayFirst") == ["2024-02-01T00:00:00"]


def test_a_cell_that_does_not_fit_its_field_is_a_problem():
    text = f"R,P\n{'r' * 128},low\n{'r' * 129},low\nr,urgent\n"
    fits, long, unknown = items(text, {"reference": "R", "priority": "P"})
    assert fits.priority == "Low"
    assert "over 128 characters" in long.cause
    assert unknown == (4, "“urgent” under “P” is not a priority. Write High, Normal or Low.", ["r", "urgent"])


def test_content_may_fill_its_limit_and_no_more():
    room = CONTENT_BYTES - len('{"a":""}')
    fits, over = items(f"a\n{'x' * room}\n{'x' * (room + 1)}\n")
    assert len(fits.content_json) == CONTENT_BYTES
    assert over.message == "Line 3: The row is larger than an item's content limit of 1 MiB."


def test_a_batch_size_groups_the_good_rows():
    problem, first, last = items("a\n1\n2,x\n3\n4\n", batch_size=2)
    assert problem.line == 3
    assert (
        first.content == json.loads(first.content_json) == {"batchIndex": 0, "rows": [{"a": "1"}, {"a": "3"}]}
    )
    assert (last.line, last.row_count, last.content) == (5, 1, {"batchIndex": 1, "rows": [{"a": "4"}]})
    with pytest.raises(TooLarge, match="Lower the batch size"):
        items("a\n" + f"{'x' * 600_000}\n" * 2, batch_size=2)


@pytest.mark.parametrize(
    ("columns", "batch_size", "message"),
    [
        ({"reference": "b"}, 1, "No column is called “b”. The file has “a”"),
        ({"colour": "a"}, 1, "“colour” can't be mapped"),
        ({"reference": "a"}, 2, "No column can be mapped"),
    ],
)
def test_a_wrong_mapping_is_refused_before_any_row_is_read(columns, batch_size, message):
    with pytest.raises(Invalid, match=message):
        read_items(table_of("a\n1\n"), columns, batch_size=batch_size)

import io

from python_calamine import CalamineWorkbook

from queues.models import Item
from queues.upkeep.retention import apply_retention
from tests.batches.conftest import numbered, rows_of
from tests.queues.upkeep.keeping import run


def test_results_keep_the_files_columns_and_order_whatever_ran_first(api, start, driver):
    batch = start("State,Id,P\nKS,007,Low\n=1+1,008,High\nNY,009,Normal\n", columns={"priority": "P"})
    driver.fail(driver.claim(1), "No such state.")
    driver.complete(driver.claim(1), {"posted": True})
    expected = [
        ["State", "Id", "P", "state (run)", "attempts", "error", "result"],
        ["KS", "007", "Low", "ready", "0", "", ""],
        ["'=1+1", "008", "High", "failed", "1", "No such state.", ""],
        ["NY", "009", "Normal", "completed", "1", "", '{"posted":true}'],
    ]

    assert rows_of(api.get(f"{batch}/results.csv")) == expected
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(api.get(f"{batch}/results.xlsx").getvalue()))
    assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[2][:5] == [
        "=1+1",
        "008",
        "High",
        "failed",
        1,
    ]


def test_results_and_totals_include_what_retention_archived(api, start, driver, advance, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    batch = start(numbered(4))
    first, second, third = driver.claim(3)
    driver.complete([first, third], "early")
    advance(days=31)
    driver.complete([second], "late")
    run(apply_retention)

    assert Item.objects.count() == 2
    assert [(row[0], row[-1]) for row in rows_of(api.get(f"{batch}/results.csv"))[1:]] == [
        ("0", "early"),
        ("1", "late"),
        ("2", "early"),
        ("3", ""),
    ]
    assert api.get(batch).json()["runsComplete"] == 3

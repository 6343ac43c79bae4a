from batches.reports import results
from queues.reports import archives, item_text, spreadsheet
from queues.upkeep.retention import apply_retention
from tests.batches.conftest import numbered, rows_of
from tests.queues.upkeep.keeping import remaining, run


def test_rows_that_are_archived_during_a_download_come_once_each(
    api, start, driver, advance, monkeypatch, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr(results, "IDS_AT_ONCE", 2)
    monkeypatch.setattr(archives, "MERGED_AT_ONCE", 2)
    monkeypatch.setattr(spreadsheet, "CHUNK", 1)
    batch = start(numbered(10))
    driver.complete_all()

    chunks = api.get(f"{batch}/results.csv").streaming_content
    begun = next(chunks) + next(chunks)
    advance(days=31)
    run(apply_retention)

    assert remaining() == []
    lines = (begun + b"".join(chunks)).splitlines()[1:]
    assert [int(line.split(b",")[0]) for line in lines] == list(range(10))


def test_large_rows_come_in_the_files_order_though_few_are_read_at_once(api, start, driver, monkeypatch):
    monkeypatch.setattr(item_text, "PORTION_BYTES", 70)
    rows = rows_of(api.get(f"{start(numbered(10))}/results.csv"))
    assert [row[0] for row in rows[1:]] == [str(number) for number in range(10)]

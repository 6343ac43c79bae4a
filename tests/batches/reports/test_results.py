from batches.reports import results
from queues.reports import archives, spreadsheet
from queues.upkeep.retention import apply_retention
from tests.batches.conftest import numbered
from tests.queues.upkeep.keeping import remaining, run


def test_rows_that_are_archived_during_a_download_come_once_each(
    api, start, driver, advance, monkeypatch, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr(results, "ITEMS_IN_MEMORY", 2)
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

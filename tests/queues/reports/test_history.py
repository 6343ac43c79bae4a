from queues import limits
from queues.engine import edits
from tests.driver import add
from tests.queues.upkeep.keeping import change


def test_a_long_history_is_paged_by_attempt_and_says_where_it_is_cut(queue, driver, api_as, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_ACTIONS", 3)
    api, item = api_as("operator"), add(queue)
    for attempt, count in enumerate((4, 2, 2), 1):
        driver.fail_all()
        for number in range(count):
            api.patch(f"/items/{item.key}", {"reference": f"{attempt}.{number}"})
        change([item], edits.retry)

    pages, query = [], ""
    while query is not None:
        page = api.get(f"/items/{item.key}/history{query}").json()
        pages.append(
            [
                ([a["details"]["after"]["reference"] for a in one["actions"]], one["actionsCut"])
                for one in page["items"]
            ]
        )
        query = page["next"] and f"?cursor={page['next']}"
    assert pages == [
        [([], False), (["3.0", "3.1"], False)],
        [(["2.0", "2.1"], False)],
        [(["1.1", "1.2", "1.3"], True)],
    ]

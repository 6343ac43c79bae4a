"""Sample work, added through the same operations as anyone's. Workers run it."""

import csv
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from typing import Any

from django.utils import timezone

from batches.inputs import BatchInput
from batches.operations.create import create_batch
from queues.access.actor import Actor
from queues.errors import Duplicate
from queues.inputs.alerts import AlertRuleInput
from queues.inputs.control import PauseInput, RateLimitInput
from queues.inputs.items import ItemInput
from queues.inputs.people import NewFolder
from queues.inputs.queues import QueueInput
from queues.models import AlertKind
from queues.operations.alerts import set_alert_rule
from queues.operations.control import pause_queue
from queues.operations.folders import create_folder
from queues.operations.items import add_item
from queues.operations.policies import set_rate_limit
from queues.operations.queues import create_queue
from queues.triggers import sample

ACTOR = Actor.system("demo")
FOLDER = "Demo"
# Every so many invoices has one of these faults.
FAULTS = {23: {"Total": "1.00"}, 41: {"Supplier": ""}, 67: {"Date": "31/02"}}
SOUND = 1
FAULTY = min(FAULTS)


def add_demo() -> list[str]:
    """The names of the queues that it added. One that exists is left as it is."""
    with suppress(Duplicate):
        create_folder(ACTOR, NewFolder(path=FOLDER))
    added = []
    for name, fill, options in QUEUES:
        values = {"name": name, "folder": FOLDER, "trigger_id": sample.NAME, "description": fill.__doc__}
        with suppress(Duplicate):
            fill(create_queue(ACTOR, QueueInput.model_validate(values | options)).code)
            added.append(name)
    return added


def _supplier_invoices(queue: str) -> None:
    """A finished batch with failures to review, and another that is on trial."""
    _add_batch(queue, "Last month’s invoices", range(1, 801))
    _add_batch(queue, "This month’s invoices", range(801, 1101), trial_rows=5)


def _expense_claims(queue: str) -> None:
    """A rate limit spreads this batch over ten minutes."""
    set_rate_limit(ACTOR, queue, RateLimitInput(limit=2, duration=1000))
    _add_batch(queue, "Travel expenses", range(2001, 3201))


def _refunds(queue: str) -> None:
    """Paused until its items are overdue, which fires an alert. Resume it to clear that."""
    pause_queue(ACTOR, queue, PauseInput(reason="Waiting for the bank statement"))
    set_alert_rule(ACTOR, queue, AlertKind.OVERDUE, AlertRuleInput())
    for number in range(12):
        _add(queue, 4000 + number, due_date=timezone.now() + timedelta(hours=number - 3), priority="High")


def _reminders(queue: str) -> None:
    """Deferred items, one for each hour to come."""
    for number in range(1, 25):
        _add(queue, 5000 + number, defer_date=timezone.now() + timedelta(hours=number))


def _month_end(queue: str) -> None:
    """Two flows. One completes; the other waits until its failed child is corrected and retried."""
    for region, numbers in (("North", [SOUND] * 3), ("South", [SOUND, FAULTY, SOUND])):
        checks = [_add(queue, n, reference=f"{region} ledger {place}") for place, n in enumerate(numbers, 1)]
        subtotal = _add(queue, SOUND, reference=f"{region} subtotal", depends_on=checks)
        tax = _add(queue, SOUND, reference=f"{region} tax")
        _add(queue, SOUND, reference=f"Close {region}", depends_on=[subtotal, tax])


def _paper_invoices(queue: str) -> None:
    """These items have no trigger, so they wait for a performer to claim them over the API."""
    for number in range(6000, 6008):
        _add(queue, number)


QUEUES: list[tuple[str, Callable[[str], None], dict[str, Any]]] = [
    ("Supplier invoices", _supplier_invoices, {"priority": 700, "enforce_unique_reference": True}),
    ("Expense claims", _expense_claims, {}),
    ("Refunds", _refunds, {"priority": 900}),
    ("Payment reminders", _reminders, {"priority": 200}),
    ("Month-end close", _month_end, {}),
    ("Paper invoices", _paper_invoices, {"trigger_id": None}),
]


def _invoice(number: int) -> dict[str, str]:
    net = 50 + number * 37 % 900 * 5
    invoice = {
        "Invoice": f"INV-{number:05}",
        "Supplier": f"Supplier {number % 12 + 1}",
        "Date": str(timezone.localdate() - timedelta(days=number % 28)),
        "Currency": sample.CURRENCIES[number % len(sample.CURRENCIES)],
        "Net": f"{net}.00",
        "Tax": f"{net // 5}.00",
        "Total": f"{net + net // 5}.00",
    }
    return invoice | next((fault for every, fault in FAULTS.items() if number % every == 0), {})


def _add(queue: str, number: int, **fields: Any) -> str:
    invoice = _invoice(number)
    new = ItemInput.model_validate({"content": invoice, "reference": invoice["Invoice"], **fields})
    return add_item(ACTOR, queue, new).item.key


def _add_batch(queue: str, name: str, numbers: range, trial_rows: int | None = None) -> None:
    file = StringIO()
    writer = csv.DictWriter(file, list(_invoice(SOUND)))
    writer.writeheader()
    writer.writerows(map(_invoice, numbers))
    given = {
        "name": name,
        "csv_data": file.getvalue(),
        "columns": {"reference": "Invoice"},
        "trial_rows": trial_rows,
    }
    create_batch(ACTOR, queue, BatchInput.model_validate(given))

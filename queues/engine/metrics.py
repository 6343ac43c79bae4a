"""One-minute and one-hour buckets.

A bucket's `details` count final failures by kind, attempts that were `retried`, and endings that came
`late`. For the `timed` endings they hold total `handling` and `waiting` milliseconds, and a histogram
of each under the keys h0, h1, … and w0, w1, …
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json, to_json

from queues.engine import sql
from queues.engine.ledger import Ledger
from queues.models import Bucket, Span

BINS_PER_DOUBLING = 8
COLUMNS = ("added", "completed", "failed")
SPANS = Span.values


def time_endings(figures: Counter[str], count: int, *times: Any) -> None:
    """`times` are when the items could start, started, ended and were due (or None), in microseconds."""
    run_at, started_at, ended_at, due_at = times
    figures["timed"] += count
    if due_at is not None and due_at < ended_at:
        figures["late"] += count
    for name, micros in (("waiting", started_at - run_at), ("handling", ended_at - started_at)):
        ms = max(micros, 0) / 1000
        figures[name] += round(ms * count)
        figures[f"{name[0]}{round(math.log2(ms + 1) * BINS_PER_DOUBLING)}"] += count


def percentile_ms(details: Mapping[str, int], histogram: str, share: float) -> float | None:
    """From the histogram `h` or `w`, to within 5%."""
    bins = sorted(
        (int(key[1:]), n) for key, n in details.items() if key[0] == histogram and key[1:].isdigit()
    )
    left = math.ceil(sum(n for _, n in bins) * share)
    for number, n in bins:
        left -= n
        if left <= 0:
            return 2 ** (number / BINS_PER_DOUBLING) - 1
    return None


def write(ledger: Ledger, now: int, write: sql.Write) -> None:
    if not ledger.figures:
        return
    starts = {span: now - now % (span * 10**6) for span in SPANS}
    keys = [(queue_id, span, start) for queue_id in ledger.figures for span, start in starts.items()]
    if not all(key in ledger.buckets for key in keys):
        ledger.buckets = _stored(list(ledger.figures), starts)
    old, new = [], []
    for key in keys:
        bucket_id, figures = ledger.buckets.get(key) or (None, Counter[str]())
        figures.update(ledger.figures[key[0]])
        details = to_json({name: count for name, count in figures.items() if name not in COLUMNS})
        values = (*(figures[name] for name in COLUMNS), details.decode())
        if bucket_id:
            old.append((*values, bucket_id))
        else:
            new.append((*values, *key))
    sql.insert(Bucket, (*COLUMNS, "details", "queue_id", "span", "start"), new, write)
    sql.update(Bucket, (*COLUMNS, "details"), old, write)


def _stored(queue_ids: list[int], starts: dict[int, int]) -> dict[tuple[int, int, int], Any]:
    """Each bucket's id and figures, by its queue, span and start."""
    rows = sql.run(
        f"""SELECT queue_id, span, start, id, CAST(details AS text), {", ".join(COLUMNS)}
        FROM {Bucket._meta.db_table}
        WHERE {sql.among("queue_id")} AND span IN (%s, %s) AND start IN (%s, %s)""",
        [sql.listed(queue_ids), *starts, *starts.values()],
    )
    return {
        (queue_id, span, start): (pk, Counter(from_json(details) | dict(zip(COLUMNS, columns, strict=True))))
        for queue_id, span, start, pk, details, *columns in rows
    }

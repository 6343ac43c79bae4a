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
from queues.models import Bucket, Span

BINS_PER_DOUBLING = 8
COLUMNS = ("added", "completed", "failed")
SPANS = Span.values
NO_BUCKET = (None, "{}", 0, 0, 0)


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


def write(figures: Mapping[int, Counter[str]], now: int, write: sql.Write) -> None:
    if not figures:
        return
    starts = {span: now - now % (span * 10**6) for span in SPANS}
    found = sql.run(
        f"""SELECT queue_id, span, start, id, CAST(details AS text), {", ".join(COLUMNS)}
        FROM {Bucket._meta.db_table}
        WHERE {sql.among("queue_id")} AND span IN (%s, %s) AND start IN (%s, %s)""",
        [sql.listed(list(figures)), *starts, *starts.values()],
    )
    stored = {row[:3]: row[3:] for row in found}
    old, new = [], []
    for queue_id, counts in figures.items():
        for span, start in starts.items():
            bucket_id, text, *columns = stored.get((queue_id, span, start), NO_BUCKET)
            details = from_json(text)
            for name in counts.keys() - COLUMNS:
                details[name] = details.get(name, 0) + counts[name]
            sums = [so_far + counts[name] for name, so_far in zip(COLUMNS, columns, strict=True)]
            if bucket_id:
                old.append((*sums, to_json(details).decode(), bucket_id))
            else:
                new.append((*sums, to_json(details).decode(), queue_id, span, start))
    sql.insert(Bucket, (*COLUMNS, "details", "queue_id", "span", "start"), new, write)
    sql.update(Bucket, (*COLUMNS, "details"), old, write)

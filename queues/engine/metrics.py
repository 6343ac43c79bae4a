"""One-minute and one-hour buckets.

A bucket's `details` count final failures by kind, attempts that were `retried`, and endings that came
`late`. For the `timed` endings they hold total `handling` and `waiting` milliseconds, and a histogram
of each under the keys h0, h1, … and w0, w1, …
"""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from queues.engine import sql
from queues.models import Bucket, Span
from queues.models.fields import from_micros, to_micros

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


def write(figures: Mapping[int, Counter[str]], now: datetime) -> None:
    if not figures:
        return
    starts = {span: to_micros(now) // (span * 10**6) * (span * 10**6) for span in SPANS}
    found = sql.fetch(
        Bucket,
        f"WHERE {sql.among('queue_id')} AND span IN (%s, %s) AND start IN (%s, %s)",
        [sql.listed(list(figures)), *starts, *starts.values()],
    )
    current = {(b.queue_id, b.span): b for b in found if to_micros(b.start) == starts[b.span]}
    old, new = list(current.values()), []
    for queue_id, counts in figures.items():
        for span, start in starts.items():
            bucket = current.get((queue_id, span))
            if bucket is None:
                empty = dict.fromkeys(COLUMNS, 0)
                bucket = Bucket(queue_id=queue_id, span=span, start=from_micros(start), details={}, **empty)
                new.append(bucket)
            for name, count in counts.items():
                if name in COLUMNS:
                    setattr(bucket, name, getattr(bucket, name) + count)
                else:
                    bucket.details[name] = bucket.details.get(name, 0) + count
    sql.insert_models(new)
    sql.update_models(old, [*COLUMNS, "details"])

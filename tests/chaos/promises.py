"""The seven promises. Each check yields a sentence for every breach."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from tests.chaos.load import CONCURRENCY, RATE_LIMIT, RATE_WINDOW_SECONDS

OUTCOMES = ("runsComplete", "runsFailed", "runsTimeout", "runsCanceled")


def nothing_is_lost(seen):
    for name, queue in seen.load.accepted.items():
        wanted = {"canceled"} if name in seen.load.canceled else {"completed"}
        if queue == "stopped":
            wanted |= {"canceled", "failed"}
        if seen.state(name) not in wanted:
            yield f"{name} in {queue} is {seen.state(name)}"
        elif seen.state(name) == "completed" and not any(run.status == 200 for run in seen.runs[name]):
            yield f"{name} is completed, but no run of it succeeded"
    yield from (f"{name} was never accepted" for name in seen.items.keys() - seen.load.accepted.keys())
    yield from (f"{name} was added twice" for name in seen.doubled)


def each_attempt_has_one_outcome(seen):
    for name, said in seen.items.items():
        runs, winner = seen.runs[name], seen.winner(name)
        attempts = [run.attempt for run in runs]
        if len(set(attempts)) < len(attempts):
            yield f"{name} ran an attempt twice: {attempts}"
        if said.state == "completed" and not (
            winner and winner.status == 200 and winner.attempt == said.attempt == max(attempts)
        ):
            yield f"{name} completed in attempt {said.attempt} with the result of {winner}"
        pairs = {(run.plan, run.idempotency_key) for run in runs}
        if not len(pairs) == len({plan for plan, _ in pairs}) == len({key for _, key in pairs}):
            yield f"{name}'s idempotency key doesn't follow its content: {pairs}"
    for name, serial in seen.performers.acknowledged.items():
        if name in seen.items and seen.items[name].serial != serial:
            yield f"{name} lost the result that a performer reported"
    yield from (f"{name} took a late or repeated report" for name in seen.performers.wrongly_taken)


def most_at_once(seen):
    winners = filter(None, map(seen.winner, seen.names_in("limited")))
    edges = sorted(edge for run in winners for edge in ((run.arrived, 1), (run.answered, -1)))
    return max(accumulate(change for _, change in edges), default=0)


def most_in_a_window(seen):
    times, span = seen.prompt_arrivals("rated"), RATE_WINDOW_SECONDS - seen.tolerance
    return max((bisect_right(times, time + span) - first for first, time in enumerate(times)), default=0)


def limits_bind(seen):
    if (most := most_at_once(seen)) > CONCURRENCY:
        yield f"{most} ran at once under a limit of {CONCURRENCY}"
    if (most := most_in_a_window(seen)) > RATE_LIMIT:
        yield f"{most} began in one window under a limit of {RATE_LIMIT}"


def pause_holds(seen):
    for time in seen.prompt_arrivals("paused"):
        for answered, resumed in seen.load.pauses:
            if answered + seen.tolerance < time < resumed:
                yield f"a request came {time - answered:.1f} s after a pause had answered"
    if seen.active_at_gate != seen.running_at_gate:
        yield f"{seen.active_at_gate} were active while {seen.running_at_gate} ran"


def counts_are_exact(seen):
    for queue, counts in seen.counts.items():
        listed = seen.listed[queue]
        succeeded = sum(seen.winner(name) is not None for name in seen.names_in(queue))
        cards = ("completed", "failed", "active", "delayed")
        if (
            any(counts[card] != listed[card] for card in cards)
            or sum(counts.values()) != listed.total() - listed["canceled"]
            or counts["completed"] != succeeded
        ):
            yield f"{queue} counts {counts} and lists {dict(listed)}; the witness has {succeeded} results"
    for name, batch in seen.load.accepted_batches().items():
        if batch.id:
            said, states = seen.batches.get(batch.id, {}), Counter(map(seen.state, batch.rows))
            totals = [said.get(total) for total in ("runsRequested", "runsComplete", "runsCanceled")]
            if totals != [len(batch.rows), states["completed"], states["canceled"]]:
                yield f"{name} has the totals {totals} and the rows {dict(states)}"
    if seen.verify.returncode:
        yield f"verify says: {seen.verify.stdout}{seen.verify.stderr}"


def endings_of(hooks):
    return [hook for hook in hooks if hook.body["type"] != "batch.updated"]


def a_batch_completes_once(seen):
    for name, batch in seen.load.accepted_batches().items():
        endings = endings_of(seen.hooks[name])
        if not any(hook.taken for hook in endings):
            yield f"{name}'s completion was never delivered, after {len(endings)} tries"
        if not endings:
            continue
        first = endings[0]
        if any((hook.id, hook.body) != (first.id, first.body) for hook in endings):
            yield f"{name} has several completion events"
        if sum(first.body["data"][outcome] for outcome in OUTCOMES) != len(batch.rows):
            yield f"{name}'s completion doesn't account for every row: {first.body['data']}"
        succeeded = sum(_has_succeeded(seen.runs[row], first.arrived) for row in batch.rows)
        # A row that failed for good may be retried afterwards, but no other may still succeed.
        late = sum(run.answered > first.arrived for run in map(seen.winner, batch.rows) if run)
        data = first.body["data"]
        if succeeded < data["runsComplete"] or late > data["runsFailed"] + data["runsTimeout"]:
            yield f"{name}'s completion came early: {succeeded} had succeeded, and {late} did so later"


def no_flow_is_stranded(seen):
    for parent, children in seen.load.flows.items():
        if not seen.runs[parent]:
            yield f"the parent {parent} never ran"
        elif not all(_has_succeeded(seen.runs[child], seen.runs[parent][0].arrived) for child in children):
            yield f"the parent {parent} ran before its children had succeeded"
    yield from (f"{name} was deleted from under its parent" for name in seen.load.unsafe_deletes)
    for name in seen.load.canceled:
        if seen.state(name) != "canceled" or seen.runs[name]:
            yield f"{name} was canceled with its flow, and is {seen.state(name)}"


def restarts_cost_nothing(seen):
    for name, said in seen.items.items():
        runs = seen.runs[name]
        if len(runs) > len({run.plan for run in runs}) or said.attempt > max(len(runs), 1):
            yield f"{name} needed {said.attempt} attempts"


def _has_succeeded(runs, by):
    return any(run.status == 200 and run.answered <= by for run in runs)


PROMISES = {
    "1 nothing is lost": nothing_is_lost,
    "2 one outcome an attempt": each_attempt_has_one_outcome,
    "3 limits bind": limits_bind,
    "4 pause holds": pause_holds,
    "5 counts are exact": counts_are_exact,
    "6 one completion event": a_batch_completes_once,
    "7 no flow is stranded": no_flow_is_stranded,
}

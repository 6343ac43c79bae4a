"""What a file would become, before anything is stored or run."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from uuid import UUID

from batches import access
from batches.importing import entries, sources
from batches.importing.entries import Entry
from batches.importing.sources import Source
from batches.inputs import BatchInput, BatchSettings
from batches.intake import ItemValues, Problem, Row, Table, open_table, suggest_columns
from batches.models import Upload
from batches.reports.batches import made_from
from batches.reports.results import Download, problem_list
from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.errors import Invalid, TooLarge
from queues.models import Queue, Role, Trigger, TriggerKind
from queues.reports.shape import Shape
from queues.triggers import BusinessError, Run, template
from queues.triggers.http import build_request

ROWS_SHOWN = 8
PROBLEMS_SHOWN = 10
# A larger file is checked this far, and its row count is estimated from that.
CHECKED_BYTES = limits.INLINE_BYTES


class RowShape(Shape):
    line: int
    cells: list[str]


class ProblemShape(Shape):
    line: int
    cause: str


class FirstRequestShape(Shape):
    """What the first row would send, with secret headers masked; or why it would fail instead."""

    method: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    body: str | None = None
    error: str | None = None


class Preview(Shape):
    format: str
    encoding: str | None
    delimiter: str | None
    header_row: int
    sheet: str | None
    sheets: list[str]
    headers: list[str]
    columns: dict[str, str]
    suggested_columns: dict[str, str]
    first_rows: list[RowShape]
    row_count: int
    estimated: bool
    rows_checked: int
    problem_count: int
    problems: list[ProblemShape]
    request: FirstRequestShape | None
    missing_columns: list[str]
    same_file_as: UUID | None


def preview_file(
    actor: Actor, queue_id: str | UUID, data: BatchInput, uploaded: Source | None = None
) -> Preview:
    queue = scope.find_queue(actor, queue_id, Role.OPERATOR)
    with sources.to_preview(data, uploaded) as source:
        digest = source.digest()
        return preview_table(actor, queue, open_table(source.file, data.read_options), data, digest)


def preview_table(actor: Actor, queue: Queue, table: Table, settings: BatchSettings, digest: str) -> Preview:
    scope.require_role(actor, queue, Role.OPERATOR)
    trigger = access.trigger_for(actor, queue, settings)
    first_rows = [row for row in list(islice(table.rows(), ROWS_SHOWN)) if isinstance(row, Row)]
    problems: list[ProblemShape] = []
    first, rows, problem_count, checked = None, 0, 0, 1.0
    for piece in _checked(table, settings, queue):
        good = [entry for entry in piece if isinstance(entry, ItemValues)]
        bad = [ProblemShape(line=e.line, cause=e.cause) for e in piece if isinstance(e, Problem)]
        first = first or next(iter(good), None)
        rows += sum(values.row_count for values in good) + len(bad)
        problem_count += len(bad)
        problems += bad[: PROBLEMS_SHOWN - len(problems)]
        if table.progress < 1 and table.progress * table.size > CHECKED_BYTES:
            checked = table.progress
            break
    earlier = made_from(actor, digest).first()
    is_http = trigger is not None and trigger.kind == TriggerKind.HTTP
    # A queue's own trigger may live in a folder that the actor can't see.
    is_visible = trigger is not None and scope.triggers(actor, *scope.ANY_ROLE).filter(pk=trigger.pk).exists()
    return Preview(
        format=table.format,
        encoding=table.options.encoding,
        delimiter=table.options.delimiter,
        header_row=table.header_row,
        sheet=table.options.sheet,
        sheets=table.sheets,
        headers=table.headers,
        columns=entries.mapped_columns(settings, table.headers, queue),
        suggested_columns=suggest_columns(table.headers, unique=queue.enforce_unique_reference),
        first_rows=[RowShape(line=row.line, cells=row.cells) for row in first_rows],
        row_count=rows if checked == 1 else max(int(round(rows / checked, -3)), rows),
        estimated=checked < 1,
        rows_checked=rows,
        problem_count=problem_count,
        problems=problems,
        request=_request(trigger, first) if trigger and is_http and is_visible and first else None,
        missing_columns=_missing(trigger, first) if trigger and is_http and first else [],
        same_file_as=earlier.uuid if earlier else None,
    )


def file_problems(
    actor: Actor, queue_id: str | UUID, data: BatchInput, uploaded: Source | None = None
) -> Download:
    queue = scope.find_queue(actor, queue_id, Role.OPERATOR)
    with ExitStack() as stack:
        source = stack.enter_context(sources.to_preview(data, uploaded))
        return _whole_files_problems(source, data, queue, stack)


def upload_problems(actor: Actor, queue: Queue, upload: Upload, settings: BatchSettings) -> Download:
    scope.require_role(actor, queue, Role.OPERATOR)
    with ExitStack() as stack:
        source = Source(upload.name, stack.enter_context(upload.open()))
        return _whole_files_problems(source, settings, queue, stack)


def _whole_files_problems(
    source: Source, settings: BatchSettings, queue: Queue, stack: ExitStack
) -> Download:
    """The download takes over `stack`, which holds the file open."""
    table = open_table(source.file, settings.read_options)
    held_open = stack.pop_all()

    def problems() -> Iterator[Problem]:
        with held_open:
            try:
                for piece in _checked(table, settings, queue):
                    yield from (entry for entry in piece if isinstance(entry, Problem))
            except (Invalid, TooLarge) as error:
                yield Problem(error.details.get("line", 1), error.details.get("cause", error.message), [])

    return problem_list(source.label, table.headers, problems())


def _checked(table: Table, settings: BatchSettings, queue: Queue) -> Iterator[list[Entry]]:
    # Nothing is staged, so a reference that repeats across pieces must be noticed here.
    seen: set[int] = set()
    for piece in entries.in_pieces(entries.read(table, settings, queue)):
        piece = entries.with_duplicates(queue, piece)
        for at, entry in enumerate(piece if queue.enforce_unique_reference else ()):
            if isinstance(entry, ItemValues) and entry.reference:
                if hash(entry.reference) in seen:
                    piece[at] = entries.duplicate(entry)
                seen.add(hash(entry.reference))
        yield piece


def _request(trigger: Trigger, first: ItemValues) -> FirstRequestShape:
    run = Run(content=first.content, idempotency_key="(the item's key)", batch_id="(the batch's id)")
    try:
        request = build_request(trigger.url, trigger.method, trigger.headers, trigger.body, run)
    except BusinessError as error:
        return FirstRequestShape(error=f"Line {first.line} would fail: {error}")
    body = request.body and request.body.decode()
    return FirstRequestShape(
        method=request.method, url=request.url, headers=request.masked_headers, body=body or None
    )


def _missing(trigger: Trigger, first: ItemValues) -> list[str]:
    return [name for name in template.columns(trigger.url, trigger.body) if name not in first.content]

from collections.abc import Sequence
from typing import NamedTuple

from queues import codec
from queues.engine import sql
from queues.engine.ledger import Ledger
from queues.models import Item, ProgressNote, State
from queues.triggers.outcome import storable

KEPT_PER_ITEM = 100
MESSAGE_BYTES = 2000


class Note(NamedTuple):
    item_id: int
    attempt: int
    queue_id: int
    message: str


def record(ledger: Ledger, notes: Sequence[Note]) -> None:
    """Store the notes of attempts whose claims still stand."""
    if not notes:
        return
    ids = {note.item_id for note in notes}
    current = set(Item.objects.filter(id__among=ids).values_list("id", "attempt", "state"))
    sql.insert_models(
        [
            ProgressNote(
                item_id=item_id,
                attempt=attempt,
                at=ledger.now,
                stored_message=codec.encode(
                    storable(message, MESSAGE_BYTES), encrypted=ledger.queue(queue_id).encrypted
                ),
            )
            for item_id, attempt, queue_id, message in notes
            if (item_id, attempt, State.ACTIVE) in current
        ]
    )
    table = ProgressNote._meta.db_table
    numbered = f"SELECT id, row_number() OVER (PARTITION BY item_id ORDER BY id DESC) AS place FROM {table}"
    surplus = sql.run(
        f"SELECT id FROM ({numbered} WHERE {sql.among('item_id')}) AS notes WHERE place > {KEPT_PER_ITEM}",
        [sql.listed(list(ids))],
    )
    if surplus:
        ProgressNote.objects.filter(id__among=[pk for (pk,) in surplus]).delete()

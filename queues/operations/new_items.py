"""Bodies become the engine's new items, before any lock is taken."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from queues.access import scope
from queues.access.actor import Actor
from queues.engine.insert import NewItem
from queues.errors import Forbidden, Invalid, QueueControlError
from queues.inputs.base import parse
from queues.inputs.items import PRIORITIES, ItemInput
from queues.models import Item, Queue
from queues.models.keys import parse_key


class NewItems:
    """Each entry becomes an item or its own refusal. Triggers and children are looked up once for all."""

    def __init__(self, actor: Actor, queue: Queue, bodies: Sequence[Any]) -> None:
        self.actor, self.queue = actor, queue
        self.child_queue_ids: set[int] = set()
        self._triggers: dict[str, int | QueueControlError] = {}
        inputs = [_parsed(body) for body in bodies]
        self._find_children({key for one in inputs if isinstance(one, ItemInput) for key in one.depends_on})
        self._entries = [self._entry(one) if isinstance(one, ItemInput) else one for one in inputs]

    def with_default_trigger(self, trigger_id: int | None) -> list[NewItem | QueueControlError]:
        for entry in self._entries:
            if isinstance(entry, NewItem) and entry.trigger_id is None:
                entry.trigger_id = trigger_id
        return self._entries

    def _find_children(self, keys: set[str]) -> None:
        self._children: dict[str, tuple[int, int]] = {}
        if not keys:
            return
        self._usable = set(scope.queues(self.actor, *scope.MAY_ADD).values_list("id", flat=True))
        visible = set(scope.queues(self.actor, *scope.ANY_ROLE).values_list("id", flat=True))
        named = {key: parts for key in keys if (parts := parse_key(key))}
        rows = Item.objects.filter(id__among={parts.item_id for parts in named.values()})
        homes = {(pk, nonce): queue_id for pk, nonce, queue_id in rows.values_list("id", "nonce", "queue_id")}
        for key, (item_id, nonce, _) in named.items():
            if homes.get((item_id, nonce)) in visible:
                self._children[key] = (item_id, homes[item_id, nonce])

    def _entry(self, new: ItemInput) -> NewItem | QueueControlError:
        trigger = self._trigger(new.trigger_id) if new.trigger_id else None
        if isinstance(trigger, QueueControlError):
            return trigger
        for key in new.depends_on:
            if key not in self._children:
                return Invalid(f"There is no item “{key}” to depend on.", field="depends_on")
            if self._children[key][1] not in self._usable:
                return Forbidden(f"Depending on {key} needs the operator or performer role in its folder.")
        self.child_queue_ids.update(self._children[key][1] for key in new.depends_on)
        return NewItem(
            content=to_json(new.content),
            trigger_id=trigger,
            reference=new.reference,
            priority=PRIORITIES[new.priority],
            defer_at=new.defer_date,
            due_at=new.due_date,
            dedup_key=new.dedup_key,
            child_ids=[self._children[key][0] for key in new.depends_on],
            on_child_failure=new.on_child_failure,
        )

    def _trigger(self, name: str) -> int | QueueControlError:
        if name not in self._triggers:
            try:
                self._triggers[name] = scope.trigger_for(self.actor, name, self.queue).pk
            except QueueControlError as error:
                self._triggers[name] = error
        return self._triggers[name]


def _parsed(body: Any) -> ItemInput | QueueControlError:
    try:
        return parse(ItemInput, body)
    except QueueControlError as error:
        return error

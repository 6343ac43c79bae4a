"""What the search box means, and reading payloads without holding too many at once."""

from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import BinaryField, Value
from django.db.models.functions import Coalesce, Length, Substr
from pydantic_core import from_json, to_json

from queues import codec
from queues.limits import MIB
from queues.models import Item
from queues.portions import portions

PORTION_BYTES = 16 * MIB
OPENING_BYTES = 200


def payload_portions(ids: Collection[int], *payloads: str) -> Iterator[list[int]]:
    """The ids, newest first, in lists whose payloads fit in memory."""
    size = sum((Coalesce(Length(name), 0) for name in payloads), Value(0))
    sizes = dict(Item.objects.filter(id__among=ids).values_list("id", size))
    return portions(sorted(sizes, reverse=True), weigh=sizes.__getitem__, weight=PORTION_BYTES)


def content_openings(items: Collection[Item]) -> dict[int, str]:
    """How each item's content begins. Encrypted content can't be read in part, and is left out."""
    opening = Substr("stored_content", 1, OPENING_BYTES, output_field=BinaryField())
    rows = Item.objects.filter(id__among=[item.pk for item in items]).values_list("id", opening)
    openings = {item_id: bytes(start) for item_id, start in rows}
    return {
        pk: text.decode(errors="ignore") for pk, text in openings.items() if not text.startswith(codec.MARK)
    }


class TextSearch:
    """Text in a reference, an error message or a value of the content, whatever its case.

    `Vendor:Acme` also finds a field of that name, at any depth, with that text in its value. In quotes,
    the text is the whole value.
    """

    def __init__(self, text: str, encrypted_queue_ids: Collection[int]) -> None:
        self.text = text.strip().casefold()
        self.unreadable = set(encrypted_queue_ids)
        name, colon, value = (part.strip() for part in self.text.partition(":"))
        self.field = name if colon else None
        self.is_exact = len(value) > 1 and value[0] == value[-1] == '"'
        self.value = value[1:-1] if self.is_exact else value
        # What the stored JSON must contain before it is worth parsing.
        self.clue = to_json(self.value if colon else self.text).decode()[1:-1]

    def among(self, ids: Collection[int]) -> Iterator[int]:
        for portion in payload_portions(ids, "stored_content", "stored_error"):
            rows = Item.objects.filter(id__among=portion).values_list(
                "id", "queue_id", "reference", "stored_content", "stored_error"
            )
            for item_id, queue_id, reference, content, error in rows:
                in_reference = reference and self.text in reference.casefold()
                if in_reference or (queue_id not in self.unreadable and self._in_payloads(content, error)):
                    yield item_id

    def _in_payloads(self, stored_content: Any, stored_error: Any) -> bool:
        if stored_error and self.text in codec.decode(stored_error)["message"].casefold():
            return True
        content = codec.unseal(stored_content)
        return self.clue in content.decode().casefold() and self._in_value(from_json(content), False)

    def _in_value(self, value: Any, in_field: bool) -> bool:
        if isinstance(value, dict):
            return any(
                self._in_value(inner, in_field or name.casefold() == self.field)
                for name, inner in value.items()
            )
        if isinstance(value, list):
            return any(self._in_value(inner, in_field) for inner in value)
        text = (value if isinstance(value, str) else to_json(value).decode()).casefold()
        if in_field and (text == self.value if self.is_exact else self.value in text):
            return True
        return self.text in text

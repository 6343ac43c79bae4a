"""Keys are version 8 UUIDs that embed the item's row, so finding one needs no index of its own.

From the top: 48 random bits, then the attempt's number (0 in the item's own key), then the row's id.
"""

from typing import NamedTuple
from uuid import UUID

BITS_48 = 2**48 - 1
BITS_14 = 2**14 - 1
BITS_12 = 2**12 - 1


class KeyParts(NamedTuple):
    item_id: int
    nonce: int
    attempt: int


def format_key(item_id: int, nonce: int, attempt: int = 0) -> str:
    low, high = attempt & BITS_14, attempt >> 14
    return f"{nonce >> 16:08x}-{nonce & 0xFFFF:04x}-8{high:03x}-{0x8000 | low:04x}-{item_id:012x}"


def idempotency_key(key: str, revision: int) -> str:
    """The same for every attempt, until the item is changed or a person runs it afresh."""
    return f"{key}.{revision}" if revision else key


def parse_key(key: str | UUID) -> KeyParts | None:
    try:
        uuid = UUID(str(key).strip())
    except ValueError:
        return None
    if uuid.version != 8:
        return None
    bits = uuid.int
    return KeyParts(bits & BITS_48, bits >> 80, (bits >> 64 & BITS_12) << 14 | bits >> 48 & BITS_14)

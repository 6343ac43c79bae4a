"""The one door between values and stored bytes: JSON, sealed with AES-GCM where it must be secret.

Sealed bytes are a mark, the key's id, a nonce and the ciphertext. JSON never starts with the mark.
"""

import hashlib
import os
from functools import lru_cache
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from pydantic_core import from_json, to_json

from queues.errors import KeyMissing

MARK = b"\x01"
HEADER = len(MARK) + 4
NONCE = 12
OVERHEAD = HEADER + NONCE + 16


def encode(value: Any, *, encrypted: bool) -> bytes:
    return seal(to_json(value), encrypted=encrypted)


def decode(stored: bytes | memoryview | None) -> Any:
    return None if stored is None else from_json(unseal(stored))


def seal(plain: bytes, *, encrypted: bool) -> bytes:
    if not encrypted:
        return plain
    header, cipher = next(iter(_keyring().items()))
    nonce = os.urandom(NONCE)
    return header + nonce + cipher.encrypt(nonce, plain, None)


def unseal(stored: bytes | memoryview) -> bytes:
    data = bytes(stored)
    if not data.startswith(MARK):
        return data
    cipher = _keyring().get(data[:HEADER])
    if cipher is None:
        raise KeyMissing(
            f"This data is encrypted with key {data[1:HEADER].hex()}, which this server doesn't have. "
            "Put it back in keys/encryption in the data folder, or in QC_ENCRYPTION_KEYS."
        )
    return cipher.decrypt(data[HEADER : HEADER + NONCE], data[HEADER + NONCE :], None)


def headers() -> list[bytes]:
    """How the data that each key sealed begins, newest key first."""
    return list(_keyring())


def _keyring() -> dict[bytes, AESGCM]:
    """Ciphers by header, newest first. A rotation replaces the file, and running processes follow."""
    if settings.QC_ENCRYPTION_KEYS:
        return _ciphers(tuple(secret.strip() for secret in settings.QC_ENCRYPTION_KEYS))
    try:
        status = settings.QC_ENCRYPTION_KEY_FILE.stat()
    except FileNotFoundError:
        raise KeyMissing(
            "The encryption key is missing. Put back keys/encryption in the data folder, "
            "or set QC_ENCRYPTION_KEYS."
        ) from None
    return _ciphers_in_file(status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _ciphers_in_file(*version: int) -> dict[bytes, AESGCM]:
    return _ciphers(tuple(settings.QC_ENCRYPTION_KEY_FILE.read_text().split()))


@lru_cache(maxsize=1)
def _ciphers(secrets: tuple[str, ...]) -> dict[bytes, AESGCM]:
    if not secrets:
        raise KeyMissing("keys/encryption in the data folder is empty. Put back the encryption key.")
    digests = [hashlib.sha512(secret.encode()).digest() for secret in secrets]
    return {MARK + digest[-4:]: AESGCM(digest[:32]) for digest in digests}

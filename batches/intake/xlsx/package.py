"""The zip archive around a workbook, read within limits."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NoReturn
from xml.parsers import expat

from queues import limits
from queues.errors import Invalid, TooLarge
from queues.limits import KIB, MIB

ALWAYS_UNPACKED_BYTES = 16 * MIB

Attributes = dict[str, str]


class LocalNames(dict[str, str]):
    """Tags without their prefix, which differs from one writer to the next."""

    def __missing__(self, tag: str) -> str:
        return self.setdefault(tag, tag.rpartition(":")[2])


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        expat.ExpatError,
        EOFError,
        LookupError,
        ValueError,
        RuntimeError,
    ) as error:
        raise Invalid("The file is damaged, or is not an XLSX workbook. Save it as XLSX or CSV.") from error


class Package:
    def __init__(self, file: IO[bytes]) -> None:
        packed = file.seek(0, io.SEEK_END)
        self._archive = zipfile.ZipFile(file)
        parts = self._archive.infolist()
        # Only deflate is unpacked in bounded steps, and zipfile stops at the size that a part declares.
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise ValueError("unsupported compression")
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        unpacked = sum(part.file_size for part in parts)
        if unpacked > min(limits.FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, packed * limits.WORKBOOK_EXPANSION)):
            raise TooLarge(
                f"The workbook unpacks to {unpacked // MIB:,} MiB. The limit is "
                f"{limits.FILE_BYTES // MIB:,} MiB and {limits.WORKBOOK_EXPANSION} times "
                "the file's size. Save it as CSV."
            )

    def size(self, part: str) -> int:
        return self._parts[part].file_size

    def parse(
        self,
        part: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str], None] | None = None,
        text: Callable[[str], None] | None = None,
    ) -> Iterator[int]:
        """Feed a part to the handlers in small steps, and yield the bytes read after each."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
        position = 0
        with self._archive.open(self._parts[part]) as stream:
            while block := stream.read(64 * KIB):
                parser.Parse(block)
                position += len(block)
                if position - parser.CurrentByteIndex > MIB:
                    raise ValueError("endless tag")
                yield position
        parser.Parse(b"", True)
        yield position

    def elements(self, part: str, *wanted: str) -> list[tuple[str, Attributes]]:
        """The named elements of one of the small parts that describe the workbook."""
        if self.size(part) > limits.WORKBOOK_PART_BYTES:
            raise TooLarge(
                f"The workbook's styles or names pass {limits.WORKBOOK_PART_BYTES // MIB} MiB. "
                "Save it as CSV."
            )
        found: list[tuple[str, Attributes]] = []
        local = LocalNames()

        def start(tag: str, attributes: Attributes) -> None:
            if local[tag] in wanted:
                found.append((local[tag], {local[key]: value for key, value in attributes.items()}))

        for _ in self.parse(part, start):
            pass
        return found

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the part that each of a part's relationship ids leads to."""
        folder, name = posixpath.split(part)
        return {
            link["Id"]: (
                posixpath.basename(link["Type"]),
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/").lower(),
            )
            for _, link in self.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        }


def _refuse_doctype(*_: object) -> NoReturn:
    raise ValueError("a workbook declares no entities")

"""The text of cells, and the table in which a workbook keeps each string once."""

import re
from array import array

from batches.intake.xlsx.package import Attributes, LocalNames, Package
from queues import limits
from queues.errors import TooLarge
from queues.limits import MIB

ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class TextCollector:
    """Gathers a string's runs, without the reading aids that Japanese text carries."""

    def __init__(self) -> None:
        self.local = LocalNames()
        self.text = ""
        self.inside = False
        self.phonetic = False

    def characters(self, data: str) -> None:
        if self.inside:
            self.text += data
            if len(self.text) > limits.ROW_CHARS:
                raise TooLarge(f"A cell of the workbook is longer than {limits.ROW_CHARS // MIB} MiB.")

    def unescaped(self) -> str:
        if "_x" not in self.text:
            return self.text
        units = ESCAPE.sub(lambda match: chr(int(match[1], 16)), self.text)
        return units.encode("utf-16", "surrogatepass").decode("utf-16")


class SharedStrings(TextCollector):
    """Kept as one run of UTF-8, which takes a fraction of the memory of a list of strings."""

    def __init__(self, package: Package, part: str | None) -> None:
        super().__init__()
        self._data = bytearray()
        self._ends = array("I", [0])
        if part is None:
            return
        for _ in package.parse(part, self._start, self._end, self.characters):
            if len(self._data) + len(self._ends) * self._ends.itemsize > limits.WORKBOOK_TEXT_BYTES:
                raise TooLarge(
                    f"The workbook holds more than {limits.WORKBOOK_TEXT_BYTES // MIB} MiB "
                    "of distinct text. Use CSV."
                )

    def __getitem__(self, index: int) -> str:
        return self._data[self._ends[index] : self._ends[index + 1]].decode()

    def _start(self, tag: str, _: Attributes) -> None:
        tag = self.local[tag]
        self.phonetic |= tag == "rPh"
        self.inside = tag == "t" and not self.phonetic

    def _end(self, tag: str) -> None:
        self.inside = False
        if self.local[tag] == "si":
            self._data += self.unescaped().encode()
            self._ends.append(len(self._data))
            self.text, self.phonetic = "", False

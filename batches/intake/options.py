import codecs
from dataclasses import dataclass

from batches.intake.rows import quoted
from queues.errors import Invalid

DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 little-endian, no mark",
    "utf-16-be": "UTF-16 big-endian, no mark",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}

# Python also has codecs that are no character set, such as "zlib" and "unicode-escape".
CHARACTER_SETS = tuple("utf-8 utf-16 utf-32 ascii cp iso mac- koi8 shift_jis euc gb big5".split())  # noqa: SIM905
DELIMITER_NAMES = {name.lower(): sign for sign, name in DELIMITERS.items()} | {"\\t": "\t"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What is left out is detected. `header_row` is a line of the file or a row of the sheet, from 1."""

    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.header_row is not None and not 1 <= self.header_row < 2**31:
            raise Invalid("The header row is a line number of the file, counted from 1.", field="headerRow")


def encoding_named(name: str) -> str:
    try:
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        codec = ""
    if not codec.startswith(CHARACTER_SETS):
        raise Invalid(
            f"{quoted(name)} is not an encoding. Try utf-8, utf-16 or windows-1252.", field="encoding"
        )
    return codec.removesuffix("-sig")


def delimiter_named(name: str) -> str:
    sign = DELIMITER_NAMES.get(name.lower(), name)
    if len(sign) != 1 or sign in '"\r\n\0':
        raise Invalid(
            f"{quoted(name)} can't be a delimiter. Give one character, or “tab”.", field="delimiter"
        )
    return sign

"""Log lines, as text or JSON, with secrets blanked. Text from outside can't start a line of its own."""

import json
import logging
import re
from collections.abc import Iterable
from datetime import UTC, datetime

BLANK = "[secret]"
# Blanking a shorter one, such as the password `postgres`, would garble ordinary words.
SHORTEST_SECRET = 10
TOKENS_AND_URL_PASSWORDS = (
    r"qc_[0-9a-f]{48}|whsec_[A-Za-z0-9+/=]+|(?<=://)[^\s/@:]{0,256}:[^\s/@]{1,256}(?=@)"
)
CONTROLS = {code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160), 0x2028, 0x2029)}
STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "request", "data"}


class Text(logging.Formatter):
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s")
        known = [re.escape(secret) for secret in secrets if len(secret) >= SHORTEST_SECRET]
        self.secrets = re.compile("|".join([TOKENS_AND_URL_PASSWORDS, *known]))

    def format(self, record: logging.LogRecord) -> str:
        lines = self.secrets.sub(BLANK, super().format(record)).split("\n")
        return "\n  ".join(line.translate(CONTROLS) for line in lines)


class Json(Text):
    """One object a line. Whatever a call passes as `extra` becomes a field."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in STANDARD_FIELDS},
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps({name: self._blanked(value) for name, value in fields.items()})

    def _blanked(self, value: object) -> object:
        return value if value is None or isinstance(value, int) else self.secrets.sub(BLANK, str(value))

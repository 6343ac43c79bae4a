"""Which columns give an item's reference, priority and dates."""

import re
from collections.abc import Mapping, Sequence

from batches.intake.rows import quoted
from queues.errors import Invalid

Columns = Mapping[str, str]
"""From `reference`, `priority`, `dueDate` or `deferDate` to a header."""

USUAL_HEADERS = {
    "reference": ["reference", "ref", "referencenumber", "referenceno", "referenceid", "refno", "id"],
    "priority": ["priority", "prio"],
    "dueDate": ["duedate", "due", "dueat", "dueon", "dueby", "deadline"],
    "deferDate": ["deferdate", "defer", "deferuntil", "postpone", "postponeuntil", "notbefore"],
}
NUMBERING = re.compile(r"(?:(?i:[ _-](?:id|number|no\.?))|[a-z](?:Id|ID|Number|No))$")


def suggest_columns(headers: Sequence[str], *, unique: bool = False) -> dict[str, str]:
    """A first column such as “Invoice id” may repeat its values, so it is no `unique` reference."""
    plain = {re.sub(r"[\W_]", "", header.casefold()): header for header in reversed(headers)}
    matches = {field: [plain[n] for n in names if n in plain] for field, names in USUAL_HEADERS.items()}
    if headers and not unique and NUMBERING.search(headers[0]):
        matches["reference"].append(headers[0])
    return {field: found[0] for field, found in matches.items() if found}


def locate_columns(columns: Columns, headers: list[str]) -> dict[str, int]:
    positions = {}
    for field, header in columns.items():
        if field not in USUAL_HEADERS:
            raise Invalid(
                f"{quoted(field)} can't be mapped. Use {', '.join(USUAL_HEADERS)}.", field="columns"
            )
        if header.strip() not in headers:
            known = ", ".join(map(quoted, headers[:20])) + (" and more" if len(headers) > 20 else "")
            raise Invalid(f"No column is called {quoted(header)}. The file has {known}.", field="columns")
        positions[field] = headers.index(header.strip())
    return positions

"""Users' text for a terminal, which would obey the control characters in it."""

import re

from rich.cells import cell_len

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def aligned(rows: list[list[str]]) -> str:
    """Nothing wraps, so that a key can be copied and a row can be searched for."""
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in padded)

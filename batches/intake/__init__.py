"""Files to rows, and rows to item values. Nothing here knows Django."""

from batches.intake.columns import Columns, suggest_columns
from batches.intake.dates import DateOrder
from batches.intake.items import ItemValues, read_items, read_row
from batches.intake.options import DELIMITERS, ENCODINGS, ReadOptions
from batches.intake.rows import Problem, Row
from batches.intake.table import Table, open_table, require_size

__all__ = [
    "DELIMITERS",
    "ENCODINGS",
    "Columns",
    "DateOrder",
    "ItemValues",
    "Problem",
    "ReadOptions",
    "Row",
    "Table",
    "open_table",
    "read_items",
    "read_row",
    "require_size",
    "suggest_columns",
]

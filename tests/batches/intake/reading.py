import io

from batches.intake import Problem, ReadOptions, open_table


def table_of(data, **options):
    return open_table(io.BytesIO(data.encode() if isinstance(data, str) else data), ReadOptions(**options))


def read(data, **options):
    """The header, then each row's cells or its problem's message."""
    table = table_of(data, **options)
    return [table.headers, *(row.message if isinstance(row, Problem) else row.cells for row in table.rows())]

import statistics


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def print_table(title, rows):
    """`rows` is {row: {column: value or list of rounds}}."""
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(_shown(cells.get(column)) for column in columns)} |")
    print(flush=True)


def _shown(value):
    if value is None:
        return ""
    number = statistics.median(value) if isinstance(value, list) else value
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}"

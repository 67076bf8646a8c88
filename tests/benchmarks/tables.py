"""Figures as Markdown."""


def markdown(rows):
    """`rows` maps each row's label to its figures by column. A figure that does not apply is None."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    columns = [column for column in columns if any(row.get(column) is not None for row in rows.values())]
    lines = [["", *columns], ["---", *["---:"] * len(columns)]]
    lines += [[label, *(number(row.get(column)) for column in columns)] for label, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def number(value):
    if value is None:
        return ""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"

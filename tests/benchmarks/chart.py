"""The comparison as bar charts in one SVG."""

from html import escape

from tests.benchmarks.tables import number

PANELS = {
    "loop gap, ms": "less is better",
    "burst, calls/s": "more is better",
    "CPU ms a call": "less is better",
    "wide, s": "less is better",
}
LABEL, BAR, WIDTH, LINE = 215, 150, 430, 20
OURS, THEIRS = "#5b5bd6", "#a1a1aa"


def svg(rows):
    """`rows` maps each engine's label to its figures by column."""
    columns = [column for column in PANELS if all(column in row for row in rows.values())]
    height = (len(rows) + 2) * LINE
    panels = "\n".join(
        f'<g transform="translate({place % 2 * WIDTH} {place // 2 * height})">\n{_panel(column, rows)}</g>'
        for place, column in enumerate(columns)
    )
    box = f"0 0 {2 * WIDTH} {(len(columns) + 1) // 2 * height}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif" font-size="12">\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{panels}\n</svg>\n'
    )


def _panel(column, rows):
    most = max(row[column] for row in rows.values())
    marks = [f'<text x="10" y="{LINE}" font-weight="bold">{column} ({PANELS[column]})</text>']
    for place, (label, row) in enumerate(rows.items(), 2):
        y, length = place * LINE, max(round(row[column] / most * BAR), 1)
        colour = OURS if label.startswith("OPC") else THEIRS
        marks += [
            f'<text x="10" y="{y}">{escape(label)}</text>',
            f'<rect x="{LABEL}" y="{y - 11}" width="{length}" height="14" fill="{colour}"/>',
            f'<text x="{LABEL + length + 5}" y="{y}">{number(row[column])}</text>',
        ]
    return "\n".join(marks)

"""Show measurements as a Markdown table."""

from collections.abc import Iterable, Mapping, Sequence

from measure import Measurement


def table(labels: Sequence[str], columns: Mapping[int, Sequence[Measurement]]) -> str:
    """A row for each label and a column for each size. The first row is the yardstick."""
    lines = [
        row(["Work", *(f"{nodes:,} nodes" for nodes in columns)]),
        row(["---", *("---:" for _ in columns)]),
    ]
    for index, label in enumerate(labels):
        lines.append(row([label, *(_cell(each[index], each[0]) for each in columns.values())]))
    return "\n".join(lines)


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(result: Measurement, yardstick: Measurement) -> str:
    ratio = yardstick.seconds / result.seconds
    relative = "Y" if ratio == 1 else f"Y/{ratio:.1f}" if ratio > 1 else f"{1 / ratio:.1f} Y"
    return f"{result.seconds:.2f} s, {relative}, {result.megabytes:.0f} MB"

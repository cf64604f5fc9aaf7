"""Aligned columns of plain text, for results that are read in a terminal."""

from collections.abc import Iterable, Sequence


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is set left, as a label; the rest are set right, as numbers."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.1%}"


def amount(count: float) -> str:
    """Rows, which weights can make fractional."""
    return f"{count:,.2f}".rstrip("0").removesuffix(".")

"""Where the table stands in a sheet or a text file, and which of its rows are not data."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rulec.errors import Place, RulecError
from rulec.messages import notice, plural
from rulec.model.cells import is_blank, name_key, read_text

Row = Sequence[Any]
SAMPLE_ROWS = 100


def cell_text(cell: Any) -> str:
    """A cell without its padding, or the byte-order mark that joining files leaves in it."""
    return (read_text(cell) or "").lstrip("\ufeff").strip()


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell_text(cell))


def is_total(label: str) -> bool:
    return name_key(label).rstrip(":") in ("total", "totals", "grand total", "sum")


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row that is no mere line of text."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: widths[width], default=1)


def header_index(rows: Sequence[Row], lines: Sequence[int], given: int | None, source: str) -> int:
    """Which of the first rows, that start on these `lines`, is the header; -1 if none is."""
    if not any(map(filled, rows)):
        raise RulecError("the table is empty", "give a header and at least one row", Place(source))
    if given is not None:
        if given and (given not in lines or not filled(rows[lines.index(given)])):
            fix = "give --header-row the number of the row that has the column names"
            raise RulecError(f"row {given} has no names", fix, Place(source))
        return lines.index(given) if given else -1
    header = _find_header(rows)
    if titles := sum(1 for row in rows[:header] if filled(row)):
        notice(
            f"Skipped {plural(titles, 'row')} above the header of {source}, which is row "
            f"{lines[header]}; --header-row chooses another."
        )
    return header


def _find_header(rows: Sequence[Row]) -> int:
    counts = [filled(row) for row in rows]
    width = usual_width(rows)
    if sum(len(row) == 1 for row in rows) > len(rows) * 0.9:
        width = 1
    fullest = max(min(count, width) for count in counts)
    header = next(index for index, count in enumerate(counts) if count * 2 > fullest)
    if header and counts[0] and len(rows[0]) == 2 == fullest and not cell_text(rows[0][0]):
        return 0  # An unnamed index beside one column.
    for later in range(header + 1, min(header + 20, len(rows) - 1)):
        if counts[later] > counts[header] and _is_header(rows, header, later):
            header = later
    return header


def _is_header(rows: Sequence[Row], earlier: int, later: int) -> bool:
    """Whether a fuller row is the real header, and the earlier one details or group names."""
    words = [_is_word(cell) for cell in rows[later]]
    if sum(words) < filled(rows[later]):
        return False
    below = [row for row in rows[later + 1 : later + 6] if filled(row)]
    heads_numbers = any(
        word and any(map(_is_numeric, column)) and not any(map(_is_word, column))
        for word, column in zip(words, zip(*below, strict=False), strict=False)
    )
    set_apart = not filled(rows[later - 1]) and filled(rows[earlier]) < filled(rows[later]) - 1
    return heads_numbers or set_apart or len(rows[earlier]) < len(rows[later]) - 1


def _is_numeric(cell: Any) -> bool:
    text = cell_text(cell)
    return sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))


def _is_word(cell: Any) -> bool:
    return not is_blank(cell) and not _is_numeric(cell)


def report_skipped(lines: Sequence[int], source: str) -> None:
    if lines:
        listed = ", ".join(map(str, lines[:10])) + (" and more" if len(lines) > 10 else "")
        notice(
            f"Skipped {plural(len(lines), 'row')} of {source} with a title, a note or the header "
            f"again, not data: {listed}."
        )


def repeats(row: Row, header: Sequence[str]) -> bool:
    """Whether a row is the header again, as where exports were joined."""
    same = all(cell_text(cell) == name for cell, name in zip(row, header, strict=False))
    return same and sum(map(_is_word, header)) > 1

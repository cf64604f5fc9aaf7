"""Splitting the text of a CSV file into records."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from rulec.data.limits import MAX_CELL_SIZE
from rulec.errors import Place, RulecError

SAMPLE_CHARACTERS = 200_000
_SEPARATOR_LINE = re.compile(r'"?sep=([!#-~\t])"?[\r\n]')


class Record(NamedTuple):
    line: int  # Where it starts, from 1.
    last_line: int
    cells: list[str]


def stated_separator(text: str) -> str | None:
    """The separator in a first line such as `sep=;`, which is written for Excel."""
    stated = _SEPARATOR_LINE.match(text)
    return stated[1] if stated else None


def find_separator(text: str) -> str:
    lines = re.split(r"[\r\n]+", text[:SAMPLE_CHARACTERS].replace("\0", ""))[:40]
    on = {mark: {at for at, line in enumerate(lines) if mark in line.strip()} for mark in ",;\t|"}
    # A mark inside cells, as in `red|blue`, is on fewer lines than the one that the header has too.
    likely = [mark for mark in on if on[mark] and not any(on[mark] < it for it in on.values())]
    if likely in ([], [","]):
        return ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("\n".join(lines)[:20_000], likely)
    return (dialect and dialect.delimiter) or likely[0]


def records(
    lines: Iterable[str],
    separator: str,
    source: str,
    skip_spaces: bool = False,
    lines_above: int = 0,
) -> Iterator[Record]:
    """Each record with its lines. A quote that would swallow other rows is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_SIZE))
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = partial(csv.reader, delimiter=separator, skipinitialspace=skip_spaces)
    line = lines_above + 1
    try:
        for cells in reader(remembered()):
            if len(taken) > 1:
                next(reader(taken, strict=True))
            yield Record(line, line + len(taken) - 1, cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        problem = "a quote opens a cell here and does not close it"
        if "limit" in str(error):
            problem = f"a cell is longer than the limit of {MAX_CELL_SIZE:,} characters"
        fix = 'close the quote, and write a quote inside a cell as ""'
        raise RulecError(problem, fix, Place(source, line)) from None

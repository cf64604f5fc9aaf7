"""Keeping a node's rows side by side in a large table.

Scattered rows cost a cache miss for each rank that is read. So each large node moves its rows into
the order of its branches, which leaves every subtree with a block of the table to itself.
"""

from rulec.kernels import Array, at, step
from rulec.learn.grow.cases import Cases
from rulec.learn.grow.table import RankTable, rank_at, store_ranks

_CACHED_BYTES = 2**21


def movable(table: RankTable) -> RankTable:
    """The table, with leave to move its rows. Growth must then be given every row, once."""
    sorted_inputs = int((table.places["bins"] > table.most_bins).sum())
    # Histograms never read the heaviest branch's rows, so for them a move costs more than it saves.
    if len(table.cells) <= _CACHED_BYTES or 3 * sorted_inputs < len(table.places):
        return table
    most = _CACHED_BYTES * len(table.labels) // len(table.cells)
    return table._replace(labels=table.labels.copy(), most_scattered=most)


@step
def move_rows(table: RankTable, cases: Cases, start: int, end: int, room: Array) -> None:
    """Put the table's rows from `start` to `end` in the order in which that span lists them."""
    rows, moved = cases.rows[start:end], room[: end - start]
    for input in range(len(table.places)):
        place = table.places[input]
        for index in range(len(rows)):
            moved[index] = rank_at(table.cells, place, rows[index])
        store_ranks(table.cells, table.places, input, moved, start)
    for index in range(len(rows)):
        moved[index] = table.labels[rows[index]]
    for index in range(len(rows)):
        table.labels[at(start + index)], rows[index] = moved[index], start + index

"""How large a table may be. There is no limit on rows."""

from typing import TYPE_CHECKING

from rulec.errors import Place, RulecError

if TYPE_CHECKING:
    from rulec.data.table import Column

MAX_COLUMNS = 20_000
MAX_CATEGORIES = 100_000
MAX_CELL_SIZE = 1_000_000  # Characters in one cell of a text file.


def check_columns(count: int, source: str) -> None:
    if count > MAX_COLUMNS:
        raise RulecError(
            f"the table has {count:,} columns, and the limit is {MAX_COLUMNS:,}",
            "keep only the columns that matter",
            Place(source),
        )


def check_categories(column: "Column") -> None:
    """Refuse to learn from a text column whose rules would have to list too many values."""
    if len(column.categories) > MAX_CATEGORIES:
        raise too_many_categories(column.name, len(column.categories))


def too_many_categories(column: str, count: int) -> RulecError:
    return RulecError(
        f"column {column!r} has {count:,} different values, and the limit is {MAX_CATEGORIES:,}",
        "group them, or leave the column out with --exclude",
    )

"""The flags that say how DATA is read, gathered into one `ReadOptions`."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from rulec.data.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions

_FLAGS = (
    click.option("--db", metavar="URL", help="DATA is a table or a query in this database."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option("--separator", metavar="CHAR", help="What stands between cells: ; | tab ..."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1252."),
    click.option(
        "--header-row", type=int, metavar="N", help="The row of column names; 0 if there is none."
    ),
    click.option("--decimal", type=click.Choice(DECIMAL_MARKS), help="The decimal mark."),
    click.option(
        "--date-order", type=click.Choice(DATE_ORDERS), help="Whether 03/04/2026 has its day first."
    ),
    click.option(
        "--na", metavar="TEXT", multiple=True, help="Read this cell as missing. May be repeated."
    ),
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which takes them as its `reading` parameter."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        names = [field.name for field in fields(ReadOptions) if field.name in options]
        reading = ReadOptions(**{name: options.pop(name) for name in names})
        return command(*arguments, reading=reading, **options)

    for flag in reversed(_FLAGS):
        flag(gathered)
    return gathered

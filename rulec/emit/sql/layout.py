"""Line breaks in SQL that is still being put together."""

# A name may hold a line break, which indenting must not touch. No name or literal holds a NUL.
BREAK = "\0"


def indented(sql: str) -> str:
    """Indent all lines but the first."""
    return sql.replace(BREAK, BREAK + "  ")


def finished(sql: str) -> str:
    return sql.replace(BREAK, "\n")

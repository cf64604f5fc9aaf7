"""What the tests of reading share."""

from rulec.data.options import ReadOptions
from rulec.data.sources import open_source


def described(table):
    return {name: (str(column.type), column.to_list()) for name, column in table.columns.items()}


def inferred(data, target=None, **options):
    """Each column's type and values, in the rows that learning would use."""
    source = open_source(data, ReadOptions(**options))
    table = source.infer(target=target)
    if target:
        table = table.take(~table[source.find(target)].missing())
    return described(table)


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path

"""The Polars target: a native expression, which calls no Python while it runs."""

from rulec.emit.polars.decisions import to_polars

__all__ = ["to_polars"]

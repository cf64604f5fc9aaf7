"""Opening a database by its URL."""

from importlib import import_module
from typing import Any

from rulec.data.engines.base import Database
from rulec.data.engines.urls import parse_url
from rulec.errors import RulecError

__all__ = ["Database", "connect"]

_PACKAGES = {
    "postgres": "'psycopg[binary]'",
    "mysql": "pymysql",
    "clickhouse": "chdb",
    "spark": "'pyspark[sql]'",
}


def connect(where: Any, writable: bool = False) -> Database:
    """Open a URL, or borrow a DuckDB connection or a Spark session. Use it in a `with`.

    Unless `writable`, nothing can be changed, and all queries see one snapshot if the engine can.
    """
    if not isinstance(where, str):
        engine = "spark" if type(where).__module__.startswith("pyspark") else "duckdb"
        borrowed: Database = import_module(f"rulec.data.engines.{engine}").borrow(where)
        return borrowed
    url = parse_url(where)
    try:
        driver = import_module(f"rulec.data.engines.{url.engine}")
    except ImportError as error:
        raise RulecError(
            f"the driver for {url.shown} is not installed ({error})",
            f"run: pip install {_PACKAGES.get(url.engine, url.engine)}",
        ) from None
    database: Database = driver.open_url(url, writable)
    return database

"""Opening a database by its URL."""

from importlib import import_module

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


def connect(where: str, writable: bool = False) -> Database:
    """Open a URL. Use it in a `with`.

    Unless `writable`, nothing can be changed, and all queries see one snapshot if the engine can.
    """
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

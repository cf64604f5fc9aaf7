"""MariaDB and MySQL, through PyMySQL."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE as FIELD
from pymysql.cursors import SSCursor

from rulec.data.dialect import Stored
from rulec.data.engines.base import Database, cursor_batches, stored_as
from rulec.data.engines.urls import Url
from rulec.errors import RulecError, suggest

_TYPES = {
    **dict.fromkeys([FIELD.TINY, FIELD.SHORT, FIELD.INT24, FIELD.LONG], pa.int64()),
    **dict.fromkeys([FIELD.LONGLONG, FIELD.YEAR, FIELD.BIT], pa.int64()),
    **dict.fromkeys([FIELD.FLOAT, FIELD.DOUBLE, FIELD.NEWDECIMAL], pa.float64()),
    FIELD.DATE: pa.date32(),
    FIELD.DATETIME: pa.timestamp("us"),
    FIELD.TIMESTAMP: pa.timestamp("us", "UTC"),
}
_COLUMN_TYPES = {
    pa.float64(): "DOUBLE",
    pa.int64(): "BIGINT",
    pa.bool_(): "TINYINT",
    pa.date32(): "DATE",
    pa.timestamp("us"): "DATETIME(6)",
    pa.string(): "TEXT CHARACTER SET utf8mb4",
}
_OPTIONS = (
    *("user", "password", "unix_socket", "connect_timeout", "read_default_file", "charset"),
    *("ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password", "ssl_verify_cert"),
    "ssl_verify_identity",
)


class MySQL(Database):
    faults = (pymysql.Error, OSError, UnicodeError)
    tables_query = """SELECT table_schema, table_name, table_schema = DATABASE()
        FROM information_schema.tables"""

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        for key in url.options.keys() - _OPTIONS:
            raise RulecError(
                "the URL has an option that MySQL's driver lacks", suggest(key, _OPTIONS)
            )
        settings: dict[str, Any] = {"user": url.user or None, "password": url.password}
        settings |= url.options | {"charset": "utf8mb4"}
        timeout = settings.pop("connect_timeout", "")
        with self.reporting("cannot connect to"):
            self.connection = pymysql.connect(
                host=url.host.strip("[]") or None,
                port=url.port or 3306,
                database=url.name or None,
                connect_timeout=int(timeout) if timeout.isdecimal() and int(timeout) else 10,
                **settings | {"password": settings["password"].encode()},
            )
            self._execute("SET time_zone = '+00:00'")
            access = "READ WRITE" if writable else "READ ONLY"
            self._execute(f"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, {access}")
            self._execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        """JSON in a variable of the session, which takes no right to create a table."""
        cells = (
            (column.cast(pa.int8()) if column.type == pa.bool_() else column).to_pylist()
            for column in rows.columns
        )
        document = json.dumps(list(zip(*cells, strict=True)), default=str)
        with self.reporting():
            self.connection.cursor().execute("SET @rulec_staged = %s", [document])
        columns = ", ".join(
            f"{self.dialect.quote(each.name)} {_COLUMN_TYPES[each.type]} PATH '$[{at}]'"
            for at, each in enumerate(rows.schema)
        )
        yield f"JSON_TABLE(@rulec_staged, '$[*]' COLUMNS ({columns})) AS staged"

    def _message(self, fault: Exception) -> str:
        return str(fault.args[-1]) if fault.args and fault.args[-1] else "the connection was lost"

    def _execute(self, sql: str) -> None:
        self.connection.cursor().execute(sql)

    def _described(self, sql: str) -> list[tuple[str, Stored]]:
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return [
            (name, Stored.DECIMAL if code == FIELD.NEWDECIMAL else stored_as(_arrow_type(code)))
            for name, code, *_ in cursor.description
        ]

    def _fetched(self, column: str, stored: Stored) -> str:
        """A FLOAT is sent with six digits and a BIT as bytes, unless they are worked on."""
        changes = {Stored.FLOAT: "CAST({} AS DOUBLE)", Stored.INTEGER: "{} + 0"}
        return changes.get(stored, "{}").format(column)

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        cursor = self.connection.cursor(SSCursor)
        cursor.execute(sql)
        fields = [
            (name, pa.string() if code == FIELD.NEWDECIMAL and not scale else _arrow_type(code))
            for name, code, _, _, _, scale, _ in cursor.description
        ]
        return cursor_batches(cursor, pa.schema(fields))


def _arrow_type(code: int) -> pa.DataType:
    return _TYPES.get(code, pa.string())


open_url = MySQL

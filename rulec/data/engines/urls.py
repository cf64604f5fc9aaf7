"""Database URLs, and keeping their passwords out of everything that is printed."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from rulec.errors import RulecError

ENGINES = {
    **{"sqlite": "sqlite", "duckdb": "duckdb", "postgresql": "postgres", "postgres": "postgres"},
    **{"mysql": "mysql", "mariadb": "mysql", "chdb": "clickhouse", "spark": "spark", "sc": "spark"},
}
_FILE_ENGINES = ("sqlite", "duckdb", "clickhouse")
_FORMS = "write it as postgresql://user@host/name, mysql://…, sqlite:///file or duckdb:///file"
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9]*)(?:\+\w+)?://(.*)", re.DOTALL)
# People paste passwords unescaped, so the user's part runs to the last @ before any option.
_OPTIONS = re.compile(r"[?;](?=\w+=)")
_ADDRESS = re.compile(r"(\[[^\]]*\]|[^:/]*)(?::(\d{1,5}))?(?:/([^@]*))?", re.DOTALL)
_HARMLESS_OPTIONS = {"host", "port", "user", "dbname", "sslmode", "unix_socket", "connect_timeout"}


@dataclass(frozen=True)
class Url:
    """`name` is the database, or the path of its file."""

    engine: str
    scheme: str
    name: str
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)
    text: str = field(default="", repr=False)

    @property
    def shown(self) -> str:
        user = f"{self.user}@" if self.user else ""
        port = f":{self.port}" if self.port else ""
        return f"{self.scheme}://{user}{self.host}{port}/{self.name}"

    def redacted(self, message: str) -> str:
        """A driver's message without the password, or any option that might be a secret."""
        secrets = [value for key, value in self.options.items() if key not in _HARMLESS_OPTIONS]
        for secret in sorted(filter(None, [self.password, *secrets]), key=len, reverse=True):
            whole_word = rf"(?<!\w){re.escape(secret)}(?!\w)"
            message = re.sub(re.escape(secret) if len(secret) > 3 else whole_word, "***", message)
        return message

    def existing_file(self) -> Path:
        if not Path(self.name).exists():
            raise RulecError(
                f"there is no database file {self.name!r}",
                f"write {self.scheme}:///relative/path, or {self.scheme}:////absolute/path",
            )
        return Path(self.name).resolve()


def parse_url(text: str) -> Url:
    """Errors never repeat `text`: where a malformed URL has its password cannot be known."""
    matched = _SCHEME.fullmatch(text.strip())
    if not matched:
        raise RulecError("--db is not a URL", _FORMS)
    scheme, rest = matched[1].lower(), matched[2]
    if scheme not in ENGINES:
        raise RulecError(f"rulec cannot connect to {scheme}:// databases", _FORMS)
    engine = ENGINES[scheme]
    rest, query = (*_OPTIONS.split(rest, maxsplit=1), "")[:2]
    options = dict(parse_qsl(query.replace("+", "%2B"), separator=";" if scheme == "sc" else "&"))
    if engine in _FILE_ENGINES:
        if rest and not rest.startswith("/"):
            raise RulecError(f"a {scheme} URL has no host", f"write it as {scheme}:///file")
        return Url(engine, scheme, rest[1:], options=options)
    credentials, _, address = rest.rpartition("@")
    user, _, password = credentials.partition(":")
    place = _ADDRESS.fullmatch(address)
    # With an @ among the options too, they may be the tail of a password.
    ambiguous = not credentials and place and place[2] and place[3] is None and "@" in query
    if not place or ambiguous or re.search("[?&=]", address):
        raise RulecError(
            "the host or port in --db is malformed",
            f"write it as {scheme}://user:password@host:port/name, escaping ? as %3F and @ as %40",
        )
    host, port, name = unquote(place[1]), int(place[2] or 0) or None, unquote(place[3] or "")
    return Url(engine, scheme, name, host, port, unquote(user), unquote(password), options, text)

import logging
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from rulec.cli.main import main
from rulec.messages import log

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["tests.engines"]

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, which is not part of the project."""
    folder = Path(os.environ.get("RULEC_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"no public data in {folder}; set RULEC_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "docs" / "examples"


class Notices(logging.Handler):
    def __init__(self):
        super().__init__()
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())

    @property
    def text(self):
        return "\n".join(self.messages)


@pytest.fixture
def notices():
    """What rulec has told the user. Not `caplog`, which one failed Spark query turns to JSON."""
    heard = Notices()
    log.addHandler(heard)
    yield heard
    log.removeHandler(heard)


@pytest.fixture
def run():
    """Run the command line in this process; a traceback fails the test."""

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)

    return invoke

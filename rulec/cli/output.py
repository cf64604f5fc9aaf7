"""Where a command's results go, and the exit statuses."""

import json
import sys
from enum import IntEnum
from typing import Any

from rulec.files import write_file
from rulec.model.types import value_text


class Exit(IntEnum):
    FINE = 0
    FINDING = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def deliver(content: str | bytes, output: str | None = None) -> None:
    """Write a result to the `-o` file, or to standard output as UTF-8."""
    if output is None or output == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.buffer.flush()
    else:
        write_file(output, content)


def deliver_json(result: Any) -> None:
    deliver(json.dumps(result, indent=2, ensure_ascii=False, default=value_text) + "\n")

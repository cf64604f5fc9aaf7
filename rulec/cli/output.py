"""Where a command's results go, and the exit statuses."""

import json
import os
import sys
from enum import IntEnum
from pathlib import Path
from typing import Any

from rulec.errors import RulecError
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


def deliver_json(result: Any, output: str | None = None) -> None:
    deliver(json.dumps(result, indent=2, ensure_ascii=False, default=value_text) + "\n", output)


def refuse_to_overwrite(output: str | None, *inputs: str | None) -> None:
    """Stop a slip of the hand from replacing a command's input with a file of another kind."""
    if output and os.path.isfile(output):  # noqa: PTH113 (Path raises on a long query)
        for each in inputs:
            if each and os.path.isfile(each) and Path(each).samefile(output):  # noqa: PTH113
                raise RulecError(f"-o would overwrite the input {each}", "name another file")

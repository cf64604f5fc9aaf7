"""Temporary files that last as long as the sources that read them."""

import os
import tempfile
import weakref
from pathlib import Path


class ScratchFile(os.PathLike[str]):
    """A new file that only this user can read, removed when the last reference to it goes."""

    def __init__(self) -> None:
        handle, self._name = tempfile.mkstemp(prefix="rulec-")
        os.close(handle)
        weakref.finalize(self, Path(self._name).unlink, missing_ok=True)

    def __fspath__(self) -> str:
        return self._name

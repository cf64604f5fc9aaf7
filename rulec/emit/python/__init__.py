"""The Python target: a module that needs only the standard library of Python 3.8."""

from rulec.emit.python.module import emit_python, load_module

__all__ = ["emit_python", "load_module"]

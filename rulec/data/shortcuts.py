"""Reading many cells at once in Arrow, wherever that gives just what `rulec.model.cells` does."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import Mask, text_bytes, to_arrow, to_numpy
from rulec.model.cells import read_number
from rulec.model.types import Type

_DAY = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
_TIME = r"[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,6})?)?"
# For each type: the spellings that Arrow's cast reads, and what it reads them as.
_PLAIN = {
    Type.NUMBER: [(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?", pa.float64())],
    Type.INTEGER: [(r"-?[0-9]{1,19}", pa.int64())],
    Type.DATE: [(_DAY, pa.date32())],
    Type.DATETIME: [
        (f"{_DAY}({_TIME})?", pa.timestamp("us")),
        (f"{_DAY}{_TIME}(Z|[-+][01][0-9]:[0-5][0-9])", pa.timestamp("us", "UTC")),
    ],
}
_TO_SHAPE = bytes.maketrans(b"23456789", b"11111111")
_TO_POINTS = bytes.maketrans(b",.E", b".,e")


def matching(texts: pa.Array, pattern: str) -> Mask:
    import pyarrow.compute as pc

    return to_numpy(pc.match_substring_regex(texts, pattern))


def read_plain(texts: pa.Array, type: Type, values: NDArray[Any]) -> Mask:
    """Fill in the ordinals of the cells that are spelled as machines do, and mark them."""
    if type is Type.NUMBER:
        # Arrow fails slowly, so it is tried on all the cells only when the first hundred pass.
        with suppress(pa.ArrowInvalid):
            texts.slice(0, 100).cast(pa.float64())
            values[:] = to_numpy(texts.cast(pa.float64()))
            finite: Mask = np.isfinite(values)
            return finite
    done = np.zeros(len(texts), dtype=bool)
    for pattern, arrow_type in _PLAIN[type]:
        if not done.all():
            plain = matching(texts, f"^{pattern}$")
            with suppress(pa.ArrowInvalid):  # Such as the 30th of February.
                values[plain] = to_numpy(texts.filter(to_arrow(plain)).cast(arrow_type))
                done |= plain
    return done


def read_with_commas(texts: pa.Array, values: NDArray[Any]) -> Mask:
    """`read_plain` for numbers whose decimal mark is a comma."""
    import pyarrow.compute as pc

    pointed = _translated(texts, _TO_POINTS)
    # Arrow takes `5.` and `5.e3`, but `5,` and `5,e3` are no numbers.
    doubtful = pc.or_(pc.ends_with(pointed, "."), pc.match_substring(pointed, "e"))
    done: Mask = read_plain(pointed, Type.NUMBER, values) & ~to_numpy(doubtful)
    return done


def sorted_texts(texts: pa.Array) -> tuple[list[Any], NDArray[np.int32]]:
    """The distinct texts but the empty one, sorted, and each text's index among them or -1."""
    import pyarrow.compute as pc

    order = to_numpy(pc.sort_indices(texts))  # UTF-8 sorts as its characters do.
    ascending = texts.take(to_arrow(order))
    is_new = np.diff(text_bytes(ascending)[1]) > 0
    is_new[1:] &= to_numpy(pc.not_equal(ascending[1:], ascending[:-1]))
    codes = np.empty(len(texts), np.int32)
    codes[order] = is_new.cumsum() - 1
    return ascending.filter(to_arrow(is_new)).to_pylist(), codes


def _translated(texts: pa.Array, table: bytes) -> pa.Array:
    valid, offsets, data = texts.buffers()
    buffers = [valid, offsets, pa.py_buffer(bytes(data or b"").translate(table))]
    return pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)


def shapes(texts: pa.Array) -> tuple[list[str], NDArray[Any]]:
    """The distinct cells once every digit but 0 is a 1, and each cell's index among them.

    A number's spelling is valid, and shows a decimal mark, exactly when its shape does.
    """
    encoded = _translated(texts, _TO_SHAPE).dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)


def read_amounts(texts: pa.Array, decimal: str | None, values: NDArray[Any]) -> Mask:
    """Like `read_plain` for numbers as people write them, by reading one of each shape."""
    import pyarrow.compute as pc

    ornament = "[^0-9,]+" if decimal == "," else "[^0-9.]+"
    distinct, codes = shapes(texts)
    signs = np.fromiter(_signs(distinct, decimal, ornament), np.float64)[codes]
    done: Mask = signs != 0
    bare = pc.replace_substring_regex(texts.filter(to_arrow(done)), ornament, "")
    values[done] = to_numpy(pc.replace_substring(bare, ",", ".").cast(pa.float64())) * signs[done]
    return done


def _signs(distinct: list[str], decimal: str | None, ornament: str) -> Iterator[float]:
    """1 or -1 for a shape that is its sign times its bare digits, and 0 for any other."""
    for shape in distinct:
        sign = 0.0
        with suppress(ValueError):
            number = read_number(shape, decimal)
            bare = float(re.sub(ornament, "", shape).replace(",", "."))
            if number and abs(number) == bare and not re.search(r"[eE][-+]?\d|(?![01])\d", shape):
                sign = math.copysign(1, number)
        yield sign

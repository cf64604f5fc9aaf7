"""Between Arrow and numpy by way of buffers: pyarrow's own conversions all import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def one_chunk(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 0:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def to_numpy(array: pa.Array, dtype: Any = None) -> NDArray[Any]:
    """A view of numbers, or a copy of booleans. Where a value is null, it means nothing."""
    if pa.types.is_boolean(array.type):
        return _bits(array, 1)
    if dtype is None:
        unsigned = pa.types.is_unsigned_integer(array.type)
        kind = "f" if pa.types.is_floating(array.type) else "u" if unsigned else "i"
        dtype = f"{kind}{array.type.byte_width}"
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def nulls(array: pa.Array) -> Mask | None:
    return ~_bits(array, 0) if array.null_count else None


def to_arrow(values: NDArray[Any], blank: Mask | None = None) -> pa.Array:
    """Numbers, booleans or datetime64 values, null where `blank`."""
    data = _packed(values) if values.dtype == bool else np.ascontiguousarray(values).view("u1")
    valid = None if blank is None else _packed(~blank)
    type = pa.from_numpy_dtype(values.dtype)
    if pa.types.is_date32(type):
        data = values.view("i8").astype("i4")
    return pa.Array.from_buffers(type, len(values), [valid, pa.py_buffer(data)])


def text_array(texts: Sequence[str | None]) -> pa.Array:
    encoded = [(text or "").encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = _packed(np.array([text is not None for text in texts], dtype=bool))
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The bytes of all the strings, one after another, and their offsets in Arrow's buffer."""
    _, bounds, data = texts.buffers()
    width = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    offsets = np.frombuffer(bounds, width)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets


def _packed(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _bits(array: pa.Array, buffer: int) -> Mask:
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)
    bits = np.unpackbits(packed, count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)

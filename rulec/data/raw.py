"""A column before it has a type: an array of machine values, or codes into distinct cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import Mask, nulls, one_chunk, text_array, text_bytes, to_arrow, to_numpy
from rulec.errors import Place, RulecError

# A column as a source holds it.
Cells: TypeAlias = NDArray[Any] | pa.Array | pa.ChunkedArray | list[Any]

_PROBE = 2000
_STRINGS = {pa.string().id, pa.large_string().id, pa.string_view().id}


class Unreadable(Exception):
    """The cells are of a kind that rules cannot test, which the message names."""

    def error(self, column: str, source: str) -> RulecError:
        return RulecError(
            f"column {column!r} holds {self}, which rules cannot test",
            "convert it to numbers, text or dates, or leave it out with --exclude",
            Place(source),
        )


@dataclass(frozen=True, eq=False)
class Native:
    """Numbers, booleans or datetime64 values, which need no reading."""

    values: NDArray[Any]
    blank: Mask | None

    def blanked(self, rows: Mask) -> "Native":
        return Native(self.values, rows if self.blank is None else self.blank | rows)

    def known(self) -> NDArray[Any]:
        return self.values if self.blank is None else self.values[~self.blank]

    def coded(self) -> "Coded":
        distinct, inverse = np.unique(self.known(), return_inverse=True)
        codes = np.full(len(self.values), -1, dtype=np.int32)
        codes[slice(None) if self.blank is None else ~self.blank] = inverse
        # A float32 keeps its own short spelling, for when it is read as text.
        return Coded(list(distinct) if distinct.dtype == np.float32 else distinct.tolist(), codes)


@dataclass(frozen=True, eq=False)
class Coded:
    """`codes` index the `dictionary` of cells, with -1 for null. Cells may repeat in it."""

    dictionary: pa.Array | list[Any]  # Arrow strings, or any Python values.
    codes: NDArray[Any]
    categorical: bool = False  # The user has said that these are categories.

    @cached_property
    def cells(self) -> list[Any]:
        listed = self.dictionary
        return listed if isinstance(listed, list) else list(listed.to_pylist())

    def pick(self, indices: NDArray[np.intp]) -> list[Any]:
        if isinstance(self.dictionary, list):
            return [self.dictionary[index] for index in indices.tolist()]
        return list(self.dictionary.take(to_arrow(indices)).to_pylist())

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + np.intp(1), minlength=len(self.dictionary) + 1)[1:]

    def spread(self, by_cell: NDArray[Any], null: Any) -> NDArray[Any]:
        """One value a row from one value a cell."""
        by_code = np.empty(len(by_cell) + 1, by_cell.dtype)
        by_code[:-1], by_code[-1] = by_cell, null
        return by_code.take(self.codes)

    def blanked(self, rows: Mask) -> "Coded":
        return replace(self, codes=np.where(rows, -1, self.codes)).pruned()

    def pruned(self) -> "Coded":
        """Without the cells that no row has."""
        used = self.counts() > 0
        if used.all():
            return self
        kept = np.flatnonzero(used)
        listed = self.dictionary
        fewer = self.pick(kept) if isinstance(listed, list) else listed.take(to_arrow(kept))
        codes = self.spread(np.cumsum(used, dtype=np.int32) - 1, -1)
        return replace(self, dictionary=fewer, codes=codes)

    def coded(self) -> "Coded":
        return self


Raw = Native | Coded


def raw_column(cells: Cells) -> Raw:
    if isinstance(cells, np.ndarray):
        return _from_numpy(cells)
    return _from_list(cells) if isinstance(cells, list) else _from_arrow(cells)


def _from_numpy(values: NDArray[Any], blank: Mask | None = None) -> Raw:
    if isinstance(values, np.ma.MaskedArray):
        return _from_numpy(values.data).blanked(np.ma.getmaskarray(values))
    kind = values.dtype.kind
    if kind in "OUTS":
        return _from_list(values.tolist())
    if kind not in "biufM":
        raise Unreadable(f"{values.dtype} values")
    if kind == "M":
        by_day = np.datetime_data(values.dtype)[0] in "YMWD"
        values = values.astype("M8[D]" if by_day else "M8[us]", copy=False)
    elif not values.dtype.isnative or values.dtype.char in "eg":
        values = values.astype(np.float64 if kind == "f" else values.dtype.newbyteorder("="))
    column = Native(values, blank)
    if kind in "fM" and (absent := np.isnan(values)).any():
        return column.blanked(absent)
    return column


def _from_list(cells: list[Any]) -> Raw:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {float}:
        return _from_numpy(np.array(cells, dtype=np.float64))
    if nested := kinds & {list, tuple, dict, set, np.ndarray, bytes, bytearray, complex}:
        raise Unreadable(f"{nested.pop().__name__} values")
    # 1, 1.0 and True are equal, but do not read alike.
    keys = cells if len(kinds) <= 1 else list(zip(map(type, cells), cells, strict=True))
    try:
        distinct = dict(zip(keys, cells, strict=True))
    except TypeError as error:
        raise Unreadable(f"values of an {error}") from None
    code_of = {key: code for code, key in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, keys), np.int32, len(keys))
    return Coded(list(distinct.values()), codes)


def _from_arrow(cells: pa.Array | pa.ChunkedArray) -> Raw:
    type, types = cells.type, pa.types
    if type.id in _STRINGS:
        return _from_strings(cells)
    if types.is_dictionary(type):
        if isinstance(cells, pa.ChunkedArray) and cells.num_chunks > 1:
            cells = cells.cast(pa.dictionary(pa.int32(), type.value_type))  # Room for all chunks'.
        return replace(_from_dictionary(one_chunk(cells)), categorical=True).pruned()
    if types.is_decimal(type):
        return _from_decimals(cells)
    if types.is_null(type):
        return Coded([], np.full(len(cells), -1, dtype=np.int32))
    if types.is_time(type) or isinstance(type, pa.BaseExtensionType):
        return _from_list(cells.to_pylist())
    array = one_chunk(cells)
    if types.is_integer(type) or types.is_floating(type) or types.is_boolean(type):
        return _from_numpy(to_numpy(array), nulls(array))
    if types.is_timestamp(type):  # Arrow keeps a zoned time in UTC.
        return _from_numpy(to_numpy(array, f"M8[{type.unit}]"), nulls(array))
    if types.is_date(type):
        ticks = to_numpy(array).astype("M8[D]" if types.is_date32(type) else "M8[ms]")
        return _from_numpy(ticks.astype("M8[D]", copy=False), nulls(array))
    raise Unreadable(f"{type} values")


def _from_strings(cells: pa.Array | pa.ChunkedArray) -> Coded:
    import pyarrow.compute as pc

    if cells.type.id == pa.string_view().id:
        cells = cells.cast(pa.large_string())
    if len(cells) > _PROBE and (flags := _from_characters(cells)):
        return flags
    pool = pa.system_memory_pool()  # Arrow's own would keep megabytes that numpy cannot then use.
    if len(cells) > 20 * _PROBE and not cells.null_count:
        probed = pc.unique(cells.slice(0, _PROBE), memory_pool=pool)
        # Hashing measurements, which seldom repeat, costs more than parsing every one.
        if len(probed) > 0.95 * _PROBE and {".", ","} & set(probed[0].as_py()):
            return Coded(one_chunk(cells), np.arange(len(cells), dtype=np.int32))
    return _from_dictionary(one_chunk(pc.dictionary_encode(cells, memory_pool=pool)))


def _from_characters(cells: pa.Array | pa.ChunkedArray) -> Coded | None:
    """Cells of one byte each, such as flags of 0 and 1, are their own codes and need no hashing."""
    if cells.null_count or len(cells[0].as_py()) != 1:
        return None
    text, offsets = text_bytes(one_chunk(cells))
    if len(text) != len(cells) or (offsets[1:] == offsets[:-1]).any():
        return None
    first, last = int(text.min()), int(text.max())
    characters = text_array(list(map(chr, range(first, last + 1))))
    coded = Coded(characters, np.subtract(text, first, dtype=np.int32))
    return coded if last - first < 2 else coded.pruned()


def _from_dictionary(array: pa.DictionaryArray) -> Coded:
    codes, blank = to_numpy(array.indices), nulls(array)
    if blank is not None or codes.dtype.kind == "u":
        codes = codes.astype(np.int32)
        if blank is not None:
            codes[blank] = -1
    cells = array.dictionary
    if cells.type.id not in _STRINGS or cells.null_count:
        inner = _from_arrow(cells).coded()
        return Coded(inner.dictionary, Coded(cells, codes).spread(inner.codes, -1))
    return Coded(cells.cast(pa.string()) if cells.type == pa.string_view() else cells, codes)


def _from_decimals(cells: pa.Array | pa.ChunkedArray) -> Raw:
    # By way of text, since Arrow's own cast does not always give the nearest double.
    texts = cells.cast(pa.string())
    try:
        return _from_arrow(texts.cast(pa.int64()))
    except pa.ArrowInvalid:
        return _from_arrow(texts.cast(pa.float64()))

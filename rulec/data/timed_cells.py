"""Reading many moments such as `1/31/2026 8:30:15 PM`, which seldom repeat, though their parts do.

`read_datetime` reads each distinct day, and each distinct hour with what follows the time (PM, a
zone). Minutes and seconds have one spelling, and are added to those.
"""

from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import to_arrow, to_numpy
from rulec.model.cells import read_datetime

_PARTS = (
    r"^(?P<day>[^:]*[ Tt])(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,6})[0-9]*)?)?"
    r"(?P<rest>(?:[-+ A-Za-z\x{202f}].*)?)$"
)
_EARLIEST, _LATEST = np.datetime64(datetime.min), np.datetime64(datetime.max)


class TimedCells:
    """`found` marks the texts that have a time, and `days` has their distinct days as cells."""

    def __init__(self, texts: pa.Array) -> None:
        import pyarrow.compute as pc

        parts = pc.extract_regex(texts, _PARTS)
        self.found = to_numpy(parts.is_valid())
        self._parts = parts.filter(to_arrow(self.found))
        days, self._day_codes = self._distinct("day")
        self.days = [f"{day}0:00" for day in days]

    def moments(self, order: str | None) -> NDArray[np.datetime64]:
        """Each found text's moment, or NaT for one that must be read by itself."""
        hours, hour_codes = self._distinct("hour")
        rests, rest_codes = self._distinct("rest")
        pairs, codes = np.unique(
            rest_codes * np.int64(len(hours)) + hour_codes, return_inverse=True
        )
        rest_and_hour = (divmod(pair, len(hours)) for pair in pairs.tolist())
        clocks = [f"1970-01-01 {hours[hour]}:00{rests[rest]}" for rest, hour in rest_and_hour]
        seconds = 60 * self._digits("minute", 2) + self._digits("second", 2)
        within_hour = (seconds * 10**6 + self._digits("fraction", 6)).view("m8[us]")
        within_day = _read(clocks, None)[codes].view("m8[us]") + within_hour
        moments: NDArray[np.datetime64] = _read(self.days, order)[self._day_codes] + within_day
        moments[(moments < _EARLIEST) | (moments > _LATEST)] = "NaT"
        return moments

    def _distinct(self, part: str) -> tuple[list[str], NDArray[Any]]:
        encoded = self._parts.field(part).dictionary_encode()
        return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)

    def _digits(self, part: str, places: int) -> NDArray[Any]:
        import pyarrow.compute as pc

        return to_numpy(pc.ascii_rpad(self._parts.field(part), places, "0").cast(pa.int64()))


def _read(cells: list[str], order: str | None) -> NDArray[np.datetime64]:
    moments = np.full(len(cells), "NaT", "M8[us]")
    for index, cell in enumerate(cells):
        with suppress(ValueError):
            moments[index] = read_datetime(cell, order)
    return moments

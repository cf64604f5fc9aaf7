"""A measured figure beside its target."""

from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measure: str
    value: float
    least: float | None = None
    most: float | None = None

    def row(self):
        if self.most is None:
            target, met = f"≥ {self.least}", self.value >= self.least
        else:
            target, met = f"≤ {self.most}", self.value <= self.most
        return self.work, self.measure, round(self.value, 2), target, "met" if met else "MISSED"

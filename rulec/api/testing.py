"""The table that --test names, on which learned rules are measured."""

from dataclasses import dataclass
from typing import Any

from rulec.analyze.evaluation import Evaluation
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.sources import open_source
from rulec.errors import RulecError
from rulec.learn.request import Request
from rulec.messages import notice
from rulec.model.decisions import Model
from rulec.warehouse.evaluation import evaluate_anywhere
from rulec.warehouse.placement import is_engine_frame


@dataclass(frozen=True)
class TestRows:
    data: Any
    reading: ReadOptions
    target: str
    weight: str | None

    def measure(self, model: Model, decision: str) -> Evaluation:
        return evaluate_anywhere(
            model, self.data, self.reading, self.target, decision, weight=self.weight
        )


def open_test_rows(target: str, request: Request) -> TestRows | None:
    """Done before learning, so that a wrong path or a missing target wastes no time."""
    data, reading, weight = request.testing.test, request.reading, request.steering.weight
    if data is None:
        return None
    if reading.db is None and not is_engine_frame(data):
        source = open_source(data, reading)
        return TestRows(source, reading, source.find(target), _weight_in(source, weight))
    from rulec.warehouse.located import locate

    with locate(data, reading) as located:
        source = located.source
        return TestRows(data, reading, source.find(target), _weight_in(source, weight))


def _weight_in(source: Source, weight: str | None) -> str | None:
    try:
        return None if weight is None else source.find(weight)
    except RulecError:
        notice(f"The test rows have no column {weight!r}, so each of them counts once.")
        return None

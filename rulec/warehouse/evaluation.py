"""Measuring a model inside the engine, which returns one row for each rule and class."""

from collections.abc import Mapping
from typing import Any

from rulec.analyze.evaluate import concluded, evaluate, measurable, target_column
from rulec.analyze.evaluation import Evaluation
from rulec.data.options import ReadOptions
from rulec.messages import notice
from rulec.model.decisions import Model
from rulec.warehouse.placement import is_engine_frame


def evaluate_anywhere(
    model: Model,
    data: Any,
    reading: ReadOptions,
    target: str | None = None,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    weight: str | None = None,
) -> Evaluation:
    """As `evaluate`, but a table in an engine stays there if the engine can give the same."""
    if reading.db is None and not is_engine_frame(data):
        return evaluate(model, data, reading, target, decision, columns, weight)
    from rulec.warehouse.located import locate
    from rulec.warehouse.measuring import tally_in_engine
    from rulec.warehouse.readings import Unfit

    final = measurable(model, decision)
    try:
        with locate(data, reading) as located:
            column = target_column(located.source, target, final)
            tally, unlabelled = tally_in_engine(
                located, model, final, column, columns or {}, weight
            )
            return concluded(tally, unlabelled, final, column, located.source.name)
    except Unfit as why:
        notice(f"The rows are fetched to be measured here, since {why.problem}.")
    with locate(data, reading) as located:
        return evaluate(model, located.source, reading, target, decision, columns, weight)

"""What the evaluator, the generated Python and the generated SQL each say about rows."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rulec.analyze.verify.shortcut import Shortcut
from rulec.data.database import Database
from rulec.data.dialect import Stored
from rulec.emit.sql.statements import Selector, allow_length_of
from rulec.errors import InvalidRow
from rulec.model.decisions import INVALID, Decision, Model
from rulec.model.evaluator import CELL_READERS, facts_for, shaped
from rulec.model.rules import TIE
from rulec.model.types import Type, Value
from rulec.plan.columns import AddedColumns, has_output_columns, list_text

Row = Mapping[str, Any]

ARROW_TYPES = {
    Type.TEXT: pa.string(),
    Type.NUMBER: pa.float64(),
    Type.INTEGER: pa.int64(),
    Type.BOOLEAN: pa.bool_(),
    Type.DATE: pa.date32(),
    Type.DATETIME: pa.timestamp("us"),
}
_ROW_NUMBER = "rulec row"
_CHECKED_CLASSES = 20  # Each has a column of its own, as long as the prediction's.


@dataclass(frozen=True)
class Reply:
    """One row's answer, in a form that is alike for every target."""

    prediction: Any
    confidence: float | None
    rule: str | None
    probabilities: tuple[float | None, ...] = ()

    @classmethod
    def of(
        cls,
        decision: Decision,
        prediction: Any,
        confidence: float | None,
        rule: str | None,
        probabilities: Mapping[Any, float],
    ) -> "Reply":
        if isinstance(prediction, list):
            prediction = json.loads(list_text(prediction))
        elif isinstance(prediction, dict) and all(each is None for each in prediction.values()):
            prediction = None
        return cls(prediction, confidence, rule, tuple(map(probabilities.get, _classes(decision))))

    @classmethod
    def invalid(cls, decision: Decision, input: str) -> "Reply":
        return cls.of(decision, None, None, INVALID + input, {})

    def agrees(self, other: "Reply") -> bool:
        """Votes may be added up in another order, so chances may differ in their last digits."""
        if self == other:
            return True
        chances = zip(
            (self.confidence, *self.probabilities),
            (other.confidence, *other.probabilities),
            strict=True,
        )
        return (self.prediction, self.rule) == (other.prediction, other.rule) and all(
            a == b or (a is not None and b is not None and math.isclose(a, b, abs_tol=TIE))
            for a, b in chances
        )


def evaluator_replies(model: Model, decision: Decision, rows: Sequence[Row]) -> Iterator[Reply]:
    shortcut = Shortcut(decision)
    for row in rows:
        try:
            got = shortcut.answer(facts_for(model, decision, row))
            yield Reply.of(decision, got.prediction, got.confidence, got.rule, got.probabilities)
        except InvalidRow as invalid:
            yield Reply.invalid(decision, invalid.input)


def python_replies(module: Any, decision: Decision, rows: Sequence[Row]) -> Iterator[Reply]:
    for row in rows:
        try:
            got = module.explain(row)
            answered = decision.has_probabilities and got["rule"] is not None
            chances = module.predict_proba(row) if answered else {}
            yield Reply.of(decision, got["prediction"], got["confidence"], got["rule"], chances)
        except module.InvalidRow as invalid:
            yield Reply.invalid(decision, invalid.input)


def sql_replies(
    database: Database, model: Model, decision: Decision, rows: Sequence[Row]
) -> list[Reply]:
    """Run the SELECT that `compile` gives without --db. The rows hold values of declared types."""
    table = pa.table(
        {_ROW_NUMBER: pa.array(range(len(rows)), pa.int64())}
        | {
            each.name: pa.array([row[each.name] for row in rows], ARROW_TYPES[each.type])
            for each in model.inputs_of(decision)
        }
    )
    selector = Selector.of(model, decision, database.dialect, {})
    added = _added(decision)
    with database.staged(table) as source:
        scored = database.query(_query(database, selector, source, added, [_ROW_NUMBER]))
    return _replies(decision, added, scored.sort_by(_ROW_NUMBER))


def table_replies(
    database: Database,
    model: Model,
    decision: Decision,
    source: str,
    mapped: Mapping[str, str],
    stored: Mapping[str, Stored] | None,
    limit: int | None = None,
) -> Iterator[tuple[list[Row], list[Reply]]]:
    """Batches of a real table's rows, with what the SELECT answers beside each."""
    selector = Selector.of(model, decision, database.dialect, mapped, stored)
    added = _added(decision)
    kept = list(dict.fromkeys(selector.columns.values()))
    query = _query(database, selector, database.relation(source), added, kept)
    for batch in database.batches(query if limit is None else f"{query} LIMIT {limit}"):
        cells = batch.select(kept).to_pylist()
        rows = [{input: row[name] for input, name in selector.columns.items()} for row in cells]
        yield list(rows), _replies(decision, added, batch)


def _query(
    database: Database, selector: Selector, source: str, added: AddedColumns, kept: list[str]
) -> str:
    select = selector.select(source, added)
    allow_length_of(database, select)
    names = ", ".join(map(database.dialect.quote, (*kept, *added.names)))
    return f"SELECT {names} FROM ({select}) AS scored"


def _classes(decision: Decision) -> tuple[Value, ...]:
    return decision.classes[:_CHECKED_CLASSES] if decision.has_probabilities else ()


def _added(decision: Decision) -> AddedColumns:
    """Numbered, since an engine may cut the real names short or ignore their case."""
    predictions = range(len(decision.outputs) if has_output_columns(decision) else 1)
    return AddedColumns(
        tuple(f"rulec prediction {at}" for at in predictions),
        "rulec confidence",
        "rulec rule",
        tuple(f"rulec probability {at}" for at in range(len(_classes(decision)))),
    )


def _replies(
    decision: Decision, added: AddedColumns, scored: pa.Table | pa.RecordBatch
) -> list[Reply]:
    def cells(name: str, type: Type) -> list[Any]:
        values: list[Any] = scored[name].to_pylist()
        is_typed = type is Type.TEXT or scored[name].type == ARROW_TYPES[type]
        return values if is_typed else list(map(CELL_READERS[type], values))

    if decision.hit.gives_list:
        predictions = [text and json.loads(text) for text in cells(added.predictions[0], Type.TEXT)]
    else:
        outputs = zip(*map(cells, added.predictions, decision.answer_types), strict=True)
        predictions = [
            shaped(decision, each) if any(value is not None for value in each) else None
            for each in outputs
        ]
    chances = (cells(name, Type.NUMBER) for name in (added.confidence, *added.probabilities))
    return [
        Reply(prediction, confidence, rule, tuple(probabilities))
        for prediction, rule, confidence, *probabilities in zip(
            predictions, cells(added.rule, Type.TEXT), *chances, strict=True
        )
    ]

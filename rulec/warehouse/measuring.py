"""The query that counts a table's rows by answer and known class."""

from collections.abc import Mapping

import pyarrow as pa

from rulec.analyze.evaluation import Case
from rulec.data.declared import ColumnReader
from rulec.data.raw import raw_column
from rulec.emit.sql.layout import finished
from rulec.emit.sql.parts import Kind, Part
from rulec.emit.sql.statements import allow_length_of
from rulec.errors import Place
from rulec.model.decisions import Decision, Model
from rulec.model.types import Type, Value
from rulec.warehouse.cells import reading_column
from rulec.warehouse.keys import stored_key
from rulec.warehouse.labels import unsound_weights, weight_is_sound
from rulec.warehouse.located import Located
from rulec.warehouse.readings import fitted_selector, tell_of_strays


def tally_in_engine(
    located: Located,
    model: Model,
    decision: Decision,
    target: str,
    mapped: Mapping[str, str],
    weight: str | None,
) -> tuple[dict[Case, float], int]:
    """The tally, and the number of rows without a target."""
    source = located.source
    weight = None if weight is None else located.column(source.find(weight))
    selector = fitted_selector(located, model, decision, mapped, weight)
    answers, type = selector.answers, decision.answer_types[0]
    parts = {"rule_name": Part(Kind.RULE), "predicted": Part(Kind.PREDICTION)}
    by_position = decision.hit.picks_one and not decision.blends
    if by_position:  # One CASE does for both parts.
        keys = {"place": finished(answers.position())}
    else:
        keys = {name: finished(answers.sql(part)) for name, part in parts.items()}
    counted = _counted(located, keys, located.column(target), weight)

    def column(name: str, type: Type, is_target: bool = False) -> list[Value | None]:
        reader = ColumnReader(target, source.reading, tidy=is_target, is_target=is_target)
        with reading_column(source, target):
            return reader.read(raw_column(counted[name]), type).to_list()

    if by_position:
        places = counted["place"].to_pylist()
        listed = map(answers.by_position, parts.values())
        rules, predicted = ([values[place - 1] for place in places] for values in listed)
    else:
        rules, predicted = column("rule_name", Type.TEXT), column("predicted", type)
    tally: dict[Case, float] = {}
    unlabelled = unsound = 0
    truths = column("actual", type, is_target=True)
    for rule, answer, truth, row in zip(rules, predicted, truths, counted.to_pylist(), strict=True):
        if truth is None:
            unlabelled += row["cases"]
            continue
        unsound += row["cases"] - row.get("sound", row["cases"])
        if amount := float(row["total"] or 0) if weight else row["cases"]:
            case = Case(None if rule is None else str(rule), answer, truth)
            tally[case] = tally.get(case, 0) + amount
    if unsound:
        raise unsound_weights(str(weight), unsound, Place(source.name))
    tell_of_strays(located, selector)
    return tally, unlabelled


def _counted(located: Located, keys: dict[str, str], target: str, weight: str | None) -> pa.Table:
    """The `cases` by the keys and the `actual` class; and their `total` and `sound` weights."""
    database = located.database
    stored = database.columns(located.table)
    named = keys | {"actual": stored_key(database.dialect, target, stored).sql}
    groups, sums = ", ".join(named), "COUNT(*) AS cases"
    if weight is not None:
        named["weight"] = stored_key(database.dialect, weight, stored, Type.NUMBER).sql
        sound = f"COUNT(CASE WHEN {weight_is_sound('weight')} THEN 1 END)"
        sums += f", SUM(weight) AS total, {sound} AS sound"
    # Renamed in two steps, since in ClickHouse a name would hide the table's column of that name.
    answered = ", ".join(f"{sql} AS rulec_{name}" for name, sql in named.items())
    plain = ", ".join(f"rulec_{name} AS {name}" for name in named)
    query = (
        f"SELECT {groups}, {sums} FROM (SELECT {plain} FROM (SELECT {answered} "
        f"FROM {located.relation}) AS answered) AS named GROUP BY {groups}"
    )
    allow_length_of(database, query)
    return database.query(query)

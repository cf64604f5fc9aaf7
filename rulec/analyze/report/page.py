"""Putting the page together."""

from typing import Any, NamedTuple

from rulec.analyze.check import check
from rulec.analyze.diagrams import COLOURS
from rulec.analyze.evaluation import TRAINING_ROWS, Evaluation, seen_tally
from rulec.analyze.findings import Checked
from rulec.analyze.policies import prove_hit_policies
from rulec.analyze.report.form import form_fields, form_model
from rulec.analyze.report.sections import DecisionView, RuleTable, input_ranking
from rulec.analyze.wording import row_text
from rulec.data.dialect import DEFAULT_DIALECT, DIALECTS
from rulec.emit.sql import emit_sql
from rulec.emit.templates import render
from rulec.errors import RulecError
from rulec.garbage import collector_paused
from rulec.messages import plural
from rulec.model.decisions import Decision, Model
from rulec.model.size import size_of
from rulec.model.types import value_text
from rulec.text_tables import amount, percent

_NOTEBOOK_RULES = 50
_MOST_CLASSES = 30
_MOST_FINDINGS = 100
_MOST_RULES_IN_EVERY_DIALECT = 300
_HELPERS: dict[str, Any] = {
    "amount": amount,
    "percent": percent,
    "plural": plural,
    "row_text": row_text,
    "value_text": value_text,
    "colours": COLOURS,
}


class Sql(NamedTuple):
    dialect: str
    text: str
    refused: bool


@collector_paused()
def report_html(
    model: Model, evaluation: Evaluation | None = None, decision: str | None = None
) -> str:
    """Without an `evaluation`, the figures are those that the rules' `seen` counts record."""
    final = model.decision(decision)
    chain = model.chain(final)
    views = [
        DecisionView(model, each, (evaluation if each is final else None) or _training(each))
        for each in reversed(chain)
    ]
    measured = views[0].evaluation
    size = size_of(Model(model.inputs, chain))
    fields = form_fields(model, final)
    data = form_model(model, final) | {"trees": [view.tree_data() for view in views]}
    every_dialect = size.rules <= _MOST_RULES_IN_EVERY_DIALECT
    others = [name for name in DIALECTS if name != DEFAULT_DIALECT and every_dialect]
    checked = check(model)
    return render(
        "report/report.html.j2",
        final=final,
        size=size,
        views=views,
        fields=fields,
        evaluation=measured,
        classes=_largest_classes(measured) if measured else [],
        ranking=input_ranking(views),
        checked=checked,
        most_findings=_MOST_FINDINGS,
        statements=[_sql(model, final, name, checked) for name in [DEFAULT_DIALECT, *others]],
        data=data,
        **_HELPERS,
    )


def notebook_html(model: Model) -> str:
    """The first rules of each decision, with no script."""
    tables = [
        RuleTable.of(model, each, _training(each), _NOTEBOOK_RULES) for each in model.decisions
    ]
    return render("report/notebook.html.j2", tables=tables, **_HELPERS)


def _training(decision: Decision) -> Evaluation | None:
    tally = seen_tally(decision) if decision.has_probabilities else None
    return Evaluation(tally, TRAINING_ROWS, decision) if tally else None


def _largest_classes(evaluation: Evaluation) -> list[Any]:
    by_size = sorted(evaluation.by_class, key=lambda score: -score.rows)
    kept = {score.label for score in by_size[:_MOST_CLASSES]}
    return [score for score in evaluation.by_class if score.label in kept]


def _sql(model: Model, decision: Decision, dialect: str, checked: Checked) -> Sql:
    try:
        if not checked.passed():
            prove_hit_policies(model, decision)
        text = emit_sql(model, decision.name, dialect=dialect, table="my_table")
    except RulecError as error:
        return Sql(dialect, f"{error.problem}; {error.fix}", refused=True)
    return Sql(dialect, text, refused=False)

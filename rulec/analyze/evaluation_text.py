"""An evaluation as a person reads it in a terminal."""

from rulec.analyze.evaluation import Evaluation
from rulec.model.types import literal_text, value_text
from rulec.text_tables import aligned, amount, percent

_WIDEST_MATRIX = 30


def headline(evaluation: Evaluation) -> str:
    return (
        f"Error on {evaluation.measured_on}: {percent(evaluation.error)} of "
        f"{amount(evaluation.rows)}. Always answering {literal_text(evaluation.majority.label)} "
        f"errs on {percent(evaluation.baseline_error)}."
    )


def evaluation_text(evaluation: Evaluation, most_rules: int | None = None) -> str:
    parts = [headline(evaluation), _confusion(evaluation), _classes(evaluation)]
    if evaluation.by_rule:
        parts.append(_rules(evaluation, most_rules))
    return "\n\n".join(parts)


def _confusion(evaluation: Evaluation) -> str:
    matrix = evaluation.confusion
    if len(matrix) > _WIDEST_MATRIX:
        return f"The confusion matrix of {len(matrix)} classes is too wide to print; see --json."
    answers = [value_text(answer) or "(none)" for answer in next(iter(matrix.values()))]
    rows = ([value_text(actual), *map(amount, row.values())] for actual, row in matrix.items())
    return aligned(["actual \\ predicted", *answers], rows)


def _classes(evaluation: Evaluation) -> str:
    rows = (
        [value_text(label), amount(rows), percent(precision), percent(recall)]
        for label, rows, precision, recall in evaluation.by_class
    )
    return aligned(["class", "rows", "precision", "recall"], rows)


def _rules(evaluation: Evaluation, most: int | None) -> str:
    scores, rest = evaluation.by_rule, ""
    if most is not None and len(scores) > most:
        rest = f"\n... and {len(scores) - most:,} that cover fewer rows; --json lists them all."
        scores = sorted(scores, key=lambda score: -score.cover)[:most]
    rows = (
        [rule, amount(cover), percent(cover / evaluation.rows), percent(precision)]
        for rule, cover, precision in scores
    )
    return aligned(["rule", "cover", "of all", "precision"], rows) + rest

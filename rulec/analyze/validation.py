"""Measuring a way of learning on rows that it has not seen."""

from collections.abc import Callable

from rulec.analyze.evaluate import tally_scores
from rulec.analyze.evaluation import Case, Evaluation, add_tallies
from rulec.data.table import Table
from rulec.errors import RulecError
from rulec.learn.sampling import stratified_folds, stratified_holdout
from rulec.learn.training import Training
from rulec.messages import plural, progress, progress_listener
from rulec.model.decisions import Model
from rulec.plan.batch import score_table


def tally_training(model: Model, decision: str, rows: Training) -> dict[Case, float]:
    table = Table({column.name: column for column in rows.inputs}, len(rows.labels))
    scores = score_table(model, table, decision, quiet=True)
    return tally_scores(scores, rows.classes, rows.labels, rows.weights)


def set_aside(training: Training, fraction: float, seed: int) -> tuple[Training, Training]:
    """The rows to learn from, and the held-out rows."""
    held = stratified_holdout(training.labels, fraction, seed)
    if held.all() or not held.any():
        raise RulecError(
            f"{fraction:g} of {plural(len(held), 'row')} leaves one side empty",
            "give --holdout a fraction nearer to 0.5, or use more rows",
        )
    return training.take(~held), training.take(held)


def cross_validate(
    fit: Callable[[Training], Model], decision: str, training: Training, folds: int, seed: int
) -> Evaluation:
    if folds > len(training.labels):
        rows = plural(len(training.labels), "row")
        raise RulecError(f"{rows} cannot make {folds} folds", "give --folds a smaller number")
    fold_of = stratified_folds(training.labels, folds, seed)
    tallies = []
    for fold in range(folds):
        progress("Cross-validating", fold / folds)
        outer = progress_listener.set(None)
        try:
            model = fit(training.take(fold_of != fold))
        finally:
            progress_listener.reset(outer)
        tallies.append(tally_training(model, decision, training.take(fold_of == fold)))
    return Evaluation(add_tallies(*tallies), f"held-out rows, in {folds} folds")

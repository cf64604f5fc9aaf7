"""Measuring a model against rows whose answers are known."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.analyze.evaluation import TRAINING_ROWS, Case, Evaluation, add_tallies, seen_tally
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.sources import open_source
from rulec.data.table import Column
from rulec.errors import Place, RulecError
from rulec.learn.labels import checked_weights, coded_classes, tell_rows_left_out
from rulec.messages import notice
from rulec.model.cells import name_key
from rulec.model.decisions import Decision, Model
from rulec.model.types import Type, Value
from rulec.plan.batch import Scorer
from rulec.plan.scores import Scores
from rulec.plan.scoring import input_types


def evaluate(
    model: Model,
    data: Any,
    reading: ReadOptions | None = None,
    target: str | None = None,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    weight: str | None = None,
) -> Evaluation:
    """`target` names the column of known answers; by default it has the decision's name."""
    final = measurable(model, decision)
    source = open_source(data, reading or ReadOptions())
    target = target_column(source, target, final)
    types = {target: final.answer_types[0]} | ({} if weight is None else {weight: Type.NUMBER})
    types |= input_types(model, final.name, columns)
    scorer = Scorer(model, final.name)
    tally: dict[Case, float] = {}
    unlabelled = 0
    for batch in source.batches(types, target=target, columns=columns or {}):
        scores = scorer.score(batch.table)
        weights = None if weight is None else batch.table[weight]
        tally = add_tallies(tally, _tally_batch(scores, batch.table[target], weights, source))
        unlabelled += int(batch.table[target].missing().sum())
    scorer.report()
    return concluded(tally, unlabelled, final, target, source.name)


def measurable(model: Model, decision: str | None) -> Decision:
    final = model.decision(decision)
    if final.hit.gives_list or len(final.answer_types) > 1:
        raise RulecError(
            f"{final.name!r} gives several values, so it has no one error rate",
            "evaluate a decision with one output and one answer a row",
        )
    return final


def concluded(
    tally: dict[Case, float], unlabelled: int, decision: Decision, target: str, source: str
) -> Evaluation:
    tell_rows_left_out(unlabelled, f"no {target!r}")
    if not tally:
        raise RulecError(
            "there are no rows to measure", f"give rows with a {target!r}", Place(source)
        )
    tally = _respelled(tally, decision)
    # Counts that match the model's own to the last row can only be those it was learned from.
    learned_from = tally == seen_tally(decision)
    return Evaluation(tally, TRAINING_ROWS if learned_from else f"the rows of {source}", decision)


def _respelled(tally: dict[Case, float], decision: Decision) -> dict[Case, float]:
    """After --merge-case, one spelling of a class stands for all that the known answers have."""
    classes = {each for each in decision.classes if isinstance(each, str)}
    by_key = {name_key(each): each for each in classes}
    meant: dict[Value, Value] = {
        case.actual: by_key[key]
        for case in tally
        if case.actual not in classes and (key := name_key(str(case.actual))) in by_key
    }
    if not meant or len(by_key) < len(classes):
        return tally
    pairs = ", ".join(f"{found!r} as {label!r}" for found, label in list(meant.items())[:5])
    notice(f"Known answers that are a class but for letter case count as that class: {pairs}.")
    return add_tallies(
        *(
            {case._replace(actual=meant.get(case.actual, case.actual)): count}
            for case, count in tally.items()
        )
    )


def tally_scores(
    scores: Scores,
    classes: list[Value] | tuple[Value, ...],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    rows: NDArray[np.bool_] | slice = slice(None),
) -> dict[Case, float]:
    """Count the scored `rows`, whose true `labels` and `weights` are given, by answer and class."""
    cells = scores.chosen[rows].astype(np.int64) * len(classes) + labels
    distinct, positions = np.unique(cells, return_inverse=True)
    tally: dict[Case, float] = {}
    for cell, count in zip(
        distinct.tolist(), np.bincount(positions, weights).tolist(), strict=True
    ):
        answer = scores.answers[cell // len(classes)]
        case = Case(answer.rule, answer.prediction, classes[cell % len(classes)])
        if count:
            tally[case] = tally.get(case, 0) + count
    return tally


def target_column(source: Source, target: str | None, decision: Decision) -> str:
    if target is not None:
        return source.find(target)
    try:
        return source.find(decision.name)
    except RulecError as error:
        fix = "name the column of known answers with --target"
        raise RulecError(error.problem, fix, error.place) from None


def _tally_batch(
    scores: Scores, target: Column, weight: Column | None, source: Source
) -> dict[Case, float]:
    known = ~target.missing()
    weights = None if weight is None else checked_weights(weight, known, Place(source.name))[known]
    return tally_scores(scores, *coded_classes(target.take(known)), weights, known)

"""The answers for a table's rows, and the arrays that are made from them."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.model.decisions import Decision
from rulec.model.evaluator import Answer
from rulec.model.types import Type, Value
from rulec.plan.columns import has_output_columns, require_probabilities
from rulec.plan.hits import Indices, Votes
from rulec.plan.prepare import chosen_column

_DTYPES: dict[Type, Any] = {Type.INTEGER: np.int64, Type.BOOLEAN: np.bool_}


@dataclass(frozen=True, eq=False)
class Scores:
    """Row i has `answers[chosen[i]]`; if it voted, its confidence and probabilities are in `votes`.

    `answer_rules` has each answer's index in `decision.all_rules`, or -1: of a list of hits the
    first, and of voters the heaviest. The last `refusals` answers are those of invalid rows.
    """

    decision: Decision
    answers: Sequence[Answer]
    answer_rules: Sequence[int]
    chosen: Indices
    votes: Votes | None = None
    refusals: int = 0

    def __len__(self) -> int:
        return len(self.chosen)

    @cached_property
    def rule(self) -> Indices:
        return self._by_row(self.answer_rules, np.intp)

    @cached_property
    def invalid(self) -> NDArray[np.bool_]:
        return self.chosen >= len(self.answers) - self.refusals

    def predictions(self) -> NDArray[Any]:
        """One answer a row. A missing one is NaN among numbers, and None among anything else."""
        found = [answer.prediction for answer in self.answers]
        if self.decision.hit.gives_list or has_output_columns(self.decision):
            # Rows that share an answer must not share a list or a dict.
            nested = self.decision.hit.gives_list and len(self.decision.outputs) > 1
            copies = map(deepcopy if nested else copy, self._by_row(found, object))
            return np.fromiter(copies, object, len(self))
        type = self.decision.answer_types[0]
        if type is Type.NUMBER:
            return self._by_row([np.nan if each is None else each for each in found], np.float64)
        if type in _DTYPES and not self._by_row([each is None for each in found], bool).any():
            return self._by_row([each or 0 for each in found], _DTYPES[type])
        return self._by_row(found, object)

    def class_codes(self) -> Indices:
        """Each prediction's index in `decision.classes`, or -1."""
        code_of = {label: code for code, label in enumerate(self.decision.classes)}
        return self._by_row([code_of.get(each.prediction, -1) for each in self.answers], np.intp)

    def labels(self) -> NDArray[Any]:
        """What the `rule` column says."""
        return self._by_row([answer.rule for answer in self.answers], object)

    def confidence(self) -> NDArray[np.float64]:
        found = [np.nan if each.confidence is None else each.confidence for each in self.answers]
        confidence = self._by_row(found, np.float64)
        if votes := self.votes:
            confidence[votes.rows] = votes.probabilities[np.arange(len(votes.rows)), votes.winners]
        return confidence

    def answer_probabilities(self) -> NDArray[np.float64]:
        """A row for each of `answers` and a column for each class; NaN where there are none."""
        require_probabilities(self.decision)
        unknown = [np.nan] * len(self.decision.classes)
        return np.array([list(each.probabilities.values()) or unknown for each in self.answers])

    def probabilities(self) -> NDArray[np.float64]:
        """A column for each of `decision.classes`. A row without an answer is all NaN."""
        probabilities = self.answer_probabilities().take(self.chosen, axis=0)
        if self.votes:
            probabilities[self.votes.rows] = self.votes.probabilities
        return probabilities

    def answer(self, row: int) -> Answer:
        """One row's answer, as the reference evaluator gives it."""
        answer = self.answers[int(self.chosen[row])]
        if self.votes is None:
            return answer
        at = np.searchsorted(self.votes.rows, row)
        if at == len(self.votes.rows) or self.votes.rows[at] != row:
            return answer
        chances = self.votes.probabilities[at].tolist()
        by_class = dict(zip(self.decision.classes, chances, strict=True))
        return replace(answer, confidence=by_class[answer.prediction], probabilities=by_class)

    def output_values(self) -> list[list[Value | None]]:
        """For each output of a decision that gives no list, its value in each of `answers`."""
        found = [answer.prediction for answer in self.answers]
        if not has_output_columns(self.decision):
            return [found]
        names = [output.name for output in self.decision.outputs]
        return [[None if each is None else each[name] for each in found] for name in names]

    def output_columns(self) -> list[Column]:
        """What later decisions see, in the order of `decision.answer_refs`."""
        decision = self.decision
        outputs = zip(
            decision.answer_refs, decision.answer_types, self.output_values(), strict=True
        )
        return [chosen_column(str(ref), type, values, self.chosen) for ref, type, values in outputs]

    def _by_row(self, by_answer: Sequence[Any], dtype: Any) -> NDArray[Any]:
        return np.fromiter(by_answer, dtype, len(by_answer)).take(self.chosen)

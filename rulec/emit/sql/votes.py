"""The vote of the rules that have `shares`, for a row that no rule takes."""

from dataclasses import replace
from functools import cached_property

from rulec.data.dialect import folded
from rulec.emit.sql.cases import NULL, case, inline_case
from rulec.emit.sql.parts import Kind, Part
from rulec.emit.sql.search import Search
from rulec.emit.sql.steps import Steps
from rulec.model.rules import TIE, Condition, Ref
from rulec.model.sets import only_missing
from rulec.model.types import Type, Value
from rulec.plan.gates import voting_shares


class Vote:
    """Counts once for any number of parts. Ask for each `answer`, and then wrap them `around`."""

    def __init__(self, search: Search) -> None:
        self._decision, self._dialect = search.decision, search.scope.dialect
        self._steps = Steps(search.scope)
        known = self._known(search)
        flags = {ref: f"{name} IS NULL" for ref, name in known.items()}
        self._search = replace(search, scope=search.scope.with_flags(flags))
        # The factors of each rule's weight: a share where its input is missing, and else 1.
        self._weights = [
            [f"COALESCE({known[Ref(name)]}, {self._number(share)})" for name, share in shares]
            for shares in map(voting_shares, self._decision.rules)
        ]
        classes = self._decision.classes
        for_missing = [None] * any(None in rule.ballot for rule in self._decision.rules)
        tallies = self._steps.name([self._tally(label) for label in (*classes, *for_missing)])
        self._votes, self._total = tallies[: len(classes)], folded("({items})", " + ", tallies)
        self._tie = f"{self._number(TIE)} * {self._total}"

    def answer(self, part: Part) -> str:
        if part.kind is Kind.PROBABILITY:
            return f"{self._votes[part.at]} / NULLIF({self._total}, 0)"
        if part.kind is Kind.CONFIDENCE:
            return f"({self._for_winner(self._votes)}) / NULLIF({self._total}, 0)"
        if part.kind is Kind.PREDICTION:
            type, classes = part.type(self._decision), self._decision.classes
            return self._for_winner([self._search.literal(label, type) for label in classes])
        return self._heaviest_voter()

    def around(self, answers: str, unvoted: str) -> str:
        """The answers, or `unvoted` where no rule has a say."""
        return self._steps.around(case([(f"{self._total} = 0", unvoted)], answers))

    def _number(self, number: float) -> str:
        return self._dialect.literal(number, Type.NUMBER)

    def _known(self, search: Search) -> dict[Ref, str]:
        """Name, as 1 or NULL, whether each input that has a share is known. Most rules ask."""
        scope, known = search.scope, {}
        shared = (Ref(name) for rule in self._decision.rules for name, _ in voting_shares(rule))
        for ref in dict.fromkeys(shared):
            missing = Condition(ref, only_missing(search.model.type_of(ref)))
            test, _ = scope.holds([missing], scope.at_start)
            known[ref] = inline_case(test, NULL, self._number(1.0))
        names = self._steps.name(list(known.values())) if known else []
        return dict(zip(known, names, strict=True))

    def _tally(self, label: Value | None) -> str:
        def vote(index: int) -> str | None:
            fraction = self._decision.rules[index].ballot.get(label)
            return self._number(fraction) if fraction else None

        return self._search.every(vote, neutral=self._number(0.0), weights=self._weights)

    @cached_property
    def _enough_to_win(self) -> str:
        most = folded(self._dialect.greatest, ", ", self._votes)
        return self._steps.name([f"{most} - {self._tie}"])[0]

    def _for_winner(self, answers: list[str]) -> str:
        """The winner's among an answer for each class."""
        tests = (f"{votes} >= {self._enough_to_win}" for votes in self._votes[:-1])
        return case(list(zip(tests, answers, strict=False)), answers[-1])

    def _heaviest_voter(self) -> str:
        decision, zero = self._decision, self._number(0.0)
        position = {label: str(at) for at, label in enumerate(decision.classes)}
        [winner] = self._steps.name([self._for_winner(list(position.values()))], [Type.INTEGER])

        def fraction_for_winner(index: int) -> str:
            whens = "".join(
                f" WHEN {position[label]} THEN {self._number(fraction)}"
                for label, fraction in decision.rules[index].ballot.items()
                if label is not None and label in position
            )
            return f"CASE {winner}{whens} ELSE 0 END" if whens else zero

        greatest = self._dialect.greatest
        most = self._search.every(fraction_for_winner, greatest, ", ", zero, self._weights)
        [enough] = self._steps.name([f"{most} - {self._tie}"])

        def label(index: int) -> str:
            backing = " * ".join([*self._weights[index], fraction_for_winner(index)])
            name = self._dialect.text(decision.label(index))
            return inline_case(f"{backing} >= {enough}", name, NULL)

        return self._search.every(label, "COALESCE({items})", ", ", NULL)

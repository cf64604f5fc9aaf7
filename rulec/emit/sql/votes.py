"""The vote of the rules that have `shares`, for a row that no rule takes."""

from dataclasses import replace

from rulec.data.dialect import folded
from rulec.emit.sql.cases import NULL, case, inline_case
from rulec.emit.sql.parts import Kind, Part
from rulec.emit.sql.search import Search
from rulec.emit.sql.steps import Steps
from rulec.model.rules import TIE, Condition, Ref, Rule
from rulec.model.sets import only_missing
from rulec.model.types import Type, Value
from rulec.plan.gates import voting_shares


def voted(search: Search, part: Part, unvoted: str) -> str:
    """A part of the vote's answer, or `unvoted` where no rule has a say."""
    decision, dialect = search.decision, search.scope.dialect
    if not decision.classes:
        return unvoted
    steps = Steps(search.scope)
    flags = _missing_flags(search, steps)
    search = replace(
        search, scope=search.scope.with_flags({r: f"{f} = 1" for r, f in flags.items()})
    )
    ballots = [rule.ballot for rule in decision.rules]
    weights = [_weight(search, rule, flags) for rule in decision.rules]
    zero = search.literal(0.0, Type.NUMBER)

    def votes_for(label: Value | None) -> str:
        def vote(index: int) -> str | None:
            fraction = ballots[index].get(label)
            return search.literal(fraction, Type.NUMBER) if fraction else None

        return search.every(vote, neutral=zero, weights=weights)

    tallies = list(map(votes_for, decision.classes))
    if any(None in ballot for ballot in ballots):
        tallies.append(votes_for(None))
    counted = steps.name(tallies)
    votes, total = counted[: len(decision.classes)], folded("({items})", " + ", counted)
    tie = f"{search.literal(TIE, Type.NUMBER)} * {total}"

    def for_winner(answers: list[str]) -> str:
        [bar] = steps.name([f"{folded(dialect.greatest, ', ', votes)} - {tie}"])
        whens = [(f"{vote} >= {bar}", then) for vote, then in zip(votes, answers, strict=True)]
        return case(whens[:-1], answers[-1])

    if part.kind is Kind.PROBABILITY:
        answer = f"{votes[part.at]} / NULLIF({total}, 0)"
    elif part.kind is Kind.CONFIDENCE:
        answer = f"({for_winner(votes)}) / NULLIF({total}, 0)"
    elif part.kind is Kind.PREDICTION:
        answer = for_winner(
            [search.literal(each, part.type(decision)) for each in decision.classes]
        )
    else:
        [winner] = steps.name([for_winner(list(map(str, range(len(votes)))))], [Type.INTEGER])
        answer = _heaviest_voter(search, steps, weights, winner, tie)
    return steps.around(case([(f"{total} = 0", unvoted)], answer))


def _heaviest_voter(
    search: Search, steps: Steps, weights: list[list[str]], winner: str, tie: str
) -> str:
    decision, dialect = search.decision, search.scope.dialect
    position = {label: at for at, label in enumerate(decision.classes)}
    zero = search.literal(0.0, Type.NUMBER)

    def fraction_for_winner(index: int) -> str:
        whens = "".join(
            f" WHEN {position[label]} THEN {search.literal(fraction, Type.NUMBER)}"
            for label, fraction in decision.rules[index].ballot.items()
            if label is not None and label in position
        )
        return f"CASE {winner}{whens} ELSE 0 END" if whens else zero

    most = search.every(fraction_for_winner, dialect.greatest, ",", zero, weights)
    [bar] = steps.name([f"{most} - {tie}"])

    def label(index: int) -> str:
        backing = " * ".join([*weights[index], fraction_for_winner(index)])
        return inline_case(f"{backing} >= {bar}", dialect.text(decision.label(index)), NULL)

    return search.every(label, "COALESCE({items})", ",", NULL)


def _missing_flags(search: Search, steps: Steps) -> dict[Ref, str]:
    """Name, as 1 or 0, whether each input that has a share is missing. It is asked very often."""
    scope, flags = search.scope, {}
    for name in {name: 0 for rule in search.decision.rules for name, _ in voting_shares(rule)}:
        missing = Condition(Ref(name), only_missing(search.model.type_of(Ref(name))))
        flags[Ref(name)] = inline_case(scope.holds([missing], scope.at_start)[0], "1", "0")
    names = steps.name(list(flags.values()), [Type.INTEGER] * len(flags)) if flags else []
    return dict(zip(flags, names, strict=True))


def _weight(search: Search, rule: Rule, flags: dict[Ref, str]) -> list[str]:
    """The factors of a rule's weight: each share where its input is missing, and else 1."""
    return [
        f"CASE {flags[Ref(name)]} WHEN 1 THEN {search.literal(share, Type.NUMBER)} ELSE 1 END"
        for name, share in voting_shares(rule)
    ]

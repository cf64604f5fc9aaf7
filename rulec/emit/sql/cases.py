"""Plans and gates as nested CASE expressions, with any values at their leaves."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from rulec.emit.sql.layout import BREAK, indented
from rulec.emit.sql.operands import ALWAYS
from rulec.emit.sql.scope import RuledOut, Scope
from rulec.model.rules import Condition
from rulec.plan.nodes import Arm, Choice, Gate, Plan

NULL = "NULL"

When = tuple[str, str]
_OPENING = f"CASE{BREAK}"


def plan_case(
    scope: Scope, plan: Plan, leaf: Callable[[int | None], str], readable: bool = False
) -> str:
    """`leaf` gives the SQL for a rule's index. Unless `readable`, needless WHENs go."""

    def written(plan: Plan, ruled_out: RuledOut, swaps: int) -> str:
        whens = []
        while isinstance(plan, Choice):
            choice, plan = plan, plan.otherwise
            for at, arm in enumerate(choice.arms):
                lone = len(arm.conditions) == 1
                if swaps and lone and scope.lets_missing(arm.conditions[0], ruled_out):
                    plan, swaps = _swapped(choice, at), swaps - 1
                    break
                test, inside = scope.holds(arm.conditions, ruled_out, readable)
                whens.append((test, written(arm.then, inside, swaps)))
                ruled_out = scope.failed(arm.conditions, ruled_out)
        otherwise = leaf(plan.rule)
        while not readable and whens and whens[-1][1] == otherwise:
            whens.pop()
        return case(whens, otherwise)

    return written(plan, scope.at_start, 0 if readable else scope.dialect.max_swaps)


def _swapped(choice: Choice, at: int) -> Choice:
    """A choice from one arm on, with that arm's test turned around and the rest nested under it."""
    arm, *rest = choice.arms[at:]
    [test] = arm.conditions
    opposite = Condition(test.ref, ~test.values)
    return Choice((Arm((opposite,), Choice(tuple(rest), choice.otherwise)),), arm.then)


class Term(NamedTuple):
    """A value times its weights, which counts where `test` holds."""

    test: str
    weights: Sequence[str]
    value: str

    def sql(self, neutral: str, without: Container[str] = ()) -> str:
        product = " * ".join([*(it for it in self.weights if it not in without), self.value])
        return product if self.test == ALWAYS else inline_case(self.test, product, neutral)


def gate_terms(
    scope: Scope,
    gates: Sequence[Gate],
    leaf: Callable[[int], str | None],
    combine: Callable[[Sequence[str]], str],
    neutral: str,
    weights: Sequence[Sequence[str]] = (),
    ruled_out: RuledOut | None = None,
) -> list[Term]:
    """A term for each gate: what its rules' leaves, each times its `weights`, combine to.

    A weight that all of a gate's rules have is written once, which keeps a tree's votes linear.
    """
    terms = []
    for gate in gates:
        test, inside = scope.holds(gate.conditions, ruled_out or scope.at_start)
        if isinstance(gate.then, int):
            if (own := leaf(gate.then)) is not None:
                terms.append(Term(test, weights[gate.then] if weights else (), own))
        elif inner := gate_terms(scope, gate.then, leaf, combine, neutral, weights, inside):
            common = [it for it in inner[0].weights if all(it in each.weights for each in inner)]
            terms.append(Term(test, common, combine([each.sql(neutral, common) for each in inner])))
    return terms


def inline_case(test: str, then: str, otherwise: str) -> str:
    return f"CASE WHEN {test} THEN {indented(then)} ELSE {otherwise} END"


def case(whens: Sequence[When], otherwise: str) -> str:
    """One CASE, a WHEN to a line. An `otherwise` that is itself one goes on as further WHENs."""
    lines = []
    for test, then in whens:
        if test == ALWAYS:
            otherwise = then
            break
        lines.append(f"{BREAK}WHEN {test} THEN {then}")
    # A CASE of nothing but NULLs has no type, and PostgreSQL would take it for text.
    if not lines or all(then == NULL for _, then in (*whens[: len(lines)], ("", otherwise))):
        return otherwise
    if otherwise.startswith(_OPENING):
        return "CASE" + indented("".join(lines)) + otherwise.removeprefix("CASE")
    if otherwise != NULL:
        lines.append(f"{BREAK}ELSE {otherwise}")
    return f"CASE{indented(''.join(lines))}{BREAK}END"

"""Each part of a model's answer as one expression over a table's columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial

from rulec.data.dialect import Dialect
from rulec.emit.sql.cases import NULL, case
from rulec.emit.sql.collected import collected
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.operands import Operand
from rulec.emit.sql.parts import Kind, Part
from rulec.emit.sql.reading import read_answer
from rulec.emit.sql.scope import Scope
from rulec.emit.sql.search import Search
from rulec.emit.sql.steps import Steps
from rulec.emit.sql.votes import Vote
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Ref
from rulec.model.types import Type, Value

_Case = int | str | None  # A rule's index, the name of an input that is invalid, or no rule.

_DEPTH_OF_STEPS = 2
_LONG_EXPRESSION = 15_000


class Answers:
    """`operands` has a column for each input that the decision needs."""

    def __init__(
        self, model: Model, decision: Decision, dialect: Dialect, operands: Mapping[str, Operand]
    ) -> None:
        self.decision, self.dialect = decision, dialect
        prefix = "rulec_"
        while any(prefix in operand.null.lower() for operand in operands.values()):
            prefix += "_"
        inputs = {each.name: each for each in model.inputs_of(decision)}
        self.scope = Scope(dialect, {Ref(name): operands[name] for name in inputs}, inputs, prefix)
        self._invalid = self.scope.invalid_tests()

        chain = model.chain(decision)
        depth = dialect.max_depth - (_DEPTH_OF_STEPS if len(chain) > 1 else 0)
        used = {ref for each in chain for ref in each.refs}
        self._earlier = Steps(self.scope)
        for layer in _layers(chain[:-1]):
            found = {
                ref: _part_sql(Search(model, each, self.scope, depth), Part(Kind.PREDICTION, at))
                for each in layer
                for at, ref in enumerate(each.answer_refs)
                if ref in used
            }
            types = list(map(model.type_of, found))
            names = self._earlier.name(list(map(self._typed, found.values(), types)), types)
            for ref, type, name in zip(found, types, names, strict=True):
                self.scope.operands[ref] = read_answer(dialect, type, name)
        self._search = Search(model, decision, self.scope, depth)

    def sql(self, part: Part) -> str:
        type = part.type(self.decision)
        body = _part_sql(self._search, part)
        if body == NULL and part.kind is not Kind.RULE:
            return self._typed(NULL, type)
        whole = self._whole(
            self._typed(body, type), lambda name: self._search.literal(part.if_invalid(name), type)
        )
        return self._cheap_to_plan(whole, type)

    def shared(self, parts: Sequence[Part], name: str) -> tuple[dict[str, str], list[str]]:
        """What a SELECT works out once for all the parts, in order and by names that begin with
        `name`, and then each part given those."""
        dialect, votes = self.dialect, _votes(self.decision)
        looks_up = dialect.item and not self._search.is_small
        position = f"{name}_position"
        members = [dialect.member.format(name=name, position=at + 1) for at in range(len(parts))]
        if self.decision.hit.picks_one:
            if looks_up and not votes:
                return {position: self.position()}, [self._looked_up(it, position) for it in parts]
            if looks_up and dialect.row:
                return {position: self.position(), name: self._voted_row(parts, position)}, members
            if dialect.row and not votes:
                row = partial(self._literal_row, parts)
                return {name: self._whole(self._search.first(row), row)}, members
        return {}, [self.sql(part) for part in parts]

    def _row(self, items: Iterable[str]) -> str:
        return self.dialect.row.format(items=", ".join(items))

    def _literal_row(self, parts: Sequence[Part], case: _Case) -> str:
        return self._row(self._literal(part, case) for part in parts)

    def _voted_row(self, parts: Sequence[Part], position: str) -> str:
        vote = Vote(self._search)
        voted = vote.around(self._row(map(vote.answer, parts)), self._literal_row(parts, None))
        matched = self._row(self._looked_up(part, position) for part in parts)
        unmatched = f"{position} = {self._positions[None]}"
        return case([(unmatched, self._earlier.around(voted))], matched)

    def _value(self, part: Part, case: _Case) -> Value | None:
        return part.if_invalid(case) if isinstance(case, str) else part.value(self.decision, case)

    def _literal(self, part: Part, case: _Case) -> str:
        return self.dialect.literal(self._value(part, case), part.type(self.decision))

    @cached_property
    def _positions(self) -> dict[_Case, int]:
        """Counts from 1 through the rules, then no rule, then the inputs that can be invalid."""
        cases = (*range(len(self.decision.rules)), None, *self._invalid)
        return {each: position for position, each in enumerate(cases, start=1)}

    def position(self) -> str:
        found = self._search.first(lambda index: str(self._positions[index]))
        whole = self._whole(found, lambda name: str(self._positions[name]))
        return self._cheap_to_plan(whole, Type.INTEGER)

    def by_position(self, part: Part) -> list[Value | None]:
        return [self._value(part, each) for each in self._positions]

    def _looked_up(self, part: Part, position: str) -> str:
        items = [self._literal(part, each) for each in self._positions]
        if len(set(items)) == 1:
            return items[0]
        lines = (", ".join(items[at : at + 8]) for at in range(0, len(items), 8))
        return self.dialect.item.format(items=f",{BREAK}  ".join(lines), position=position)

    def _whole(self, body: str, if_invalid: Callable[[str], str]) -> str:
        whens = [(test, if_invalid(name)) for name, test in self._invalid.items()]
        return case(whens, self._earlier.around(body))

    def _cheap_to_plan(self, sql: str, type: Type) -> str:
        if len(sql) <= _LONG_EXPRESSION:
            return sql
        return self.dialect.long_expression.format(sql=sql, null=self.dialect.literal(None, type))

    def _typed(self, sql: str, type: Type) -> str:
        return self.dialect.literal(None, type) if sql == NULL else sql


def _layers(chain: Sequence[Decision]) -> list[list[Decision]]:
    """Decisions in as few groups as can be, each of which uses only the groups before it."""
    level: dict[str, int] = {}
    for each in chain:
        level[each.name] = max((level.get(ref.name, 0) for ref in each.refs), default=0) + 1
    levels = sorted(set(level.values()))
    return [[each for each in chain if level[each.name] == at] for at in levels]


def _votes(decision: Decision) -> bool:
    return decision.blends and bool(decision.classes)


def _part_sql(search: Search, part: Part) -> str:
    decision = search.decision
    if not decision.hit.picks_one:
        return collected(search, part)

    def leaf(index: int | None) -> str:
        return search.literal(part.value(decision, index), part.type(decision))

    if not _votes(decision):
        return search.first(leaf)
    vote = Vote(search)
    voted = vote.around(vote.answer(part), leaf(None))
    if any(leaf(index) == NULL for index in decision.trial_order):
        unmatched = search.first(lambda index: "1" if index is None else "0")
        return case([(f"{unmatched} = 1", voted)], search.first(leaf))
    matched = search.first(lambda index: NULL if index is None else leaf(index))
    return f"COALESCE({matched},{BREAK}{voted})"

"""Working out the type and the domain of an input or output from all that a file says of it."""

from dataclasses import dataclass, field

from rulec.errors import Place, RulecError
from rulec.messages import notice
from rulec.model.types import Type, Value, literal_text
from rulec.read.dmn import feel
from rulec.read.dmn.items import Item
from rulec.read.drafts import ConditionDraft, DomainDraft, InputDraft, Literal, Name, OutputDraft
from rulec.read.validation.values import WIDER, type_holding


@dataclass
class Variable:
    """`named` are the values that rules give or test for equality, `bounds` the others."""

    name: Name
    types: list[Type] = field(default_factory=list)
    limits: dict[str, Place] = field(default_factory=dict)
    named: list[Literal] = field(default_factory=list)
    bounds: list[Literal] = field(default_factory=list)

    def describe(self, item: Item, place: Place) -> None:
        self.types += [item.type] if item.type else []
        for text in item.allowed:
            self.limits.setdefault(text, place)

    def meet(self, condition: ConditionDraft) -> None:
        for option in condition.options:
            for test in option:
                (self.bounds if test.op[0] in "<>" else self.named).extend(test.literals)

    def as_input(self) -> InputDraft:
        type, (domain, required) = self._settled()
        return InputDraft(self.name, type, domain=domain, required=required, place=self.name.place)

    def as_output(self) -> OutputDraft:
        type, (domain, _) = self._settled()
        return OutputDraft(self.name, type, domain)

    def _settled(self) -> tuple[Name, feel.Allowed]:
        values: list[Value] = [v for v, _ in self.named + self.bounds if v is not None]
        shown = type_holding(values) if values else Type.TEXT
        type = self.types[0] if self.types else Type.NUMBER if shown is Type.INTEGER else shown
        if WIDER.get(type) in (shown, *self.types):  # Camunda's `date` holds a time too.
            type = WIDER[type]
        limits = [feel.allowed(text, type, place) for text, place in self.limits.items()]
        domain = self._domain([each.domain for each in limits if each.domain])
        if domain and not values and not self.types:
            ends = domain.listed or filter(None, (domain.low, domain.high))
            type = type_holding(value for value, _ in ends if value is not None)
            type = Type.NUMBER if type is Type.INTEGER else type
        required = any(each.required for each in limits)
        return Name(type, self.name.place), feel.Allowed(domain, required)

    def _domain(self, domains: list[DomainDraft]) -> DomainDraft | None:
        if not domains:
            return None
        if all(each.listed for each in domains):
            listed = {one.value: one for each in domains for one in each.listed or ()}
            for used in self.named:
                # Modelling tools offer the list as a hint, and let a rule go past it.
                if used.value is not None and listed.setdefault(used.value, used) is used:
                    notice(
                        f"The value {literal_text(used.value)} ({used.place}) is not among the "
                        f"allowed values of {self.name.text!r}, so it is added to them."
                    )
            return DomainDraft(tuple(listed.values()))
        if len({tuple(end and end.value for end in (it.low, it.high)) for it in domains}) > 1:
            problem = f"{self.name.text!r} is given different allowed values"
            raise RulecError(problem, "make them agree", self.name.place)
        return domains[0]

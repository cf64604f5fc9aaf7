"""The decisions of a DMN file, and what their columns refer to."""

from xml.etree.ElementTree import Element

from rulec.errors import Place, RulecError
from rulec.model.types import Type
from rulec.read.dmn import feel
from rulec.read.dmn.items import Item, Items, text_of
from rulec.read.dmn.rules import Column, RuleReader
from rulec.read.dmn.variables import Variable
from rulec.read.drafts import DecisionDraft, Draft, Name
from rulec.read.xml_files import parse_xml

_LOGIC = (
    *("literalExpression", "context", "invocation", "relation", "list", "functionDefinition"),
    *("conditional", "filter", "for", "every", "some"),
)


def add_definitions(draft: Draft, content: bytes) -> None:
    root = parse_xml(content, draft.source)
    if root.tag != "definitions" or root.find("decision") is None:
        fix = "give a DMN file that has a decision table"
        raise RulecError("the file holds no DMN decision", fix, Place(draft.source))
    _Reader(root, draft).read()


def _name_of(element: Element) -> str:
    variable = element.find("variable")
    names = (None if variable is None else variable.get("name"), element.get("name"))
    return " ".join((names[0] or names[1] or element.get("id") or "").split()) or element.tag


def _outputs_of(decision: Element) -> dict[str, Element]:
    outputs = decision.findall("decisionTable/output")
    names = (each.get("name") or each.get("label") for each in outputs)
    pairs = enumerate(zip(names, outputs, strict=True), 1)
    return {name or f"output {number}": output for number, (name, output) in pairs}


class _Reader:
    def __init__(self, root: Element, draft: Draft) -> None:
        self.draft = draft
        self.items = Items(root)
        self.decisions = root.findall("decision")
        self.by_id = {each.get("id"): each for each in self.decisions}
        self.data = {_name_of(each): each.find("variable") for each in root.findall("inputData")}
        self.inputs: dict[str, Variable] = {}

    def read(self) -> None:
        faults, source = self.draft.faults, self.draft.source
        for name, variable in self.data.items():
            if (item := self.items.of(variable)).type and not item.is_list:
                self._input(name, item, Place(f"{source}, input {name!r}"))
        for element in self.decisions:
            name, known = _name_of(element), len(self.draft.decisions)
            with faults:
                self.draft.decisions.append(self._decision(element, name))
            if len(self.draft.decisions) == known:
                self.draft.unreadable.add(name)
        for name, each in self.inputs.items():
            with faults:
                self.draft.inputs.append(each.as_input())
                continue
            self.draft.unreadable.add(name)

    def _input(self, name: str, item: Item, place: Place) -> Variable:
        variable = self.inputs.setdefault(name, Variable(Name(name, place)))
        variable.describe(item, place)
        return variable

    def _decision(self, element: Element, name: str) -> DecisionDraft:
        where = f"{self.draft.source}, decision {name!r}"
        place = Place(where)
        table = element.find("decisionTable")
        if table is None or table.find("output") is None:
            kind = next((each.tag for each in element if each.tag in _LOGIC), "nothing")
            problem = f"its logic is {kind}, and rulec reads only decision tables with outputs"
            raise RulecError(problem, "make it a decision table, or an input", place)
        answers = self._answers_used_by(element)
        columns = [
            self._column(each, answers, Place(f"{where}, input {number}"))
            for number, each in enumerate(table.findall("input"), 1)
        ]
        outputs = self._outputs(element, name, where)
        rules = RuleReader(columns, outputs, where, self.draft.faults).rules(table)
        words = table.get("hitPolicy") or "UNIQUE"
        if words == "COLLECT":
            words += f" {table.get('aggregation', '')}"
        hit = Name(" ".join(words.replace("_", " ").lower().split()), place)
        if hit.text == "collect count" and rules and rules[-1].is_fallback:
            outputs[0].types = [Type.INTEGER]
        drafts = [each.as_output() for each in outputs]
        return DecisionDraft(Name(name, place), drafts, hit, rules, place=place)

    def _answers_used_by(self, element: Element) -> dict[str, Column]:
        """By each name that a column may use. Camunda names an earlier decision by its output."""
        answers: dict[str, Column] = {}
        for link in element.findall("informationRequirement/requiredDecision"):
            href = link.get("href", "")
            required = self.by_id.get(href.removeprefix("#"))
            if required is None:
                place = Place(f"{self.draft.source}, decision {_name_of(element)!r}")
                fix = "copy that decision into this file"
                raise RulecError(f"it needs the decision {href!r}, which is not here", fix, place)
            name, outputs = _name_of(required), _outputs_of(required)
            for alias in (required.get("id", name), name):
                answers[alias] = Column(name)
                for output in outputs:
                    subject = Column(name, output if len(outputs) > 1 else None)
                    answers[f"{alias}.{output}"] = subject
                    if output not in self.data:
                        answers.setdefault(output, subject)
        return answers

    def _column(self, element: Element, answers: dict[str, Column], place: Place) -> Column | None:
        """What a column tests, or None if that is an error."""
        expression = element.find("inputExpression")
        text = " ".join(text_of(expression).split())
        name = text or element.get("inputVariable") or element.get("label") or ""
        if name in answers:
            return answers[name]
        head, *path = name.split(".")
        if head in answers:  # A part of a decision that is not a table, or that has no such output.
            return Column(answers[head].name, ".".join(path))
        with self.draft.faults:
            if not name:
                raise RulecError("this column tests nothing", "give it an expression", place)
            if text and text not in self.data and not feel.is_name(text):
                raise feel.beyond_rulec(text, "a name", place)
            declared = self.items.of(self.data.get(head), *path)
            own = self.items.of(expression)
            if declared.is_list or own.is_list:
                raise RulecError(f"{name!r} is a list", "pass one value at a time", place)
            if listed := text_of(element, "inputValues"):
                self._input(name, Item(allowed=(listed,)), place)
            self._input(name, own, place)
            return Column(name, None, self._input(name, declared, place))
        return None

    def _outputs(self, element: Element, decision: str, where: str) -> list[Variable]:
        named = _outputs_of(element)
        if len(named) < len(element.findall("decisionTable/output")):
            raise RulecError("two outputs have one name", "rename one", Place(where))
        outputs = []
        for name, column in named.items():
            place = Place(f"{where}, output {name!r}")
            path = [name] if len(named) > 1 else []
            items = [self.items.of(column), self.items.of(element.find("variable"), *path)]
            if element.find("decisionTable[@aggregation]") is not None:
                del items[1]  # That is the type of the total, not of its terms.
            if listed := text_of(column, "outputValues"):
                items = [item._replace(allowed=(listed,)) for item in items]
            outputs.append(Variable(Name(name if path else decision, place)))
            for item in items:
                outputs[-1].describe(item, place)
        return outputs

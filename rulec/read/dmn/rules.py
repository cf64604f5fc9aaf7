"""The rules of one DMN decision table."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rulec.errors import Place, RulecError
from rulec.messages import notice, plural
from rulec.model.decisions import OTHERWISE
from rulec.read.dmn import feel
from rulec.read.dmn.items import text_of
from rulec.read.dmn.variables import Variable
from rulec.read.drafts import ConditionDraft, Faults, Literal, Name, RuleDraft


class Column(NamedTuple):
    """What an input column tests. An earlier decision has no `variable`."""

    name: str
    output: str | None = None
    variable: Variable | None = None


class RuleReader:
    """A column that is None has an error of its own."""

    def __init__(
        self, columns: list[Column | None], outputs: list[Variable], where: str, faults: Faults
    ) -> None:
        self.columns = columns
        self.outputs = outputs
        self.where = where
        self.faults = faults
        self.parsed: dict[tuple[str, str | None, str], ConditionDraft] = {}
        self.literals: dict[str, Literal] = {}
        self.empty_texts = 0

    def rules(self, table: Element) -> list[RuleDraft]:
        elements = table.findall("rule")
        labels = Counter(element.get("label") for element in elements)
        rules = []
        for number, element in enumerate(elements, 1):
            with self.faults:
                rule = self._rule(element, f"{self.where}, rule {number}")
                label = element.get("label")
                if label == OTHERWISE:
                    is_last = number == len(elements) and table.get("hitPolicy") == "FIRST"
                    rule.is_fallback = is_last and not rule.conditions
                elif label and labels[label] == 1:
                    rule.name = Name(label, rule.place)
                rules.append(rule)
        defaults = [each.find("defaultOutputEntry") for each in table.findall("output")]
        if any(map(text_of, defaults)) and not (rules and rules[-1].is_fallback):
            where = f"{self.where}, default"
            outcome = self._outcome(defaults, where)
            rules.append(RuleDraft([], outcome, is_fallback=True, place=Place(where)))
        if self.empty_texts:
            cells = plural(self.empty_texts, "cell")
            notice(f'The empty text "" in {cells} of {self.where} is read as a missing value.')
        return rules

    def _rule(self, element: Element, where: str) -> RuleDraft:
        tests, answers = element.findall("inputEntry"), element.findall("outputEntry")
        if (len(tests), len(answers)) != (len(self.columns), len(self.outputs)):
            problem = "its entries do not match the table's columns"
            raise RulecError(problem, "give it one for each", Place(where))
        conditions = []
        for column, entry in zip(self.columns, tests, strict=True):
            if column and (text := text_of(entry)) not in ("", "-"):
                with self.faults:
                    place = Place(f"{where}, input {column.name!r}")
                    conditions.append(self._condition(column, entry, text, place))
        notes = [element.findtext("description"), *map(text_of, element.findall("annotationEntry"))]
        above = tuple(line.strip() for note in notes if note for line in note.strip().splitlines())
        return RuleDraft(conditions, self._outcome(answers, where), place=Place(where), above=above)

    def _condition(self, column: Column, entry: Element, text: str, place: Place) -> ConditionDraft:
        language = entry.get("expressionLanguage") or "feel"
        if "feel" not in language.lower():
            raise RulecError(f"the test is written in {language}", "write it in FEEL", place)
        self.empty_texts += '""' in text.replace('\\"', "'")
        key = column.name, column.output, text
        if key not in self.parsed:
            output = Name(column.output, place) if column.output else None
            draft = self.parsed[key] = feel.condition(text, (Name(column.name, place), output))
            if column.variable:
                column.variable.meet(draft)
        return self.parsed[key]._replace(place=place)

    def _outcome(self, entries: Sequence[Element | None], where: str) -> list[Literal]:
        outcome = []
        for output, text in zip(self.outputs, map(text_of, entries), strict=True):
            self.empty_texts += text == '""'
            place = Place(f"{where}, output {output.name.text!r}")
            if text not in self.literals:
                self.literals[text] = feel.literal(text, place)
            outcome.append(Literal(self.literals[text].value, place))
            output.named.append(outcome[-1])
        return outcome

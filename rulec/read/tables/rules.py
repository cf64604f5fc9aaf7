"""The rows of decision tables as rules."""

import re
from functools import partial

from rulec.errors import Place, RulecError
from rulec.model.table_words import COMMENT, FALLBACK_WORDS, INHERITS, LABEL, ORDER, SEEN, SHARES
from rulec.model.types import Type
from rulec.model.words import unticked
from rulec.read.drafts import (
    ConditionDraft,
    CountsDraft,
    DecisionDraft,
    Draft,
    Literal,
    Name,
    RuleDraft,
)
from rulec.read.syntax.cells import condition_draft
from rulec.read.tables.cells import MOMENTS, CellReader
from rulec.read.tables.declaring import Declarer, Subject
from rulec.read.tables.grids import AS_TEXT, Grid
from rulec.read.tables.layout import Column, Table, find_tables


def add_tables(draft: Draft, grids: list[Grid]) -> None:
    tables = [table for grid in grids for table in find_tables(grid, draft)]
    if not tables:
        draft.faults.raise_any()
        fix = "give it a row of headers, with the inputs first and the output last"
        raise RulecError("the file holds no decision table", fix, Place(draft.source))
    declarer = Declarer(draft)
    owned: dict[str, tuple[Table, DecisionDraft]] = {}
    for table in tables:
        with draft.faults:
            decision = declarer.decision_of(table, owned.keys())
            decision.hit = decision.hit or table.hit
            owned[decision.name.text] = table, decision
    declarer.declare_inputs([table for table, _ in owned.values()])
    types = _types(draft)
    for decision in draft.decisions:
        with draft.faults:
            if decision.name.text not in owned and not draft.faults.errors:
                fix = "add its table, or remove its declaration"
                raise RulecError(f"{decision.name.text!r} has no table", fix, decision.place)
    for table, decision in owned.values():
        if decision.outputs:
            with draft.faults:
                decision.rules = _RowReader(table, decision, types, draft).rules()


def _types(draft: Draft) -> dict[Subject, Type | None]:
    """A type that is misspelt is reported later."""
    named: dict[Subject, str] = {(each.name.text, None): each.type.text for each in draft.inputs}
    for decision in draft.decisions:
        counts = decision.hit and decision.hit.text.endswith("count")
        for output in decision.outputs:
            named[decision.name.text, output.name.text] = output.type.text
            named[decision.name.text, None] = Type.INTEGER if counts else output.type.text
    return {key: Type(name) if name in list(Type) else None for key, name in named.items()}


class _RowReader:
    def __init__(
        self, table: Table, decision: DecisionDraft, types: dict[Subject, Type | None], draft: Draft
    ) -> None:
        self.table = table
        self.faults = draft.faults
        self.inputs = [column for column in table.columns if not column.is_output]
        self.outputs = _output_columns(table, decision)
        self.readers = {
            column.index: CellReader(
                list({table.cell(row, column) for row in table.rows}), types.get(column.subject)
            )
            for column in table.columns
        }
        self.parsed: dict[tuple[int, str], list[ConditionDraft]] = {}

    def rules(self) -> list[RuleDraft]:
        rules = []
        for row in self.table.rows:
            with self.faults:
                rules.append(self._rule(row))
        return rules

    def _cell(self, row: int, column: Column) -> tuple[str, Place]:
        text, place = self.table.cell(row, column), self.table.grid.place(row, column.index)
        reader = self.readers.get(column.index)
        if (row, column.index) in self.table.grid.dates and not (reader and reader.type in MOMENTS):
            raise RulecError(f"the spreadsheet has made this a date ({text})", AS_TEXT, place)
        return text, place

    def _rule(self, row: int) -> RuleDraft:
        table = self.table
        label = table.cell(row, table.side.get(LABEL))
        tested = [column for column in self.inputs if table.cell(row, column) not in ("", "-")]
        marks = [each for each in tested if table.cell(row, each).lower() in FALLBACK_WORDS]
        is_fallback = label.lower() in FALLBACK_WORDS or bool(marks)
        by_column: dict[int, list[ConditionDraft]] = {}
        for column in tested:
            if column not in marks:
                with self.faults:
                    by_column[column.index] = self._conditions(row, column)
        conditions = self._ordered(row, by_column)
        if is_fallback and conditions:
            fix = "empty this cell, or make the row a rule of its own"
            raise RulecError("an `otherwise` row tests nothing", fix, conditions[0].place)
        place = table.grid.place(row, table.side.get(LABEL, table.columns[0]).index)
        rule = RuleDraft(conditions, self._outcome(row), is_fallback=is_fallback, place=place)
        if label and not label.isdigit() and not is_fallback:
            rule.name = Name(unticked(label), place)
        if comment := table.cell(row, table.side.get(COMMENT)):
            rule.above = tuple(comment.splitlines())
        self._add_weights(row, rule)
        return rule

    def _conditions(self, row: int, column: Column) -> list[ConditionDraft]:
        text, place = self._cell(row, column)
        if (column.index, text) in self.parsed:
            return [each._replace(place=place) for each in self.parsed[column.index, text]]
        reader = self.readers[column.index]
        name, output = column.subject
        subject = Name(name, place), Name(output, place) if output else None
        value = partial(reader.value, place=place)
        drafts = [condition_draft(each, subject, value) for each in reader.conditions(text, place)]
        self.parsed[column.index, text] = drafts
        return drafts

    def _ordered(
        self, row: int, by_column: dict[int, list[ConditionDraft]]
    ) -> list[ConditionDraft]:
        """The order of a rule's tests has no meaning, so one that is out of date does no harm."""
        waiting = {index: drafts[::-1] for index, drafts in by_column.items()}
        ordered = []
        for number in re.findall("[0-9]{1,5}", self.table.cell(row, self.table.side.get(ORDER))):
            if 0 < int(number) <= len(self.inputs):
                drafts = waiting.get(self.inputs[int(number) - 1].index)
                ordered += [drafts.pop()] if drafts else []
        return ordered + [draft for drafts in waiting.values() for draft in reversed(drafts)]

    def _outcome(self, row: int) -> list[Literal]:
        cells = [self._cell(row, column) for column in self.outputs]
        if not any(text for text, _ in cells):
            raise RulecError("this rule has no answer", "write one, or `missing`", cells[0][1])
        readers = (self.readers[column.index] for column in self.outputs)
        return [
            Literal(reader.value(reader.outcome(text, place), place), place)
            for reader, (text, place) in zip(readers, cells, strict=True)
        ]

    def _add_weights(self, row: int, rule: RuleDraft) -> None:
        reader = self.readers[self.outputs[0].index]
        for role in (SEEN, INHERITS, SHARES):
            if not self.table.cell(row, self.table.side.get(role)):
                continue
            text, place = self._cell(row, self.table.side[role])
            weights = list(reader.weights(text, place))
            if role == SHARES and not rule.is_fallback:
                rule.shares = [(Name(unticked(name), place), share) for name, share in weights]
            elif role == SHARES or rule.counts:
                raise RulecError(f"`{role}` has no place in this row", "empty the cell", place)
            else:
                labels = (reader.value(reader.outcome(name, place), place) for name, _ in weights)
                counts = [(Literal(x, place), w) for x, (_, w) in zip(labels, weights, strict=True)]
                rule.counts = CountsDraft(counts, inherited=role == INHERITS)


def _output_columns(table: Table, decision: DecisionDraft) -> list[Column]:
    """In the order of the declaration."""
    columns = []
    for output in decision.outputs:
        names = (output.name.text, None) if len(decision.outputs) == 1 else (output.name.text,)
        found = [each for each in table.columns if each.is_output and each.subject[1] in names]
        if len(found) != 1:
            problem = f"the table has {len(found)} columns for the output {output.name.text!r}"
            raise RulecError(problem, "give it one", found[1].place if found else table.place)
        found[0].subject = decision.name.text, output.name.text
        columns += found
    for column in table.columns:
        if column.is_output and column not in columns:
            fix = f"name an output, as in {decision.name.text}.{decision.outputs[0].name.text}"
            raise RulecError(f"{column.header!r} has several outputs", fix, column.place)
    return columns

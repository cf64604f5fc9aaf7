"""Settling what each column of a table stands for, and declaring what the table leaves unsaid."""

import re
from collections.abc import Collection

from rulec.errors import RulecError, suggest
from rulec.messages import notice
from rulec.model.table_words import COMMENT, ORDER, SEEN
from rulec.model.words import backticked, unticked
from rulec.read.drafts import DecisionDraft, Draft, InputDraft, Name, OutputDraft
from rulec.read.rule_text import add_statements
from rulec.read.syntax.words import Text
from rulec.read.tables.inference import inferred_type
from rulec.read.tables.layout import Column, Table

Subject = tuple[str, str | None]  # An input or a decision, and perhaps one of its outputs.
_NAME = r"`(?:[^`]|``)++`|[^`.]++"


class Declarer:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.inputs_are_declared = bool(draft.inputs or draft.unreadable)

    def decision_of(self, table: Table, taken: Collection[str]) -> DecisionDraft:
        """Mark the table's outputs, and find or declare the decision that they belong to."""
        if not table.columns:
            raise RulecError("the table has no output", "add a column of answers", table.place)
        subjects = self._subjects()
        for column in table.columns:
            column.subject = _find(column.header, subjects)
        free = {it.name.text: it for it in self.draft.decisions if it.name.text not in taken}
        marked = [column for column in table.columns if column.is_output]
        declared = [column for column in table.columns if column.subject[0] in free]
        last = (marked or (self.inputs_are_declared and declared) or table.columns)[-1]
        if last.subject[0] in taken:
            problem = f"{last.subject[0]!r} is the output of an earlier table too"
            raise RulecError(problem, "join the tables, or rename one output", last.place)
        if last.subject[0] not in free:
            return self._new_decision(table, marked or [last])
        for column in table.columns:
            column.is_output = column.subject[0] == last.subject[0]
        return free[last.subject[0]]

    def declare_inputs(self, tables: list[Table]) -> None:
        declared = self._subjects()
        met = set(declared)  # So that a later header may spell a new name in another letter case.
        unknown: dict[str, list[tuple[Table, Column]]] = {}
        for table in tables:
            for column in table.columns:
                if not column.is_output:
                    column.subject = _find(column.header, met)
                    met.add(column.subject)
                    if column.subject not in declared:
                        unknown.setdefault(column.subject[0], []).append((table, column))
        for name, columns in unknown.items():
            self.draft.unreadable.add(name)
            with self.draft.faults:
                self._new_input(name, columns)
                self.draft.unreadable.discard(name)

    def _subjects(self) -> set[Subject]:
        names = (each.name.text for each in self.draft.inputs)
        subjects: set[Subject] = {(name, None) for name in (*names, *self.draft.unreadable)}
        for each in self.draft.decisions:
            subjects.add((each.name.text, None))
            subjects.update((each.name.text, output.name.text) for output in each.outputs)
        return subjects

    def _new_input(self, name: str, columns: list[tuple[Table, Column]]) -> None:
        place = columns[0][1].place
        kind = next((column.kind for _, column in columns if column.kind), None)
        if kind:
            text = f"input {backticked(name)}: {kind}"
            add_statements(self.draft, Text(text, place.source, in_cell=True))
        elif self.inputs_are_declared:
            near = suggest(name, (each.name.text for each in self.draft.inputs))
            fix = f"to add it, give its type in the header, as in `{name}: number`; or else {near}"
            raise RulecError(f"no input is named {name!r}", fix, place)
        else:
            type = Name(inferred_type(columns), place)
            self.draft.inputs.append(InputDraft(Name(name, place), type, place=place))

    def _new_decision(self, table: Table, columns: list[Column]) -> DecisionDraft:
        if not table.rows:
            raise RulecError("the table has no rules", "add a row for each", table.place)
        if not columns[0].is_output:
            notice(
                f"The last column, {columns[0].header!r} ({columns[0].place}), is read as the "
                "output; to say which is, start its header with `then`."
            )
        if not self.inputs_are_declared and table.side.keys() & {SEEN, ORDER}:
            notice(
                f"The table in {table.grid.source} has lost its declarations, as when one sheet is "
                "saved as CSV. Without their defaults and domains, missing and unseen values may "
                "get other answers."
            )
        if note := table.side.get(COMMENT):
            notice(
                f"Column {note.header!r} ({note.place}) is read as comments; if it is an input or "
                f"an output, head it `if {note.header}` or `then {note.header}`."
            )
        name = columns[0].subject[0] if len(columns) == 1 else table.grid.name
        outputs = []
        for column in columns:
            column.is_output = True
            outputs.append(self._new_output(table, column))
            column.subject = name, column.subject[0]
        decision = DecisionDraft(Name(name, columns[0].place), outputs, place=table.place)
        self.draft.decisions.append(decision)
        return decision

    def _new_output(self, table: Table, column: Column) -> OutputDraft:
        name = Name(column.subject[0], column.place)
        if not column.kind:
            return OutputDraft(name, Name(inferred_type([(table, column)]), column.place))
        scratch = Draft(self.draft.source)
        add_statements(scratch, Text(f"decision d: {column.kind}", column.place.source, True))
        scratch.faults.raise_any()
        table.hit = table.hit or scratch.decisions[0].hit
        return scratch.decisions[0].outputs[0]._replace(name=name)


def _find(header: str, subjects: set[Subject]) -> Subject:
    """What a header names: exactly, or else but for letter case. A new name stands for itself."""
    dotted = re.fullmatch(rf"({_NAME})\.({_NAME})", header)
    if dotted and (pair := (unticked(dotted[1]), unticked(dotted[2]))) in subjects:
        return pair
    name = unticked(header)
    if (name, None) in subjects:
        return name, None
    spelt = {each: ".".join(filter(None, each)).casefold() for each in subjects}
    alike = [each for each, text in spelt.items() if text == name.casefold()]
    return alike[0] if len(alike) == 1 and name == header else (name, None)

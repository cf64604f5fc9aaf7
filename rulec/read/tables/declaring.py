"""Settling what each column of a table stands for, and declaring what the table leaves unsaid."""

import re
from collections.abc import Collection, Iterator

from rulec.errors import Place, RulecError, suggest
from rulec.messages import notice
from rulec.model.cells import name_key
from rulec.model.table_words import COMMENT, FALLBACK_WORDS, ORDER, SEEN
from rulec.model.types import Type, Value
from rulec.model.words import backticked, unticked
from rulec.read.drafts import DecisionDraft, Draft, InputDraft, Name, OutputDraft
from rulec.read.rule_text import add_statements
from rulec.read.syntax.cells import Atom, Form, cell_error
from rulec.read.syntax.words import Text
from rulec.read.tables.cells import LOOSE_TEST, ColumnReader, atoms_of
from rulec.read.tables.layout import Column, Table
from rulec.read.validation.values import type_holding

Subject = tuple[str, str | None]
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
        subjects = self._subjects()
        unknown: dict[str, list[tuple[Table, Column]]] = {}
        for table in tables:
            for column in table.columns:
                if not column.is_output:
                    column.subject = _find(column.header, subjects)
                    subjects.setdefault(column.subject, False)
                    if not subjects[column.subject]:
                        unknown.setdefault(column.subject[0], []).append((table, column))
        for name, columns in unknown.items():
            self.draft.unreadable.add(name)
            with self.draft.faults:
                self._new_input(name, columns)
                self.draft.unreadable.discard(name)

    def _subjects(self) -> dict[Subject, bool]:
        subjects: list[Subject] = [(each.name.text, None) for each in self.draft.inputs]
        subjects += [(name, None) for name in sorted(self.draft.unreadable)]
        for each in self.draft.decisions:
            subjects.append((each.name.text, None))
            subjects += [(each.name.text, output.name.text) for output in each.outputs]
        return dict.fromkeys(subjects, True)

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
            type = Name(_inferred(columns), place)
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
            return OutputDraft(name, Name(_inferred([(table, column)]), column.place))
        scratch = Draft(self.draft.source)
        add_statements(scratch, Text(f"decision d: {column.kind}", column.place.source, True))
        scratch.faults.raise_any()
        table.hit = table.hit or scratch.decisions[0].hit
        return scratch.decisions[0].outputs[0]._replace(name=name)


def _find(header: str, subjects: dict[Subject, bool]) -> Subject:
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


def _inferred(columns: list[tuple[Table, Column]]) -> Type:
    """The type of the values in some columns. A few that are no numbers do not make it text."""
    values: list[Value] = []
    words: dict[str, Place] = {}
    ordered = quoted = False
    for reader, atom, op, place in _atoms(columns):
        value = reader.value(atom, place)
        if value is not None and not atom.is_word("known"):
            values.append(value)
            ordered |= op[0] in "<>"
            quoted |= atom.form is Form.QUOTED
            if atom.form is Form.BARE and isinstance(value, str):
                words.setdefault(value, place)
    others = [value for value in values if not isinstance(value, str)]
    codes = any(word.isdigit() for word in words)
    if others and (ordered or (not (quoted or codes) and len(others) >= len(words))):
        type = type_holding(others)
        return Type.NUMBER if type is Type.INTEGER and not columns[0][1].is_output else type
    if not columns[0][1].is_output:
        _refuse_prose(words)
        _notice_loose_test(words)
    _notice_spellings(words)
    return Type.TEXT


def _atoms(columns: list[tuple[Table, Column]]) -> Iterator[tuple[ColumnReader, Atom, str, Place]]:
    """Each value, with its operator. Cells that cannot be read are reported later."""
    for table, column in columns:
        rows = {table.cell(row, column): row for row in reversed(table.rows)}
        reader = ColumnReader(list(rows), None)
        for text, row in rows.items():
            place = table.grid.place(row, column.index)
            try:
                if column.is_output:
                    yield reader, reader.outcome(text, place), "=", place
                elif text.lower() not in FALLBACK_WORDS:
                    for condition in reader.conditions(text, place):
                        op = next((t[0][0] for t in condition.tests if t[0][0][0] in "<>"), "=")
                        yield from ((reader, atom, op, place) for atom in atoms_of([condition]))
            except RulecError:
                continue


def _refuse_prose(words: dict[str, Place]) -> None:
    """`not north` is hardly a category in a column that also has `north`."""
    for word, place in words.items():
        parts = re.split(r"^not\s|\sor\s|[;|]", word, flags=re.IGNORECASE)
        if len(parts) > 1 and any(part.strip() in words for part in parts):
            fix = 'write `a, b` for either and `not(a)` for all but; put plain text in "quotes"'
            raise cell_error(word, "could be a test or a value", fix, place)


def _notice_loose_test(words: dict[str, Place]) -> None:
    if word := next(filter(LOOSE_TEST.fullmatch, reversed(words)), None):
        notice(
            f"The cell {word!r} ({words[word]}) matches only that very text. For a range write "
            '[18..25] or >= 18, and for any value write -; if text is meant, put it in "quotes".'
        )


def _notice_spellings(words: dict[str, Place]) -> None:
    first_spelling: dict[str, str] = {}
    for word, place in words.items():
        if (other := first_spelling.setdefault(name_key(word), word)) != word:
            notice(
                f"The values {word!r} ({place}) and {other!r} differ only in letter case or "
                'encoding. They stay apart; if that is meant, put them in "quotes".'
            )

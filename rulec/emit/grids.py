"""A decision as the text of a table's cells: a row a rule, a column an input."""

import re
from dataclasses import dataclass

from rulec.emit.cells import column_order, excluded_values, tests_text
from rulec.emit.rule_text import (
    comments_on,
    counts_text,
    example_phrases,
    heading_phrases,
    input_phrases,
    shares_text,
)
from rulec.model import table_words as words
from rulec.model.decisions import OTHERWISE, Decision, Model
from rulec.model.rules import Ref, Rule
from rulec.model.sets import ValueSet
from rulec.model.types import Value, literal_text
from rulec.model.words import FORMAT, backticked, name_text

# Text that no spreadsheet would take for a number, a date or a formula, nor rulec for a test.
_BARE = re.compile(r"(?!and |not )[^\W\d_]\w*+(?:[ /'&-][^\W\d_]\w*+)*+", re.IGNORECASE)
_PLAIN_HEADER = re.compile(r"(?!if |then )[^\W\d][^`:.\r\n\t]*(?<!\s)", re.IGNORECASE)


@dataclass(frozen=True)
class DecisionGrid:
    """The first row is the header. After the labels come `inputs` columns, then `outputs`."""

    decision: Decision
    rows: list[list[str]]
    inputs: int
    outputs: int


def decision_grid(model: Model, decision: Decision) -> DecisionGrid:
    refs = column_order(decision)
    position = {ref: index for index, ref in enumerate(refs)}
    defaulted = {each.name for each in model.inputs if each.default is not None}
    rules = decision.all_rules
    cells: dict[tuple[Ref, int], str] = {}
    rows = []
    for number, rule in enumerate(rules, 1):
        tests = ["-"] * len(refs)
        for condition in rule.conditions:
            ref, key = condition.ref, (condition.ref, id(condition.values))
            if key not in cells:
                cells[key] = _condition_text(condition.values, ref.name in defaulted)
            tests[position[ref]] = _joined(tests[position[ref]], cells[key])
        label = OTHERWISE if rule is decision.otherwise else _label(rule, number)
        rows.append([label, *tests, *map(_cell_value, rule.outcome)])
    header = [words.LABEL, *map(_header, refs), *map(_header, decision.answer_refs)]
    side = {
        words.SEEN: [_counts_cell(rule, inherited=False) for rule in rules],
        words.INHERITS: [_counts_cell(rule, inherited=True) for rule in rules],
        words.SHARES: [shares_text(rule) for rule in rules],
        words.COMMENT: ["\n".join(comments_on(rule)) for rule in rules],
        words.ORDER: [_test_order(rule, position) for rule in rules],
    }
    for name, column in side.items():
        if any(column):
            for row, cell in zip([header, *rows], [name, *column], strict=True):
                row.append(cell)
    return DecisionGrid(decision, [header, *rows], len(refs), len(decision.outputs))


def declarations(model: Model) -> list[str]:
    """All of a model but its rules, a statement to a cell."""
    statements = [
        *map(input_phrases, model.inputs),
        *map(heading_phrases, model.decisions),
        *map(example_phrases, model.examples),
    ]
    return [f"format {FORMAT}", *map(" ".join, statements)]


def _cell_value(value: Value | None) -> str:
    if isinstance(value, str) and _BARE.fullmatch(value) and value.lower() not in words.CELL_WORDS:
        return value
    return literal_text(value)


def _header(ref: Ref) -> str:
    def part(name: str) -> str:
        plain = _PLAIN_HEADER.fullmatch(name) and name.lower() not in words.SIDE_HEADERS
        return name if plain else backticked(name)

    return ".".join(part(name) for name in ref if name is not None)


def _label(rule: Rule, number: int) -> str:
    if rule.name is None:
        return str(number)
    is_word = rule.name.lower() in (*words.FALLBACK_WORDS, words.LABEL)
    return backticked(rule.name) if is_word else name_text(rule.name)


def _condition_text(values: ValueSet, has_default: bool) -> str:
    if not values:
        return "not(known, missing)"
    excluded = excluded_values(values)
    if excluded == []:
        return "known, missing" if values.missing else "known"
    if excluded and has_default:
        return tests_text(values.with_missing(True), _cell_value)  # Nothing is ever missing.
    if excluded and len(excluded) == 1 and not values.missing:
        return f"!= {_cell_value(excluded[0])}"
    return tests_text(values, _cell_value)


def _joined(earlier: str, test: str) -> str:
    if earlier == "-":
        return test
    stands_out = test.startswith(("<", ">", "!=", "[", "not("))
    if test.startswith("("):
        return f"{earlier} and ]{test[1:]}"
    return f"{earlier} and {test if stands_out else '= ' + test}"


def _counts_cell(rule: Rule, inherited: bool) -> str:
    counts = rule.counts
    return counts_text(counts, _cell_value) if counts and counts.inherited == inherited else ""


def _test_order(rule: Rule, position: dict[Ref, int]) -> str:
    numbers = [position[condition.ref] + 1 for condition in rule.conditions]
    return "" if numbers == sorted(numbers) else " > ".join(map(str, numbers))

"""Putting a generated module together."""

from collections.abc import Iterable, Iterator
from types import ModuleType

from rulec.emit.python.borrowed import imports_for, names_in, readers_for
from rulec.emit.python.decisions import DecisionWriter
from rulec.emit.python.layout import Brackets, Code, call, statement
from rulec.emit.python.lookups import suits_lookups
from rulec.emit.python.scope import Scope, definition, indented
from rulec.emit.python.shortcut import has_shortcut, shortcut_lines
from rulec.emit.python.values import dict_literal, literal, tuple_literal
from rulec.emit.templates import render
from rulec.garbage import collector_paused
from rulec.model.decisions import Model
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.rules import TIE, Ref
from rulec.model.types import Type
from rulec.plan.columns import FALLBACK_PREFIX, added_columns, has_output_columns


@collector_paused()
def emit_python(model: Model, decision: str | None = None) -> str:
    """The module's source. `unique` and `any` are taken as `first`, so prove them beforehand."""
    final = model.decision(decision)
    scope = Scope(model, final)
    writers = [DecisionWriter(scope, each) for each in scope.chain]
    writer = writers[-1]
    answer = _text(_answer(writer))
    readers = dict_literal((each.name, f"read_{each.type}") for each in scope.inputs)
    shared = {"decision": final, "refuses": "InvalidRow" in names_in(answer)}
    rules = render(
        "python/rules.py.j2",
        **shared,
        writer=writer,
        inputs=_constant("INPUTS", tuple_literal(each.name for each in scope.inputs)),
        classes=_constant("CLASSES", tuple_literal(final.classes), writer.class_type),
        scored=_text(_scored(scope)) if has_shortcut(writer) and suits_lookups(writer) else None,
        score=_text(_score(writer)),
        functions=[answer, *(_text(lines) for each in writers[::-1] for lines in each.functions())],
        votes=any(each.votes for each in writers),
        tie=TIE,
    )
    program = render(
        "python/program.py.j2",
        **shared,
        readers=_text(statement(0, "_READERS: dict[str, Callable[..., Any]] = ", readers)),
        added=_constant("_ADDED", tuple_literal(added_columns(final, ()).names)),
        categories=_categories(scope),
        several=has_output_columns(final),
        read_types={each.type for each in scope.inputs},
        written_types=set(final.answer_types),
        prefix=FALLBACK_PREFIX,
    )
    used = names_in(rules) | names_in(program)
    borrowed = readers_for(used)
    imports = imports_for(used | names_in(borrowed))
    parts = {"rules": rules.strip(), "borrowed": borrowed, "program": program.strip()}
    return render("python/module.py.j2", imports=imports, **parts)


def load_module(source: str) -> ModuleType:
    """Run the source that `emit_python` gave, without writing it to a file."""
    module = ModuleType("rules")
    exec(compile(source, "<generated rules>", "exec"), module.__dict__)
    return module


def _score(writer: DecisionWriter) -> Iterator[str]:
    scope = writer.scope
    names = {each: scope.names[Ref(each.name)] for each in scope.inputs}
    yield from definition("score", _untyped(scope), writer.prediction_type)
    yield from indented(1, '"""The prediction for values in the order of INPUTS."""')
    read = (call(f"read_{each.type}", [name]) for each, name in names.items())
    long_way = call("_answer", read, "[0]")
    if has_shortcut(writer):
        yield from indented(1, "# For speed, this does the work of _answer without calling it.")
        yield from shortcut_lines(writer, long_way)
    else:
        yield from statement(1, "return ", long_way)


def _scored(scope: Scope) -> list[str]:
    """`predict` may call a `score` that reads every value itself."""
    cells = (Brackets("row[", [literal(each.name)], "]", listed=False) for each in scope.inputs)
    return statement(2, "return ", call("score", cells))


def _answer(writer: DecisionWriter) -> Iterator[str]:
    scope = writer.scope
    yield from definition("_answer", _untyped(scope), writer.result_type)
    gives = "its rule and the weight of each class" if writer.weighs else "and its rule"
    yield from indented(1, f'"""The prediction, {gives}. None is missing."""')
    for each in scope.inputs:
        yield from scope.preparation(each, 1)
    yield from scope.earlier_decisions(set(writer.decision.refs))
    yield from statement(1, "return ", scope.call(writer.name, writer.decision))


def _categories(scope: Scope) -> str | None:
    """For each text input with an `else`, what it knows and what it is trimmed of."""
    entries = []
    for each in scope.inputs:
        if each.type is Type.TEXT and each.has_else and each.domain and each.domain.listed:
            known = Brackets("{", [literal(value) for value in each.domain.listed], "}")
            padding = literal(TRIMMED_CHARACTERS if each.trimmed else "")
            entries.append((each.name, Brackets("(", [known, padding], ")")))
    return _text(statement(0, "_CATEGORIES = ", dict_literal(entries))) if entries else None


def _untyped(scope: Scope) -> list[str]:
    return [f"{scope.names[Ref(each.name)]}: Any" for each in scope.inputs]


def _constant(name: str, items: Code, item_type: str = "str") -> str:
    annotation = f": tuple[{item_type}, ...]" if items == "()" else ""
    return _text(statement(0, f"{name}{annotation} = ", items))


def _text(lines: Iterable[str]) -> str:
    return "\n".join(lines)

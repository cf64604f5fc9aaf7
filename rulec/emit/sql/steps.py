"""Naming values within an expression."""

from collections.abc import Sequence

from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.scope import Scope
from rulec.errors import RulecError
from rulec.model.types import Type

_MAX_WRITTEN_OUT = 20_000


class Steps:
    """Values that are worked out once, in order, for an expression that uses them often."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._let = {key: text.replace("\n", BREAK) for key, text in scope.dialect.let.items()}
        self._first = self._last = scope.fresh_name()
        self._steps: list[str] = []
        self._closers: list[str] = []

    def name(self, values: Sequence[str], types: Sequence[Type] = ()) -> list[str]:
        """Add a step, and return what stands for each value, by default a number, in later ones."""
        let, dialect = self._let, self._scope.dialect
        if "step" not in let:
            if max(map(len, values)) > _MAX_WRITTEN_OUT:
                raise RulecError(
                    f"{dialect.title} cannot name a value inside an expression, and this model "
                    "is too large to write out each time",
                    "compile each decision by itself, or learn with --missing route",
                )
            return [f"({value})" for value in values]
        if len(self._steps) == dialect.max_steps:
            raise RulecError(
                f"this model takes more than {dialect.max_steps} steps, each on the last one's "
                f"result, which is {dialect.title}'s limit",
                "compile an earlier decision into a view, and make its answer an input",
            )
        name, value, bindings = self._scope.fresh_name(), ", ".join(values), ""
        if len(values) > 1 and "{bindings}" not in let["step"]:
            value = dialect.row.format(items=value)
            names = [dialect.member.format(name=name, position=at + 1) for at in range(len(values))]
        else:
            names = [f"{name}_{at + 1}" for at in range(len(values))] if values[1:] else [name]
            typed = zip(names, values, types or [Type.NUMBER] * len(values), strict=True)
            bindings = ", ".join(
                let["binding"].format(name=each, value=sql, index=at, type=dialect.types[type])
                for at, (each, sql, type) in enumerate(typed)
            )
        words = {"name": name, "value": value, "bindings": bindings, "previous": self._last}
        self._steps.append(let["step"].format(first=self._first, **words))
        self._closers.append(let["closer"].format_map(words))
        self._last = name
        return [let["reference"].format(first=self._first, name=each) for each in names]

    def around(self, body: str) -> str:
        if not self._steps:
            return body
        return self._let["whole"].format(
            first=self._first,
            last=self._last,
            openers=self._let["opener"] * len(self._steps),
            steps="".join(self._steps),
            body=body,
            closers="".join(reversed(self._closers)),
        )

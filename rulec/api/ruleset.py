"""A model with everything that can be done with it. Each method imports only what it needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from rulec.api.targets import compile_model, require_sound, saved_form
from rulec.data.options import ReadOptions
from rulec.errors import RulecError, suggest
from rulec.files import FilePath, write_file
from rulec.messages import plural
from rulec.model.decisions import Model
from rulec.model.evaluator import Answer, decide
from rulec.model.types import Value

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from rulec.analyze.differences import Diff
    from rulec.analyze.evaluation import Evaluation
    from rulec.analyze.explain import Explanation
    from rulec.analyze.findings import Checked
    from rulec.analyze.verify.verification import Verification
    from rulec.api.summary import Summary
    from rulec.plan.scores import Scores


@dataclass(frozen=True, repr=False)
class RuleSet:
    """Rules that were learned, loaded or parsed. `decision` names the one that answers."""

    model: Model
    decision: str | None = None
    summary: "Summary | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.decision is not None:
            self.model.decision(self.decision)  # Refuses a wrong name now, not at its first use.

    @property
    def classes(self) -> tuple[Value, ...]:
        """In the order of the columns of `predict_proba`."""
        return self.model.decision(self.decision).classes

    def decide(self, row: Mapping[str, Any]) -> Answer:
        """Answer one row by the reference evaluator."""
        return decide(self.model, row, self.decision)

    def predict(self, data: Any, **options: Any) -> "NDArray[Any]":
        """One answer a row. `columns` maps inputs to columns; other options say how to read."""
        return self._scores(data, **options).predictions()

    def predict_proba(self, data: Any, **options: Any) -> "NDArray[Any]":
        """A row for each row of the data, and a column for each of `classes`."""
        return self._scores(data, **options).probabilities()

    def evaluate(
        self,
        data: Any,
        target: str | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        weight: str | None = None,
        **reading: Any,
    ) -> "Evaluation":
        from rulec.warehouse.evaluation import evaluate_anywhere

        options = _read_options(reading)
        target = None if target is None else target_name(target)
        return evaluate_anywhere(self.model, data, options, target, self.decision, columns, weight)

    def explain(self, row: Mapping[str, Any]) -> "Explanation":
        from rulec.analyze.explain import explain

        return explain(self.model, row, self.decision)

    def check(self) -> "Checked":
        from rulec.analyze.check import check

        return check(self.model)

    def diff(self, other: "RuleSet", *, strict: bool = False) -> "Diff":
        from rulec.analyze.diff import diff

        return diff(self.model, other.model, decision=self.decision, strict=strict)

    def simplify(self) -> "RuleSet":
        from rulec.analyze.simplify import simplify

        return RuleSet(simplify(self.model), self.decision)

    def report(self, data: Any = None, target: str | None = None, **options: Any) -> str:
        """One self-contained HTML page; with `data`, it holds an evaluation too."""
        from rulec.analyze.report import report_html

        evaluation = None if data is None else self.evaluate(data, target, **options)
        return report_html(self.model, evaluation, self.decision)

    def verify(
        self,
        data: Any = None,
        *,
        columns: Mapping[str, str] | None = None,
        dialects: Sequence[str] = (),
        **reading: Any,
    ) -> "Verification":
        """Run the generated Python and SQL on edge rows and on `data`, beside the evaluator."""
        from rulec.analyze.verify.compare import verify

        options = _read_options(reading)
        return verify(self.model, data, options, self.decision, columns or {}, dialects)

    def compile(self, to: str, **options: Any) -> Any:
        """The text of a target, or bytes for a workbook. Options are those of `rulec compile`."""
        if to in ("python", "sql"):
            options.setdefault("decision", self.decision)
        return compile_model(self.model, to, **options)

    def to_polars(self) -> Any:
        """A Polars expression of the prediction."""
        from rulec.emit.polars import to_polars

        require_sound(self.model, self.decision)
        return to_polars(self.model, self.decision)

    def to_spark(
        self, column: str = "prediction", *, columns: Mapping[str, str] | None = None
    ) -> Any:
        """A Spark Column of the prediction, or of `confidence`, `rule` or `p_<class>`."""
        from rulec.warehouse.long_cases import spark_column

        require_sound(self.model, self.decision)
        return spark_column(self.model, self.decision, column, columns or {})

    def save(self, path: FilePath) -> None:
        """Write a rule file or, as the name's ending says, a decision table or DMN."""
        to, options = saved_form(path)
        write_file(path, compile_model(self.model, to, **options))

    def __str__(self) -> str:
        return str(compile_model(self.model, "rules"))

    def __repr__(self) -> str:
        decisions = (
            f"{each.name}: {plural(len(each.all_rules), 'rule')}" for each in self.model.decisions
        )
        return f"<RuleSet {', '.join(decisions)}>"

    def _repr_html_(self) -> str:
        from rulec.analyze.report import notebook_html

        return notebook_html(self.model)

    def _scores(
        self, data: Any, columns: Mapping[str, str] | None = None, **reading: Any
    ) -> "Scores":
        from rulec.plan.scoring import score_data

        return score_data(self.model, data, _read_options(reading), self.decision, columns or {})


def target_name(target: Any) -> str:
    """Catches the habit of passing `X, y`."""
    if isinstance(target, Iterable) and not isinstance(target, str | tuple):
        raise RulecError(
            f"the target is a {type(target).__name__}, not the name of a column",
            "put the known answers in the table and name their column, or use RuleClassifier",
        )
    return str(target)


def _read_options(given: Mapping[str, Any]) -> ReadOptions:
    known = [each.name for each in fields(ReadOptions)]
    for name in given.keys() - known:
        fix = "name it in `load` or `parse`" if name == "decision" else suggest(name, known)
        raise RulecError(f"there is no option {name!r} here", fix)
    return ReadOptions(**given)

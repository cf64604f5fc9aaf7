"""The learner as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from rulec.api.learning import learn_from_table
from rulec.api.ruleset import RuleSet
from rulec.data.sources import open_source
from rulec.data.table import Column, Table
from rulec.errors import RulecError, suggest
from rulec.learn.request import checked_request
from rulec.learn.roles import Roles
from rulec.model.types import Type
from rulec.plan.scores import Scores
from rulec.plan.scoring import score_data
from rulec.read.sklearn_tree import class_type

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("RuleClassifier needs scikit-learn: pip install scikit-learn") from error


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns rules from arrays, or from frames with text and missing cells as they are.

    Parameters are those of `rulec.learn`; None leaves the choice to `algorithm`. After `fit`,
    `rules_` is the `RuleSet`.
    """

    def __init__(
        self,
        *,
        algorithm: str = "default",
        compact: bool = False,
        criterion: str | None = None,
        categories: str | None = None,
        threshold: str | None = None,
        missing: str | None = None,
        prune: str | None = None,
        guards: bool | None = None,
        confidence: float | None = None,
        strength: float | None = None,
        min_cases: float | None = None,
        max_depth: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        first: Sequence[str] | None = None,
        cost: Mapping[Any, float] | None = None,
        balance: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.compact = compact
        self.criterion = criterion
        self.categories = categories
        self.threshold = threshold
        self.missing = missing
        self.prune = prune
        self.guards = guards
        self.confidence = confidence
        self.strength = strength
        self.min_cases = min_cases
        self.max_depth = max_depth
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.first = first
        self.cost = cost
        self.balance = balance
        self.seed = seed
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        request = checked_request(self.get_params())
        X = self._validated(X, y, reset=True)
        inputs = open_source(X).infer().columns
        self._input_names = list(inputs)
        for name in set(request.method.first) - inputs.keys():
            raise RulecError(f"`first` names {name!r}, which is no column", suggest(name, inputs))
        target = self._target(_unused_name(getattr(y, "name", None) or "target", inputs), y)
        added = [target]
        if sample_weight is not None:
            added.append(_weights(_unused_name("sample weight", inputs), sample_weight))
        check_consistent_length(X, *(column.values for column in added))
        table = Table(inputs | {column.name: column for column in added}, len(target), "X")
        weight = None if sample_weight is None else added[-1].name
        first = request.method.first
        roles = Roles(target.name, weight, tuple(sorted(inputs)), {}, {}, first, frozenset(first))
        summary = learn_from_table(table, roles, request)
        self.rules_ = RuleSet(summary.model, summary=summary)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        codes = self._scores(X).class_codes()
        if (codes < 0).any():
            raise RulecError(
                f"row {np.argmax(codes < 0) + 1:,} gets no answer, because a value is missing",
                "fill it in, or fit with missing='route'",
            )
        labels: NDArray[Any] = self.classes_[self._class_positions()[codes]]
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        learned = self._scores(X).probabilities()
        probabilities = np.zeros((len(learned), len(self.classes_)))
        probabilities[:, self._class_positions()] = learned
        return probabilities

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags

    def _validated(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        if isinstance(X, list):
            X = np.array(X, dtype=object)  # Keeps each cell's type.
        if isinstance(X, np.ndarray) or not nw.dependencies.is_into_dataframe(X):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return X

    def _target(self, name: str, y: Any) -> Column:
        self.classes_, codes = _classes_and_codes(y)
        classes = self.classes_.tolist()
        type = class_type(classes)
        if type.ordered:
            return Column(name, type, np.array(classes)[codes])
        return Column(name, type, codes.astype(np.int32), categories=tuple(classes))

    def _class_positions(self) -> NDArray[np.intp]:
        """Where the rules' classes stand in `classes_`, which also has those of weight 0."""
        position = {label: index for index, label in enumerate(self.classes_.tolist())}
        return np.array([position[label] for label in self.rules_.classes])

    def _scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        source = open_source(self._validated(X, reset=False))
        by_position = dict(zip(self._input_names, source.names, strict=True))
        model = self.rules_.model
        columns = {name: by_position[name] for name in model.input_named}
        return score_data(model, source, columns=columns)


def _classes_and_codes(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    y = column_or_1d(y, warn=True)
    if y.dtype == object and set(map(type, y)) == {str}:
        # Sorting every row's Python string would take as long as learning does.
        code_of = {label: code for code, label in enumerate(sorted(set(y)))}
        return np.array(list(code_of), object), np.fromiter(map(code_of.get, y), np.intp, len(y))
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def _unused_name(wanted: Any, taken: Mapping[str, Column]) -> str:
    name = str(wanted)
    while name in taken:
        name += "_"
    return name


def _weights(name: str, sample_weight: Any) -> Column:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    if weights.ndim != 1 or not weights.any():
        raise RulecError("sample_weight is unusable", "give one weight a row, not all of them zero")
    return Column(name, Type.NUMBER, weights)

"""A fitted scikit-learn decision tree as rules that answer exactly as it does."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rulec.errors import RulecError
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Domain, Input, Output
from rulec.model.rules import Condition, Counts, Ref, Rule
from rulec.model.sets import ValueSet, any_known, compared
from rulec.model.types import Type, Value

_LABEL_TYPES = {str: Type.TEXT, bool: Type.BOOLEAN, int: Type.INTEGER, float: Type.NUMBER}
_NO_CHILD = -1


def read_sklearn_tree(estimator: Any, names: Sequence[str] | None, target: str) -> Model:
    tree = getattr(estimator, "tree_", None)
    if tree is None or tree.n_outputs != 1:
        raise RulecError(
            f"this {type(estimator).__name__} is not a fitted decision tree with one output",
            "pass a DecisionTreeClassifier or DecisionTreeRegressor after calling its `fit`",
        )
    names = _input_names(estimator, names, target)
    classes = estimator.classes_.tolist() if hasattr(estimator, "classes_") else None
    lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
    rules: list[Rule] = []
    pending: list[tuple[int, dict[Ref, Condition]]] = [(0, {})]
    while pending:
        node, path = pending.pop()
        if lefts[node] == _NO_CHILD:
            outcome, counts = _leaf(tree, node, classes)
            rules.append(Rule(tuple(path.values()), (outcome,), f"r{len(rules) + 1}", counts))
            continue
        ref = Ref(names[tree.feature[node]])
        left = _going_left(tree.threshold[node]).with_missing(bool(tree.missing_go_to_left[node]))
        for child, values in ((rights[node], ~left), (lefts[node], left)):
            narrowed = path[ref].values & values if ref in path else values
            if narrowed:
                pending.append((child, {**path, ref: Condition(ref, narrowed)}))
    decision = Decision(target, (_output(target, classes),), tuple(rules))
    inputs = tuple(Input(name, Type.NUMBER) for name in names if Ref(name) in decision.refs)
    return Model(inputs, (decision,))


def _input_names(estimator: Any, names: Sequence[str] | None, target: str) -> list[str]:
    count = estimator.n_features_in_
    if names is None:
        names = getattr(estimator, "feature_names_in_", [f"x{index}" for index in range(count)])
    listed = [str(name) for name in names]
    if len(listed) != count or len(set(listed)) != count:
        raise RulecError(f"the tree has {count} inputs", "give that many different feature_names")
    if target in listed:
        raise RulecError(f"an input is named {target!r}", "give the decision another `target`")
    return listed


def _going_left(threshold: float) -> ValueSet:
    """The doubles that are at most `threshold` once scikit-learn has rounded them to float32."""
    if math.isinf(threshold):
        return any_known(Type.NUMBER)
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    halfway = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return compared(Type.NUMBER, "<=" if np.float32(halfway) == below else "<", halfway)


def _leaf(tree: Any, node: int, classes: list[Value] | None) -> tuple[Value, Counts | None]:
    values = tree.value[node, 0]
    if classes is None:
        return float(values[0]), None
    weights = zip(classes, values * tree.weighted_n_node_samples[node], strict=True)
    # The tree stores fractions; 14 digits undo the rounding that turned 3 into 2.9999999999999996.
    seen = tuple((label, float(f"{weight:.14g}")) for label, weight in weights if weight > 0)
    return classes[values.argmax()], Counts(seen)


def _output(name: str, classes: list[Value] | None) -> Output:
    if classes is None:
        return Output(name, Type.NUMBER)
    return Output(name, class_type(classes), Domain(listed=tuple(classes)))


def class_type(classes: Sequence[Any]) -> Type:
    """The type of an estimator's `classes_`, given as Python values."""
    if type(classes[0]) not in _LABEL_TYPES or "" in classes:
        raise RulecError(
            f"the class {classes[0]!r} cannot be written in a rule",
            "fit on non-empty text, whole numbers or booleans",
        )
    return _LABEL_TYPES[type(classes[0])]

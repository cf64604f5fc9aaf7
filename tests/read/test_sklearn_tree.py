import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulec


def rows_around_thresholds(tree, rows, rng):
    """Training rows with one cell moved to where float32 rounding decides, or blanked."""
    made = []
    inner = np.flatnonzero(np.isfinite(tree.tree_.threshold) & (tree.tree_.feature >= 0))
    reach = tree.decision_path(rows).toarray()
    for node in inner:
        single = np.float32(tree.tree_.threshold[node])
        near = [float(np.nextafter(single, np.float32(way))) for way in (-np.inf, np.inf)]
        centres = [tree.tree_.threshold[node], *((float(single) + each) / 2 for each in near)]
        values = [np.nextafter(centre, way) for centre in centres for way in (-np.inf, np.inf)]
        for value in [*centres, *values, *near, np.nan]:
            row = rows[rng.choice(np.flatnonzero(reach[:, node]))].copy()
            row[tree.tree_.feature[node]] = value
            made.append(row)
    return np.array(made)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("labels", [["a", "b", "c"], [3, 1, 2], [True, False, False]])
def test_rules_answer_as_the_tree_does_at_every_threshold(missing, labels):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 4)) * [1, 1e-3, 1e6, 1]
    rows[:, 3] = rows[:, 3].round(1)
    rows[rng.random(rows.shape) < missing] = np.nan
    tree = DecisionTreeClassifier(min_samples_leaf=2, class_weight="balanced", random_state=0)
    tree.fit(rows, rng.choice(labels, 300))
    rules = rulec.parse(str(rulec.from_sklearn(tree)))
    tested = np.vstack([rows, rows_around_thresholds(tree, rows, rng)])
    assert rules.predict(tested).tolist() == tree.predict(tested).tolist()
    np.testing.assert_allclose(rules.predict_proba(tested), tree.predict_proba(tested), atol=1e-12)


def test_a_regression_tree_keeps_its_column_names():
    frame = pd.DataFrame({"floor area": [30.0, 50, 80, 120], "unused": 1})
    tree = DecisionTreeRegressor().fit(frame, [1.5, 2.25, 4, 7])
    rules = rulec.from_sklearn(tree, target="price")
    assert [each.name for each in rules.model.inputs] == ["floor area"]
    assert rules.predict(frame).tolist() == [1.5, 2.25, 4, 7]


def test_an_unfitted_tree_is_refused():
    with pytest.raises(rulec.RulecError, match="not a fitted decision tree"):
        rulec.from_sklearn(DecisionTreeClassifier())

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import rulec


@parametrize_with_checks([rulec.RuleClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def customers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "max", None], 300),
            "months": rng.integers(0, 48, 300),
        }
    )
    return frame, pd.Series(np.where((frame.plan == "basic") & (frame.months < 20), "go", "stay"))


def test_grid_search_over_a_pipeline_on_a_frame_with_text(customers):
    frame, churn = customers
    steps = [("same", FunctionTransformer()), ("rules", rulec.RuleClassifier())]
    search = GridSearchCV(Pipeline(steps), {"rules__max_depth": [1, 3]}, cv=3).fit(frame, churn)
    assert search.best_params_ == {"rules__max_depth": 3}
    assert search.score(frame, churn) == 1
    assert 'plan = "basic"' in str(search.best_estimator_["rules"].rules_)


def test_a_class_of_weight_zero_keeps_its_column(customers):
    frame, churn = customers
    fitted = rulec.RuleClassifier().fit(frame, churn, sample_weight=churn == "stay")
    assert fitted.predict_proba(frame[:1]).tolist() == [[0, 1]]
    assert set(fitted.predict(frame)) == {"stay"}


def test_scikit_learn_is_optional(examples):
    script = "import rulec, sys; rulec.learn(sys.argv[1], 'play'); print('sklearn' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, examples / "golf.csv"])
    assert printed.strip() == b"False"

import json

import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.learn.sampling import stratified_folds, stratified_holdout

MODEL = """\
input x: number in 0..

decision y: text in {"a", "b"}
  # Moved by hand.
  rule low: if x <= 2 then "b"  # was "a"
    seen "a": 9
  rule high: if 2 < x <= 10 then "a"
    seen "a": 1, "b": 1
  rule huge: if x > 100 then "b"
    seen "b": 7
"""
ROWS = "x,y,w\n1,a,1\n2,b,2\n2,b,1\n5,a,0.5\n50,a,1\n-1,b,1\n3,,1\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "m.rules").write_text(MODEL)
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path / "m.rules", tmp_path / "rows.csv"


def test_every_figure_of_an_evaluation(run, files):
    done = run("evaluate", *files, "--json")
    result = json.loads(done.stdout)
    assert "Left out 1 row with no 'y'" in done.stderr
    assert (result["rows"], result["error"]) == (6, 0.5)
    assert result["confusion"] == {"a": {"a": 1, "b": 1, "": 1}, "b": {"a": 0, "b": 2, "": 1}}
    assert result["classes"]["a"] == {"rows": 3, "precision": 1, "recall": 1 / 3}
    assert result["baseline"] == {"class": "a", "error": 0.5}
    assert result["rules"] == [
        {"rule": "low", "cover": 3, "precision": 2 / 3},
        {"rule": "high", "cover": 1, "precision": 1},
        {"rule": "huge", "cover": 0, "precision": None},
    ]


def test_update_changes_only_the_counts(run, files):
    assert run("evaluate", *files, "--update", "--weight", "w").exit_code == 0
    expected = (
        MODEL.replace('seen "a": 9', 'seen "a": 1, "b": 3')
        .replace('seen "a": 1, "b": 1', 'seen "a": 0.5')
        .replace('    seen "b": 7\n', "")
    )
    assert files[0].read_text() == str(rulec.parse(expected))
    assert '# was "a"' in files[0].read_text()


def test_update_refuses_a_class_that_the_file_could_not_hold(run, files):
    files[1].write_text(ROWS + "1,c,1\n")
    done = run("evaluate", *files, "--update")
    assert done.exit_code == 2
    assert 'class "c"' in done.stderr
    assert files[0].read_text() == MODEL


def test_the_target_may_have_another_name(run, files):
    files[1].write_text(ROWS.replace("x,y", "x,truth"))
    assert "--target" in run("evaluate", *files).stderr
    assert "50.0% of 6" in run("evaluate", *files, "--target", "truth").stdout


def test_training_rows_are_labelled_so(examples):
    rules = rulec.learn(examples / "golf.csv", "play")
    assert rules.summary.evaluation == rules.evaluate(examples / "golf.csv")
    assert "on the training rows" in str(rules.summary)
    assert "golf-missing.csv" in rules.evaluate(examples / "golf-missing.csv").measured_on


@pytest.mark.parametrize(("options", "rows"), [({"folds": 4}, 400), ({"holdout": 0.25}, 100)])
def test_held_out_rows_expose_rules_that_memorise_noise(options, rows):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"x": rng.random(400), "y": rng.choice(["a", "b"], 400)})
    assert rulec.learn(noise, "y", algorithm="id3").summary.evaluation.error == 0
    measured = rulec.learn(noise, "y", algorithm="id3", **options).summary.evaluation
    assert measured.rows == rows
    assert 0.35 < measured.error < 0.65


def test_sampling_is_stratified():
    labels = np.repeat([0, 1, 2], [100, 20, 10]).astype(np.int32)
    folds = stratified_folds(labels, 10, seed=0)
    assert {tuple(np.bincount(labels[folds == fold])) for fold in range(10)} == {(10, 2, 1)}
    assert np.bincount(labels[stratified_holdout(labels, 0.3, seed=0)]).tolist() == [30, 6, 3]


@pytest.mark.parametrize(("fallback", "error"), [("no", 0), ("YES", 2 / 3)])
def test_a_known_answer_in_another_letter_case(notices, fallback, error):
    rules = rulec.parse(
        f'input x: number decision y: text if x > 0 then "Yes" otherwise "{fallback}"'
    )
    assert rules.evaluate({"x": [1, 1, 0], "y": ["Yes", "yes", "no"]}).error == error
    assert ("'yes' as 'Yes'" in notices.text) == (error == 0)


def test_the_baseline_is_the_error_of_the_commonest_answer_to_the_last_digit():
    rules = rulec.parse('decision y: text otherwise "a"')
    evaluation = rules.evaluate({"y": ["a"] * 311 + ["b"] * 89})
    assert evaluation.baseline_error == evaluation.error

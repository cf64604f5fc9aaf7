import pytest

import rulec


@pytest.fixture
def rules(examples):
    return rulec.load(examples / "policy.rules")


def test_verify_runs_the_generated_code(rules, examples):
    verified = rules.verify(examples / "customers.csv")
    assert verified.targets == ("python", "sqlite", "duckdb")
    assert (verified.rows - verified.made_rows, verified.disagreements) == (400, 0)


def test_a_misspelt_reading_option(rules, examples):
    with pytest.raises(rulec.RulecError, match="did you mean 'separator'"):
        rules.predict(examples / "customers.csv", seperator=";")


def test_an_option_of_another_target(rules):
    with pytest.raises(rulec.RulecError, match="--dialect does not apply to the target python"):
        rules.compile("python", dialect="sqlite")


def test_a_wrong_decision_is_refused_on_loading(examples):
    with pytest.raises(rulec.RulecError, match="did you mean 'churn'"):
        rulec.load(examples / "policy.rules", decision="chrun")


def test_verify_maps_columns(rules):
    verified = rules.verify({"tenure": [1, 5]}, columns={"months": "tenure"})
    assert (verified.rows - verified.made_rows, verified.disagreements) == (2, 0)


def test_markdown_is_not_read_back(rules, tmp_path):
    rules.save(tmp_path / "policy.md")
    with pytest.raises(rulec.RulecError, match="only for reading"):
        rulec.load(tmp_path / "policy.md")

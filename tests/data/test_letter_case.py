import pytest

import rulec
from rulec.data.limits import MAX_CATEGORIES, check_categories
from rulec.data.sources import open_source
from rulec.errors import RulecError

ANSWERS = ["Yes"] * 5 + ["yes", "YES"] + ["No"] * 5 + ["no"]
TABLE = {"answer": ANSWERS, "verdict": ["in"] * 6 + ["In"] + ["out"] * 6}


def test_spellings_are_pointed_out_and_stay_apart(notices):
    rules = rulec.learn(TABLE, target="verdict")
    assert "'YES' and 'Yes' and 'yes'" in notices.text
    assert "--merge-case" in notices.text
    assert '"In"' in str(rules)


def test_merged_spellings_are_all_listed():
    rules = rulec.learn(TABLE, target="verdict", merge_case=True)
    assert 'answer in {"No", "no"}' in str(rules)
    assert '"In"' not in str(rules)
    assert list(rulec.parse(str(rules)).predict(TABLE)) == ["in"] * 7 + ["out"] * 6


def test_too_many_categories_are_refused():
    table = open_source({"x": [f"c{number}" for number in range(MAX_CATEGORIES + 1)]}).infer()
    with pytest.raises(RulecError, match="limit is 100,000"):
        check_categories(table["x"])

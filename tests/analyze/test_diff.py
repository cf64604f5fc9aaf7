import json

import pytest

import rulec
from rulec.analyze.diff import diff
from rulec.errors import Undecided
from tests.made_tables import partition, table_of

ADULT = 'input age: integer {} decision d: text if age >= {} then "adult" otherwise "minor"'


@pytest.fixture
def compared(run, tmp_path):
    def run_on(before, after, *options):
        (tmp_path / "a.rules").write_text(before)
        (tmp_path / "b.rules").write_text(after)
        return run("diff", tmp_path / "a.rules", tmp_path / "b.rules", *options)

    return run_on


def differences(result):
    found = json.loads(result.stdout)["differences"]
    return [(each["region"], each["before"], each["after"]) for each in found]


def test_rules_written_otherwise_are_equal_unless_strict(compared):
    other = """input age: integer default 0
        decision verdict: text if age <= 17 then "minor" if age > 17 then "adult" """
    assert compared(ADULT.format("", 18), other).exit_code == 0
    assert compared(ADULT.format("", 18), other, "--strict").exit_code == 1


def test_a_moved_threshold_is_one_region(compared):
    result = compared(ADULT.format("", 18), ADULT.format("", 21), "--json")
    assert (result.exit_code, differences(result)) == (1, [("18 <= age < 21", "adult", "minor")])


def test_defaults_and_domains_count(compared):
    result = compared(ADULT.format("", 18), ADULT.format("in 0.. default 40", 18), "--json")
    assert differences(result) == [("age is missing", "minor", "adult"), ("age < 0", "minor", None)]
    assert json.loads(result.stdout)["differences"][1]["after_rule"] == "invalid:age"


def test_trimming_counts():
    text = 'input t: text {} decision d: integer if t = "a" then 1 otherwise 2'
    (found,) = rulec.parse(text.format("")).diff(rulec.parse(text.format("trimmed"))).differences
    assert (found.row, found.before.prediction, found.after.prediction) == ({"t": "a "}, 2, 1)


def test_data_counts_the_rows_that_change(compared, tmp_path):
    (tmp_path / "people.csv").write_text("name,age\na,17\nb,18\nc,20\nd,21\ne,200\nf,\n")
    models = ADULT.format("", 18), ADULT.format("in 0..120", 21)
    result = json.loads(compared(*models, "--data", tmp_path / "people.csv", "--json").stdout)
    assert (result["rows"], result["changed"]) == (6, 3)
    changes = [(each["before"], each["after"], each["rows"]) for each in result["changes"]]
    assert changes == [("adult", "minor", 2), ("adult", None, 1)]
    assert "3 of 6 rows change" in compared(*models, "--data", tmp_path / "people.csv").stdout


def test_an_integer_is_compared_with_a_number(compared, tmp_path):
    whole = ADULT.format("default 18", 18)
    number = ADULT.format("default 17.5", 19.2).replace("integer", "number")
    assert differences(compared(whole, number, "--json")) == [
        ("(18 <= age < 20 or missing)", "adult", "minor"),
        ("age is not an integer", None, "minor"),
    ]
    (tmp_path / "people.csv").write_text("name,age\na,17\nb,19\nc,20\nd,\n")
    for models in ((whole, number), (number, whole)):
        assert "2 of 4 rows change" in compared(*models, "--data", tmp_path / "people.csv").stdout
    assert compared(whole, 'input age: text decision d: text if age = "1" then "a"').exit_code == 2


@pytest.mark.parametrize(
    ("domain", "bound", "regions"),
    [
        ("in {17, 18}", 18, []),
        ("in 17..18", 18, ["age is not an integer"]),
        ("in {17, 18} else 17", 18, ["age is not an integer"]),
        ("", 2**54, [f"{2**54 - 1} <= age < {2**54}", "age is not an integer"]),
    ],
)
def test_where_the_same_rules_differ_on_integers_and_on_numbers(domain, bound, regions):
    text = ADULT.format(domain, bound)
    found = rulec.parse(text.replace("integer", "number")).diff(rulec.parse(text)).differences
    assert [each.region for each in found] == regions


def test_a_reordered_scorecard_with_a_split_band_is_equal():
    inputs = "".join(f"input x{at}: integer\n" for at in range(30))
    bands = [f"if x{at} > 0 then {at + 1}\n" for at in range(30)]
    split = [*bands[:0:-1], "if 0 < x0 < 5 then 1\n", "if x0 >= 5 then 1\n"]
    before, after, short = (
        rulec.parse(f"{inputs}decision score: integer hit collect sum\n{''.join(rules)}")
        for rules in (bands, split, split[:-1])
    )
    assert before.diff(after).equal
    assert all(each.row["x0"] >= 5 for each in before.diff(short).differences)
    assert not before.diff(short).equal


def test_a_cut_list_says_so_and_an_empty_budget_proves_nothing():
    before, after = table_of(partition(200, 4)), table_of(partition(200, 4, seed=1))
    result = diff(before, after, limit=5)
    assert not result.complete
    assert 1 <= len(result.differences) <= 5
    with pytest.raises(Undecided):
        diff(before, before, budget=10)

import pytest

from rulec.model.size import size_of
from rulec.read.rule_text import parse_rules


@pytest.mark.parametrize(
    ("test", "conditions", "values"),
    [
        ("true", 0, 0),
        ("x < 1", 1, 1),
        ("1 < x <= 2", 2, 2),
        ("(x < 1 or missing)", 1, 2),
        ("(x < 1 or x > 2)", 2, 2),
        ("x is missing", 1, 1),
        ("x != 1", 1, 1),
        ("x in {1, 3, 5}", 1, 3),
        ('t not in {"a", "b"} and x = 1', 2, 3),
    ],
)
def test_an_interval_is_two_conditions_and_missing_is_a_value(test, conditions, values):
    text = f"input x: number input t: text decision d: integer if {test} then 1 otherwise 2"
    assert size_of(parse_rules(text)) == (1, conditions, values)

"""The golf examples of C4.5, through the command line."""

import csv
import re

import pytest


@pytest.fixture
def learned(run, examples, tmp_path):
    def learn(table):
        model = tmp_path / "m.rules"
        options = ["--target", "play", "--algorithm", "c45", "--trace", "-o", model]
        trace = run("learn", examples / table, *options).stdout
        outlook = re.search(r"^  outlook +3 (.*)$", trace, re.MULTILINE)[1].split()
        return model, outlook, run("show", "--tree", model).stdout.splitlines()[1:]

    return learn


def test_golf(learned):
    _, (_, _, gain, _, _, ratio), tree = learned("golf.csv")
    assert (gain, ratio) == ("0.247", "0.156")
    assert tree == [
        'outlook = "overcast": "yes" (4)',
        'outlook = "rain"',
        '|   windy = false: "yes" (3)',
        '|   windy = true: "no" (2)',
        'outlook = "sunny"',
        '|   humidity <= 75: "yes" (2)',
        '|   humidity > 75: "no" (3)',
    ]


def test_golf_with_an_unknown_outlook(run, learned):
    model, outlook, tree = learned("golf-missing.csv")
    assert outlook == ["0.961", "0.747", "0.199", "0.000", "1.809", "0.110"]
    leaves = re.findall(r"\((.*)\)", "\n".join(tree))
    assert leaves == ["3.23", "3", "2.38/0.38", "2", "3.38/0.38"]

    row = "outlook,temperature,humidity,windy\nsunny,70,,false\n"
    [scored] = csv.DictReader(run("predict", model, "-", "--proba", stdin=row).stdout.splitlines())
    assert scored["prediction"] == "no"
    assert [round(float(scored[name]), 6) for name in ("p_yes", "p_no")] == [0.442857, 0.557143]

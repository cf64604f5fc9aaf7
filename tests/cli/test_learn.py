import json
import shutil

import pytest

import rulec


@pytest.fixture
def golf(examples, tmp_path):
    return shutil.copy(examples / "golf.csv", tmp_path)


def test_rules_go_to_standard_output_and_the_summary_does_not(run, golf):
    done = run("learn", golf, "--target", "play", "--folds", "2")
    assert rulec.parse(done.stdout).model == rulec.learn(golf, "play").model
    assert "actual \\ predicted" in done.stderr
    assert "from 14 rows" in done.stderr


def test_json_summary(run, golf, tmp_path):
    arguments = ["--algorithm", "c45", "--exclude", "temperature", "--json"]
    done = run("learn", golf, "--target", "play", "-o", tmp_path / "m.rules", *arguments)
    assert (
        json.loads(done.stdout).items()
        >= {
            "rows": 14,
            "rules": 5,
            "conditions": 9,
            "inputs": {"humidity": "number", "outlook": "text", "windy": "boolean"},
            "classes": {"no": 5, "yes": 9},
            "ignored": {"temperature": "excluded"},
        }.items()
    )


@pytest.mark.parametrize("name", ["m.rules", "m.xlsx", "m.csv"])
def test_the_output_is_saved_as_its_name_says(run, golf, tmp_path, name):
    assert run("learn", golf, "--target", "play", "-o", tmp_path / name).exit_code == 0
    assert rulec.load(tmp_path / name).model == rulec.learn(golf, "play").model


def test_a_test_file_measures_the_rules(run, golf, examples, tmp_path):
    test = examples / "golf-missing.csv"
    done = run("learn", golf, "--target", "play", "--test", test, "-o", tmp_path / "m.rules")
    assert f"Error on the rows of {test}" in done.stdout


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "rows.csv"),
        ("", [], "rows.csv"),
        ("x,play\n", [], "no rows"),
        ("x,plays\n1,a\n", [], "did you mean 'plays'"),
        ("x,play\n1,a\nten,b\n", ["--type", "x=number"], "ten"),
        ("x,play\n1,a\n", ["--folds", "2"], "cannot make 2 folds"),
    ],
)
def test_bad_input_gets_one_line_and_spares_the_output(run, tmp_path, content, arguments, message):
    data, output = tmp_path / "rows.csv", tmp_path / "m.rules"
    if content is not None:
        data.write_text(content)
    output.write_text("precious")
    done = run("learn", data, "--target", "play", "-o", output, *arguments)
    assert done.exit_code == 2
    assert [message in line for line in done.stderr.splitlines()] == [True]
    assert output.read_text() == "precious"


def test_the_data_is_never_overwritten(run, golf):
    done = run("learn", golf, "--target", "play", "-o", golf)
    assert (done.exit_code, "would overwrite" in done.stderr) == (2, True)


def test_an_output_that_cannot_be_written(run, golf, tmp_path):
    for output in (tmp_path / "absent" / "m.rules", tmp_path):
        done = run("learn", golf, "--target", "play", "-o", output)
        assert (done.exit_code, "cannot write" in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["golf.csv"]


def test_the_frontier_grows(run, tmp_path):
    data = tmp_path / "bands.csv"
    data.write_text("x,y\n" + "".join(f"{x},{'abcde'[x // 80]}\n" for x in range(400)))
    done = run("learn", data, "--target", "y", "--frontier", "--json")
    points = json.loads(done.stdout)["frontier"]
    assert points[0]["conditions"] < points[-1]["conditions"]
    assert points[0]["error"] > points[-1]["error"]


def test_a_model_is_not_saved_under_the_name_of_code(run, golf, tmp_path):
    done = run("learn", golf, "--target", "play", "-o", tmp_path / "model.py")
    assert (done.exit_code, "rulec compile" in done.stderr) == (2, True)
    assert not (tmp_path / "model.py").exists()


def test_updated_counts_do_not_go_to_a_file_named_dash(run, golf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("learn", golf, "--target", "play", "-o", "golf.rules")
    done = run("evaluate", "golf.rules", golf, "--update", "-o", "-")
    assert (done.exit_code, (tmp_path / "-").exists()) == (2, False)

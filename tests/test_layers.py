"""Imports point towards the model, and the light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "rulec"
LAYERS = ["model", "data", "plan", "read", "emit", "learn", "analyze", "warehouse", "api", "cli"]
HEAVY = {"numpy", "numba", "pyarrow", "duckdb", "pandas", "rich"}


def imports(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield path.name, node.module.split(".")
            elif isinstance(node, ast.Import):
                yield from ((path.name, each.name.split(".")) for each in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_towards_the_model(layer):
    outer = LAYERS[LAYERS.index(layer) + 1 :]
    backwards = [
        (file, ".".join(module))
        for file, module in imports(layer)
        if module[0] == "rulec" and module[1:] and module[1] in outer
    ]
    assert backwards == []


def test_the_model_needs_only_the_standard_library():
    assert {module[0] for _, module in imports("model")} - sys.stdlib_module_names == {"rulec"}


def imported_by(arguments, tmp_path):
    model = tmp_path / "m.rules"
    model.write_text('input x: number\ndecision y: text\n  if x > 1 then "a"\n  otherwise "b"\n')
    words = [str(model) if word == "M" else word for word in arguments.split()]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rulec", *words],
        capture_output=True,
        text=True,
        check=True,
        cwd=tmp_path,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    return imported


@pytest.mark.parametrize(
    "arguments",
    ["--help", "check M", "fmt M", "show M", "diff M M", "explain M x=2"]
    + [f"compile M --to {target}" for target in ("sql", "python", "rules", "dmn")],
)
def test_light_commands_import_nothing_heavy(arguments, tmp_path):
    assert imported_by(arguments, tmp_path) & HEAVY == set()


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_scoring_a_file_does_not_load_numba(command, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1,a\n2,b\n" * 2000)
    assert "numba" not in imported_by(f"{command} M t.csv", tmp_path)

"""The manual's examples do what it says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulec

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python|rules)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def check_session(session):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for exchange in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, expected = exchange.replace("\\\n", "").partition("\n")
        done = subprocess.run(
            command,
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path},
        )
        shown = f"$ {command}\n{done.stdout}"
        assert "Traceback" not in done.stdout, shown
        assert done.returncode in (
            (2,) if "error:" in expected and done.returncode > 1 else (0, 1)
        ), shown
        position = 0
        for line in expected.splitlines():
            for piece in filter(None, map(str.strip, line.split("..."))):
                assert piece in done.stdout[position:], f"expected {piece!r} in\n{shown}"
                position = done.stdout.index(piece, position) + len(piece)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind == "console":
            check_session(text)
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            rulec.parse(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"^python3 .*pytest.*$", PAGES[0].read_text("utf-8"), re.MULTILINE)[0]
    assert f"\n{command} || exit\n" in (ROOT / ".ci" / "run").read_text()

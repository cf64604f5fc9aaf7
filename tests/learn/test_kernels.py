"""The kernels against their plain twins, and how they are compiled."""

import os
import random
import subprocess
import sys
import traceback
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from rulec.data.table import Column
from rulec.kernels import kernel
from rulec.learn.grow import grower, locality, tasks
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.ranking import rank_column
from rulec.learn.sorting import BUCKETS, radix_sort
from rulec.learn.trees import TreeLearner, learn_tree
from rulec.model.types import Type
from tests.learn import twins
from tests.learn.tables import random_training, rows_of, training

C45 = ALGORITHMS["c45"]
METHODS = [
    C45,
    replace(C45, confidence=0.05, min_cases=1),
    replace(C45, prune="none"),
    replace(C45, criterion="gain", guards=False, min_cases=3),
    replace(C45, criterion="gini", prune="none", min_cases=4),
    replace(C45, criterion="error", guards=False, prune="none"),
]


def cases_of(table):
    weights = [1.0] * len(table.labels) if table.weights is None else table.weights.tolist()
    labels = [table.classes[label] for label in table.labels]
    return list(zip(rows_of(table), labels, weights, strict=True))


@pytest.mark.parametrize("seed", range(36))
def test_the_tree_is_its_twins(seed):
    weights = [None, (1, 2), (0.3, 1.7)][seed // 12]
    table = random_training(seed, rows=110, missing=seed // 6 % 2, weights=weights)
    method = METHODS[seed % 6]
    expected = twins.Twin(cases_of(table), method).leaves()
    rules = learn_tree(table, method).decisions[0].rules
    assert [rule.outcome[0] for rule in rules] == [label for label, _ in expected]
    for rule, (_, counts) in zip(rules, expected, strict=True):
        assert dict(rule.counts.weights) == pytest.approx(dict(counts), abs=1e-6)


@pytest.mark.parametrize("criterion", ["gini", "gain"])
@pytest.mark.parametrize(("classes", "values"), [(2, 5), (2, 13), (3, 3), (4, 8)])
def test_two_groups_are_the_best_two(criterion, classes, values):
    rng = random.Random(classes * values)
    cells = [f"v{value}" for value in range(values) for _ in range(4)]
    table = training([rng.choice("abcd"[:classes]) for _ in cells], x=cells)
    method = replace(
        ALGORITHMS["cart"], criterion=criterion, prune="none", first=("x",), max_depth=1
    )
    cases = cases_of(table)
    parts = [
        [case for case in cases if case[0]["x"] in rule.conditions[0].values]
        for rule in learn_tree(table, method).decisions[0].rules
    ]
    best = twins.best_halves_gain(cases, "x", criterion)
    assert twins.gain(parts, criterion, len(cases)) == pytest.approx(best)


@kernel
def _sorted(keys, count, lowest, width, buckets):
    return radix_sort(keys, count, lowest, width, buckets)


@pytest.mark.parametrize("count", [1, 20, 21, 5000])
@pytest.mark.parametrize("width", [1, 7, 13, 30])
def test_radix_sort_is_a_stable_sort(count, width):
    numbers = np.random.default_rng(count).integers(1000, 1000 + 2**width, count)
    keys = np.resize(numbers << 32 | np.arange(count), 2 * count)
    expected = sorted(keys[:count])
    start = _sorted(keys, count, 1000, width, np.empty(BUCKETS, np.uint32))
    assert keys[start : start + count].tolist() == expected


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("spread", [5, 120, 5000])
def test_ranks_follow_the_values(dtype, spread):
    rng = np.random.default_rng(spread)
    values, blank = rng.integers(0, spread, 2000).astype(dtype), rng.random(2000) < 0.1
    scale, ranks = rank_column(Column("x", Type.NUMBER, values, blank))
    known = sorted(map(float, values[~blank]))
    distinct = sorted(set(known))
    rank_of = {value: rank for rank, value in enumerate(distinct, 1)}
    assert ranks.tolist() == [0 if b else rank_of[v] for v, b in zip(values, blank, strict=True)]
    assert scale.ordinals().tolist() == distinct
    assert scale.typical == known[(len(known) - 1) // 2]


@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize("type", [Type.NUMBER, Type.INTEGER])
def test_ranks_tell_the_closest_values_apart(type, rows):
    rng = np.random.default_rng(rows)
    steps = rng.integers(-rows, rows, rows)
    values = steps + rng.choice([-(2**62), 0, 2**62], rows)
    if type is Type.NUMBER:
        values = (1 + steps * 2.0**-52) * rng.choice(
            [-np.inf, -1, -0.0, 0.0, 5e-324, 1, 1e300], rows
        )
    weights = rng.integers(1, 4, rows)
    scale, ranks = rank_column(Column("x", type, values), weights.astype(float))
    distinct, inverse = np.unique(values, return_inverse=True)
    assert (ranks.tolist(), scale.size) == ((inverse + 1).tolist(), len(distinct))
    assert scale.typical == np.sort(values.repeat(weights))[(weights.sum() - 1) // 2]


@pytest.mark.parametrize("method", [Method(), C45, Method(max_rules=8), Method(threads=3)])
@pytest.mark.parametrize("weighted", [False, True])
def test_moving_rows_changes_nothing(method, weighted, monkeypatch):
    rng, rows = np.random.default_rng(0), 60_000 if method.threads else 3000
    values = rng.normal(size=(5, rows))
    values[3], values[4] = values[3].round(), values[4].round(2)
    labels = np.where(values.sum(axis=0) + rng.normal(size=rows) > 0, "a", "b")
    table = training(labels.tolist(), **dict(zip("vwxyz", values.tolist(), strict=True)))
    table = replace(table, weights=rng.integers(1, 4, rows) / 2 if weighted else None)
    before, still = table.labels.copy(), learn_tree(table, method)
    monkeypatch.setattr(locality, "_CACHED_BYTES", 2000)
    assert TreeLearner(table, method).table.most_scattered < 300
    assert learn_tree(table, method) == still
    assert (table.labels == before).all()


@pytest.mark.parametrize("method", [Method(), C45, ALGORITHMS["id3"], Method(prune="pessimistic")])
def test_threads_change_nothing(method):
    table = random_training(5, rows=2000).take(np.random.default_rng(0).integers(0, 2000, 45_000))
    noisy = np.random.default_rng(1).random(45_000) < 0.05
    table = replace(table, labels=np.where(noisy, 0, table.labels).astype(np.int32))
    alone, shared = (learn_tree(table, replace(method, threads=threads)) for threads in (1, 3))
    assert alone == shared


@pytest.fixture
def tiny_shares(monkeypatch):
    monkeypatch.setattr("rulec.threads._CELLS_PER_THREAD", 1)
    monkeypatch.setattr(tasks, "_LEAST_SHARED", 1)
    monkeypatch.setattr(grower, "_SHORT_TURN", 1)
    monkeypatch.setattr(grower, "_LONG_TURN", 1)


@pytest.mark.usefixtures("tiny_shares")
@pytest.mark.parametrize("method", [Method(), C45, Method(prune="pessimistic", confidence=0.01)])
def test_threads_change_nothing_however_small_their_shares(method):
    """Small tables are where branches get peeled off, and subtrees raised near the root."""
    for seed in range(40):
        table = random_training(seed, rows=400, missing=seed % 2)
        alone, shared = (learn_tree(table, replace(method, threads=threads)) for threads in (1, 3))
        assert alone == shared, seed


@pytest.mark.usefixtures("tiny_shares")
@pytest.mark.parametrize("fault", [MemoryError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_turn", [0, 5])
def test_a_fault_in_one_thread_ends_them_all(fault, failing_turn, monkeypatch):
    turns, grow_some = count(), grower.grow_some

    def failing(*arguments):
        if next(turns) == failing_turn:
            raise fault
        return grow_some(*arguments)

    monkeypatch.setattr(grower, "grow_some", failing)
    with pytest.raises(fault):
        learn_tree(random_training(0, rows=400), Method(threads=3))
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    assert "grow_seeds" not in {frame.f_code.co_name for stack in stacks for frame, _ in stack}


def _python(folder, code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout.strip(), "Compiling kernels" in done.stderr


def test_the_cache_is_used_until_a_callee_changes(tmp_path):
    callee = "from rulec.kernels import step\n@step\ndef inner():\n    return {}\n"
    (tmp_path / "callee.py").write_text(callee.format(1))
    (tmp_path / "caller.py").write_text(
        "from rulec.kernels import kernel\nfrom rulec.callee import inner\n"
        "@kernel\ndef outer():\n    return inner()\n"
    )
    code = "import rulec; rulec.__path__.append('.'); from rulec.caller import *; print(outer())"
    assert _python(tmp_path, code) == ("1", True)
    assert _python(tmp_path, code) == ("1", False)
    (tmp_path / "callee.py").write_text(callee.format(22))
    assert _python(tmp_path, code) == ("22", True)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "alone.py").write_text(
        "from rulec.kernels import kernel\n@kernel\ndef three():\n    return 3\n"
    )
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # A file in the folder's place stops even root.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert _python(tmp_path, "import alone; print(alone.three())", **nowhere)[0] == "3"

"""The search's kernels against plain enumeration."""

from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulec.data.sources import open_source
from rulec.learn.compact import cases as cases_module
from rulec.learn.compact import conditions
from rulec.learn.compact.bits import packed
from rulec.learn.compact.cases import draw_cases, rank_inputs
from rulec.learn.compact.grid import bin_inputs, lay_out
from rulec.learn.compact.learning import learn_compact
from rulec.learn.compact.search import Budget, Search
from rulec.learn.compact.state import ROW, Prices
from rulec.learn.options import Method
from rulec.learn.training import Training
from rulec.model.inputs import Domain, Output
from rulec.model.types import Type

PRICES = Prices(rule=0, condition=5, value=3)
GAINS = st.lists(st.integers(-12, 12), min_size=3, max_size=7).map(np.array)


def net_gain(gains, allowed, count, values):
    return gains[np.array(allowed)].sum() - 5 * count - 3 * (values - count)


def plain_tests(size):
    """No test, `is known` and `is missing`, as (allowed, conditions, values)."""
    yield [True] * size, 0, 0
    yield [True] * (size - 1) + [False], 1, 1
    yield [False] * (size - 1) + [True], 1, 1


def every_range(size):
    yield from plain_tests(size)
    for low, high in combinations_with_replacement(range(size), 2):
        for blank in (False, True):
            if bounds := (low > 0) + (high < size - 1):
                yield (
                    [low <= bin < high for bin in range(size - 1)] + [blank],
                    bounds,
                    bounds + blank,
                )


def every_set(size):
    yield from plain_tests(size)
    for allowed in product((False, True), repeat=size):
        if listed := sum(each != allowed[-2] for each in allowed[:-2]):
            yield list(allowed), 1, listed + allowed[-1]


@pytest.mark.parametrize(
    ("best", "every"), [(conditions.best_range, every_range), (conditions.best_set, every_set)]
)
@settings(max_examples=200)
@given(gains=GAINS, most=st.integers(0, 2))
def test_the_best_test_of_an_input_is_found(best, every, gains, most):
    expected = max(net_gain(gains, *each) for each in every(len(gains)) if each[1] <= most)
    allowed = np.zeros(len(gains), np.bool_)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conditions, "_best_bounds", conditions._best_bounds.py_func)
        net, count, values = best.py_func(gains, PRICES, most, allowed, True)
    assert max(net, 0) == max(expected, 0)  # A rule that gains nothing is dropped anyway.
    if count and net > 0:
        assert net_gain(gains, allowed, count, values) == net


def random_training(seed, costs=None):
    random = np.random.default_rng(seed)
    numbers = np.where(random.random((700, 3)) < 0.1, np.nan, random.integers(0, 50, (700, 3)))
    frame = pd.DataFrame(numbers, columns=["a", "b", "c"])
    frame["d"] = random.choice(["p", "q", "r", "s", None], 700)
    labels = (np.nansum(numbers, axis=1) // 40 + (frame.d == "q") + (random.random(700) < 0.2)) % 3
    return Training(
        tuple(open_source(frame).infer().columns.values()),
        Output("y", Type.TEXT, Domain(("x", "y", "z"))),
        labels.to_numpy(np.int32),
        random.random(700) + 0.1,
        costs,
    )


def cases_of(training):
    return draw_cases(training, rank_inputs(training), seed=0)


def plain_answers(grid, found):
    answers = []
    for row in grid.bins.T:
        holding = (
            outcome
            for outcome, allowed, tested, _ in zip(*found.rules, strict=True)
            if allowed[grid.starts[:-1] + row][tested > 0].all()
        )
        answers.append(next(holding, found.otherwise))
    return np.array(answers)


@pytest.mark.parametrize("seed", range(3))
def test_a_cold_sweep_never_adds_to_loss_and_price(seed):
    cases = cases_of(random_training(seed))
    grid = lay_out(cases, bin_inputs(cases))
    learned = np.arange(700) % 4 > 0
    search = Search(grid, packed(learned), Budget(1000, 1000), np.random.default_rng(seed))
    prices = Prices(ROW // 4, ROW, ROW // 2)
    totals = []
    for _ in range(15):
        search.sweep(prices, heat=0.0, overshoot=False)
        wrong = plain_answers(grid, search.found) != grid.labels
        assert search.loss == grid.weights[wrong & learned].sum()
        totals.append(search.loss + search.found.price(prices))
    assert totals == sorted(totals, reverse=True)
    assert len(search.found) > 5


def test_the_copies_that_an_answer_gets_wrong_weigh_what_it_costs():
    costs = np.array([[0, 1, 7], [0, 0, 0], [2.5, 2.5, 0]])
    training = random_training(0, costs)
    cases = cases_of(training)
    wrong = np.unpackbits(cases.wrong.view(np.uint8), axis=1, bitorder="little")
    losses = wrong[:, : len(cases.weights)] @ cases.weights
    expected = training.weights @ costs[training.labels]
    assert losses / losses.sum() == pytest.approx(expected / expected.sum(), rel=0.01)


def test_a_large_table_is_searched_in_a_sample_but_counted_whole(monkeypatch):
    monkeypatch.setattr(cases_module, "_MOST_ROWS", 300)
    training = random_training(0)
    assert len(cases_of(training).labels) == 300
    model = learn_compact(training, Method())
    seen = sum(weight for rule in model.decision().all_rules for _, weight in rule.counts.weights)
    assert seen == pytest.approx(training.weights.sum())
    assert learn_compact(training.take(np.arange(700)[::-1]), Method()) == model

"""What a user of `compact=True` can rely on."""

import datetime
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.messages import progress_listener
from rulec.model.size import size_of


def learn(frame, **options):
    return rulec.learn(frame, "y", compact=True, **options)


def conditions(rules):
    return size_of(rules.model).conditions


def mistakes(rules, frame):
    return int((rules.predict(frame) != frame.y.to_numpy()).sum())


def applications(rows, seed=0, noise=0.1):
    """Three classes by a list of four conditions, with missing values and useless inputs."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(10, 80, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.random(rows) * 90_000),
            "region": random.choice(["a", "b", "c", "d", "e", "f", None], rows),
            "shoe": random.normal(size=rows),
            "member": random.random(rows) < 0.5,
        }
    )
    poor = ~(frame.income > 30_000)
    tests = [frame.age < 22, poor & frame.member, frame.region.isin(["a", "d"])]
    truth = np.select(tests, ["refuse", "review", "refuse"], "approve")
    noisy = random.random(rows) < noise
    return frame.assign(y=np.where(noisy, random.choice(np.unique(truth), rows), truth))


@pytest.fixture(scope="module")
def frame():
    return applications(3000)


@pytest.fixture(scope="module")
def rules(frame):
    return learn(frame)


def test_it_finds_the_list_behind_noisy_rows(rules):
    assert conditions(rules) == 4
    assert "shoe" not in str(rules)
    assert mistakes(rules, applications(2000, seed=1, noise=0)) < 10


def test_the_result_is_an_ordinary_rule_file(rules):
    assert rulec.parse(str(rules)).model == rules.model
    assert rules.model.decision().otherwise


def test_missing_values_are_named_or_given_a_default(rules):
    assert "or missing)" in str(rules)
    assert rules.model.input_named["income"].default is None
    assert rules.model.input_named["age"].default is not None
    assert rules.decide(dict.fromkeys(["age", "income", "member"]) | {"region": "z"}).prediction


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cost": {"review:approve": 9}}])
def test_seen_is_counted_in_list_order(frame, options):
    weights = np.random.default_rng(0).random(len(frame)) + 0.5 if "weight" in options else 1.0
    frame = frame.assign(w=weights)
    rules = learn(frame, **options)
    counted = Counter()
    for row in frame.to_dict("records"):
        counted[rules.decide(row).rule, row["y"]] += row["w"]
    written = {
        (rule.name or "otherwise", label): weight
        for rule in rules.model.decision().all_rules
        for label, weight in rule.counts.weights
    }
    assert written == pytest.approx(dict(counted))


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"balance": True}])
def test_the_order_of_rows_and_columns_and_the_threads_change_nothing(options):
    frame = applications(400, noise=0.5).assign(w=np.linspace(0.1, 3, 400))
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert str(learn(frame, **options)) == str(learn(shuffled, **options))


def test_threads_change_nothing():
    frame = applications(2000, noise=0.3)
    wide = frame.join(
        pd.DataFrame(np.random.default_rng(0).integers(0, 2, (2000, 100))).add_prefix("n")
    )
    assert str(learn(wide, threads=1)) == str(learn(wide, threads=2))


def test_whole_weights_are_repeated_rows():
    frame = applications(200, noise=0.3).assign(w=np.arange(200) % 3 + 1)
    repeated = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    assert str(learn(frame, weight="w")) == str(learn(repeated))


@pytest.mark.parametrize("scale", [1, 1e7])
def test_a_table_of_frequencies_is_learned_whole(scale):
    cells = [(a, b, "odd" if (a + b) % 2 else "even") for a, b in product(range(3), repeat=2)]
    frame = pd.DataFrame(cells, columns=["a", "b", "y"]).assign(w=np.arange(50, 59) * scale)
    assert mistakes(learn(frame, weight="w"), frame) == 0


def test_each_kind_of_mistake_has_its_own_cost():
    """Where `a` is likeliest, `b` is a cheap answer for it and `c` a dear one."""
    groups = {"left": "aaaaabbbbc", "middle": "aaaaabcccc", "right": "cccccccccb"}
    cells = [(side, label) for side, labels in groups.items() for label in labels] * 30
    rules = learn(pd.DataFrame(cells, columns=["x", "y"]), cost={"a:b": 0.1, "a:c": 5, "c:b": 3})
    assert [rules.decide({"x": side}).prediction for side in groups] == ["b", "a", "c"]


def test_a_threshold_is_exact_and_round_among_many_values():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((20_000, 2)) * 100_000, columns=["x", "z"])
    frame = frame[((frame.x - 30_000).abs() > 5) & ((frame.z - 71_000).abs() > 5)]
    frame["y"] = np.where((frame.x > 30_000) ^ (frame.z > 71_000), "a", "b")
    rules = learn(frame)
    tests = (test for rule in rules.model.decision().rules for test in rule.conditions)
    assert {cut.value for test in tests for cut in test.values.cuts} == {30_000, 71_000}
    assert conditions(rules) == 4


@pytest.mark.parametrize(
    "values",
    [
        [2**60 + step for step in range(40)],
        [datetime.date(2026, 1, 1) + datetime.timedelta(step) for step in range(40)],
        [datetime.datetime(2026, 1, 1, 0, 0, step) for step in range(40)],
        [-np.inf] * 20 + [np.inf] * 20,
        [None] * 20 + list(range(20)),
        [True] * 20 + [False] * 20,
    ],
)
def test_every_type_is_split_exactly(values):
    frame = pd.DataFrame({"x": values * 3, "y": (["a"] * 20 + ["b"] * 20) * 3})
    rules = rulec.parse(str(learn(frame)))
    assert (conditions(rules), mistakes(rules, frame)) == (1, 0)


def test_the_shorter_of_a_set_and_its_complement_is_written():
    frame = pd.DataFrame({"x": list("abcdefgh") * 10 + ["g", "h"] * 100})
    rules = learn(frame.assign(y=np.where(frame.x > "f", "late", "early")))
    assert size_of(rules.model)[1:] == (1, 2)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1, 2, 3], "y": ["a", "a", "a"]},
        {"x": [1, 1, 1], "y": ["a", "b", "a"]},
        {"x": [1], "y": ["a"]},
    ],
)
def test_with_nothing_to_learn_only_otherwise_is_left(columns):
    model = learn(pd.DataFrame(columns)).model
    assert (model.inputs, model.decision().rules) == ((), ())
    assert model.decision().otherwise.outcome == ("a",)


def test_noise_earns_next_to_no_rules(frame):
    labels = np.random.default_rng(0).choice(["a", "b"], len(frame), p=[0.7, 0.3])
    assert conditions(learn(frame.assign(y=labels))) <= 4


def test_every_row_of_noughts_and_crosses_is_found():
    boards = np.random.default_rng(0).integers(0, 3, (1500, 3, 3))
    crosses = boards == 0
    won = crosses.all(1).any(1) | crosses.all(2).any(1)
    cells = pd.DataFrame(np.array(list("xo_"))[boards.reshape(-1, 9)]).add_prefix("c")
    frame = cells.assign(y=np.where(won, "won", "not"))
    rules = learn(frame)
    assert (conditions(rules), mistakes(rules, frame)) == (18, 0)


@pytest.fixture(scope="module")
def slope():
    """No short list fits a sloping boundary, so each condition more helps."""
    points = pd.DataFrame(np.random.default_rng(0).random((1500, 3)), columns=["a", "b", "c"])
    return points.assign(y=np.where(points.sum(axis=1) > 1.5, "high", "low"))


def test_a_budget_of_rules_is_kept_and_used(slope):
    lists = {most: learn(slope, max_rules=most) for most in (1, 2, 4, 8)}
    assert [len(each.model.decision().all_rules) for each in lists.values()] == list(lists)
    errors = [mistakes(each, slope) for each in lists.values()]
    assert errors == sorted(set(errors), reverse=True)


def test_a_budget_of_conditions_is_kept_and_used(slope):
    lists = {most: learn(slope, max_conditions=most) for most in (0, 1, 4, 9, 20)}
    assert all(0.85 * most <= conditions(each) <= most for most, each in lists.items())
    errors = [mistakes(each, slope) for each in lists.values()]
    assert errors == sorted(set(errors), reverse=True)


def test_one_condition_is_the_best_there_is(slope):
    low = (slope.y == "low").to_numpy()
    signs = np.where(low, 1, -1)
    best = low.sum() - max(signs[slope[name].argsort()].cumsum().max() for name in "abc")
    assert mistakes(learn(slope, max_conditions=1), slope) <= best * 1.02


def test_the_frontier_trades_size_for_error(slope):
    points = learn(slope, frontier=True).summary.frontier
    sizes = [point.conditions for point in points]
    assert len(sizes) >= 5
    assert sizes == sorted(set(sizes))
    assert min(point.error for point in points) < points[0].error / 2


def test_progress_is_reported_to_its_end(slope):
    fractions = []
    token = progress_listener.set(lambda _, fraction: fractions.append(fraction))
    try:
        learn(slope)
    finally:
        progress_listener.reset(token)
    assert len(fractions) > 5
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_thousands_of_categories_can_be_listed():
    codes = np.arange(30_000) % 3000
    frame = pd.DataFrame({"zip": [f"z{code}" for code in codes], "y": codes % 5 < 2})
    rules = learn(frame)
    assert (size_of(rules.model), mistakes(rules, frame)) == ((1, 1, 1200), 0)


def test_inputs_of_kept_rules_gain_no_default_or_domain(frame):
    kept = rulec.parse(
        "input age: number\ninput region: text\ndecision y: text\n"
        'if age > 75 and region = "b" then "review"'
    )
    rules = learn(frame, keep=kept)
    assert [rules.model.input_named[each.name] for each in kept.model.inputs] == [
        *kept.model.inputs
    ]
    assert rules.decide({"age": None, "region": "z", "income": 50_000, "member": True}).prediction
    assert conditions(rules) == 2 + 4


def test_of_neighbours_with_one_outcome_the_widest_comes_first():
    frame = pd.DataFrame(np.random.default_rng(0).random((900, 3)), columns=["a", "b", "c"])
    corners = [(frame.a > 0.8) & (frame.b > 0.8), (frame.a < 0.5) & (frame.c < 0.5)]
    rules = learn(frame.assign(y=corners[0] | corners[1])).model.decision().rules
    assert [rule.counts.weights for rule in rules] == [
        ((True, corner.sum()),) for corner in reversed(corners)
    ]

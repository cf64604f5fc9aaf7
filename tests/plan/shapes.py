"""Large models of known shape."""

import random

from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input, Output
from rulec.model.rules import Condition, Counts, Ref, Rule, merged
from rulec.model.sets import compared, one_of
from rulec.model.types import Type

CLASSES = ("a", "b", "c")


def model_of(paths, inputs, otherwise=None, shares=False):
    """A rule for each list of (input name, value set)."""
    rng = random.Random(0)
    rules = []
    for path in paths:
        region = merged(Condition(Ref(name), values) for name, values in path)
        label = rng.choice(CLASSES)
        rules.append(
            Rule(
                tuple(Condition(*test) for test in region.items()),
                (label,),
                counts=Counts(((label, float(rng.randint(1, 9))),)),
                shares=tuple((ref.name, rng.randint(1, 9) / 10) for ref in region if shares),
            )
        )
    fallback = Rule((), (otherwise,)) if otherwise else None
    decision = Decision("class", (Output("class", Type.TEXT),), tuple(rules), fallback)
    return Model(tuple(inputs), (decision,))


def numbers(count, **features):
    return [Input(f"x{at}", Type.NUMBER, **features) for at in range(count)]


def tree_paths(leaves, width=8, seed=0, route_missing=True):
    """The paths of a lopsided random tree over numbers from 0 to 1, in the order of its leaves."""
    rng = random.Random(seed)
    pending = [(leaves, [], [(0.0, 1.0)] * width)]
    while pending:
        count, path, bounds = pending.pop()
        if count == 1:
            yield path
            continue
        axis, left = rng.randrange(width), rng.randint(1, count - 1)
        low, high = bounds[axis]
        cut = low + (high - low) * left / count
        below = compared(Type.NUMBER, "<=", cut).with_missing(route_missing and rng.random() < 0.5)
        above = ~below if route_missing else (~below).with_missing(False)
        for size, values, span in ((count - left, above, (cut, high)), (left, below, (low, cut))):
            narrowed = [*bounds[:axis], span, *bounds[axis + 1 :]]
            pending.append((size, [*path, (f"x{axis}", values)], narrowed))


def tree(leaves, **features):
    return model_of(tree_paths(leaves, **features), numbers(8))


def blended_tree(leaves):
    return model_of(tree_paths(leaves, route_missing=False), numbers(8), shares=True)


def chain(depth):
    """A tree in which every test has a leaf on one side, and no two in a row share an input."""
    paths, above = [], {}
    for level in range(depth):
        name, cut = f"x{level % 3}", level / depth
        paths.append([*above.items(), (name, compared(Type.NUMBER, "<=", cut))])
        above[name] = compared(Type.NUMBER, ">", cut)
    return model_of([*paths, above.items()], numbers(3, default=0.5))


def overlapping_table(count, width=8, seed=0):
    """Random boxes that leave some inputs free, as in a decision table."""
    rng = random.Random(seed)

    def test(axis):
        low = rng.randrange(90) / 100
        within = compared(Type.NUMBER, ">=", low) & compared(Type.NUMBER, "<", low + 0.15)
        return f"x{axis}", within

    paths = [[test(axis) for axis in rng.sample(range(width), width - 2)] for _ in range(count)]
    return model_of(paths, numbers(width), otherwise="a")


def lookup(count):
    paths = [[("code", one_of(Type.TEXT, [f"v{at}"]))] for at in range(count)]
    return model_of(paths, [Input("code", Type.TEXT)], otherwise="a")


def random_rows(model, count, missing=0.05):
    rng = random.Random(1)

    def value(input):
        if rng.random() < missing:
            return None
        known = len(model.decision().rules)
        return f"v{rng.randrange(known + 9)}" if input.type is Type.TEXT else rng.random()

    return [{each.name: value(each) for each in model.inputs} for _ in range(count)]

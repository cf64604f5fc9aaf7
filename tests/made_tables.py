"""Large models. The tables with known faults are made as in Calvanese and others (2018)."""

import random
from dataclasses import replace

from rulec.model.decisions import Decision, Hit, Model
from rulec.model.inputs import Domain, Input, Output
from rulec.model.rules import Condition, Ref, Rule
from rulec.model.sets import any_known, compared, one_of
from rulec.model.types import Type

WIDTH = 100_000
CATEGORIES = tuple("abcdefgh")


def partition(rules, inputs, seed=0):
    """A complete `hit unique` table in random order. Every third input is text."""
    rng = random.Random(seed)
    boxes = [tuple(range(len(CATEGORIES) if at % 3 == 2 else WIDTH) for at in range(inputs))]
    while len(boxes) < rules:
        which, at = rng.randrange(len(boxes)), rng.randrange(inputs)
        box, span = boxes[which], boxes[which][at]
        if len(span) > 1:
            cut = rng.randrange(1, len(span))
            boxes[which] = (*box[:at], span[:cut], *box[at + 1 :])
            boxes.append((*box[:at], span[cut:], *box[at + 1 :]))
    rng.shuffle(boxes)
    return boxes


def with_faults(boxes, count, seed=0):
    """Shrink `count` boxes, which leaves gaps, and stretch as many, which makes overlaps."""
    rng, boxes = random.Random(seed), list(boxes)
    for turn, which in enumerate(rng.sample(range(len(boxes)), 2 * count)):
        box = list(boxes[which])
        inner = [at for at, span in enumerate(box) if span.start > 0 and len(span) > 1]
        if inner:
            at = rng.choice(inner)
            box[at] = range(box[at].start + (1 if turn % 2 else -1), box[at].stop)
            boxes[which] = tuple(box)
    return boxes


def table_of(boxes, required=True):
    inputs = [
        Input(f"x{at}", Type.TEXT, domain=Domain(CATEGORIES))
        if at % 3 == 2
        else Input(f"x{at}", Type.INTEGER, domain=Domain(None, 0, WIDTH - 1))
        for at in range(len(boxes[0]))
    ]
    rules = tuple(
        Rule(tuple(filter(None, map(_condition, inputs, box))), (f"class {number % 5}",))
        for number, box in enumerate(boxes)
    )
    decision = Decision("verdict", (Output("verdict", Type.TEXT),), rules, hit=Hit.UNIQUE)
    return Model(tuple(replace(each, required=required) for each in inputs), (decision,))


def overlapping_list(rules, inputs=15, seed=0):
    """A first-hit list like a compact one: each rule tests five of the inputs."""
    rng, boxes = random.Random(seed), []
    whole = partition(1, inputs)[0]
    for _ in range(rules):
        box = list(whole)
        for at in rng.sample(range(inputs), 5):
            width = len(whole[at]) // rng.randint(4, 8)
            start = rng.randrange(0, len(whole[at]) - width + 1, len(whole[at]) // 200 or 1)
            box[at] = range(start, start + width)
        boxes.append(box)
    model = table_of(boxes)
    otherwise = Rule((), ("class 0",))
    return model.with_decision(replace(model.decision(), hit=Hit.FIRST, otherwise=otherwise))


def price_list(rules, bands=4):
    """A table as people keep one: a rule for each band of quantity of each product."""
    inputs = Input("product", Type.TEXT), Input("quantity", Type.INTEGER)
    lines = []
    for number in range(rules):
        product, band = divmod(number, bands)
        quantities = compared(Type.INTEGER, ">=", 10**band)
        quantities &= compared(Type.INTEGER, "<", 10 ** (band + 1))
        conditions = (
            Condition(Ref("product"), one_of(Type.TEXT, [f"P{product}"])),
            Condition(Ref("quantity"), quantities),
        )
        lines.append(Rule(conditions, (float(product % 97 + bands - band),)))
    return Model(inputs, (Decision("price", (Output("price", Type.NUMBER),), tuple(lines)),))


def _condition(input, span):
    if len(span) == (len(CATEGORIES) if input.type is Type.TEXT else WIDTH):
        return None
    if input.type is Type.TEXT:
        return Condition(Ref(input.name), one_of(Type.TEXT, CATEGORIES[span.start : span.stop]))
    values = compared(Type.INTEGER, ">=", span.start) if span.start else any_known(Type.INTEGER)
    if span.stop < WIDTH:
        values &= compared(Type.INTEGER, "<", span.stop)
    return Condition(Ref(input.name), values)

"""Large decision tables with known faults, made as in Calvanese and others (2018)."""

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


def _condition(input, span):
    if len(span) == (len(CATEGORIES) if input.type is Type.TEXT else WIDTH):
        return None
    if input.type is Type.TEXT:
        return Condition(Ref(input.name), one_of(Type.TEXT, CATEGORIES[span.start : span.stop]))
    values = compared(Type.INTEGER, ">=", span.start) if span.start else any_known(Type.INTEGER)
    if span.stop < WIDTH:
        values &= compared(Type.INTEGER, "<", span.stop)
    return Condition(Ref(input.name), values)

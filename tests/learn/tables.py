"""Small tables for the learner's tests."""

import csv
import random
from datetime import date, timedelta

import numpy as np

from rulec.data.table import Column
from rulec.learn.training import Training
from rulec.model.inputs import Domain, Output
from rulec.model.types import Type, to_ordinal

DTYPES = {Type.NUMBER: np.float64, Type.INTEGER: np.int64}


def column(name, cells):
    known = [cell for cell in cells if cell is not None]
    kind = type(known[0]) if known else float
    if kind in (str, bool):
        categories = tuple(sorted(set(known)))
        code = {None: -1} | {value: index for index, value in enumerate(categories)}
        codes = np.array([code[cell] for cell in cells], np.int32)
        return Column(name, Type.TEXT if kind is str else Type.BOOLEAN, codes, None, categories)
    kinds = {float: Type.NUMBER, int: Type.INTEGER, date: Type.DATE}
    ordered = kinds.get(kind, Type.DATETIME)
    ordinals = [0 if cell is None else to_ordinal(cell) for cell in cells]
    blank = np.array([cell is None for cell in cells])
    return Column(name, ordered, np.array(ordinals, DTYPES.get(ordered, np.int64)), blank)


def training(labels, weights=None, costs=None, as_declared=(), **cells):
    """Columns are lists of cells, whose Python type gives theirs; None is missing."""
    classes = tuple(sorted(set(labels)))
    return Training(
        tuple(column(name, cells[name]) for name in sorted(cells)),
        Output("class", Type.TEXT, Domain(classes)),
        np.array([classes.index(label) for label in labels], np.int32),
        None if weights is None else np.array(weights, float),
        None if costs is None else np.array(costs, float),
        frozenset(as_declared),
    )


def example(folder, name):
    """One of the textbook's tables."""

    def value(text):
        return (
            float(text)
            if text.isdigit()
            else {"true": True, "false": False}.get(text, text or None)
        )

    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    *inputs, labels = ([value(text) for text in cells] for cells in zip(*rows, strict=True))
    return training(labels, **dict(zip(header, inputs, strict=False)))


def rows_of(table):
    cells = {each.name: each.to_list() for each in table.inputs}
    return [{name: cells[name][row] for name in cells} for row in range(len(table.labels))]


def random_training(seed, rows=150, missing=True, weights=None, **options):
    """Inputs of every kind, and a noisy class that depends on several of them."""
    rng = random.Random(seed)
    makers = {
        "amount": lambda: round(rng.gauss(0, 50), 2),
        "count": lambda: float(rng.randrange(6)),
        "day": lambda: date(2024, 1, 1) + timedelta(rng.randrange(40)),
        "flag": lambda: rng.random() < 0.3,
        "kind": lambda: rng.choice("abcde"),
        "serial": lambda: 2**60 + rng.randrange(9),
        "town": lambda: f"t{int(rng.expovariate(0.15))}",
    }
    cells = {name: [make() for _ in range(rows)] for name, make in makers.items()}
    classes, noise = rng.choice([2, 3, 5]), rng.choice([0.05, 0.3])
    labels = [
        "pqrst"[
            rng.randrange(classes)
            if rng.random() < noise
            else ((amount > 10) + (count > 3) * (kind in "ad") + (len(town) > 2) * 2 + flag)
            % classes
        ]
        for amount, count, _, flag, kind, _, town in zip(*cells.values(), strict=True)
    ]
    for name in rng.sample(sorted(cells), 3) if missing else ():
        cells[name] = [None if rng.random() < 0.15 else cell for cell in cells[name]]
    drawn = None if weights is None else [rng.choice(weights) for _ in range(rows)]
    return training(labels, drawn, **options, **cells)

"""Generated tables of shapes that the public ones lack."""

import numpy as np
import pandas as pd


def _frame(columns, signal, classes, rng):
    """A tenth of the classes are noise."""
    labels = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    labels = np.where(rng.random(len(labels)) < 0.1, rng.integers(0, classes, len(labels)), labels)
    return pd.DataFrame(columns | {"class": [f"c{label}" for label in labels.tolist()]})


def _numbers(rows, columns, rng):
    values = rng.normal(size=(columns, rows))
    signal = values[0] + values[1] * values[2] + np.sin(2 * values[3]) + values[4:8].sum(axis=0) / 4
    return {f"x{index}": column for index, column in enumerate(values)}, signal


def continuous(rows=200_000, columns=20, classes=2):
    rng = np.random.default_rng(0)
    return _frame(*_numbers(rows, columns, rng), classes, rng)


def many_categories(rows=100_000, categories=10_000):
    rng = np.random.default_rng(0)
    columns, signal = _numbers(rows, 10, rng)
    codes = rng.integers(0, categories, rows)
    columns["shop"] = [f"s{code}" for code in codes.tolist()]
    return _frame(columns, signal + rng.normal(size=categories)[codes], 2, rng)


def much_missing(rows=100_000, share=0.3):
    rng = np.random.default_rng(0)
    columns, signal = _numbers(rows, 20, rng)
    holed = {name: np.where(rng.random(rows) < share, np.nan, columns[name]) for name in columns}
    return _frame(holed, signal, 2, rng)


def mostly_zero(rows=10_000, columns=800, classes=10):
    """Each column says so little that gain ratio peels off a few rows at a time."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 256, (columns, rows)) * (rng.random((columns, rows)) < 0.2)
    signal = values[: columns // 2].reshape(classes, -1, rows).sum(axis=1).argmax(axis=0)
    named = {f"x{index}": column for index, column in enumerate(values)}
    return pd.DataFrame(named | {"class": [f"c{label}" for label in signal.tolist()]})


SHAPES = {
    "200,000 × 20 continuous": continuous,
    "1,000 columns": lambda: continuous(5_000, 1_000),
    "200 classes": lambda: continuous(30_000, 20, 200),
    "a category with 10,000 values": many_categories,
    "30% missing": much_missing,
}
# The least favourable that are known.
HARD_SHAPES = {
    "200 × 10,000": lambda: continuous(200, 10_000),
    "10,000 × 800, mostly zero": mostly_zero,
}

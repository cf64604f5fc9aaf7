"""Stratified ways to set rows aside."""

import numpy as np
from numpy.typing import NDArray


def _shuffled_by_class(labels: NDArray[np.int32], seed: int) -> NDArray[np.intp]:
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def stratified_folds(labels: NDArray[np.int32], folds: int, seed: int) -> NDArray[np.intp]:
    """Each row's fold. Every fold has nearly the same number of rows of each class."""
    fold = np.empty(len(labels), dtype=np.intp)
    fold[_shuffled_by_class(labels, seed)] = np.arange(len(labels)) % folds
    return fold


def stratified_holdout(labels: NDArray[np.int32], fraction: float, seed: int) -> NDArray[np.bool_]:
    """Marks `fraction` of the rows of each class."""
    held = np.empty(len(labels), dtype=bool)
    quota = np.floor(np.arange(len(labels) + 1) * fraction + 0.5)
    held[_shuffled_by_class(labels, seed)] = np.diff(quota) > 0
    return held

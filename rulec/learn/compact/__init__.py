"""Short first-hit lists, found by annealing mistakes plus a price for each condition."""

from rulec.learn.compact.learning import compact_frontier, learn_compact

__all__ = ["compact_frontier", "learn_compact"]

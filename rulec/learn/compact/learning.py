"""The steps from rows to a compact list."""

from rulec.learn.compact.cases import draw_cases, rank_inputs
from rulec.learn.compact.exact import Sharpener
from rulec.learn.compact.grid import bin_inputs, lay_out
from rulec.learn.compact.ladder import Ladder
from rulec.learn.compact.search import RuleList
from rulec.learn.compact.writing import write_model
from rulec.learn.options import Method
from rulec.learn.training import Training
from rulec.messages import progress
from rulec.model.decisions import Model

_FRONTIER_GROWTH = 1.4


def learn_compact(training: Training, method: Method) -> Model:
    """A short first-hit list with an `otherwise`, within the method's budget if it has one."""
    learning = _Learning(training, method)
    return learning.model(learning.ladder.refitted(learning.ladder.best, thoroughly=True))


def compact_frontier(training: Training, method: Method) -> list[Model]:
    """Lists of growing size, from a few conditions to past the one that `learn_compact` gives."""
    learning = _Learning(training, method)
    ladder = learning.ladder
    chosen = ladder.refitted(ladder.best, thoroughly=True)
    by_size = {}
    wanted = 0.0
    for index, rung in enumerate(ladder.rungs):
        if rung.conditions > wanted:
            wanted = rung.conditions * _FRONTIER_GROWTH
            found = ladder.refitted(index, thoroughly=False)
            by_size[found.conditions] = found
        progress("Fitting each size", (index + 1) / len(ladder.rungs))
    by_size[chosen.conditions] = chosen
    return [learning.model(by_size[size]) for size in sorted(by_size)]


class _Learning:
    def __init__(self, training: Training, method: Method) -> None:
        self.training, self.method = training, method
        self.inputs = rank_inputs(training)
        cases = draw_cases(training, self.inputs, method.seed)
        binnings = bin_inputs(cases)
        grid = lay_out(cases, binnings)
        self.sharpener = Sharpener(cases, binnings, grid, method.threshold)
        self.ladder = Ladder(grid, cases.rows, method)

    def model(self, found: RuleList) -> Model:
        rules = self.sharpener.sharpened(found)
        return write_model(rules, self.inputs, self.training, self.method)

"""The steps from rows to a compact list."""

from rulec.learn.compact.cases import draw_cases, rank_inputs
from rulec.learn.compact.exact import Sharpener
from rulec.learn.compact.grid import bin_inputs, lay_out
from rulec.learn.compact.ladder import Ladder
from rulec.learn.compact.search import Report, RuleList
from rulec.learn.compact.writing import write_model
from rulec.learn.options import Method
from rulec.learn.training import Training
from rulec.messages import progress
from rulec.model.decisions import Model
from rulec.model.size import size_of

_FRONTIER_GROWTH = 1.4


def learn_compact(training: Training, method: Method) -> Model:
    """A short first-hit list with an `otherwise`, within the method's budget if it has one."""
    learning = _Learning(training, method, "Searching for short rules")
    model = learning.best_model(until=0.95)
    progress(learning.task, 1)
    return model


def compact_frontier(training: Training, method: Method) -> list[Model]:
    """Lists of growing size, from a few conditions to past the one that `learn_compact` gives."""
    learning = _Learning(training, method, "Searching for rules of each size")
    models = [learning.best_model(until=0.7)]
    rungs, wanted = learning.ladder.rungs, 0.0
    for index, rung in enumerate(rungs):
        if rung.conditions > wanted:
            wanted = rung.conditions * _FRONTIER_GROWTH
            report = learning.reporter(0.7 + 0.3 * index / len(rungs), 0.3 / (len(rungs) + 1))
            models.append(learning.model(learning.ladder.refitted(index, False, report)))
    progress(learning.task, 1)
    by_size = {size_of(model).conditions: model for model in reversed(models)}
    return [by_size[size] for size in sorted(by_size)]


class _Learning:
    def __init__(self, training: Training, method: Method, task: str) -> None:
        self.training, self.method, self.task = training, method, task
        self.inputs = rank_inputs(training)
        cases = draw_cases(training, self.inputs, method.seed)
        binnings = bin_inputs(cases)
        grid = lay_out(cases, binnings)
        self.sharpener = Sharpener(cases, binnings, grid, method.threshold)
        self.ladder = Ladder(grid, cases.rows, method)

    def reporter(self, start: float, share: float) -> Report:
        return lambda fraction: progress(self.task, start + share * fraction)

    def best_model(self, until: float) -> Model:
        best = self.ladder.descend(self.reporter(0, until / 2))
        return self.model(self.ladder.refitted(best, True, self.reporter(until / 2, until / 2)))

    def model(self, found: RuleList) -> Model:
        rules = self.sharpener.sharpened(found)
        return write_model(rules, self.inputs, self.training, self.method)

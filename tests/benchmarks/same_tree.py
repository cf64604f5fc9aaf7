"""One scikit-learn tree, both as scikit-learn runs it and as rules."""

from dataclasses import replace

import rulec
from rulec.model.inputs import Input
from rulec.model.rules import Condition
from rulec.model.sets import Members
from rulec.model.types import Type
from tests.benchmarks.peers import SklearnTree


class SameTree(SklearnTree):
    def __init__(self, train):
        super().__init__(train)
        self.coded_rules = rulec.from_sklearn(self.tree, feature_names=self.names, target="answer")

    def labels(self, column):
        return column.to_numpy(object)

    def coded(self, frame):
        return super().coded(frame[self.names])

    def predict(self, frame):
        return self.tree.predict(self.coded(frame))

    def rules(self):
        """The tree over the table as it is: each test on codes becomes one on categories."""
        model = self.coded_rules.model
        decision = model.decision()

        def decoded(test):
            if test.ref.name not in self.categories:
                return test
            others = -1.0 in test.values
            coded = enumerate(self.categories[test.ref.name].tolist())
            listed = frozenset(each for code, each in coded if (code in test.values) != others)
            return Condition(test.ref, Members(Type.TEXT, listed, others, others))

        rules = [replace(r, conditions=tuple(map(decoded, r.conditions))) for r in decision.rules]
        inputs = [
            Input(each.name, Type.TEXT) if each.name in self.categories else each
            for each in model.inputs
        ]
        decisions = (replace(decision, rules=tuple(rules)),)
        return rulec.RuleSet(replace(model, inputs=tuple(inputs), decisions=decisions))

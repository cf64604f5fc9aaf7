"""The kernels again in plain Python, straight from the textbook, to check them against."""

import math
from collections import Counter
from itertools import combinations, pairwise
from statistics import NormalDist

TIE = 1e-9


def weights_by_class(cases):
    """A case is (row, label, weight)."""
    totals = Counter()
    for _, label, weight in cases:
        totals[label] += weight
    return totals


def weight(cases):
    return sum(each for _, _, each in cases)


def entropy(weights):
    total = sum(weights)
    return -sum(w / total * math.log2(w / total) for w in weights if w > 0)


def impurity(cases, criterion):
    weights = list(weights_by_class(cases).values())
    if criterion == "gini":
        return 1 - sum((w / sum(weights)) ** 2 for w in weights)
    return 1 - max(weights) / sum(weights) if criterion == "error" else entropy(weights)


def gain(parts, criterion, total):
    known = [case for part in parts for case in part]
    after = sum(weight(part) * impurity(part, criterion) for part in parts if part)
    return (weight(known) * impurity(known, criterion) - after) / total


def best_halves_gain(cases, name, criterion):
    """The gain of the best two groups of categories, by trying them all."""
    values = sorted({row[name] for row, _, _ in cases})
    return max(
        gain(
            [[c for c in cases if (c[0][name] in group) == side] for side in (True, False)],
            criterion,
            weight(cases),
        )
        for size in range(1, len(values))
        for group in combinations(values, size)
    )


class Twin:
    """C4.5 with one branch for each category and blended missing values. A tree is a dict."""

    def __init__(self, cases, method):
        self.method, self.total = method, weight(cases)
        self.classes = sorted(weights_by_class(cases))
        self.values = {
            name: sorted({row[name] for row, _, _ in cases} - {None}) for name in cases[0][0]
        }
        self.tree = self.grow(cases)
        if method.prune == "pessimistic":
            self.tree = self.prune(self.collapse(self.tree), cases)

    def ordered(self, name):
        return not isinstance(self.values[name][0], str | bool)

    def branch(self, test, value):
        name, threshold = test
        return self.values[name].index(value) if threshold is None else int(value > threshold)

    def parts(self, test, cases, blend=True):
        name, threshold = test
        parts = [[] for _ in (self.values[name] if threshold is None else "ab")]
        for case in cases:
            if case[0][name] is not None:
                parts[self.branch(test, case[0][name])].append(case)
        shares = [weight(part) / sum(map(weight, parts)) for part in parts] if blend else []
        for part, share in zip(parts, shares, strict=False):
            part += [(r, c, w * share) for r, c, w in cases if r[name] is None and share]
        return parts

    def candidate(self, name, cases):
        """(gain, gain ratio, test), or None."""
        method, total = self.method, weight(cases)
        known = [case for case in cases if case[0][name] is not None]
        least, tests = method.min_cases, [(name, None)]
        if self.ordered(name):
            if method.guards:
                least = max(least, min(25, 0.1 * weight(known) / len(self.classes)))
            tests = [
                (name, max(v for v in self.values[name] if v - low <= high - v))
                for low, high in pairwise(sorted({row[name] for row, _, _ in known}))
            ]
        scored = []
        for test in tests:
            parts = self.parts(test, known, blend=False)
            if sum(weight(part) >= least - TIE for part in parts) >= 2:
                sizes = [*map(weight, parts), total - weight(known)]
                scored.append((gain(parts, method.criterion, total), entropy(sizes), test))
        if not scored:
            return None
        top = max(each[0] for each in scored)
        gained, split, test = next(each for each in scored if each[0] >= top - TIE)
        if method.guards and self.ordered(name):
            gained -= math.log2(len(scored)) / total * method.criterion.startswith("gain")
            if gained <= TIE:
                return None
        return gained, gained / split if method.criterion == "gain-ratio" else gained, test

    def crowded(self, name):
        return not self.ordered(name) and len(self.values[name]) >= 0.3 * self.total

    def grow(self, cases):
        node = {"counts": weights_by_class(cases)}
        if len(node["counts"]) < 2:
            return node
        found = list(filter(None, (self.candidate(name, cases) for name in self.values)))
        floor = TIE if self.method.guards or self.method.criterion == "error" else -1
        if self.method.guards and self.method.criterion == "gain-ratio":
            gains = [gained for gained, _, (name, _) in found if not self.crowded(name)]
            floor = max(floor, sum(gains) / len(gains) - 1e-3) if gains else math.inf
        if found := [each for each in found if each[0] >= floor]:
            top = max(each[1] for each in found)
            node["test"] = next(test for _, merit, test in found if merit >= top - TIE)
            node["children"] = [self.grow(part) for part in self.parts(node["test"], cases)]
        return node

    def collapse(self, node):
        def errors(counts):
            return counts.total() - max(counts.values(), default=0)

        if sum(map(errors, leaf_counts(node))) >= errors(node["counts"]) - 1e-3:
            return {"counts": node["counts"]}
        return node | {"children": [self.collapse(child) for child in node["children"]]}

    def estimate(self, counts):
        cases, confidence = counts.total(), self.method.confidence
        if not cases:
            return 0
        z, errors = NormalDist().inv_cdf(1 - confidence), cases - max(counts.values())

        def upper(errors):
            if errors + 0.5 >= cases:
                return max(cases, errors)
            f = (errors + 0.5) / cases
            root = math.sqrt(f / cases - f * f / cases + z * z / (4 * cases * cases))
            return cases * (f + z * z / (2 * cases) + z * root) / (1 + z * z / cases)

        none = cases * (1 - confidence ** (1 / cases))
        return upper(errors) if errors >= 1 else none + errors * (upper(1) - none)

    def recounted(self, node, cases):
        fresh = node | {"counts": weights_by_class(cases)}
        if "test" in node:
            pairs = zip(node["children"], self.parts(node["test"], cases), strict=True)
            fresh["children"] = [self.recounted(child, part) for child, part in pairs]
        return fresh

    def prune(self, node, cases):
        leaf = {"counts": weights_by_class(cases)}
        if "test" not in node:
            return leaf
        pairs = zip(node["children"], self.parts(node["test"], cases), strict=True)
        node = node | leaf | {"children": [self.prune(child, part) for child, part in pairs]}
        largest = max(reversed(node["children"]), key=lambda c: round(c["counts"].total(), 7))
        as_leaf, as_subtree, as_branch = (
            sum(map(self.estimate, leaf_counts(tree)))
            for tree in (leaf, node, self.recounted(largest, cases))
        )
        if as_leaf <= min(as_subtree, as_branch) + 0.1:
            return leaf
        return self.prune(largest, cases) if as_branch <= as_subtree + 0.1 else node

    def leaves(self, node=None, parent=None):
        """(class, counts) for each leaf, once tests whose branches agree are merged."""
        node = node or self.tree
        counts = node["counts"] or parent["counts"]
        below = [leaf for child in node.get("children", ()) for leaf in self.leaves(child, node)]
        if len({label for label, _ in below}) > 1:
            return below
        top = max(counts.values()) - TIE
        return [(below[0][0] if below else min(c for c in counts if counts[c] >= top), counts)]


def leaf_counts(node):
    if "test" not in node:
        return [node["counts"]]
    return [counts for child in node["children"] for counts in leaf_counts(child)]

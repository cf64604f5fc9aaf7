"""The ways to come by a `RuleSet`."""

from collections.abc import Sequence
from typing import Any

from rulec.api.ruleset import RuleSet, target_name
from rulec.files import FilePath


def learn(data: Any, target: str, **options: Any) -> RuleSet:
    """Learn rules for the column `target` of a file, a data frame or a database table.

    Options are those of `rulec learn`, with `_` for `-`: `compact=True`, `max_rules=10`,
    `exclude=["id"]`, `cost={"fraud:fine": 20}`, `type={"zip": "text"}`. The rows of a Spark
    DataFrame or a DuckDB relation are counted where they are.
    """
    from rulec.api.placing import learn_anywhere
    from rulec.learn.request import checked_request

    if (keep := options.get("keep")) is not None:
        options["keep"] = (keep if isinstance(keep, RuleSet) else load(keep)).model
    request = checked_request(options)
    summary = learn_anywhere(data, target_name(target), request)
    several = len(summary.model.decisions) > 1
    return RuleSet(summary.model, summary.decision if several else None, summary)


def load(path: FilePath, decision: str | None = None) -> RuleSet:
    """Read a rule file, a decision table or a DMN file. No code in it is ever run."""
    from rulec.read.models import load_model

    return RuleSet(load_model(path), decision)


def parse(text: str, decision: str | None = None) -> RuleSet:
    """Read the text of a rule file."""
    from rulec.read.models import notice_impossible
    from rulec.read.rule_text import parse_rules

    model = parse_rules(text)
    notice_impossible(model)
    return RuleSet(model, decision)


def from_sklearn(
    tree: Any, feature_names: Sequence[str] | None = None, target: str = "target"
) -> RuleSet:
    """Rules that answer exactly as a fitted scikit-learn decision tree does."""
    from rulec.read.sklearn_tree import read_sklearn_tree

    return RuleSet(read_sklearn_tree(tree, feature_names, target))

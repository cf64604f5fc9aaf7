"""Opening a model, whatever kind of file holds it."""

from pathlib import Path

from rulec.data.text_files import reading_file, unicode_text
from rulec.data.workbooks import WORKBOOK_SUFFIXES
from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.garbage import collector_paused
from rulec.messages import notice, plural
from rulec.model.decisions import Model
from rulec.model.rules import Ref
from rulec.model.sets import ValueSet
from rulec.read.drafts import Draft
from rulec.read.rule_text import draft_rules, refuse_oversize
from rulec.read.validation.models import validated

_DMN_SUFFIXES = (".dmn", ".xml")
_TEXT_TABLE_SUFFIXES = (".csv", ".tsv")
_MOST_NOTICES = 5


@collector_paused()
def load_model(path: FilePath, *, quiet: bool = False) -> Model:
    """Read a rule file, a decision table or a DMN file, as its suffix says.

    Unless `quiet`, a rule that can never hold gets a notice.
    """
    model = validated(_draft_model(Path(path)))
    if not quiet:
        notice_impossible(model)
    return model


def is_rule_file(path: FilePath) -> bool:
    others = (*_DMN_SUFFIXES, *_TEXT_TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)
    return Path(path).suffix.lower() not in others


def rule_file_text(path: Path) -> str:
    _refuse_oversize_file(path)
    with reading_file(str(path)):
        return unicode_text(path.read_bytes(), str(path))


def _refuse_oversize_file(path: Path) -> None:
    with reading_file(str(path)):
        refuse_oversize(path.stat().st_size, str(path))


def _draft_model(path: Path) -> Draft:
    source, suffix = str(path), path.suffix.lower()
    if suffix == ".md":
        problem = "a Markdown table is only for reading"
        raise RulecError(problem, "keep the model as .rules, .xlsx or .csv", Place(source))
    if is_rule_file(path):
        return draft_rules(rule_file_text(path), source)
    _refuse_oversize_file(path)
    draft = Draft(source)
    # The readers of the rarer kinds are imported late, to keep start-up short.
    if suffix in _DMN_SUFFIXES:
        from rulec.read.dmn.decisions import add_definitions

        with reading_file(source):
            add_definitions(draft, path.read_bytes())
        return draft
    from rulec.read.tables import grids, rules

    if suffix in _TEXT_TABLE_SUFFIXES:
        rules.add_tables(draft, [grids.csv_grid(path)])
    elif suffix in (".xlsx", ".xlsm"):
        rules.add_tables(draft, grids.workbook_grids(path, draft.faults))
    else:
        problem = f"in a {suffix} workbook rulec cannot tell a formula from a value"
        raise RulecError(problem, "save the decision table as .xlsx or .csv", Place(source))
    return draft


def notice_impossible(model: Model) -> None:
    """Point at the test that makes a rule impossible, as in `age < 18 and age > 65`."""
    rules = [rule for decision in model.decisions for rule in decision.rules]
    distinct = {id(test.values): test for rule in rules for test in rule.conditions}
    each_holds = all(test.values & model.possible(test.ref) for test in distinct.values())
    found = []
    for rule in rules:
        if each_holds and len(rule.region) == len(rule.conditions):
            continue
        region: dict[Ref, ValueSet] = {}
        for test in rule.conditions:
            region[test.ref] = test.values & region.get(test.ref, model.possible(test.ref))
            if not region[test.ref]:
                found.append((test.ref, rule.place_of(test)))
                break
    for ref, place in found[:_MOST_NOTICES]:
        problem = f"this rule can never hold: no value of {str(ref)!r} passes its tests"
        notice(str(RulecError(problem, "correct the test, or remove the rule.", place)))
    if len(found) > _MOST_NOTICES:
        more = plural(len(found) - _MOST_NOTICES, "more rule")
        notice(f"{more} can never hold; `rulec check` lists them.")

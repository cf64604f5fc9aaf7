"""Rule text to a model."""

from rulec.errors import Place, RulecError
from rulec.garbage import collector_paused
from rulec.model.decisions import Model
from rulec.model.words import FORMAT
from rulec.read.drafts import (
    DecisionDraft,
    Draft,
    ExampleDraft,
    FormatDraft,
    InputDraft,
    RuleDraft,
)
from rulec.read.syntax.statements import StatementReader
from rulec.read.syntax.words import Text
from rulec.read.validation.models import validated

MAX_MODEL_BYTES = 64 * 2**20


@collector_paused()
def parse_rules(text: str, source: str = "<text>") -> Model:
    """Raises one `RulecError`, or `ManyErrors` with all that the text holds."""
    return validated(draft_rules(text, source))


def draft_rules(text: str, source: str) -> Draft:
    refuse_oversize(len(text), source)
    draft = Draft(source)
    add_statements(draft, Text(text, source))
    return draft


def refuse_oversize(size: int, source: str, limit: int = MAX_MODEL_BYTES) -> None:
    if size > limit:
        raise RulecError(
            f"the model is larger than the limit of {limit >> 20} MB",
            "check that this is the right file, or learn fewer rules with --max-rules",
            Place(source),
        )


def add_statements(draft: Draft, text: Text) -> None:
    decision = None
    for statement in StatementReader(text, draft):
        match statement:
            case RuleDraft() if decision:
                decision.rules.append(statement)
            case RuleDraft() if not draft.faults.errors:
                draft.faults.report(
                    "this rule belongs to no decision",
                    "put a line such as `decision verdict: text` above it",
                    statement.place,
                )
            case DecisionDraft():
                decision = statement
                draft.decisions.append(statement)
            case InputDraft():
                draft.inputs.append(statement)
            case ExampleDraft():
                draft.examples.append(statement)
            case FormatDraft():
                _take_format(draft, statement)


def _take_format(draft: Draft, line: FormatDraft) -> None:
    version, place = line.version
    if isinstance(version, int) and version > FORMAT:
        # Nothing that follows can be judged by this release's grammar.
        raise RulecError(
            f"the file is in format {version}, and this rulec reads up to format {FORMAT}",
            "upgrade rulec",
            place,
        )
    if version != FORMAT:
        draft.faults.report(f"there is no format {version}", f"write `format {FORMAT}`", place)
    elif draft.format or draft.inputs or draft.decisions or draft.examples:
        draft.faults.report("`format` comes once, first", "move it to the top", line.place)
    draft.format = line
    draft.header_comments += (*line.above, *filter(None, [line.beside]))

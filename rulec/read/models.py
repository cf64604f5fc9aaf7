"""Opening a model, whatever kind of file holds it."""

from pathlib import Path

from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.model.decisions import Model
from rulec.read.rule_text import parse_rules


def load_model(path: FilePath, *, quiet: bool = False) -> Model:
    """Read a rule file, decision table or DMN file."""
    try:
        text = Path(path).read_bytes().decode("utf-8-sig")
    except OSError as error:
        problem = f"cannot read the file ({error.strerror})"
        raise RulecError(problem, "check its name", Place(str(path))) from None
    return parse_rules(text, str(path))

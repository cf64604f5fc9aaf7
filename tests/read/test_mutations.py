"""Damaged models get clean errors. RULEC_MUTATIONS sets how many of each kind are tried."""

import csv
import io
import os
import random
import re

import pytest

from rulec.emit.dmn import emit_dmn
from rulec.emit.rule_text import print_model
from rulec.emit.table import emit_table
from rulec.errors import RulecError
from rulec.read.models import load_model
from rulec.read.rule_text import parse_rules
from tests.random_models import random_model

COUNT = int(os.environ.get("RULEC_MUTATIONS", 400))
SCRAPS = [
    *"\"'`\\#(){}[],.:;<>=!-+*&%\n\r\t \0“”≤é²٣\u2028\ufeff🙂",
    *("..", "1e999", "-0", "9" * 30, "9" * 5000, "0.5", "1,5", "1,234", "2027-13-01", "31/01/2027"),
    *("0001-01-01T00:00+09:00", "9999-12-31", r'"\ud800"', '""', "null", "nan", "inf", "not("),
    *(" missing ", " known ", " and ", " or ", " if ", " then ", " otherwise ", " rule ", " true "),
    *(" input ", " decision ", " hit ", " in ", " seen ", " format ", " verdict ", ": text", "<>"),
]


def mutated(rng, text):
    pieces = re.findall(r"\w+|.", text, re.DOTALL) or [""]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(pieces) + 1)
        new = rng.choice(["", rng.choice(SCRAPS), rng.choice(SCRAPS), rng.choice(pieces)])
        pieces[at : at + rng.choice([0, 1, 1, 3])] = [new, ""]
    return "".join(pieces)


def mutated_table(rng, text):
    rows = list(csv.reader(io.StringIO(text, newline="")))
    if rng.random() < 0.4:  # As if typed from scratch.
        rows = [row for row in rows if any(row[1:])]
    for _ in range(rng.choice([1, 1, 3])):
        row = rng.choice(rows)
        column = rng.randrange(len(row))
        row[column] = mutated(rng, rng.choice([row, row, rng.choice(rows)])[column])
    result = io.StringIO()
    csv.writer(result).writerows(rows)
    return result.getvalue()


def mutated_dmn(rng, text):
    """Mostly a value between tags or quotes, so that the XML stays well formed."""
    spot = rng.choice(list(re.finditer(r'(?<=<text>)[^<]*|(?<==")[^"]*|<\w+/?>', text)))
    return text[: spot.start()] + mutated(rng, spot[0]).replace("<", "&lt;") + text[spot.end() :]


KINDS = {
    "rules": (print_model, mutated, {}),
    "csv": (lambda model: emit_table(model, "csv"), mutated_table, {}),
    "dmn": (emit_dmn, mutated_dmn, {"shares": False, "trimmed": False, "awkward_names": False}),
}


@pytest.mark.parametrize("suffix", KINDS)
def test_a_mutated_model_is_refused_cleanly_or_is_a_sound_model(tmp_path, suffix):
    emit, mutate, features = KINDS[suffix]
    path, loaded = tmp_path / f"model.{suffix}", 0
    for seed in range(COUNT):
        rng = random.Random(seed)
        if seed % 20 == 0:
            text = emit(random_model(rng, max_rules=3, max_inputs=3, **features))
        path.write_bytes(mutate(rng, text).encode())
        try:
            model = load_model(path, quiet=True)
        except RulecError as error:
            assert path.name in str(error), seed
            continue
        loaded += 1
        assert parse_rules(print_model(model)) == model, seed
    assert 0 < loaded < COUNT

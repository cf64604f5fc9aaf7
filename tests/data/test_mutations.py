"""Seeded damage to cells and files. RULEC_MUTATIONS sets how many of each, such as 100000."""

import io
import os
import random
from collections import Counter
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulec.data.raw import raw_column
from rulec.data.readers import parse
from rulec.data.sources import open_source
from rulec.errors import RulecError
from rulec.model import cells
from rulec.model.evaluator import CELL_READERS
from rulec.model.types import Type, to_ordinal
from tests.data.reading import saved
from tests.data.test_csv import CLEAN, FORMS, HEADER
from tests.data.test_formats import JSON_LINES, TABLE, TYPED_ROWS, workbook

COUNT = int(os.environ.get("RULEC_MUTATIONS", "4000"))
SEEDS = [
    *(
        "1234.5",
        "-0.25",
        "1e-3",
        "1,234.50",
        "1.234,5",
        "$1,200",
        "1.200",
        "(45.5)",
        "12 %",
        "1 234,5 €",
    ),
    *("9007199254740993", "0", "NA", "inf", "true", "2026-01-31", "2026-01-31T08:30:00.5+01:00"),
    *("12,5", "-1,5e-3", "2/12/2026 2:20:02", "21.02.2026 12:02", "2026/2/22 2:20 PM"),
    *("2026-01-31 08:30", "31/01/2026", "3/4/26 8:30 pm", "31 Jan 2026", "9999-12-31 23:59-01:00"),
]
PIECES = [*"0123456789" * 2, *".,-+eE _:/TZ%$€()'\"\n\t;\0\xa0²٣，．x", "nan", "9" * 30, "\ufeff"]


def mutated(rng, content, pieces):
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        at = rng.randrange(len(content) + 1)
        kept = rng.choice([at, at, at + 1, at + 1, at + rng.randrange(9), len(content)])
        content = (
            content[:at] + rng.choice([*pieces, content[:0], content[at:][:9]]) + content[kept:]
        )
    return content


def one_by_one(cell, type, spelling):
    try:
        value = CELL_READERS[type](cell, spelling)
    except ValueError as error:
        return "ambiguous" if isinstance(error, cells.Ambiguous) else "bad"
    return None if value is None else to_ordinal(value)


def test_columns_read_every_cell_as_the_evaluator_does():
    rng, outcomes = random.Random(7), Counter()
    for _ in range(COUNT // 50):
        seed = rng.choice(SEEDS)
        # Cells that differ only in their digits reach the shortcuts for clean columns.
        texts = [seed.replace("2", str(rng.randrange(10))) + "0" * n for n in range(45)]
        texts = texts[: rng.choice([0, 45])] + [mutated(rng, seed, PIECES) for _ in range(50)]
        texts += [str(number) for number in range(rng.choice([0, 100]))]
        column = raw_column(pa.array(rng.sample(texts, len(texts))))
        for type in (Type.NUMBER, Type.INTEGER, Type.DATE, Type.DATETIME):
            numeric = type in (Type.NUMBER, Type.INTEGER)
            given = rng.choice([None, None, *((".", ",", "?") if numeric else ("dmy", "mdy"))])
            spelling = given or (cells.decimal_mark if numeric else cells.date_order)(texts)
            parsed = parse(column, type, (), given)
            for index, cell in enumerate(column.cells):
                found = None if parsed.blank[index] else parsed.values[index].item()
                found = "bad" if index in parsed.bad else found
                found = "ambiguous" if index in parsed.ambiguous else found
                assert found == one_by_one(cell, type, spelling), (cell, type, spelling)
                outcomes[found if isinstance(found, str | None) else "read"] += 1
        with suppress(RulecError):
            open_source({"x": texts, "y": texts[::-1]}).infer(target="y")["x"].to_list()
    assert len(outcomes) == 4


def test_a_lone_odd_cell_among_plain_numbers_is_read_as_the_evaluator_does():
    rng = random.Random(8)
    plain = [str(number) for number in range(200, 301)]
    for _ in range(COUNT // 4):
        cell = mutated(rng, rng.choice([*SEEDS[:3], "inf", "nan"]), PIECES)
        parsed = parse(raw_column(pa.array([cell, *plain])), Type.NUMBER, (), ".")
        found = "bad" if parsed.bad else None if parsed.blank[0] else parsed.values[0]
        assert found == one_by_one(cell, Type.NUMBER, "."), cell


def _parquet():
    out = io.BytesIO()
    pq.write_table(TABLE, out, compression="none")
    return out.getvalue()


@pytest.mark.parametrize(
    ("kind", "share"), [("csv", 0.2), ("parquet", 0.05), ("xlsx", 0.02), ("jsonl", 0.005)]
)
def test_damaged_files_give_a_table_or_a_clean_error(kind, share, tmp_path):
    originals = {
        "csv": [form if isinstance(form, bytes) else form.encode() for form in FORMS.values()],
        "parquet": [_parquet()],
        "xlsx": [workbook(tmp_path, Members=[HEADER, *TYPED_ROWS]).read_bytes()],
        "jsonl": [JSON_LINES.encode()],
    }[kind]
    pieces = [piece.encode() for piece in (*PIECES, *',,"\r')] + [b"\xff", b"\xc3"]
    types = {name: Type(type) for name, (type, _) in CLEAN.items()}
    rng, outcomes = random.Random(9), Counter()
    for _ in range(int(COUNT * share)):
        path = saved(tmp_path, mutated(rng, rng.choice(originals), pieces), f"t.{kind}")
        try:
            source = open_source(path)
            rows = len(source.infer().to_rows())
            assert sum(batch.raw.num_rows for batch in source.batches(types)) == rows
            outcomes["read"] += 1
        except RulecError as error:
            assert error.fix and "\n" not in str(error)
            outcomes["refused"] += 1
    assert len(outcomes) == 2

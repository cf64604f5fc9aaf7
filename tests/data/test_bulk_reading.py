"""What Arrow reads in bulk is what Python reads a record or a cell at a time."""

import gzip
import random
from datetime import datetime

import pyarrow as pa
import pytest

from rulec.data import csv_arrow, csv_mending
from rulec.data.csv_dialect import find_table
from rulec.data.options import ReadOptions
from rulec.data.raw import raw_column
from rulec.data.readers import parse
from rulec.data.sources import open_source
from rulec.data.timed_cells import TimedCells
from rulec.errors import RulecError
from rulec.model import cells
from rulec.model.types import Type, to_ordinal
from tests.data.reading import described, inferred, saved

SEEDS = 300
CELLS = ["", "a", "é", "12", '"x,y"', '"say ""no"""', '"two\nlines"', '"a\r\nb,c,d\r\ne"', '""']
ODD_CELLS = ['5" disk', '"open', '"shut"late', "\ufeffa", '"\r"']
ODD_LINES = ["", "  ", "A note", "Next,,\nname,size,kind", "name,size,kind", "a,b,c,,", "a,b"]


def untidy_file(dice):
    lines = ["name,size,kind", *["a,1,b"] * 3]
    for _ in range(dice.randrange(120)):
        row = (dice.choice(ODD_CELLS if dice.random() < 0.004 else CELLS) for _ in range(3))
        lines.append(dice.choice(ODD_LINES) if dice.random() < 0.03 else ",".join(row))
    end = dice.choice(["\n", "\r\n", "\r"])
    content = (end.join(lines) + dice.choice(["", end])).encode()
    return gzip.compress(content) if dice.random() < 0.1 else content


def rows_or_error(read, path):
    try:
        return read(path)
    except RulecError as error:
        return str(error)


def by_records(path):
    table = find_table(path, str(path), ReadOptions(separator=",", header_row=1))
    below = (each for each in table.file.records() if each.line > 1)
    return [tuple(each.cells) for each in table.data_records(below, [])]


def in_bulk(path):
    batches = open_source(path, ReadOptions(separator=",", header_row=1)).batches({})
    return [row for each in batches for row in zip(*each.raw.to_pydict().values(), strict=True)]


@pytest.mark.parametrize("block_bytes", [256, 1024, 1 << 20])
def test_untidy_files_wherever_their_pieces_end(block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_arrow, "BLOCK_BYTES", block_bytes)
    for seed in range(SEEDS):
        path = saved(tmp_path, untidy_file(random.Random(seed)))
        assert rows_or_error(in_bulk, path) == rows_or_error(by_records, path), seed


def test_only_the_pieces_around_a_note_are_left_to_python(tmp_path, monkeypatch, notices):
    monkeypatch.setattr(csv_arrow, "BLOCK_BYTES", 1024)
    slowly, records = [], csv_mending.records
    monkeypatch.setattr(
        csv_mending, "records", lambda *given: (slowly.append(it) or it for it in records(*given))
    )
    source = open_source(saved(tmp_path, "x,note,y\n" + '1,"a\nb",c\n' * 2000 + "The end\n"))
    assert [source.infer().rows for _ in range(2)] == [2000, 2000]
    assert 0 < len(slowly) < 40
    assert notices.text.count("not data: 4002.") == 1


def test_skipped_rows_are_told_before_the_error_whose_row_they_shift(tmp_path, notices):
    source = open_source(saved(tmp_path, "x,c,y\n1,a,lo\na note\nx,c,y\nzz,a,lo\n"))
    with pytest.raises(RulecError, match="csv:5: column 'x', row 2"):
        next(source.batches({"x": Type.NUMBER}))
    assert "not data: 3, 4." in notices.text


def test_a_row_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_arrow, "BLOCK_BYTES", 1 << 20)
    rows = "a,b,c,d\n" + "1,2,3,4\n" * 200 + ",".join(["x" * 900_000] * 4) + "\n1,2,3,4\n"
    with pytest.raises(RulecError, match="csv:202: this row is longer than the limit of 1 MB"):
        inferred(saved(tmp_path, rows))


MOMENT_PARTS = [
    ["", " "],
    ["2026-01-31", "1/2/2026", "13.02.26", "2/30/2026", "3 Jan 2026", "May 4, 2026", "0001-01-01"],
    [" ", " ", "T", ", ", "  ", ""],
    ["0", "08", "12", "13", "24", "123"],
    [":00", ":59", ":59", ":60", ":5", ""],
    ["", ":07", ":59.5", ":01,123456789", ":61", ":07."],
    ["", "", " ", " PM", "am", "\u202fAM", "Z", " UTC", "+01:30", " -0800", "：20", " x", "\n"],
]


@pytest.mark.parametrize("order", ["dmy", "mdy"])
@pytest.mark.parametrize("type", [Type.DATE, Type.DATETIME])
def test_moments_in_any_spelling(type, order):
    dice = random.Random(0)
    texts = sorted({"".join(map(dice.choice, MOMENT_PARTS)) for _ in range(8000)})
    parsed = parse(raw_column(pa.array(texts)), type, (), order)
    read, bad = cells.read_date if type is Type.DATE else cells.read_datetime, set(parsed.bad)
    for index, text in enumerate(texts):
        try:
            expected = to_ordinal(read(text, order))
        except ValueError:
            expected = None
        assert (None if index in bad else parsed.values[index]) == expected, text


def test_moments_are_put_together_from_their_parts():
    timed = TimedCells(pa.array(["soon", " 3 Jan 2026, 8:30:15.25 PM +01:00", "1/2/26"]))
    assert timed.found.tolist() == [False, True, False]
    assert timed.moments(None).tolist() == [datetime(2026, 1, 3, 19, 30, 15, 250_000)]


@pytest.mark.parametrize("padding", ["", " \t"])
def test_a_great_many_categories(padding):
    dice = random.Random(0)
    texts = ["".join(dice.choices(f"abcdAé\uffee😀\xa0{padding}", k=5)) for _ in range(3000)]
    texts += ["", None, padding]
    arrow, python = (open_source({"x": each}) for each in (pa.array(texts), texts))
    for read in (lambda source: source.infer(), lambda source: source.read({"x": Type.TEXT})):
        many, singly = read(arrow), read(python)
        assert described(many) == described(singly)
        assert many["x"].categories == singly["x"].categories
        assert many["x"].trimmed == singly["x"].trimmed

"""Flat JSON Lines give the table that the same records give through Python's json module."""

import json
import random
from pathlib import PurePath

import pytest

import reliability as rel
from reliability.readers import flat_lines
from reliability.readers.content import Content
from reliability.readers.records import documents, read_records
from reliability.readers.table import Request

VALUES = [
    *("0", "0.0", "1", "-1", "1.0", "2.50", "0.1", "0.0001", "0.30000000000000004", "-7.25"),
    *("123456789012345", "99999999999999.99", "true", "false", "null", '""', '" a "', '"1.0"'),
    *('"\\u00e9\\n\\"x\\""', '"\u00e9"', '"\\ud83d\\ude00"', '"{\\"a\\": 1}"'),
]
GOOD = '{"item": "q", "rater": "A", "label": 1}\n'


def both(text):
    content = Content("f.jsonl", PurePath("f.jsonl"), text.encode())
    head = flat_lines.first_records(content.data, "f.jsonl")
    flat = flat_lines.read_flat_lines(content, content.data, head, Request())
    return flat, lambda: read_records("f.jsonl", "f", documents(text, "f.jsonl"), Request())


@pytest.mark.parametrize("seed", range(10))
def test_values_and_line_numbers_are_those_of_the_json_module(seed, monkeypatch):
    monkeypatch.setattr(flat_lines, "_BLOCK_BYTES", 400)
    rng = random.Random(seed)
    keys = [json.dumps(key, ensure_ascii=bool(seed % 2)) for key in ("item", "^r.*$", "\u00e9")]
    text = ""
    for line in range(40):
        cells = [f"{key}: {rng.choice(VALUES)}" for key in keys[: rng.randint(1, 3) if line else 3]]
        text += "{" + ", ".join(cells) + "}" + rng.choice(["\n", "\r\n", "\n\n", " \n"])
    flat, general = both(text.rstrip() if seed % 2 else text)
    assert flat.frame.equals(general().frame)
    assert flat.rows.tolist() == general().rows.tolist()


@pytest.mark.parametrize(
    "label",
    ['1, "label": 2', '1, "note": 2', "[1]", "1e-7", "1" * 30, "-0", '"\\ud83d"', "NaN", "1} {"],
)
def test_a_later_line_that_polars_would_read_otherwise_is_not_left_to_it(label, monkeypatch):
    monkeypatch.setattr(flat_lines, "_SAMPLE_BYTES", 50)
    flat, _ = both(GOOD * 5 + GOOD.replace("1}", label + "}"))
    assert flat is None


def test_a_line_of_another_shape_is_found_in_any_block(monkeypatch):
    monkeypatch.setattr(flat_lines, "_SAMPLE_BYTES", 50)
    monkeypatch.setattr(flat_lines, "_BLOCK_BYTES", 100)
    for line in range(3, 30):
        flat, _ = both(GOOD * line + GOOD.replace("1}", '1, "note": 2}') + GOOD * (29 - line))
        assert flat is None


@pytest.mark.parametrize("key", ["", "*", " a "])
def test_an_odd_key_names_the_column_that_the_json_module_would(key):
    flat, general = both(GOOD.replace("rater", key) * 3)
    assert flat.frame.equals(general().frame)


def test_a_key_that_stands_twice_far_down_is_refused(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text(GOOD * 3_000 + GOOD.replace("1}", '1, "label": 0}'))
    with pytest.raises(
        rel.ReliabilityError, match='line 3001: one object has the key "label" twice'
    ):
        rel.read(path)

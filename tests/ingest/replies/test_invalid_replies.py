"""The note on a judge with many invalid replies, and whether its advice works."""

import pytest

import reliability as rel
from reliability.core.errors import naming_flags

PASS_FAIL = ["pass", "fail"] * 10


def notes(ratings):
    return [note for note in ratings.reading.notes if note.code == "many_invalid_replies"]


def read(replies, humans=PASS_FAIL, **options):
    table = {"item": list(range(len(humans))), "Ann": humans, "gpt": replies}
    with naming_flags():
        return rel.read(table, humans="Ann", judges="gpt", **options)


@pytest.mark.parametrize(("invalid", "wanted"), [(0, 0), (1, 0), (2, 1)])
def test_the_note_needs_over_one_reply_in_twenty(invalid, wanted):
    assert len(notes(read(["unsure"] * invalid + PASS_FAIL[invalid:]))) == wanted


def test_a_missing_answer_is_no_reply():
    [note] = notes(read(["unsure", *PASS_FAIL[:9], *["N/A"] * 5, *[None] * 5]))
    assert note.startswith('gpt: 1 of 10 replies (10.0%) gave no usable verdict, such as "unsure".')


@pytest.mark.parametrize(
    ("reply", "advice", "options"),
    [
        (
            '{"why": "Sound.", "check": {"ok": true}}',
            "--verdict-key check.ok",
            {"verdict_key": "check.ok"},
        ),
        ("Acceptable", "--map acceptable=LABEL", {"map": "acceptable=pass"}),
        (
            "It holds up.\nVerdict: good enough",
            "--map 'good enough=LABEL'",
            {"map": "good enough=pass"},
        ),
        ('{"verdict": "great"}', "--map great=LABEL", {"map": "great=pass"}),
        ("0.83", "--threshold", {"threshold": 0.5}),
        (
            "I weighed it all and came to ~pass~ in the end.",
            "--verdict-pattern",
            {"verdict_pattern": r"~(\w+)~"},
        ),
    ],
)
def test_the_flag_fits_the_examples_and_works(reply, advice, options):
    [note] = notes(read([reply] * 20))
    assert advice in note
    assert not notes(read([reply] * 20, **options))


@pytest.mark.parametrize("reply", ["Fine. Rating: [[7]]", "Score: 3/10"])
def test_scores_off_the_scale_call_for_labels(reply):
    humans = [1, 2, 3, 4] * 5
    [note] = notes(read([reply] * 20, humans, labels=[1, 2, 3, 4]))
    assert "--labels" in note
    assert not notes(read([reply] * 20, humans, labels=list(range(1, 11))))


@pytest.mark.parametrize("reply", ["<think>So far, so", "Verdict: [[pa", '{"verdict": "pa'])
def test_no_flag_is_offered_for_replies_that_were_cut_off(reply):
    [note] = notes(read([reply] * 20))
    assert "cut off" in note
    assert "--" not in note


def test_each_judge_has_its_own_note_whatever_the_order_of_the_rows(write):
    rows = [
        f"{i},{label},{label},{'odd' + 'xyz'[i % 3] if i < 6 else label},{'eh' if i < 2 else label}"
        for i, label in enumerate(PASS_FAIL)
    ]
    forward, backward = (
        notes(rel.read(write("a.csv", "\n".join(["item,Ann,J1,J2,J3", *lines])), judges="J*"))
        for lines in (rows, rows[::-1])
    )
    assert [note.partition(" replies")[0] for note in forward] == ["J2: 6 of 20", "J3: 2 of 20"]
    assert forward == backward

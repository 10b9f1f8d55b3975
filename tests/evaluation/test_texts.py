"""`--text` takes several columns, in every command that shows an item's text."""

import polars as pl
import pytest

import reliability as rel

LABELS = pl.DataFrame(
    {
        "item": range(30),
        "prompt": [f"Is this number {i} an even one?" for i in range(30)],
        "the, reply": [None, *(f"It may well be that {i} is." for i in range(1, 30))],
        "A": [0, 1] * 15,
        "B": [1, 0] + [0, 1] * 14,
        "J": [0, 1] * 15,
    }
)
BOTH = "prompt,the\\, reply"


@pytest.mark.parametrize(
    ("command", "roles"), [("study", ["--judges", "J"]), ("compare", []), ("audit", [])]
)
def test_each_text_follows_its_name_and_is_no_rater(cli, write, tmp_path, command, roles):
    labels, sheet = write("labels.csv", LABELS.write_csv()), tmp_path / "sheet.csv"
    run = cli(command, labels, *roles, "--text", BOTH, "--disagreements", sheet, "--format", "json")
    assert run.json["protocol"]["settings"]["text"] == BOTH
    assert pl.read_csv(sheet)["text"].to_list() == [
        "prompt: Is this number 0 an even one?",
        "prompt: Is this number 1 an even one?\n\nthe, reply: It may well be that 1 is.",
    ]


def test_one_text_stands_alone_and_a_wrong_name_is_refused():
    sheet = rel.compare(LABELS, raters="A,B", text=["the, reply"]).to_frame("adjudication")
    assert sheet["text"].to_list() == [None, "It may well be that 1 is."]
    with pytest.raises(rel.ReliabilityError, match='`text`: there is no column "promt"'):
        rel.compare(LABELS, raters="A,B", text="prompt,promt")


def test_spans_have_one_text():
    with pytest.raises(rel.ReliabilityError, match="within one text"):
        rel.compare(rel.dataset("spans_simulated"), spans=True, text="text,item")

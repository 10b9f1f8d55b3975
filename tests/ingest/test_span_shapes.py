"""Spans as tags on tokens, or as lists."""

import polars as pl
import pytest
from helpers import DATA, value
from spans_helpers import codes_of, spans_of

import reliability as rel

FILES = DATA / "cases/files"
TOKENS = [("Ines", "B-PER", "B-PER"), ("Varo", "I-PER", "O"), ("#", "O", "O"), ("id", "O", "B-X")]
SPANS = {("a", 0, 9, "PER", "Ines Varo"), ("b", 0, 4, "PER", "Ines"), ("b", 12, 14, "X", "id")}


def exact(sources, **options):
    return value(rel.compare(sources, **options), "span_f1", variant="exact")


def marked(*sources, **options):
    return {row[1:] for row in spans_of(*sources, spans=True, **options)}


def lines(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("name, f1", [("conll-quote", 0.713), ("conll-rare-tag", 0.710)])
def test_conll(name, f1):
    assert exact(FILES / f"{name}.tsv", spans=True) == pytest.approx(f1, abs=5e-4)


def test_conll_takes_roles():
    options = {"columns": "token,a,b,J", "humans": "a,b", "judges": "J"}
    result = rel.study(FILES / "conll-quote.tsv", spans=True, **options)
    assert 0 < value(result, "span_precision", "J", variant="exact") < 1


@pytest.mark.parametrize("separator", ["\t", " "])
def test_conll_with_a_header_or_in_a_file_per_rater(write, separator):
    body = lines(TOKENS, separator)
    assert marked(write("both.conll", f"word{separator}a{separator}b\n{body}\n{body}")) == SPANS
    own = [lines([(row[0], "NN", row[i]) for row in TOKENS], separator) for i in (1, 2)]
    files = [write(f"{n}.txt", f"-DOCSTART- -X- O\n\n{t}") for n, t in zip("ab", own, strict=True)]
    assert marked(*files) == SPANS


def test_a_rater_called_b_is_no_tag(write):
    path = write("a.tsv", "token\tA\tB\n" + "\n".join([lines(TOKENS, "\t")] * 2))
    assert {span[0] for span in marked(path)} == {"A", "B"}


def test_tags_in_a_wide_or_long_table():
    wide = pl.DataFrame(TOKENS, ["token", "a", "b"], orient="row").with_columns(sentence_id=1)
    long = wide.unpivot(["a", "b"], index=["sentence_id", "token"], variable_name="annotator")
    assert marked(wide) == marked(long) == SPANS


def test_other_schemes_of_tags():
    tags = {"a": ["B-X", "E-X", "S-X", "O"], "b": ["B-X", "L-X", "U-X", "O"]}
    frame = pl.DataFrame({"item": 1, **tags, "c": ["I-X", "I-X", "B-X", "O"]})
    assert exact(frame, spans=True) == 1
    assert "unopened_spans" in codes_of(rel.compare(frame, spans=True))


@pytest.mark.parametrize(
    "line, fault", [("w\tO\tPER", '"PER" is no tag'), ("w\tO", "2 cells"), ("w\tO\t_", "no tag")]
)
def test_faulty_tags(write, line, fault):
    path = write("a.tsv", lines(TOKENS * 3, "\t") + line)
    with pytest.raises(rel.ReliabilityError, match=f"row 13.*{fault}"):
        rel.compare(path, spans=True)


@pytest.mark.parametrize("flag", [{}, {"spans": True}])
def test_lists_of_spans(flag):
    files = sorted((FILES / "doccano-triples").iterdir())
    assert exact(files, **flag) == pytest.approx(0.886, abs=5e-4)


def test_a_column_of_lists_per_rater():
    spans = {"a": [[(0, 2, "X")], [], None], "b": [[(0, 2, "X")], [(1, 2, "X")], [(0, 1, "X")]]}
    assert exact({"item": [1, 2, 3], **spans}) == pytest.approx(2 / 3)
    with pytest.raises(rel.ReliabilityError, match=r'row 2, column "a".*is no span'):
        rel.compare({"item": [1, 2, 3], **spans, "a": [[(0, 2, "X")], [(0, 2)], []]})


def test_spaces_at_a_spans_edge_are_trimmed():
    result = rel.compare(FILES / "span-edge-space.csv", spans=True)
    assert value(result, "span_f1", variant="exact") == 1 and "spans_trimmed" in codes_of(result)

"""What one file says of an item holds in the others."""

import polars as pl
import pytest
from helpers import DATA, labels_of, note_codes, value

import reliability as rel

TWO, FACTS = DATA / "cases/files/exclude-two-files", DATA / "cases/files/item-facts-file"
ROLES = {"humans": "ann,bo", "judges": "judge"}
LONG = "item,rater,label,status\n1,A,x,ok\n1,B,y,ok\n2,B,x,ok\n3,A,y,ok\n"


@pytest.mark.parametrize(
    "files",
    [
        [TWO / "joined.csv"],
        [TWO / "verdicts.csv", TWO / "humans.csv"],
        [FACTS / "labels.csv", FACTS / "facts.csv"],
    ],
)
def test_an_excluded_item_leaves_every_file(files):
    result = rel.compare(files, exclude="topic=spam", **ROLES)
    assert value(result, "krippendorff_alpha") == 1


def test_excluding_a_rater_leaves_their_items_to_others(write):
    files = write("a.csv", LONG), write("J.csv", "id,label\n1,x\n2,x\n3,y\n")
    assert ("2", "J") in labels_of(*files, exclude="rater=B")
    assert {item for item, _ in labels_of(*files, exclude="item=2")} == {"1", "3"}


def test_a_column_on_which_files_differ_speaks_for_its_own_rows(write):
    a = write("A.csv", "item,label,sure\n1,x,no\n2,y,yes\n")
    b = write("B.csv", "item,label,sure\n1,x,yes\n2,y,yes\n")
    assert {*labels_of(a, b, label="label", exclude="sure=no")} == {
        ("1", "B"),
        ("2", "A"),
        ("2", "B"),
    }


def test_an_excluded_item_leaves_both_sets(cli, tmp_path):
    sets, flags = (
        [TWO / "joined.csv", FACTS / "labels.csv"],
        ["--humans", "ann,bo", "--judges", "judge"],
    )
    for old, new in (sets, sets[::-1]):
        assert cli("drift", old, new, *flags, "--exclude", "topic=spam").out.startswith("Stable")
    cli("study", sets[0], *flags, "--output", saved := tmp_path / "saved.json")
    for old in (sets[0], saved):
        run = cli("drift", old, sets[1], *flags, "--exclude", "topik=spam")
        assert run.status == 2 and 'no column "topik"' in run.words


def test_a_rule_that_names_nothing():
    assert "nothing_excluded" in note_codes(TWO / "joined.csv", exclude="topic=spma", **ROLES)
    with pytest.raises(rel.ReliabilityError, match="topik"):
        rel.read(TWO / "joined.csv", exclude="topik=spam", **ROLES)


@pytest.mark.parametrize("roles", [ROLES, {"humans": "ann,bo"}, {}])
@pytest.mark.parametrize("option", [{"by": "topic"}, {"exclude": "topic=spam"}])
def test_a_file_of_facts_gives_what_the_joined_file_does(roles, option):
    result = rel.compare([FACTS / "facts.csv", FACTS / "labels.csv"], **option, **roles)
    joined = pl.read_csv(FACTS / "labels.csv").join(pl.read_csv(FACTS / "facts.csv"), on="item")
    assert result.figures == rel.compare(joined, **option, **roles or ROLES).figures
    assert [source["layout"] for source in result.protocol["inputs"]] == ["wide", "facts"]


def test_a_raters_file_with_a_fact_is_still_read(write):
    files = write("a.csv", "item,topic,A\n1,t,cat\n2,u,dog\n"), write("b.csv", "item,B\n1,x\n2,y\n")
    assert rel.read(*files, by="topic").raters == ("A", "B")


def test_facts_serve_criteria_columns_and_spans(write):
    facts = write("facts.csv", "id,topic\n1,t\n2,u\n9,v\n")
    rows = [(i, r, "xy"[i % 2]) for i in (1, 2) for r in "AB"]
    long = pl.DataFrame(rows, ["item", "rater", "label"], orient="row")
    for labels, options in (
        (long.join(pl.DataFrame({"criterion": ["c", "d"]}), how="cross"), {}),
        (long.with_columns(tone="label", fit="label").drop("label"), {"label": "tone,fit"}),
        (long.with_columns(start=0, end=3), {"spans": True}),
    ):
        result = rel.compare([labels, facts], by="topic", **options)
        groups = " ".join(str(figure["group"]) for figure in result.figures)
        assert "topic=t" in groups and "topic=v" not in groups


def test_faulty_facts(write):
    labels = write("a.csv", LONG)
    with pytest.raises(rel.ReliabilityError, match=r'row 3: item "1" has topic "u".*row 2'):
        rel.read(labels, write("f.csv", "item,topic\n1,t\n1,u\n"), by="topic")
    with pytest.raises(rel.ReliabilityError, match="none of the other files' items"):
        rel.read(labels, write("f.csv", "item,topic\nq1,t\n"), by="topic")
    for option in ({"by": "topic"}, {"exclude": "topic=u"}):
        partial = write("f.csv", "item,topic\n1,t\n2,u\n")
        assert "facts_lacking" in note_codes(labels, partial, **option)

"""Whether a judge still holds."""

import json
from pathlib import Path

import polars as pl
import pytest
from helpers import TOY, TOY_ROLES, figure, two_way, two_way_ratings, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel

CASES = Path(__file__).parents[2] / "data/cases/judges"
CASE_ROLES = "--humans", "human", "--judges", "judge"


def first_line(report):
    return str(report).splitlines()[0]


def test_a_changed_mix_is_not_a_changed_judge():
    result = rel.drift(
        two_way_ratings((4500, 500, 500, 4500)), two_way_ratings((450, 50, 950, 8550), start=10_000)
    )
    assert value(result, "kappa_change", "J") < -0.3
    assert value(result, "kappa_change_from_judge", "J") == approx(0, abs=1e-12)
    assert (result.verdict, result.verdicts[0]["changed"]) == ("inconclusive", ["label mix"])
    assert "mix of labels changed" in first_line(result) and result.exit_status == 3
    assert "again on the old items" in " ".join(str(result).split())


def test_false_passes_that_replace_false_fails_are_a_regression(cli):
    run = cli("drift", CASES / "old.csv", CASES / "new.csv", *CASE_ROLES, "--check")
    assert run.status == 1
    assert first_line(run.out) == "Regressed: judge, as its false-pass rate rose from 0.0% to 33.3%"


def test_a_better_judge_is_called_improved(cli):
    arguments = "drift", CASES / "old.csv", CASES / "better.csv", *CASE_ROLES, "--check"
    run, saved = cli(*arguments), cli(*arguments, "--format", "json").json
    assert (run.status, first_line(run.out)) == (0, "Improved: judge")
    assert (saved["verdict"], saved["verdicts"][0]["improved"]) == ("stable", True)


def test_the_headline_tells_improved_judges_from_stable_ones():
    old = two_way((300, 100, 100, 300)).with_columns(J2="J")
    sides = (rel.read(t, humans="H", judges="J*") for t in (old, old.with_columns(J2="H")))
    assert first_line(rel.drift(*sides)) == "Improved: J2. Stable: J"


def test_a_study_saves_the_humans_votes():
    table = {"item": ["a", "b", "c"], "A": [1, 0, None], "B": [0, 0, None], "J": [1, 0, 1]}
    saved = rel.study(rel.read(table, humans="A,B", judges="J")).to_dict()
    assert saved["scored_items"]["votes"] == [[0, 1], [0, 0], []]
    for damaged in ([[0, 1]], [[0], [2], []], [[0], [-1], []], 3):
        saved["scored_items"]["votes"] = damaged
        with pytest.raises(rel.ReliabilityError, match="not as `study` wrote it"):
            rel.drift(saved, saved)


def test_drift_from_labels_and_from_saved_results(write, cli):
    old, new = two_way((190, 10, 10, 190)), two_way((190, 10, 70, 130))
    files = [write(f"{name}.csv", own.write_csv()) for name, own in (("old", old), ("new", new))]
    flags = "--humans", "H", "--judges", "J"
    saved = [path.with_suffix(".json") for path in files]
    for path, result in zip(files, saved, strict=True):
        cli("study", path, *flags, "--output", result)
    alone = write("alone.csv", new.drop("H").reverse().write_csv())
    for pair in (files, saved, (saved[0], files[1]), (files[0], alone), (saved[0], alone)):
        run = cli("drift", *pair, *flags, "--format", "json", "--check")
        change = cohen_kappa_score(new["H"], new["J"]) - cohen_kappa_score(old["H"], old["J"])
        assert value(run.json, "kappa_change", "J") == approx(change)
        assert value(run.json, "false_fail_rate_change", "J") == approx(0.3)
        assert run.status == 1 and [flip["effect"] for flip in run.json["flips"]] == ["worse"] * 60
    backwards = cli("drift", alone, files[0], *flags, "--format", "json").json
    assert value(backwards, "kappa_change", "J") == approx(-change)
    assert cli("drift", saved[0], saved[0], "--check").status == 0
    assert cli("drift", TOY, TOY, *TOY_ROLES, "--check").status == 3


def test_drift_names_the_group_that_moved():
    old = two_way((200, 0, 0, 200)).with_columns(topic=pl.col("item") % 4)
    new = old.with_columns(J=pl.when(pl.col("item") % 8 == 0).then(1 - pl.col("J")).otherwise("J"))
    result = rel.drift(*(rel.read(own, humans="H", judges="J", by="topic") for own in (old, new)))
    assert [own["group"] for own in result.groups if own["moved"]] == ["topic=0"]


def test_drift_refuses_what_does_not_match(write, cli):
    saved = cli("study", TOY, *TOY_ROLES, "--format", "json").json
    old = write("old.json", json.dumps(saved))
    for content, message in (
        (json.dumps(saved | {"schema": 99}), 'schema "99"'),
        (json.dumps(saved | {"scored_items": {}}), "not as `study` wrote it"),
        (json.dumps(saved | {"command": "audit"}), 'result of "audit"'),
        (json.dumps(saved).replace('"J3"', '"J4"'), "The judges differ"),
        (json.dumps(saved).replace('["0", "1"]', '["b", "1"]'), "The scales differ"),
    ):
        run = cli("drift", old, write("new.json", content))
        assert run.status == 2 and message in run.err


GOOD, ROLES = two_way((360, 40, 40, 360)), ("--humans", "H", "--judges", "J")


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (pl.col("J") * 0.3 + 0.5, ("--threshold", "0.7")),
        (pl.col("J").replace_strict({0: "no good", 1: "good"}), ("--map", "good=1,no good=0")),
        (pl.when(pl.col("item") % 5 == 0).then(pl.lit("?")).otherwise("J"), ("--invalid", "drop")),
        (pl.when(pl.col("item") % 5 > 0).then("J"), ("--missing", "as:0")),
    ],
)
def test_labels_are_read_and_scored_as_their_saved_baseline_was(write, cli, answer, flags):
    data = GOOD.with_columns(J=answer, topic=pl.col("item") % 40, tries=pl.col("item") % 2)
    labels = write("labels.csv", data.write_csv())
    study = cli("study", labels, *ROLES, *flags, "--cluster", "topic", "--format", "json")
    for again in (data, data.drop("H", "topic"), data.with_columns(pl.col("item") + 1_000)):
        files = write("saved.json", study.out), write("new.csv", again.write_csv())
        result = cli("drift", *files, "--format", "json").json
        assert value(result, "kappa_change", "J") == approx(0, abs=1e-12)
        assert result["protocol"]["clusters"] == 40 and not result["flips"]


def test_a_judge_that_skips_its_hard_items_is_not_stable():
    skipping = GOOD.with_columns(pl.when(pl.col("J") == pl.col("H")).then("J"))
    result = rel.drift(*(rel.read(own, humans="H", judges="J") for own in (GOOD, skipping)))
    assert value(result, "kappa_change", "J") == approx(0)
    assert value(result, "unanswered_share_change", "J") == approx(0.1)
    assert result.verdict == "inconclusive" and "cannot be called stable" in str(result)


def test_a_rerun_on_some_items_is_compared_on_those():
    some = rel.read(GOOD.gather_every(2).drop("H"), judges="J")
    result = rel.drift(rel.read(GOOD, humans="H", judges="J"), some)
    assert (result.verdict, figure(result, "old_kappa", "J")["n"]) == ("inconclusive", 400)


def test_files_without_ids_are_not_paired_by_row(write, cli):
    bare = GOOD.drop("item")
    old, new = write("old.csv", bare.write_csv()), write("new.csv", bare.reverse().write_csv())
    result = cli("drift", old, new, *ROLES, "--format", "json").json
    assert result["verdicts"][0]["shared_items"] == 0 and not result["flips"]
    alone = write("alone.csv", bare.drop("H").write_csv())
    assert "never on row order" in cli("drift", old, alone, *ROLES).err


def test_a_label_that_one_reference_lacks_is_set_aside():
    rare = pl.DataFrame({"item": [900, 901], "H": [2, 2], "J": [2, 0]}, GOOD.schema)
    new = two_way((300, 100, 100, 300), start=1_000)
    sides = pl.concat([GOOD, rare]), new
    result = rel.drift(*(rel.read(own, humans="H", judges="J", labels="0,1,2") for own in sides))
    assert value(result, "kappa_change_from_judge", "J") == approx(0.5 - 0.8)
    assert (result.verdict, result.verdicts[0]["labels_left_out"]) == ("regressed", ["2"])


def test_clusters_on_one_side_alone_are_a_warning():
    old = rel.read(GOOD.with_columns(q=pl.col("item") % 20), humans="H", judges="J", cluster="q")
    result = rel.drift(old, two_way_ratings((90, 10, 10, 90), start=1_000))
    assert any("200 items counted as independent" in own for own in result.warnings)

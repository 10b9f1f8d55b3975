"""An audit and a study of a coding sheet: each rater on each variable."""

import numpy as np
import polars as pl
import pytest
from helpers import markdown_rows
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel

SHEET = rel.dataset("sheet_simulated")
GOLD = {"gold": "G", "judges": "J*", "min_kappa": 0.6}


def answers(wrong, size=200):
    """Labels that alternate, with the first `wrong` flipped: kappa is 1 - 2 * wrong / size."""
    return (np.arange(size) % 2) ^ (np.arange(size) < wrong)


def sheet(size=200, **raters):
    """Each rater's numbers of wrong answers on the variables a, b and so on. G has none."""
    raters["G"] = [0] * len(next(iter(raters.values())))
    return pl.concat(
        pl.DataFrame(
            {"item": range(size), "rater": rater}
            | {name: answers(n, size) for name, n in zip("abcdef", wrong, strict=False)}
        )
        for rater, wrong in raters.items()
    )


def as_criteria(table):
    return table.unpivot(index=["item", "rater"], variable_name="criterion", value_name="label")


def test_an_audit_names_who_is_at_fault_on_what(tmp_path):
    result = rel.audit(SHEET, label="*", level={"urgency": "ordinal"})
    planted = {("cy", "tone"), ("model", "urgency")}
    assert {(flag["rater"], flag["variable"]) for flag in result.flags} == planted
    statuses = {row["rater"]: row["status"] == "flagged" for row in result.annotators}
    assert statuses == {"ann": False, "bo": False, "cy": True, "model": True}
    assert "flags on tone, urgency" in str(result).splitlines()[0]
    result.save_variables(tmp_path / "t.csv")
    flagged = pl.read_csv(tmp_path / "t.csv").filter(status="flagged")
    assert set(flagged["rater", "variable"].rows()) == planted


def test_the_variables_share_the_false_discovery_rate():
    table = pl.read_csv(SHEET)
    q = min(flag["q"] for flag in rel.audit(table, label="tone").flags)
    for fdr, flagged in ((1.5 * q, False), (2.5 * q, True)):
        assert bool(rel.audit(table, label="tone,topic", fdr=fdr).flags) == flagged


def test_a_study_scores_each_variable_on_its_own_scale(cli, tmp_path):
    flags = "--label", "topic,urgency", "--level", "urgency=ordinal", "--gold", "ann"
    flags += "--judges", "model", "--min-kappa", "0.6", "--check"
    run = cli("study", SHEET, *flags, "--format", "json", "--variables", tmp_path / "t.md")
    table = pl.read_csv(SHEET)
    for row, weights in zip(run.json["variables"], (None, "quadratic"), strict=True):
        labels = (table.filter(rater=rater)[row["variable"]] for rater in ("ann", "model"))
        assert row["judges"][0]["kappa"] == approx(cohen_kappa_score(*labels, weights=weights))
    assert (run.status, run.json["pick"]) == (1, None)
    assert ["urgency", "model"] in [row[:2] for row in markdown_rows(tmp_path / "t.md")]


@pytest.mark.parametrize(
    ("judges", "pick", "status"),
    [
        ({"J1": (4, 4)}, "J1", 0),
        ({"J1": (4, 90)}, None, 1),
        ({"J1": (0, 90), "J2": (90, 0)}, None, 1),
        ({"J1": (0, 0, 90), "J2": (10, 10, 10)}, "J2", 0),
        ({"J1": (0, 0, 30), "J2": (20, 20, 0)}, "J1", 0),
        ({"J1": (0, 30), "J2": (20, 0)}, "J2", 0),
    ],
)
def test_the_pick_is_admitted_everywhere_and_best_most_often(judges, pick, status):
    result = rel.study(sheet(**judges), label="*", gate="floor", **GOLD)
    assert (result.pick, result.exit_status) == (pick, status)


@pytest.mark.parametrize(("wrong", "standing"), [(4, "confirmed"), (38, "provisional")])
def test_a_pick_is_confirmed_only_on_every_variable(wrong, standing):
    assert rel.study(sheet(J=(4, wrong)), label="*", **GOLD).standing == standing


def test_a_variable_that_the_judge_skipped_leaves_the_study_open():
    table = sheet(J=(4, 4)).with_columns(b=pl.when(rater="G").then("b"))
    result = rel.study(table, label="a,b", **GOLD)
    assert (result.pick, result.exit_status) == (None, 3)
    assert "in doubt on b" in str(result).splitlines()[0]


@pytest.mark.parametrize(("wrong", "holds"), [(4, True), (44, None), (90, False)])
def test_a_criterion_overturns_a_pooled_pick_only_on_evidence(wrong, holds):
    result = rel.study(as_criteria(sheet(J=(0, 0, wrong))), gate="floor", **GOLD)
    assert (result.pick, result.variables[2]["pick_holds"]) == ("J", holds)
    assert result.variables[2]["judges"][0]["admitted"] == (holds is True)
    overturned = holds is False
    assert (result.exit_status, result.standing) == (
        (3, "provisional") if overturned else (0, "confirmed")
    )
    assert ("not admitted on c" in str(result).splitlines()[0]) == overturned


def test_a_criterion_on_which_the_pick_fails_the_human_level_test():
    table = sheet(J=(0, 0, 0, 0, 0, 60), H=[20] * 6)
    default = rel.study(as_criteria(table), humans="G,H", judges="J")
    assert (default.pick, default.outcome, default.verdicts[0]["vetoed_on"]) == (
        None,
        "fail",
        ["f"],
    )
    result = rel.study(as_criteria(table), humans="G,H", judges="J", gate="floor")
    assert (result.pick, result.exit_status) == ("J", 3)
    assert [row["pick_holds"] for row in result.variables] == [True] * 5 + [False]


def test_drift_refuses_a_study_of_several_variables(tmp_path):
    rel.study(sheet(J=(4, 4)), label="*", **GOLD).save(path := tmp_path / "study.json")
    with pytest.raises(rel.ReliabilityError, match="several variables"):
        rel.drift(path, path)


@pytest.mark.parametrize("command", ["compare", "audit", "study"])
@pytest.mark.parametrize("layout", ["columns", "criteria"])
def test_every_format_shows_the_variables(command, layout):
    table = sheet(40, J=(2, 18), H=(4, 4)).rename({"b": "<i>zed"})
    source, options = (table, {"label": "*"}) if layout == "columns" else (as_criteria(table), {})
    roles = {"humans": "G,H", "judges": "J"} if command == "study" else {}
    result = getattr(rel, command)(source, **options, **roles)
    for format in ("text", "markdown", "latex", "json", "csv", "html"):
        assert "zed" in result.render(format)
    assert "<i>zed" not in result.render("html")
    assert "zed" in result.render("text", brief=True)


@pytest.mark.parametrize("given", [{"price": "J1=1,J2=2,J3=3"}, {"jury": "all=J1,J2,J3"}])
def test_options_for_one_scale_are_refused_by_name(given):
    table = sheet(40, J1=(2, 2), J2=(2, 4), J3=(4, 2))
    with pytest.raises(rel.ReliabilityError, match=f"{next(iter(given))}.* several variables"):
        rel.study(table, label="a,b", **GOLD, **given)

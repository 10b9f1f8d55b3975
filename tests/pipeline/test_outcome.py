"""The first line, the next step, the JSON and the status all tell of one outcome."""

import numpy as np
import polars as pl
import pytest
from helpers import TOY, TOY_ROLES, noisy, two_way, two_way_ratings
from hypothesis import given, settings
from hypothesis import strategies as st
from patterns import one_human, studied

import reliability as rel

STATUS = {"pass": 0, "fail": 1, "undecided": 3}
# How a first line starts, and how the next step does, for a pass and for a fail.
FIRST_WORDS = {
    "study": {"pass": ("Pick: ",), "fail": ("No pick: ",)},
    "drift": {"pass": ("Stable: ", "Improved: "), "fail": ("Regressed: ",)},
}
GO_AHEAD = ("use ", "weigh the caveats, then use ", "carry on", "report ")
STOP = ("keep humans", "do not rely on the new run")


def require_one_story(result):
    first, step = str(result).splitlines()[0], " ".join(str(result).split()).split("Next: ")[1]
    assert result.to_dict()["outcome"] == result.outcome
    assert result.exit_status == STATUS[result.outcome]
    assert first.startswith("Undecided: ") == (result.outcome == "undecided"), first
    for outcome, starts in FIRST_WORDS.get(result.command, {}).items():
        assert first.startswith(starts) == (result.outcome == outcome), first
    if result.command != "rank" or result.outcome != "pass":  # a close race may ask for more
        assert step.startswith(GO_AHEAD) == (result.outcome == "pass"), (first, step)
    assert not step.startswith(STOP) or result.outcome == "fail", (first, step)
    assert "label more" not in step.partition(".")[0] or result.outcome != "fail", (first, step)


@st.composite
def panels(draw):
    """A wide table of humans H and judges J, of any quality and with gaps."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    size, classes = draw(st.sampled_from([12, 60, 400])), draw(st.sampled_from([2, 2, 3]))
    truth, table = rng.integers(0, classes, size), {"item": np.arange(size)}
    names = np.array([*["fail", "pass", "partly"][:classes], None])
    for role, most in (("H", 3), ("J", 2)):
        for number in range(draw(st.integers(1, most))):
            accuracy = draw(st.sampled_from([0.95, 0.95, 0.9, 0.8, 0.5]))
            absent = rng.random(size) < draw(st.sampled_from([0, 0, 0, 0.05, 0.4]))
            codes = noisy(rng, truth, accuracy, 1, classes)[:, 0].astype(int)
            table[f"{role}{number}"] = names[np.where(absent, -1, codes)].tolist()
    return pl.DataFrame(table)


GATES = st.sampled_from(["evidence"] * 3 + ["floor", "human-level", "confirmed"])
ROLES = {"humans": "H*", "judges": "J*"}


@settings(max_examples=80)
@given(panels(), GATES, st.sampled_from([{}, {}, {"min_kappa": 0.5}, {"min_recall": 0.8}]))
def test_a_study_tells_one_story(table, gate, bars):
    result = rel.study(table, gate=gate, **ROLES, **bars)
    require_one_story(result)
    if gate == "evidence":
        assert (result.outcome == "pass") == (result.standing == "confirmed")
        assert (result.outcome == "fail") == all(v["outcome"] == "fail" for v in result.verdicts)


@settings(max_examples=25)
@given(panels(), GATES, st.booleans())
def test_a_sheet_tells_one_story(table, gate, as_criteria):
    long = table.unpivot(index="item", variable_name="rater", value_name="a")
    sheet = long.with_columns(b=pl.col("a").reverse().over("rater"))
    if as_criteria:
        sheet = sheet.unpivot(
            index=["item", "rater"], variable_name="criterion", value_name="label"
        )
    require_one_story(rel.study(sheet, label=None if as_criteria else "a,b", gate=gate, **ROLES))


@given(panels(), st.sampled_from(["J0", "H0"]), st.sampled_from([1, 1, 2]))
def test_a_drift_check_tells_one_story(table, answers, step):
    new = table.select("item", J0=answers).gather_every(step)
    old = rel.study(table.select("item", "^H.*$", "J0"), **ROLES)
    require_one_story(rel.drift(old, new))


def test_a_corrected_rate_passes_unless_a_doubt_stands(cli, tmp_path):
    for more, status in (((400, 600), 0), ((50, 950), 3)):
        require_one_story(rel.correct(two_way_ratings((70, 10, 10, 110), more)))
        two_way((70, 10, 10, 110), more).write_csv(path := tmp_path / "labels.csv")
        assert cli("correct", path, "--humans", "H", "--judges", "J", "--check").status == status


def test_a_ranking_passes_only_if_humans_corrected_it(cli):
    judged, labelled = map(rel.dataset, ("leaderboard_simulated", "leaderboard_sample_simulated"))
    options = {"judges": "judge", "system": "system", "cluster": "prompt"}
    results = rel.rank(judged, **options), rel.rank([judged, labelled], humans="sim*", **options)
    assert [result.outcome for result in results] == ["undecided", "pass"]
    for result in results:
        require_one_story(result)
    assert cli("rank", judged, "--judges", "judge", "--check").status == 3


def test_labels_that_may_be_misread_fail_no_judge():
    rng = np.random.default_rng(0)
    scores = rng.integers(1, 10, 300)
    table = {"H0": scores, "H1": scores, "J": (scores + rng.choice([-1, 1], 300)).clip(1, 9)}
    assert rel.study(table, level="nominal", **ROLES).outcome == "fail"
    assert rel.study(table, gate="floor", **ROLES).outcome == "fail"
    unsaid = rel.study(table, **ROLES)
    require_one_story(unsaid)
    assert unsaid.outcome == "undecided" and "Next: settle the doubt" in str(unsaid)


def test_require_raises_with_the_first_screen_unless_it_passes(cli):
    assert studied(one_human(2)).require() is None
    for result in (studied(one_human(45)), rel.study(TOY, humans="A,B,C")):
        with pytest.raises(AssertionError) as raised:
            result.require()
        assert str(raised.value) == result.render(brief=True)
    assert cli("study", TOY, *TOY_ROLES, "--format", "json").json["outcome"] == "undecided"


def test_require_stops_a_judge_that_answers_nothing():
    old = two_way((100, 5, 5, 100))
    dead = old.select("item", J=pl.when(pl.col("item") < 3).then("J"))
    with pytest.raises(AssertionError, match="unanswered"):
        rel.drift(rel.study(old, humans="H", judges="J"), dead).require()


def test_an_analysis_without_a_verdict_cannot_be_required():
    with pytest.raises(rel.ReliabilityError, match="gives no verdict"):
        rel.compare(TOY).require()

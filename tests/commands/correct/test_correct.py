"""The pass rate that the humans would have given."""

import numpy as np
import polars as pl
import pytest
from helpers import DATA, figure, two_way, two_way_ratings, value
from pytest import approx
from scipy import stats

import reliability as rel

DEPLOYED = rel.dataset("deployment_simulated")
ROLES = "--humans", "sim_*", "--judges", "judge", "--cluster", "question"


def test_the_corrections_meet_their_definitions():
    data = two_way((30, 10, 6, 54), (500, 400))
    y, near, far = (
        data["H"][:100].to_numpy(),
        data["J"][:100].to_numpy(),
        data["J"][100:].to_numpy(),
    )
    weight = np.cov(y, near, ddof=0)[0, 1] / ((1 + 100 / 900) * data["J"].var())
    result = rel.correct(two_way_ratings((30, 10, 6, 54), (500, 400)))
    assert value(result, "corrected_pass_rate", "J", variant="ppi") == approx(
        y.mean() + weight * (far.mean() - near.mean())
    )
    variance = np.var(y - weight * near) / 100 + weight**2 * far.var() / 900
    alike = rel.correct(two_way_ratings((30, 10, 6, 54), (324, 576)))
    assert figure(alike, "corrected_pass_rate", "J", variant="ppi")["se"] == approx(
        variance**0.5, rel=0.02
    )
    assert value(result, "corrected_pass_rate", "J", variant="rogan-gladen") == approx(
        (4 / 9 - 0.25) / (0.9 - 0.25)
    )
    assert "may be no random sample" in result.warnings[0]


def test_the_judged_sets_own_error_widens_the_interval():
    few, many = (
        rel.correct(two_way_ratings((900, 50, 50, 900), (n, n)), method="rogan-gladen")
        for n in (25, 25_000)
    )
    assert few.high - few.low > 2 * 1.96 * (0.25 / 50) ** 0.5 > 5 * (many.high - many.low)


def codes(result):
    return {note.code for note in result.caveats}


def test_only_rogan_gladen_refuses_a_judge_at_chance():
    chance = two_way_ratings((26, 24, 24, 26), (50, 50))
    with pytest.raises(rel.ReliabilityError, match="no better than chance"):
        rel.correct(chance, method="rogan-gladen")
    for method in ("ppi", "stratified"):
        result = rel.correct(chance, method=method)
        assert result.estimate == approx(0.5) and codes(result) == {"judge_adds_little"}
        assert value(result, "corrected_pass_rate", "J", variant="rogan-gladen") is None


def test_a_handful_of_labels_is_refused():
    with pytest.raises(rel.ReliabilityError, match="fewer than 10"):
        rel.correct(two_way_ratings((1, 1, 1, 3), (50, 50)))


def test_the_judge_that_best_tells_passes_from_fails_leads():
    data = two_way((30, 10, 6, 54), (80, 120)).with_columns(A=pl.col("item") % 2)
    result = rel.correct(rel.read(data, humans="H", judges="A,J"))
    assert (result.judge, result.refused) == ("J", [])


@pytest.mark.parametrize("method", ["ppi", "stratified"])
def test_thirty_labels_that_all_pass_get_an_answer(method):
    result = rel.correct(two_way_ratings((0, 0, 0, 30), (40, 930)), method=method)
    assert (result.estimate, result.high) == (1, 1)
    assert result.low == approx(stats.binomtest(30, 30).proportion_ci().low, abs=0.03)
    assert codes(result) - {"unsampled_verdict"} == {"one_sided_calibration"}
    assert ("unsampled_verdict" in codes(result)) == (method == "stratified")


def test_the_stratified_interval_is_near_that_of_jeffreys_draws():
    result = rel.correct(two_way_ratings((80, 40, 20, 60), (1_500, 300)), method="stratified")
    shapes = [(400.5, 1_600.5), (60.5, 40.5), (20.5, 80.5)]
    share, passed, failed = (np.random.default_rng(a).beta(*s, 10**5) for a, s in enumerate(shapes))
    limits = np.quantile(share * passed + (1 - share) * failed, [0.025, 0.975])
    assert [result.low, result.high] == approx(limits, abs=0.005)


def test_a_common_verdict_without_labels_leaves_the_stratified_rate_undefined():
    result = rel.correct(two_way_ratings((30, 0, 10, 0), (100, 900)), method="stratified")
    assert result.estimate is None and "unsampled_verdict" in codes(result)


def test_a_sample_drawn_by_verdict(cli):
    call = "correct", DATA / "cases/judges/stratified.csv", "--humans", "human", "--judges", "judge"
    result = cli(*call, "--method", "stratified", "--format", "json").json
    assert result["estimate"] == approx(0.8 * 0.2 + 0.2 * 0.6)
    assert "--drawn-by verdict gives 28.0%" in cli(*call).words


def test_sets_that_differ_leave_the_rate_open_and_name_both_causes():
    ratings = two_way_ratings((30, 10, 6, 54), (500, 400))
    result = rel.correct(ratings)
    (warning,) = (note for note in result.caveats if note.code == "sets_differ")
    assert f"drawn_by='verdict' gives {0.536 * 6 / 36 + 0.464 * 54 / 64:.1%}" in warning
    assert f"drawn_by='label' gives {(4 / 9 - 0.25) / 0.65:.1%}" in warning
    assert result.sets_differ and result.outcome == "undecided"
    assert rel.correct(ratings, method="stratified").outcome == "pass"
    assert not rel.correct(two_way_ratings((30, 10, 6, 54), (324, 576))).sets_differ


def test_a_judge_that_passes_none_of_the_judged_set_leaves_room_for_some():
    result = rel.correct(two_way_ratings((100, 0, 0, 100), (50, 0)), method="rogan-gladen")
    assert result.low == 0 and 1 - 0.05 ** (1 / 50) <= result.high < 0.09


def test_every_way_to_give_the_two_sets(write, cli):
    whole = pl.read_csv(DEPLOYED)
    small = write("small.csv", whole.drop_nulls().write_csv())
    columns = "item", "question", "answer", "system", "judge"
    everything = write("all.csv", whole.select(columns).write_csv())
    rest = write("rest.csv", whole.filter(pl.col("sim_1").is_null()).select(columns).write_csv())
    humans = write("humans.csv", whole.drop_nulls().drop("judge").write_csv())
    gaps = whole.drop_nulls().with_columns(pl.when(pl.int_range(pl.len()) > 99).then("judge"))
    flags = *ROLES, "--by", "system", "--response", "answer", "--format", "json"
    wanted = cli("correct", DEPLOYED, *flags).json
    for files in (
        (small, rest),
        (small, everything),
        (small, "--judged", rest),
        (small, "--judged", everything),
        (humans, "--judged", everything),
        (write("gaps.csv", gaps.write_csv()), "--judged", everything),
    ):
        found = cli("correct", *files, *flags, "--drawn-by", "random").json["figures"]
        for key in ("estimate", "low"):
            assert [f[key] for f in found] == approx([f[key] for f in wanted["figures"]])
    answers = (
        whole.filter(pl.col("sim_1").is_null(), system="x").group_by("answer").agg(pl.min("judge"))
    )
    assert value(wanted, "pass_rate", "judge", unit="response", group="system=x") == approx(
        answers["judge"].mean()
    )


def test_a_system_without_calibration_needs_the_other_assumption():
    data = two_way((30, 10, 6, 54), (100, 100)).with_columns(system=pl.col("H").is_null())
    both = rel.read(data, humans="H", judges="J", by="system")
    assert value(rel.correct(both), "corrected_pass_rate", "J", group="system=true") is None
    carried = rel.correct(both, method="rogan-gladen")
    assert value(carried, "corrected_pass_rate", "J", group="system=true") == approx(0.25 / 0.65)


def two_files(write, calibration, judged):
    paths = write("small.csv", calibration.write_csv()), write("large.csv", judged.write_csv())
    return paths[0], "--judged", paths[1], "--humans", "H", "--judges", "J"


SMALL, LARGE = two_way((30, 10, 6, 54)), two_way((0, 0, 0, 0), (80, 120), 100).drop("H")


def test_responses_of_two_sets_are_not_merged_by_their_ids(write, cli):
    numbered = (own.with_columns(answer=pl.col("item") % 50) for own in (SMALL, LARGE))
    run = cli("correct", *two_files(write, *numbered), "--response", "answer")
    assert run.status == 2 and "is in both sets, with different items" in run.err


def test_a_side_column_of_the_judged_set_is_no_rater(write, cli):
    files = two_files(write, SMALL, LARGE.with_columns(tries=pl.col("item") % 4))
    result = cli("correct", *files, "--format", "json").json
    assert result["sets"] == {"calibration": 100, "judged": 200}
    assert value(result, "pass_rate", "J") == approx(0.6)


def test_groups_may_be_known_only_in_the_judged_set(write, cli):
    files = two_files(write, SMALL, LARGE.with_columns(system=pl.col("item") % 2))
    result = cli("correct", *files, "--by", "system", "--method", "rogan-gladen", "--format=json")
    assert {f["group"] for f in result.json["figures"]} == {None, "system=0", "system=1"}
    found = value(result.json, "corrected_pass_rate", "J", group="system=1")
    assert found == approx((0.6 - 0.25) / 0.65)
    assert 'no column "sytsem"' in cli("correct", *files, "--by", "sytsem").err


def test_invalid_answers_in_one_set_alone_are_a_warning(write, cli):
    broken = pl.when(pl.col("item") % 4 == 0).then(pl.lit("timeout")).otherwise("J").alias("J")
    for small, biased in ((SMALL, True), (SMALL.with_columns(broken), False)):
        run = cli("correct", *two_files(write, small, LARGE.with_columns(broken)))
        assert ("which biases this figure" in run.words) == biased


def test_no_corrected_rate_lies_outside_0_and_1():
    for method in ("ppi", "rogan-gladen"):
        result = rel.correct(two_way_ratings((20, 0, 20, 160), (0, 4_000)), method=method)
        assert all(0 <= f[k] <= 1 for f in result.figures for k in ("estimate", "low") if f[k])
    # The judge passes 10% of the judged set, though it passes 40% even of true fails.
    impossible = rel.correct(
        two_way_ratings((600, 400, 50, 950), (900, 100)), method="rogan-gladen"
    )
    assert impossible.estimate is None and "outside 0 to 100%" in " ".join(str(impossible).split())


def test_dropped_ties_join_neither_set():
    data = two_way((30, 10, 6, 54), (100, 100))
    data = data.with_columns(G=pl.when(pl.col("item") < 10).then(1 - pl.col("H")).otherwise("H"))
    result = rel.correct(rel.read(data, humans="G,H", judges="J"), ties="drop")
    assert result.sets == {"calibration": 90, "judged": 200}
    assert any("the humans tied: 10 items" in own for own in result.warnings)

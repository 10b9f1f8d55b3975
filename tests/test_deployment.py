"""plan, correct, drift, repeated runs and the alt-test."""

import csv
import json

import numpy as np
import polars as pl
import pytest
from helpers import TOY, TOY_ROLES, figure, markdown_rows, noisy, study_of, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel

DEPLOYED = rel.dataset("deployment_simulated")
ROLES = "--humans", "sim_*", "--judges", "judge", "--cluster", "question"


def table(cells, more=(0, 0), start=0):
    """Counts of (human, judge) = 00, 01, 10, 11, then of the judge's fails and passes alone."""
    kinds = [(0, 0), (0, 1), (1, 0), (1, 1), (None, 0), (None, 1)]
    rows = [kind for kind, n in zip(kinds, (*cells, *more), strict=True) for _ in range(n)]
    return pl.DataFrame(rows, {"H": pl.Int8, "J": pl.Int8}, orient="row").with_row_index(
        "item", start
    )


def ratings(*arguments, **keywords):
    return rel.read(table(*arguments, **keywords), humans="H", judges="J")


def test_plan_follows_the_textbook_variance_on_independent_items():
    from statsmodels.stats.inter_rater import cohens_kappa

    cells = (3000, 1000, 1000, 5000)
    variance = cohens_kappa(np.reshape(cells, (2, 2))).var_kappa * sum(cells)
    assert rel.plan(ratings(cells), width=0.05).questions == approx(
        variance * (1.96 / 0.025) ** 2, rel=0.01
    )


def test_plan_grows_with_what_is_asked():
    result = rel.plan(rubric_length=5, responses=2, panel=2)
    sizes = {(own["goal"], own["target"]): own["questions"] for own in result.plans}
    assert 3 < sizes["margin", 0.05] / sizes["margin", 0.1] <= 4
    assert (result.items, result.labels) == (10 * result.questions, 20 * result.questions)


def test_an_inconclusive_study_says_what_would_settle_it():
    rng = np.random.default_rng(3)
    labels = noisy(rng, rng.integers(0, 2, 60), 0.9, 4)
    small = study_of(labels[:, :3], labels[:, 3])
    more = small.to_settle[0]["more_items"]
    assert f"Roughly {more:,} more items" in " ".join(str(small).split())
    labels = np.tile(labels, (more // 60 + 2, 1))
    assert study_of(labels[:, :3], labels[:, 3]).verdicts[0]["human_level"] != "inconclusive"


def test_the_corrections_meet_their_definitions():
    data = table((30, 10, 6, 54), (500, 400))
    y, near, far = (
        data["H"][:100].to_numpy(),
        data["J"][:100].to_numpy(),
        data["J"][100:].to_numpy(),
    )
    weight = np.cov(y, near, ddof=0)[0, 1] / ((1 + 100 / 900) * data["J"].var())
    result = rel.correct(ratings((30, 10, 6, 54), (500, 400)))
    assert result.estimate == approx(y.mean() + weight * (far.mean() - near.mean()))
    variance = np.var(y - weight * near) / 100 + weight**2 * far.var() / 900
    alike = rel.correct(ratings((30, 10, 6, 54), (324, 576)))
    assert figure(alike, "corrected_pass_rate", "J", variant="ppi")["se"] == approx(
        variance**0.5, rel=0.02
    )
    assert value(result, "corrected_pass_rate", "J", variant="rogan-gladen") == approx(
        (4 / 9 - 0.25) / (0.9 - 0.25)
    )
    assert "does not look like a random sample" in result.warnings[0]


def test_the_judged_sets_own_error_widens_the_interval():
    few, many = (
        rel.correct(ratings((900, 50, 50, 900), (n, n)), method="rogan-gladen")
        for n in (25, 25_000)
    )
    assert few.high - few.low > 2 * 1.96 * (0.25 / 50) ** 0.5 > 5 * (many.high - many.low)


def test_a_judge_at_chance_is_refused():
    with pytest.raises(rel.ReliabilityError, match="no better than chance"):
        rel.correct(ratings((26, 24, 24, 26), (50, 50)))


def test_every_way_to_give_the_two_sets(write, cli):
    whole = pl.read_csv(DEPLOYED)
    small = write("small.csv", whole.drop_nulls().write_csv())
    columns = "item", "question", "answer", "system", "judge"
    everything = write("all.csv", whole.select(columns).write_csv())
    rest = write("rest.csv", whole.filter(pl.col("sim_1").is_null()).select(columns).write_csv())
    flags = *ROLES, "--by", "system", "--response", "answer", "--format", "json"
    wanted = cli("correct", DEPLOYED, *flags).json
    for files in (
        (small, rest),
        (small, everything),
        (small, "--judged", rest),
        (small, "--judged", everything),
    ):
        found = cli("correct", *files, *flags).json["figures"]
        for key in ("estimate", "low"):
            assert [f[key] for f in found] == approx([f[key] for f in wanted["figures"]])
    answers = (
        whole.filter(pl.col("sim_1").is_null(), system="x").group_by("answer").agg(pl.min("judge"))
    )
    assert value(wanted, "pass_rate", "judge", unit="response", group="system=x") == approx(
        answers["judge"].mean()
    )


def test_a_system_without_calibration_needs_the_other_assumption():
    data = table((30, 10, 6, 54), (100, 100)).with_columns(system=pl.col("H").is_null())
    both = rel.read(data, humans="H", judges="J", by="system")
    assert value(rel.correct(both), "corrected_pass_rate", "J", group="system=true") is None
    carried = rel.correct(both, method="rogan-gladen")
    assert value(carried, "corrected_pass_rate", "J", group="system=true") == approx(0.25 / 0.65)


def test_a_changed_mix_is_not_a_changed_judge():
    result = rel.drift(ratings((4500, 500, 500, 4500)), ratings((450, 50, 950, 8550), start=10_000))
    assert value(result, "kappa_change", "J") < -0.3
    assert value(result, "kappa_change_from_judge", "J") == approx(0, abs=1e-12)
    assert (result.verdict, result.verdicts[0]["changed"]) == ("stable", ["label mix"])


def test_drift_from_labels_and_from_saved_results(write, cli):
    old, new = table((190, 10, 10, 190)), table((190, 10, 70, 130))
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
    assert cli("drift", saved[0], saved[0], "--check").status == 0
    assert cli("drift", TOY, TOY, *TOY_ROLES, "--check").status == 3


def test_drift_names_the_group_that_moved():
    old = table((200, 0, 0, 200)).with_columns(topic=pl.col("item") % 4)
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


def test_repeated_runs_of_a_judge():
    truth = np.arange(300) % 2
    # Each run errs on its own tenth of the items, so their majority is always right.
    runs = [{"item": range(300), "J": truth ^ (np.arange(300) // 2 % 10 == k)} for k in range(3)]
    both = rel.read(
        {"item": range(300), "H": truth}, *runs, humans="H", judges="J", repeats="first"
    )
    result = rel.study(both)
    assert value(result, "flip_rate", "J") == approx(0.3)
    assert value(result, "self_agreement", "J") == approx(0.8)
    assert (value(result, "single_run_kappa", "J"), value(result, "majority_kappa", "J")) == approx(
        (0.8, 1)
    )
    assert result.repeats[0]["majority_helps"] and "+0.200" in str(result)


def test_the_alt_test_gives_the_published_rows(shared, cli):
    folder = shared / "data/alttest-mtbench"
    result = cli(
        "study", folder / "labels.csv", "--alt-test", "--epsilon", "0.2", "--format", "json"
    ).json
    published = [row for row in markdown_rows(folder / "SOURCE.md") if row[-1] == "fail"]
    assert len(published) == 6
    for judge, *printed, _ in published:
        assert [
            f"{value(result, s, judge):.2f}" for s in ("winning_rate", "advantage_probability")
        ] == printed
    ours = {(own["judge"], h["human"]): h["p"] for own in result["alt_test"] for h in own["humans"]}
    with (folder / "computed_per_human.csv").open() as file:
        assert ours == approx(
            {(row["judge"], row["human"]): float(row["p"]) for row in csv.DictReader(file)}
        )


def test_the_alt_test_needs_thirty_items_per_human():
    humans = np.tile([[1.0, 1, 2], [3, 4, 4]], (20, 1))
    humans[29:, 2], humans[30:, 1] = np.nan, np.nan
    result = study_of(humans, humans[:, 0], scale={"level": "ordinal"}, alt_test=True)
    assert [own["n"] for own in result.alt_test[0]["humans"]] == [30, 30]
    # The second human ties on odd items, and is nearer the others on none.
    assert result.alt_test[0]["humans"][1]["human_better"] == 0
    with pytest.raises(rel.ReliabilityError, match="30 items"):
        study_of(humans[:29], humans[:29, 0], alt_test=True)

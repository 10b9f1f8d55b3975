"""How many labels to buy."""

import numpy as np
import polars as pl
import pytest
from helpers import TOY, TOY_ROLES, noisy, study_of, two_way_ratings
from pytest import approx
from scipy import stats

import reliability as rel
from reliability.commands.plan.simulation import CLUSTERINGS, Model


def test_plan_follows_the_textbook_variance_on_independent_items():
    from statsmodels.stats.inter_rater import cohens_kappa

    cells = (3000, 1000, 1000, 5000)
    variance = cohens_kappa(np.reshape(cells, (2, 2))).var_kappa * sum(cells)
    variance *= 9_999 / stats.chi2.ppf(0.2, 9_999)
    assert rel.plan(two_way_ratings(cells), width=0.05).questions == approx(
        variance * (1.96 / 0.025) ** 2, rel=0.01
    )


@pytest.mark.parametrize("sizes", [[40] * 10, [150] * 2 + [20] * 8])
def test_a_pilots_variance_is_raised_to_its_upper_limit(sizes):
    rng = np.random.default_rng(0)
    question = np.repeat(np.arange(10), sizes)
    accuracy = np.linspace(0.6, 1, 10)[question, None]
    human, judge = noisy(rng, rng.integers(0, 2, len(question)), accuracy, 2).T
    pilot = rel.combine(rel.HumanAdapter(human), rel.JudgeAdapter(judge), clusters=question)
    freedom = sum(sizes) ** 2 / np.square(sizes).sum() - 1
    variance = 10 * rel.cohen_kappa(human, judge, clusters=question).se ** 2
    variance *= freedom / stats.chi2.ppf(0.2, freedom)
    assert rel.plan(pilot, width=0.02).questions == approx(variance * (1.96 / 0.01) ** 2, rel=0.01)


def test_the_simulated_judge_errs_as_often_as_a_human_but_in_clusters():
    model = Model()
    draw = model.draw(np.random.default_rng(0), 5_000, 2, judges=1)
    wrong = model.labels(draw) != (draw.truth > model.cut)[:, None]
    judge, human = (np.bincount(draw.question, errors) for errors in wrong.T)
    assert judge.mean() == approx(human.mean(), rel=0.04) and judge.var() > 1.07 * human.var()


def test_a_plan_without_a_pilot_allows_for_the_judges_clustered_errors(monkeypatch):
    planned = rel.plan(margin=0.02).questions
    usual = CLUSTERINGS["moderate"]
    alike = usual._replace(judge_error_variance=usual.error_variance)
    monkeypatch.setitem(CLUSTERINGS, "moderate", alike)
    assert planned > 1.1 * rel.plan(margin=0.02).questions


def test_plan_grows_with_what_is_asked():
    result = rel.plan(rubric_length=5, responses=2, panel=2)
    sizes = {(own["goal"], own["target"]): own["questions"] for own in result.plans}
    assert 3 < sizes["margin", 0.05] / sizes["margin", 0.1] <= 4
    assert (result.items, result.labels) == (10 * result.questions, 20 * result.questions)


def test_an_inconclusive_study_says_what_would_settle_it():
    rng = np.random.default_rng(3)
    labels = noisy(rng, rng.integers(0, 2, 60), 0.9, 4)
    small = study_of(labels[:, :2], labels[:, 3])
    more = small.to_settle[0]["more_items"]
    assert f"If the gap is as estimated, roughly {more:,} more items" in " ".join(
        str(small).split()
    )
    labels = np.tile(labels, (more // 60 + 2, 1))
    assert study_of(labels[:, :2], labels[:, 3]).verdicts[0]["human_level"] != "inconclusive"


def test_a_pilot_that_cannot_serve_says_why(write, cli):
    saved = write("saved.json", cli("study", TOY, *TOY_ROLES, "--format", "json").out)
    assert "is a saved result" in cli("plan", saved).err
    humans = write("humans.csv", pl.read_csv(TOY).select("item", "A", "B", "C").write_csv())
    assert "--pass-rate and --kappa" in cli("plan", humans, "--humans", "A,B,C").err


def test_labels_are_items_times_humans():
    pilot = rel.read(
        rel.dataset("deployment_simulated"), humans="sim*", judges="judge", cluster="question"
    )
    for plan in (rel.plan(pilot), rel.plan(pass_rate=0.68, kappa=0.7, rubric_length=7.58)):
        assert [size["labels"] for size in plan.plans] == [3 * size["items"] for size in plan.plans]


def chance_to_be_shown(trials, recall, bar):
    """By SciPy's Wilson interval, at the critical value of Student's t."""
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, trials - 1)) - 1
    hits = np.arange(trials + 1)
    shown = [stats.binomtest(k, trials).proportion_ci(level, "wilson").low > bar for k in hits]
    return stats.binom.pmf(hits, trials, recall) @ shown


@pytest.mark.parametrize(("recall", "bar"), [(0.9, 0.7), (0.97, 0.9)])
def test_a_plan_for_recall_gives_both_classes_the_power(recall, bar):
    result = rel.plan(statistic="recall", recall=recall, min_recall=bar)
    each = result.classes[0]["items"]
    assert result.items == 2 * each
    assert chance_to_be_shown(each, recall, bar) ** 2 >= 0.8
    assert chance_to_be_shown(each - 1, recall, bar) ** 2 < 0.8


def test_each_class_is_planned_for_its_own_bar():
    result = rel.plan(recall=0.95, min_recall="pass=0.85,fail=0.7")
    for row, bar in zip(result.classes, (0.7, 0.85), strict=True):
        assert chance_to_be_shown(row["items"], 0.95, bar) ** 2 >= 0.8
        assert chance_to_be_shown(row["items"] - 1, 0.95, bar) ** 2 < 0.8


def test_the_rarer_class_sets_the_size_and_clusters_raise_it():
    even, skewed = (rel.plan(statistic="recall", pass_rate=rate) for rate in (0.5, 0.9))
    assert skewed.items == approx(5 * even.items, abs=1)
    assert rel.plan(statistic="recall", rubric_length=8).items > 1.05 * even.items


def test_a_plan_for_the_width_of_a_recall_follows_the_textbook():
    result = rel.plan(two_way_ratings((8000, 2000, 500, 9500)), statistic="recall", width=0.05)
    expected = [p * (1 - p) * (1.96 / 0.025) ** 2 for p in (0.8, 0.95)]
    assert [row["items"] for row in result.classes] == approx(expected, rel=0.06)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"min_recall": "good=0.8"}, "good"),
        ({"statistic": "recall", "panel": 2}, "plays no part in"),
        ({"statistic": "recall", "min_recall": 0.95}, "No study of a feasible size"),
    ],
)
def test_a_plan_for_recall_refuses_what_it_cannot_use(options, said):
    with pytest.raises(rel.ReliabilityError, match=said):
        rel.plan(**options)


def pilot(humans=2, shared=200):
    """The second judge is the better. Only `shared` items have more than one human."""
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 200)
    people = noisy(rng, truth, 0.9, humans)
    people[shared:, 1:] = np.nan
    judges = np.column_stack([noisy(rng, truth, accuracy, 1) for accuracy in (0.7, 0.9)])
    return rel.combine(rel.HumanAdapter(people), rel.JudgeAdapter(judges))


def test_the_plan_is_for_the_best_judge():
    labels = pilot()
    assert rel.plan(labels).pilot["judge"] == labels.raters[-1]


@pytest.mark.parametrize(
    ("humans", "shared", "width", "goal"),
    [
        (2, 200, None, ("margin", 0.1)),
        (2, 200, 0.3, ("width", 0.3)),
        (2, 2, None, ("width", 0.2)),
        (1, 200, None, ("width", 0.2)),
    ],
)
def test_the_goal_is_the_human_level_test_if_the_pilot_can_size_it(humans, shared, width, goal):
    plan = rel.plan(pilot(humans, shared), width=width, margin=0.1)
    assert (plan.goal, plan.target) == goal


@pytest.mark.parametrize(("width", "rough"), [(0.2, False), (1.5, True)])
def test_a_plan_for_under_ten_questions_is_called_rough(width, rough):
    plan = rel.plan(pilot(), width=width)
    assert (plan.questions < 10) == ("few_clusters" in {n.code for n in plan.caveats}) == rough

"""Ordinary ways to organise annotators, under which an honest one must not be accused."""

import numpy as np
import polars as pl
import pytest
from helpers import noisy

import reliability as rel

pytestmark = pytest.mark.parametrize("seed", range(3))


def audited(matrix, timed=False, **reading):
    item, rater = np.nonzero(~np.isnan(matrix))
    table = {"item": item, "rater": [f"a{who}" for who in rater], "label": matrix[item, rater]}
    if timed:
        table["when"], reading["time"] = item, "when"
    return rel.audit(rel.read(pl.DataFrame(table), **reading))


def flagged(result):
    return {flag["rater"] for flag in result.flags}


def thinned(rng, matrix, per_item):
    return np.where(rng.random(matrix.shape).argsort(axis=1) < per_item, matrix, np.nan)


def in_teams(matrix, size):
    items, raters = matrix.shape
    team = np.arange(items)[:, None] % (raters // size)
    return np.where(team == np.arange(raters) // size, matrix, np.nan)


@pytest.mark.parametrize(("raters", "team"), [(3, 3), (4, 4), (15, 3)])
def test_one_annotators_drift_is_not_blamed_on_their_colleagues(seed, raters, team):
    rng = np.random.default_rng(seed)
    matrix = noisy(rng, rng.integers(0, 2, 3000), 0.93, raters)
    matrix[1500:, 0] = 1
    result = audited(in_teams(matrix, team), timed=True)
    assert flagged(result) == {"a0"}
    assert "drifts over time" in result.annotators[0]["reasons"]


def test_a_harder_batch_is_a_warning_about_the_pool(seed):
    rng = np.random.default_rng(seed)
    halves = [noisy(rng, rng.integers(0, 2, 1500), accuracy, 12) for accuracy in (0.95, 0.75)]
    result = audited(thinned(rng, np.vstack(halves), 2), timed=True)
    assert result.flags == [] and any("agree less" in own for own in result.warnings)


def test_on_a_fine_scale_those_who_do_not_round_are_not_unskilled(seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.uniform(0, 30, (600, 1)) + rng.normal(0, 1.5, (600, 12))).clip(0, 30).round()
    matrix[:, 3:] = (matrix[:, 3:] / 5).round() * 5
    matrix[:, -1] = rng.integers(0, 7, 600) * 5
    assert flagged(audited(thinned(rng, matrix, 4), level="interval")) == {"a11"}


def test_a_point_too_high_is_lenient_and_not_swapped(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(1, 5, (600, 1)) + rng.normal(0, 0.3, (600, 12))
    matrix[:, 0] += 1
    result = audited(thinned(rng, matrix.round().clip(1, 5), 4), level="ordinal")
    assert [(flag["rater"], flag["reason"]) for flag in result.flags] == [("a0", "lenient")]


def test_someone_who_only_breaks_ties_is_not_accused(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, 2000)
    matrix = thinned(rng, noisy(rng, truth, 0.88, 10), 2)
    senior = np.where(np.nansum(matrix, axis=1) == 1, truth, np.nan)
    result = audited(np.column_stack([matrix, senior]))
    (note,) = (note for note in result.caveats if note.code == "tie_breaker")
    assert result.flags == [] and note.startswith("a10 ")


def test_a_queue_of_one_class_keeps_its_annotators_and_its_labels(seed):
    rng = np.random.default_rng(seed)
    matrix = np.full((1400, 24), np.nan)
    matrix[:1000, :20] = thinned(rng, noisy(rng, rng.integers(0, 3, 1000), 0.9, 20, 3), 3)
    matrix[1000:, 20:] = thinned(rng, noisy(rng, np.ones(400, int), 0.9, 4, 3), 3)
    result = audited(matrix)
    queue = [own["label"] for own in result.consensus if int(own["item"]) >= 1000]
    assert result.flags == [] and queue.count("1") > 0.9 * 400  # better than one annotator
    assert any("items of a20, a21, a22, a23 nearly all" in own for own in result.warnings)


def test_a_lone_dissent_is_no_fault(seed):
    matrix = np.ones((50, 4))
    matrix[7, seed] = 0
    result = audited(matrix)
    assert result.flags == [] and result.annotators[seed]["skill"] is None


def test_a_fixed_partner_is_not_blamed(seed):
    rng = np.random.default_rng(seed)
    matrix = noisy(rng, rng.integers(0, 2, 2000), 0.92, 20)
    matrix[:, 0], matrix[:, 2] = 1, 1 - matrix[:, 2]
    result = audited(in_teams(matrix, 2))
    assert flagged(result) == {"a0"}
    assert any("which of the two is wrong: a2 and a3." in own for own in result.warnings)


def test_one_reviewer_who_checks_everyone_is_enough(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, 3000)
    matrix = noisy(rng, truth, 0.92, 10)
    matrix[:, 0] = rng.integers(0, 2, 3000)
    reviewed = np.column_stack([thinned(rng, matrix, 1), noisy(rng, truth, 0.95, 1)])
    assert flagged(audited(reviewed)) == {"a0"}


def test_a_guesser_among_three_is_found(seed):
    rng = np.random.default_rng(seed)
    matrix = noisy(rng, rng.integers(0, 2, 300), 0.9, 3)
    matrix[:, 0] = rng.integers(0, 2, 300)
    assert flagged(audited(matrix)) == {"a0"}


def test_someone_who_never_meets_their_side_makes_no_camp(seed, monkeypatch):
    """The poor annotator a0 only ever works with a1 and a2, who are put on the other side."""
    rng = np.random.default_rng(seed)
    matrix = noisy(rng, rng.integers(0, 2, 3000), 0.93, 15)
    matrix[1500:, 0] = 1
    side = np.isin(np.arange(15), [1, 2, 4, 6, 7, 8])
    monkeypatch.setattr("reliability.commands.audit.camps.candidate_groups", lambda *_: [side])
    assert flagged(audited(in_teams(matrix, 3), timed=True)) == {"a0"}

"""Whom an annotator is set against, and what is concluded of the whole pool. All simulated."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from helpers import noisy
from pytest import approx

import reliability as rel
from reliability.commands.audit import camps, caveats, conclusions, run, screening
from reliability.commands.audit.annotator_labels import AnnotatorLabels, with_others
from reliability.commands.audit.consensus import models_for
from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.signals import Mean
from reliability.core.scale import Scale
from reliability.core.weights import weights_for
from reliability.pipeline.figures import Figures

TRUTH = np.arange(60) % 2
ACTUAL = np.column_stack([TRUTH] * 4)
WITH_CONSTANT = np.column_stack([ACTUAL, np.ones(60, int)])


def table(matrix, **columns):
    raters = {f"r{i}": labels for i, labels in enumerate(np.asarray(matrix, float).T)}
    return pl.DataFrame(raters | columns).fill_nan(None).with_row_index("item")


def audited(matrix, columns=None, **options):
    return rel.audit(table(matrix, **columns or {}), raters="r*", **options)


def pool_of(*arguments, **options):
    with patch.object(run, "conclude", wraps=run.conclude) as conclude:
        audited(*arguments, **options)
    return conclude.call_args.args[0]


def test_a_part_of_an_annotators_labels_keeps_its_items_and_times():
    own = AnnotatorLabels(0, TRUTH[:3], np.ones((3, 2)), item=np.arange(3), time=np.arange(3.0))
    part = own.where(np.array([True, False, True]))
    assert part.item.tolist() == part.time.tolist() == [0, 2]


def test_agreement_with_the_others_counts_each_copy_of_a_row():
    scale = Scale(("a", "b"))
    others = np.array([[2.0, 0], [2, 0]])
    own = AnnotatorLabels(0, np.array([0, 1]), others, frequency_weights=np.array([3.0, 1]))
    assert with_others(own, scale, weights_for(scale, None))[0] == approx(0.75)


def test_a_careful_minority_is_found_without_being_alike():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 300)
    strict = truth * (rng.random(300) > 0.5)
    matrix = np.column_stack([noisy(rng, truth, 0.93, 5), noisy(rng, strict, 0.93, 3)])
    found = camps.find_camps(pool_of(matrix), [])[0]
    assert sorted(np.flatnonzero(camp).tolist() for camp in found) == [[0, 1, 2, 3, 4], [5, 6, 7]]


def test_camps_are_sought_and_tested_on_whole_clusters():
    place = camps._shuffled(pool_of(ACTUAL, {"q": np.arange(60) // 5}, cluster="q"))
    assert sorted(place.reshape(12, 5).tolist()) == [[k] * 5 for k in range(12)]


@pytest.mark.parametrize(
    ("items", "share", "usual", "queue"),
    [
        (300, 0.99, 0.5, True),
        (30, 0.99, 0.5, False),
        (300, 0.5, 0.5, False),
        (300, 0.99, 0.95, False),
    ],
)
def test_a_queue_is_many_items_of_one_class_unlike_the_pools(items, share, usual, queue):
    pool = SimpleNamespace(
        votes=np.array([[usual, 1 - usual]]),
        labels=SimpleNamespace(rater=np.zeros(items, int)),
        ratings=SimpleNamespace(raters=["a"]),
    )
    own = SimpleNamespace(constant=SimpleNamespace(other=share, codes=(0,)))
    assert bool(list(caveats._queue_caveats(pool, screening.Screening({0: own})))) == queue


@pytest.mark.parametrize(
    ("late", "se", "noted"), [(0.7, 0.01, True), (0.8, 0.01, False), (0.7, 0.2, False)]
)
def test_a_pool_declines_by_15_points_and_beyond_chance(late, se, noted, monkeypatch):
    monkeypatch.setattr(caveats, "_queue_caveats", lambda *_: ())
    own = SimpleNamespace(decline=Mean(0, se, 100, annotator=late, other=0.9))
    findings = SimpleNamespace(screening=screening.Screening({0: own}), alike=[], disputes=[])
    pool = SimpleNamespace(ratings=SimpleNamespace(raters=["a"]))
    notes = caveats.finding_caveats(pool, findings, {})
    assert [note.code for note in notes] == ["pool_declines"] * noted


def concluded(pool):
    return conclusions.conclude(
        pool, lambda: screening.rescreen(pool, screening.Screening()), fdr=0.05, text=None
    )


def with_lower_limits(monkeypatch, everyone, unflagged):
    """Of alpha's interval: for all five annotators, and for fewer."""

    def alpha(sample, votes, scale):
        low = everyone if votes.sum(axis=1).max() == 5 else unflagged
        return SimpleNamespace(estimate=lambda: SimpleNamespace(low=low))

    monkeypatch.setattr(conclusions, "krippendorff", alpha)


@pytest.mark.parametrize(
    ("everyone", "unflagged", "at_chance"),
    [(0.019, 0.09, True), (0.021, 0.09, False), (0.019, 0.11, False)],
)
def test_when_a_pool_is_at_chance(everyone, unflagged, at_chance, monkeypatch):
    with_lower_limits(monkeypatch, everyone, unflagged)
    assert [flag["rater"] for flag in audited(WITH_CONSTANT).flags] == ([] if at_chance else ["r4"])


def test_a_pool_with_camps_is_not_at_chance_and_an_unrelated_group_is_still_tested(monkeypatch):
    pool, side = pool_of(WITH_CONSTANT), np.array([0, 0, 1, 1, 2])
    with_lower_limits(monkeypatch, 0, 0)
    monkeypatch.setattr(conclusions, "_groups", lambda _: ([], ([side == 0, side == 1], side == 2)))
    found = concluded(pool)
    assert not found.at_chance and sorted(found.screening.compared) == [0, 1, 2, 3, 4]


def test_the_examples_show_their_text():
    texts = {"passage": [f"passage {i}" for i in range(60)]}
    (flag,) = audited(WITH_CONSTANT, texts, text="passage").flags
    first = flag["examples"][0]
    assert first["text"] == f"passage {first['item']}"


def test_the_agreement_without_the_flagged_is_given_if_some_are():
    def unflagged(matrix):
        figures = audited(matrix).figures
        return [
            f["estimate"]
            for f in figures
            if f["versus"] == run.UNFLAGGED and f["statistic"] == "krippendorff_alpha"
        ]

    assert (unflagged(WITH_CONSTANT), unflagged(ACTUAL)) == ([approx(1)], [])


def test_a_small_pool_gets_all_three_models_and_no_note_on_its_unanimous_votes():
    assert models_for(pool_of(ACTUAL)) == ["dawid_skene", "bwa", "ebcc"]
    assert "unanimity_overruled" not in {note["code"] for note in audited(ACTUAL).notes}


def with_mistakes(pool, mistaken):
    """As if the model had found that the first few annotators nearly always err."""
    wrong = np.where(np.arange(pool.labels.shape[1]) < mistaken, 0.95, 0.05)[:, None, None]
    confusion = np.where(np.eye(2), 1 - wrong, wrong)
    return replace(pool, fit=replace(pool.fit, confusion=confusion))


@pytest.mark.parametrize(("raters", "mistaken", "peers"), [(4, 1, 3), (3, 1, 3), (7, 3, 7)])
def test_the_mistaken_do_not_make_items_look_hard_unless_they_are_many(raters, mistaken, peers):
    sound, votes = with_mistakes(
        pool_of(np.column_stack([TRUTH] * raters)), mistaken
    ).reliable_peers
    assert sound.tolist() == [False] * (raters - peers) + [True] * peers
    assert votes.tolist() == (peers * np.eye(2)[TRUTH]).tolist()


@pytest.mark.parametrize(("absent", "agreement"), [(0, 1), (40, 20 / 3 / 60)])
def test_all_the_others_show_how_hard_items_are_if_sound_pairs_are_few(absent, agreement):
    """r0 opposes everyone. Where r1 is absent, r3 has only one sound colleague."""
    matrix = np.column_stack(
        [1 - TRUTH, np.where(np.arange(60) < absent, np.nan, TRUTH), TRUTH, TRUTH]
    )
    pool = with_mistakes(pool_of(matrix), 1)
    found = screening.against_others(pool, pool.annotator(3))
    assert found.skill.peers.value == approx((agreement - 0.5) / (1 - 0.5))


@pytest.mark.parametrize(("level", "tested"), [("nominal", False), ("interval", True)])
def test_two_colleagues_who_differ_give_a_verdict_only_on_a_graded_scale(level, tested):
    labels = np.arange(60) % 3
    pool = pool_of(np.column_stack([labels, labels, (labels + 1) % 3]), level=level)
    assert (screening.against_others(pool, pool.annotator(0)) is not None) == tested


def test_an_even_split_goes_to_the_commoner_class_of_its_own_island():
    island = np.array([[0, 0]] * 50 + [[1, 1]] * 8 + [[0, 1], [1, 0]])
    matrix = np.full((120, 4), np.nan)
    matrix[:60, :2], matrix[60:, 2:] = island, 1 - island
    assert pool_of(matrix).fit.evidence.argmax(axis=0)[[58, 59, 118, 119]].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("items", "kept"), [(199_992, True), (199_993, False)])
def test_ebcc_is_left_out_above_the_manuals_size(items, kept):
    """Classes x (items + annotators x classes) may be 400,000."""
    pool = SimpleNamespace(labels=SimpleNamespace(shape=(items, 4)), votes=np.ones((1, 2)))
    assert ("ebcc" in models_for(pool)) == kept


def test_with_everyone_flagged_there_is_no_agreement_among_the_rest():
    figures, ratings = Figures(), rel.read(table(ACTUAL))
    run._add_unflagged(
        figures, ratings, [{"rater": name} for name in ratings.raters], AuditOptions()
    )
    assert not figures.rows

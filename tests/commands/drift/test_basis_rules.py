"""When the mix has changed, and which items and classes are compared. All simulated."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from helpers import two_way, two_way_ratings
from pytest import approx

import reliability as rel
from reliability.commands.drift.basis import Basis, mix_changed
from reliability.commands.drift.change import Classes
from reliability.core.scale import Scale


class Share(NamedTuple):
    """A new share has the p of its change."""

    value: float
    p: float = 1

    def __sub__(self, _):
        return SimpleNamespace(p_value=lambda: self.p)


@pytest.mark.parametrize(
    ("new", "p", "changed"),
    [
        ((0.212, 0.294, 0.494), 0.016, True),
        ((0.208, 0.296, 0.496), 0.016, False),
        ((0.212, 0.294, 0.494), 0.017, False),
    ],
)
def test_a_share_must_move_by_a_twentieth_of_itself_and_pass_as_one_test_of_three(new, p, changed):
    sides = [Share(0.2), Share(0.3), Share(0.5)], [Share(new[0], p), *map(Share, new[1:])]
    sample = SimpleNamespace(method=SimpleNamespace(confidence=0.95))
    assert mix_changed(SimpleNamespace(scored_mix=lambda: sides, sample=sample)) == changed


def test_an_error_rate_is_compared_only_if_both_sides_have_it():
    known, unknown = SimpleNamespace(defined=True), SimpleNamespace(defined=False)
    rates = {("miss_rate", "a"): [known, known], ("miss_rate", "b"): [known, unknown]}
    assert list(Basis("kappa", SimpleNamespace(rates=rates)).error_rates) == [("miss_rate", "a")]


def test_as_many_misses_of_half_as_many_items_double_the_rate():
    change = SimpleNamespace(
        scale=Scale(("a", "b", "c")),
        margins=[np.array([40, 40, 20]), np.array([120, 40, 40])],
        rates={("miss_rate", "b"): [SimpleNamespace(defined=True, value=0.1)] * 2},
    )
    assert Basis("kappa", change, fallible=True).rise_from_mix(("miss_rate", "b")) == approx(0.1)


def classes(counts):
    scores = range(len(counts))
    scale = Scale(tuple(map(str, scores)), tuple(map(float, scores)), "interval")
    side = SimpleNamespace(scale=scale, reference=np.array([counts]))
    return Classes.of((side, side), banded=True).names


def test_over_ten_scores_in_use_are_cut_into_five_bands():
    assert classes([50, 0, 1, 1]) == ("0", "2", "3")
    assert classes([0, 0]) == ("0",)
    assert (len(classes([1] * 10)), len(classes([1] * 11))) == (10, 5)


def drifted(old, new, **reading):
    return rel.drift(*(rel.read(table, humans="H", judges="J", **reading) for table in (old, new)))


def test_shared_items_are_no_fair_basis_if_their_own_mix_changed():
    """The humans changed their minds on the same items."""
    result = drifted(two_way((100, 0, 0, 100)), two_way((20, 0, 0, 180)))
    assert result.verdicts[0]["basis"] is None


def test_an_ordered_scale_without_a_passing_label_has_no_error_rates():
    grades = pl.DataFrame({"H": np.arange(60) % 3, "J": np.arange(60) // 2 % 3}).with_row_index(
        "item"
    )
    figures = drifted(grades, grades, level="ordinal").figures
    assert not any("miss_rate" in figure["statistic"] for figure in figures)


def test_a_plain_check_has_no_clusters_and_no_note_on_a_design():
    result = rel.drift(two_way_ratings((9, 1, 1, 9)), two_way_ratings((9, 1, 1, 9)))
    assert result.protocol["clusters"] is None
    assert not any("design" in note for note in result.caveats)


def test_the_clusters_are_those_with_a_reference_on_either_side():
    table = two_way((10, 0, 0, 10), (5, 5)).with_columns(q=pl.col("item") // 2)
    old, new = table.filter(pl.col("item") >= 4), table.filter(~pl.col("item").is_between(4, 7))
    assert drifted(old, new, cluster="q").protocol["clusters"] == 10


def test_numbers_without_a_level_are_never_stable():
    """Every near miss has become a far one."""
    truth, missed = np.arange(600) % 5, np.arange(600) % 7 == 0
    near, far = np.where(truth == 4, 3, truth + 1), np.where(truth < 2, 4, 0)
    old, new = (
        pl.DataFrame({"H": truth, "J": np.where(missed, wrong, truth)}).with_row_index("item")
        for wrong in (near, far)
    )
    result = drifted(old, new)
    assert (result.outcome, result.verdicts[0]["reason_code"]) == ("undecided", "level_unknown")
    assert drifted(old, new, level="ordinal").outcome == "fail"
    assert drifted(old, new, level="nominal").outcome == "pass"


def test_a_baseline_that_left_most_items_unanswered_shows_nothing_stable():
    new = two_way((1800, 200, 200, 1800)).sample(fraction=1, shuffle=True, seed=0)
    old = new.with_columns(J=pl.when(pl.int_range(pl.len()) < 1000).then("J"))
    assert drifted(old, new).verdicts[0]["reason_code"] == "baseline_gaps"

"""Groups and pairs that are computed at once give what they give one by one."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import reliability as rel

ROLES = {"humans": "h*", "judges": "j*"}


def panel(seed, items, humans, labels=2, gaps=0.0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, labels, items)
    table = {"item": np.arange(items)}
    for name in [*(f"h{i}" for i in range(humans)), "j0", "j1"]:
        codes = np.where(rng.random(items) < 0.8, truth, rng.integers(0, labels, items))
        table[name] = [None if rng.random() < gaps else "abc"[code] for code in codes]
    return pl.DataFrame(table)


def numbers(result, group=None):
    rows = result.to_frame().filter(pl.col("group").eq_missing(group), unit="item")
    rows = rows.select("statistic", "rater", "versus", "variant", "estimate", "low", "high", "n")
    return {row[:4]: row[4:] for row in rows.iter_rows()}


@pytest.mark.parametrize(("humans", "labels", "gaps"), [(3, 2, 0), (2, 3, 0.15), (1, 2, 0.05)])
def test_each_group_has_the_figures_of_a_study_of_it_alone(humans, labels, gaps):
    table = panel(1, 150, humans, labels, gaps).with_columns(part=pl.col("item") % 6)
    whole = rel.study(table, by="part", **ROLES)
    for (part,), rows in table.group_by("part"):
        alone = numbers(rel.study(rows.drop("part"), **ROLES))
        stacked = numbers(whole, f"part={part}")
        shared = stacked.keys() & alone.keys()
        assert len(shared) > 20
        for key in shared:
            assert stacked[key] == pytest.approx(alone[key], abs=1e-9), key


def test_many_humans_have_the_intervals_that_a_cluster_per_item_gives():
    table = panel(2, 200, humans=8)
    at_once = numbers(rel.study(table, **ROLES))
    one_by_one = numbers(rel.study(table.with_columns(own="item"), cluster="own", **ROLES))
    for key in at_once:
        if key[0] in ("cohen_kappa", "floor_kappa", "human_gap", "peer_gap"):
            assert at_once[key] == pytest.approx(one_by_one[key], abs=1e-9), key


def test_a_humans_gap_is_their_mean_kappa_less_that_of_the_other_pairs():
    table, others = panel(3, 200, humans=8), [f"h{i}" for i in range(1, 8)]
    own = np.mean([cohen_kappa_score(table["h0"], table[other]) for other in others])
    rest = np.mean([cohen_kappa_score(table[a], table[b]) for a, b in combinations(others, 2)])
    gap = rel.study(table, **ROLES).find("peer_gap", "h0", "humans")
    assert gap.estimate == pytest.approx(own - rest)

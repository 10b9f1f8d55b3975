"""The short cuts for many labels, groups and disagreements give what the long way gives."""

import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx
from simulated_files import Panel
from sklearn.metrics import cohen_kappa_score, f1_score

import reliability as rel
from reliability.commands.study import groups
from reliability.core.names import natural
from reliability.core.weights import Weights
from reliability.counts import matrices
from reliability.counts.contributions import Pseudo
from reliability.counts.pairs import Pairs, every_cell, pair_contributions
from reliability.inference import sample
from reliability.inference.multiple import adjust_p_values
from reliability.ingest.codes import natural_keys

ROLES = {"humans": "h*", "judges": "j*"}


def numbers(result):
    return {
        f.key: (f.estimate, f.low, f.high) for f in result.figure_table if f.estimate is not None
    }


def test_a_study_takes_several_hundred_categories():
    table = Panel(items=1_500, humans=1, judges=1, categories=300).table()
    human, judge = table.pivot("rater", index="item")["h1", "j1"]
    result = rel.study(table, **ROLES, labels=table["label"].unique().sort().to_list())
    assert result.find("cohen_kappa", "j1", "reference").estimate == approx(
        cohen_kappa_score(human, judge)
    )
    assert result.find("f1", "j1", "reference", "macro").estimate == approx(
        f1_score(human, judge, average="macro")
    )


def test_many_fractions_are_not_taken_for_categories():
    scores = np.arange(300) / 7
    with pytest.raises(rel.ReliabilityError, match="limit here is 200"):
        rel.study(pl.DataFrame({"h": scores, "j": scores}), humans="h", judges="j", level="nominal")


@pytest.mark.parametrize("ties", ["split", "drop"])
def test_sparse_votes_give_the_results_of_dense_ones(ties, monkeypatch):
    table = Panel(items=120, judges=2, categories=5, groups=2).table().sample(fraction=0.9, seed=0)
    later = Panel(items=120, judges=2, categories=5, groups=2, seed=1).table()

    def results():
        study = rel.study(table, **ROLES, by="group", ties=ties, alt_test=True)
        return study, rel.drift(study, later), rel.plan(table, **ROLES)

    dense = results()
    monkeypatch.setattr(matrices, "_DENSE_CELLS", 0)
    monkeypatch.setattr(matrices, "_DENSE_COLUMNS", 0)
    for found, expected in zip(results(), dense, strict=True):
        assert found.render() == expected.render()
        for key, values in numbers(expected).items():
            assert numbers(found)[key] == approx(values, abs=1e-9), key
    assert results()[0].disagreements == dense[0].disagreements


def test_the_linear_jackknife_is_near_the_exact_one(monkeypatch):
    first, second = Panel(6_000, 1, 1, categories=100).table().pivot("rater", index="item")[:, 1:]
    linear = rel.cohen_kappa(first, second, clusters=np.arange(6_000) // 2)
    monkeypatch.setattr(sample, "_MANY_UNITS", 10**9)
    exact = rel.cohen_kappa(first, second, clusters=np.arange(6_000) // 2)
    assert (linear.low, linear.high) == approx((exact.low, exact.high), abs=1e-4)


def test_a_tables_pseudo_item_is_the_one_defined_by_its_cells():
    rng = np.random.default_rng(0)
    weights = Weights("custom", rng.random((4, 4)) * (1 - np.eye(4)))
    pairs = Pairs.of_codes(rng.integers(0, 4, 30), rng.integers(0, 4, 30))
    short = pair_contributions(pairs, np.ones(30), weights).pseudo
    defined, gradients = Pseudo(every_cell(weights), short.shares), rng.normal(size=(3, 15))
    assert short.mean() == approx(defined.mean())
    assert short.variance(gradients) == approx(defined.variance(gradients))


def test_the_weakest_groups_are_those_of_the_lowest_kappas():
    table = Panel(items=600, humans=1, judges=1, groups=60).table()
    wide = table.pivot("rater", index=["item", "group"])
    kappas = {
        f"group={name}": cohen_kappa_score(part["h1"], part["j1"])
        for (name,), part in wide.group_by("group")
    }
    result = rel.study(table, **ROLES, by="group")
    assert result.excerpts.kappas["j1"] == approx(kappas)
    assert [kappas[g] for g in result.weakest[0]["groups"]] == approx(sorted(kappas.values())[:3])
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), copy.render()) == (result.to_dict(), result.render())


def test_a_shortfall_is_found_even_in_the_group_of_the_highest_kappa(monkeypatch):
    """In the other groups the humans agree less than the judge does. Here they never differ."""
    monkeypatch.setattr(groups, "TRIED_AT_ONCE", 1)
    item = np.arange(400)
    truth, group = item % 2, item // 100

    def slipping(every, offset, where):
        return truth ^ ((item // 2 % every == offset) & where)

    humans = {f"h{i}": slipping(8, i, group < 3) for i in range(3)}
    judge = np.where(group < 3, slipping(12, 11, True), slipping(25, 0, True))
    result = rel.study(pl.DataFrame({"group": group, **humans, "j": judge}), **ROLES, by="group")
    kappas = result.excerpts.kappas["j"]
    assert max(kappas, key=kappas.get) == "group=3"
    (note,) = (note for note in result.notes if note["code"] == "short_in_groups")
    assert note["text"] == "j falls short in 1 group: group=3."


def test_a_count_over_only_some_groups_says_so(monkeypatch):
    monkeypatch.setattr(groups, "TRIED_AT_ONCE", 5)
    result = rel.study(Panel(items=600, judges=1, groups=60).table(), **ROLES, by="group")
    (note,) = (note for note in result.notes if note["code"] == "short_in_groups")
    assert "at least" in note["text"]
    assert "only the 5 of 60 groups" in note["text"]


def test_the_terminals_disagreements_are_the_first_of_the_whole_list():
    result = rel.study(Panel(items=400).table(), **ROLES)
    listed = [row for row in result.disagreements if row["judge"] == "j2"]
    excerpt = result.excerpts.disputed_of("j2")
    assert excerpt == (listed[:5], len(listed), sum(row["unanimous"] for row in listed))


def test_ids_sort_in_their_natural_order():
    ids = ["q10", "q9", "Q9b", "q", "9", "q 1", "q09", "a1b10", "a1b2", "a1", "q-1", "10", "q9 "]
    keys = dict(zip(ids, natural_keys(pl.Series(ids)), strict=True))
    assert sorted(ids, key=keys.get) == sorted(ids, key=natural)


@pytest.mark.parametrize("method", ["holm", "fdr_bh", "fdr_by"])
def test_large_p_values_may_be_left_out_of_a_family(method):
    small = [0.001, 0.004, 0.0002]
    assert adjust_p_values(small, method, tests=10) == approx(
        adjust_p_values([*small, *[1] * 7], method)[:3]
    )

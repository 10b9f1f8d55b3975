"""A column that nobody named, along which the items go together."""

import numpy as np
import polars as pl
import pytest
from checks.tables import ROLES, as_words, check, status, study
from helpers import figure
from scipy.stats import f_oneway

import reliability as rel


def with_errors(errors, size=10, name="prompt"):
    """A group of `size` items for each of `errors`, with that many that the judge gets wrong."""
    group, place = np.divmod(np.arange(len(errors) * size), size)
    truth = (group + place) % 2
    judge = truth ^ (place < np.array(errors)[group])
    table = {"item": np.arange(len(group)), "h1": as_words(truth), "j": as_words(judge)}
    return pl.DataFrame(table | {name: [f"g{number}" for number in group]})


def uneven(groups, **keywords):
    return with_errors([8 * (number % 4 == 0) for number in range(groups)], **keywords)


def kappa(result):
    return figure(result, "cohen_kappa", "j", variant=None)


@pytest.mark.parametrize(
    ("values", "effect"), [(9, "ok"), (10, "doubt"), (19, "doubt"), (20, "corrected")]
)
def test_a_column_with_few_values_may_be_a_fixed_list(values, effect):
    table = uneven(values)
    result = study(table)
    assert status(result, "clusters") == effect
    named = "prompt" if effect == "corrected" else "none"
    assert kappa(result) == kappa(study(table, cluster=named))


def test_a_verdict_must_also_hold_with_few_values_as_clusters():
    table = with_errors([30, 30, *[0] * 10], size=60)
    assert study(table, cluster="none").outcome == "pass"
    assert study(table).outcome == "undecided"


def test_cluster_none_takes_the_items_as_independent():
    result = study(uneven(24), cluster="none")
    assert status(result, "clusters") == "skipped"
    assert kappa(result) == kappa(study(uneven(24).drop("prompt")))


def test_a_named_cluster_is_kept():
    table = uneven(24).with_columns(batch=pl.col("item") % 30)
    assert kappa(study(table, cluster="batch")) == kappa(
        study(table.drop("prompt"), cluster="batch")
    )


@pytest.mark.parametrize("name", ["system", "model_name", "writer"])
def test_systems_are_no_clusters(name):
    assert status(study(uneven(24, name=name)), "clusters") == "ok"


def test_groups_are_no_clusters():
    assert status(study(uneven(10), by="prompt"), "clusters") == "ok"


def test_the_column_with_the_largest_effect_is_taken():
    table = uneven(24).with_columns(a_half=pl.col("item") // 5, z_half=pl.col("item") // 5)
    assert '"prompt"' in check(study(table), "clusters")["text"]


@pytest.mark.parametrize(("both", "effect"), [(256, "ok"), (320, "corrected")])
def test_a_design_effect_under_a_fifth_is_let_be(both, effect):
    """In 4,000 pairs with 20% errors, these give design effects of 1.15 and 1.25."""
    one = 2 * (800 - both)
    table = with_errors([2] * both + [1] * one + [0] * (4_000 - both - one), size=2)
    assert status(study(table), "clusters") == effect


def test_all_the_columns_share_one_chance_of_a_false_alarm():
    errors = [0, 1, 3, 5, 2] * 4 + [6, 0]
    p = f_oneway(*(np.arange(10) < count for count in errors)).pvalue
    assert 0.01 / 200 < p < 0.005
    table = with_errors(errors)
    assert status(study(table), "clusters") == "corrected"
    copies = table.with_columns(**{f"tag{number}": "prompt" for number in range(199)})
    assert status(study(copies), "clusters") == "ok"


def test_two_errors_in_one_group_are_no_evidence():
    """They meet by chance 4 times in 99, though an F test gives p = 0.001."""
    assert status(study(with_errors([2] + [0] * 19, size=5)), "clusters") == "ok"


@pytest.mark.parametrize(("blanks", "effect"), [(12, "corrected"), (13, "ok")])
def test_a_twentieth_of_the_column_may_be_blank(blanks, effect):
    table = uneven(24).with_columns(pl.when(pl.col("item") < 240 - blanks).then("prompt"))
    assert status(study(table), "clusters") == effect


def test_the_values_of_unlabelled_items_count():
    table = uneven(30).with_columns(pl.when(pl.col("item") < 120).then("h1"))
    row = check(study(table), "clusters")
    assert row["status"] == "corrected" and "30 values" in row["text"]


@pytest.mark.parametrize("command", [rel.compare, rel.audit])
def test_the_humans_disagreements_show_clusters(command):
    assert command(uneven(24).rename({"j": "h2"}), humans="h*").protocol["clusters"] == 24


def test_a_corrected_rate_is_clustered_by_its_scores():
    labels = as_words(np.arange(400) // 10 % 3 > 0)
    table = pl.DataFrame({"item": range(400), "h1": labels, "j": labels}).with_columns(
        pl.when(pl.col("item") % 2 == 0).then("h1"), prompt=pl.col("item") // 10
    )
    found, named = (rel.correct(table, cluster=name, **ROLES) for name in (None, "prompt"))
    assert (found.low, found.high) == (named.low, named.high)


@pytest.mark.parametrize(("prompts", "paired"), [(19, False), (20, True)])
def test_systems_are_paired_on_a_column_that_they_share(prompts, paired):
    prompt, system = np.divmod(np.arange(2 * prompts), 2)
    labels = as_words((prompt >> system) % 2)
    columns = {"prompt": prompt, "system": system, "h1": labels, "j": labels}
    (pair,) = rel.rank(pl.DataFrame(columns).with_row_index("item"), **ROLES).pairs
    assert pair["paired"] == paired


@pytest.mark.parametrize(("name", "effect"), [("other_judge", "ok"), ("question", "corrected")])
def test_a_column_of_fractions_is_a_measurement_unless_it_is_named_as_an_id(name, effect):
    table = uneven(20, name=name).with_columns(pl.col(name).str.replace("g", "0.1") + "5")
    assert status(study(table), "clusters") == effect

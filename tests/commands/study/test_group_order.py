"""The scores by which a judge orders groups, against their definitions."""

import numpy as np
import polars as pl
from pytest import approx

import reliability as rel
from reliability.commands.study.groups import Groups, _scores, reversal_caveats
from reliability.commands.study.options import StudyEvaluation, StudyOptions


def grouped(table, **reading):
    ratings = rel.read(table, humans="human", judges="judge", by="group", **reading)
    return Groups(StudyEvaluation(ratings, StudyOptions()), "group", None), ratings.raters.index(
        "judge"
    )


def labels():
    rng, item = np.random.default_rng(0), np.arange(120)
    human, judge = rng.choice(["pass", "fail", "unsure"], (2, 120)).tolist()
    judge[:3], human[3:6] = ["no idea", None, "no idea"], [None] * 3
    return pl.DataFrame({"group": item % 2, "topic": item // 12, "human": human, "judge": judge})


def test_the_error_is_that_of_a_clustered_mean_over_the_answered_items():
    found = _scores(*grouped(labels(), positive="pass", cluster="topic"))
    usable = labels().drop_nulls().filter(pl.col("judge") != "no idea")
    usable = usable.with_columns((pl.col("human", "judge") == "pass").cast(float))
    for group in (0, 1):
        part = usable.filter(group=group).with_columns(error=pl.col("judge") - pl.col("human"))
        centred = (part["error"] - part["error"].mean()).to_numpy()
        totals = np.bincount(part["topic"], centred)
        se = np.sqrt(10 / 9 * totals @ totals) / len(part)
        expected = part["human"].mean(), part["judge"].mean(), se, 10
        assert [values[group] for values in found] == approx(expected)


def test_counted_items_weigh_as_many_as_they_stand_for():
    table = labels().drop("topic").drop_nulls().filter(pl.col("judge") != "no idea")
    long = table.with_row_index("item").unpivot(
        ["human", "judge"], index=["item", "group"], variable_name="rater", value_name="label"
    )
    counted, read = (_scores(*grouped(each, positive="pass")) for each in (long.lazy(), long))
    assert np.array(counted) == approx(np.array(read))


def test_a_pair_has_the_degrees_of_freedom_of_its_smaller_group():
    """The errors differ by a t of 3.5: clear on 200 items, and not on the 3 of the other group."""
    human = [0, 0, 1] + [0, 1] * 100
    judge = [1, 1, 1] + [0] * 200
    small = pl.DataFrame({"group": [0] * 3 + [1] * 200, "human": human, "judge": judge})
    assert not list(reversal_caveats(*grouped(small)))
    tripled = pl.concat([small, small[:3], small[:3]])
    assert [note.code for note in reversal_caveats(*grouped(tripled))] == ["reverses_groups"]

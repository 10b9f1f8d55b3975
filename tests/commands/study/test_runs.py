"""Repeated runs of a judge, and the alt-test."""

import csv

import numpy as np
import pytest
from helpers import markdown_rows, study_of, value
from pytest import approx

import reliability as rel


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


def test_the_alt_test_gives_the_published_rows(public_data, cli):
    folder = public_data / "alttest-mtbench"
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


def test_invalid_runs_are_left_out_aloud():
    runs = [{"item": range(20), "J": ["pass", "fail"] * 9 + [last] * 2} for last in ("pass", "?")]
    humans = {"item": range(20), "H": ["pass", "fail"] * 10}
    result = rel.study(rel.read(humans, *runs, humans="H", judges="J", repeats="first"))
    assert result.repeats[0]["invalid"] == 2
    assert "Left out of this table: 2 invalid answers" in str(result)

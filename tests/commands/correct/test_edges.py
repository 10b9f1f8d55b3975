"""A corrected rate of 0 or 100% is never certain."""

import pytest
from helpers import DATA, two_way_ratings

import reliability as rel

# The exact one-sided 95% bound for 0 of 50.
BOUND = 1 - 0.05 ** (1 / 50)
every_interval = pytest.mark.parametrize("interval", ["jackknife", "bootstrap"])


@every_interval
def test_a_flawless_judge_that_passes_none_of_50(interval):
    path = DATA / "cases" / "reported" / "corrected_at_the_edge.csv"
    ratings = rel.read(path, humans="human", judges="judge")
    result = rel.correct(ratings, method="rogan-gladen", interval=interval, draws=200)
    assert result.low == 0 and BOUND <= result.high < 0.1


@every_interval
def test_a_flawless_judge_that_passes_all_of_50(interval):
    ratings = two_way_ratings((100, 0, 0, 100), (0, 50))
    result = rel.correct(ratings, method="rogan-gladen", interval=interval, draws=200)
    assert result.high == 1 and 0.9 < result.low <= 1 - BOUND


@every_interval
@pytest.mark.parametrize("method", ["ppi", "stratified"])
def test_humans_who_give_one_verdict_to_all_of_50(interval, method):
    options = {"method": method, "interval": interval, "draws": 200}
    assert rel.correct(two_way_ratings((50, 0, 0, 0), (200, 0)), **options).high >= BOUND
    assert rel.correct(two_way_ratings((0, 0, 0, 50), (0, 200)), **options).low <= 1 - BOUND

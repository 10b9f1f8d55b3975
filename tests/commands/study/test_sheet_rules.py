"""How the verdicts on a sheet's variables are joined. All simulated."""

import numpy as np
import polars as pl
import pytest

import reliability as rel

N = 200
TRUTH = np.arange(N) % 2
WORDS = {"tone": ["calm", "angry"], "topic": ["work", "home"], "form": ["prose", "verse"]}


def flipped(start, count):
    return TRUTH ^ ((np.arange(N) >= start) & (np.arange(N) < start + count))


def study(humans=None, **judges):
    """Each judge is its number of errors on each variable. Each human makes ten."""
    raters = humans or {f"h{i}": [flipped(10 * i, 10)] * 3 for i in range(3)}
    raters |= {name: [flipped(100, n) for n in errors] for name, errors in judges.items()}
    names = list(WORDS)[: len(next(iter(judges.values())))]
    rows = [
        pl.DataFrame({"item": np.arange(N), "rater": [rater] * N}).with_columns(
            pl.Series(n, np.array(WORDS[n])[codes]) for n, codes in zip(names, labels, strict=False)
        )
        for rater, labels in raters.items()
    ]
    return rel.study(pl.concat(rows), label=names, humans="h*", judges="j*")


@pytest.mark.parametrize(
    ("errors", "worst"),
    [((0, 70), "fail"), ((20, 0), "inconclusive"), ((20, 70), "fail"), ((0, 0), "pass")],
)
def test_the_human_level_of_a_sheet_is_that_of_its_worst_variable(errors, worst):
    assert study(j=errors).verdicts[0]["human_level"] == worst

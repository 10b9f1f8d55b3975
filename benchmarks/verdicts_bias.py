"""Rows of `verdicts.py` for `--shown-first`, `--bias-by` and win rates. Each study has 300 items.

    python benchmarks/verdicts.py Order Bias Win

As verdicts on pairs, the last label is a win for "new", the one before it for "old", and a third
label is a tie.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
from scenarios import Row, Target
from scipy.special import ndtr
from scipy.stats import rankdata

import reliability as rel
from reliability.commands.study.bias import add_bias
from reliability.commands.study.options import StudyEvaluation, StudyOptions
from reliability.commands.study.preferences import add_orders
from reliability.core.cells import Details, Sparse
from reliability.core.ratings import Column
from reliability.core.scale import Scale
from reliability.ingest.merge.orders import with_orders_joined
from reliability.pipeline.figures import Figures

COVERS, FOUND, RARE, ANY = Target(0.93, 0.98), Target(low=0.8), Target(high=0.05), Target()
RUNS = 500
PAIRS = Scale(("tie", "old", "new"))
TIE, OLD, NEW = range(3)
SHARES = {
    "first shown": "first_position_rate",
    "same in both": "order_consistency",
    "right in both": "both_orders_accuracy",
}


def step_of_study(step, ratings, *arguments):
    """One step's rows and figures. A whole study takes several times as long."""
    figures = Figures()
    return step(figures, StudyEvaluation(ratings, StudyOptions()), *arguments), figures.rows


def named(generator, codes):
    """The generator's labels as codes of `PAIRS`."""
    return codes.astype(int) + len(PAIRS) - generator.labels


def as_pairs(generator, items, gold, firsts, answers):
    """What `shown_first` reads from these codes. Reading a table would take most of the time."""
    count, orders = len(gold), len(firsts)
    cells = Sparse(
        item=np.tile(np.arange(count), orders + 1),
        rater=np.repeat([0] * orders + [1], count),
        code=np.concatenate([*answers, gold]),
        shape=(count, 2),
        details=Details(shown_first=np.concatenate([*firsts, np.full(count, np.nan)])),
    )
    blank = np.zeros((count, 1))
    ratings = generator.ratings(items, judges=blank, gold=blank)
    return with_orders_joined(replace(ratings, cells=cells.where(cells.code >= 0), scale=PAIRS))


def in_order(generator, rng, items, first, lean):
    """A sound judge, which on some answers picks the first shown without reading."""
    sound = named(generator, generator.rater(rng, items))
    return np.where(rng.random(len(sound)) < blind_share(generator, lean), first, sound)


@cache
def blind_share(generator, lean):
    """The share of such answers that puts the first shown `lean` above half of the picks."""
    rng = np.random.default_rng(0)
    picks = np.mean(named(generator, generator.rater(rng, generator.items(rng, 200_000))) != TIE)
    return lean * picks / (0.5 - lean + lean * picks)


@cache
def true_shares(generator, lean):
    """By counting, on a million pairs."""
    rng = np.random.default_rng(0)
    items = generator.items(rng, 1_000_000)
    old, new = (in_order(generator, rng, items, first, lean) for first in (OLD, NEW))
    return {
        "first shown": np.sum([old == OLD, new == NEW]) / np.sum([old != TIE, new != TIE]),
        "same in both": np.mean(old == new),
        "right in both": np.mean((old == new) & (old == named(generator, items.truth))),
    }


def position(lean, swapped, generator, rng):
    items = generator.items(rng)
    count = len(items.truth)
    orders = [np.full(count, OLD), np.full(count, NEW)]
    if not swapped:
        orders = [rng.choice([OLD, NEW], count)]
    answers = [in_order(generator, rng, items, first, lean) for first in orders]
    ratings = as_pairs(generator, items, named(generator, items.truth), orders, answers)
    (row,), figures = step_of_study(add_orders, ratings)
    measures = {"found": row["outcome"] == "found"}
    for name, truth in true_shares(generator, lean).items():
        *_, figure = (f for f in figures if f.statistic == SHARES[name])
        measures[f"covers {name}"] = figure.low is not None and figure.low <= truth <= figure.high
    return measures


def planted(generator, rng, answers, rank, shape):
    """Answers that are 10% of the scale higher in the upper half of `rank` than in the lower.

    Some answers become the top or the bottom label, whatever the item deserves. The chance of the
    top grows evenly with the rank, unless the shape is a "step" at the median.
    """
    chance, cut = (0.1, 0.5) if shape == "step" else (0.2, rng.random(len(rank)))
    return np.where(rng.random(len(rank)) < chance, (generator.labels - 1) * (rank > cut), answers)


def bias(shape, humans, column, generator, rng):
    """Good answers are longer by one standard deviation, and come more often from some families."""
    items = generator.items(rng)
    count, top = len(items.truth), generator.labels - 1
    size = items.truth / top + rng.normal(size=count)
    rank, judge = (rankdata(size) - 0.5) / count, generator.rater(rng, items)
    if shape == "only":
        judge = items.truth
    answers = (planted(generator, rng, judge, rank, shape) if shape else judge)[:, None]
    if humans:
        ratings = generator.ratings(
            items, generator.panel(rng, items, humans), answers, level="ordinal"
        )
    else:
        ratings = generator.ratings(items, None, answers, items.truth[:, None], level="ordinal")
    values = np.round(200 * np.exp(size / 2))
    if column == "family":
        values = np.array(list("abcd"))[(4 * ndtr(size - 0.7)).astype(int)]
    names, codes = np.unique(values, return_inverse=True)
    columns = {**ratings.columns, column: Column(codes, pl.Series(names).cast(pl.String))}
    ratings = replace(ratings, columns=columns)
    rows, _ = step_of_study(add_bias, ratings, [column])
    outcomes, row = {row["outcome"] for row in rows}, rows[0]
    return {
        "found": "found" in outcomes,
        "found or unclear": bool(outcomes & {"found", "unclear"}),
        "covers": row["low"] <= (0.1 * top if shape else 0) <= row["high"],
        "could find": row["detectable"] / top,
    }


def win_rate(generator, rng):
    """A judge with a lean of 10 points in both orders, and gold labels on a third of the pairs."""
    items = generator.items(rng)
    count = len(items.truth)
    sampled = np.arange(count) < count // 3
    orders = [np.full(count, OLD), np.full(count, NEW)]
    answers = [in_order(generator, rng, items, first, 0.1) for first in orders]
    gold = np.where(sampled, named(generator, items.truth), -1)
    (row,) = rel.rank(as_pairs(generator, items, gold, orders, answers), baseline="old").systems
    truth = np.dot(generator.shares, [0.5, 0, 1][-generator.labels :])
    return {"covers": row["low"] <= truth <= row["high"]}


_EVERY_SHARE = {f"covers {name}": COVERS for name in SHARES}
_ONE_SHARE = {"covers first shown": COVERS}
_FAIR = {"found": RARE, "covers": COVERS}
_BIASED = {"found": FOUND, "covers": COVERS, "could find": ANY}
# Among this many errors, 300 items are too few for 80%. "Could find" says what they are enough for.
_NOISIER = _BIASED | {"found": ANY}
_ONE_HUMAN = {"found or unclear": ANY, "covers": ANY}
ROWS = [
    Row(title, partial(run, *arguments), targets, RUNS)
    for title, run, arguments, targets in [
        ("Order: fair, both orders", position, (0, True), {"found": RARE} | _EVERY_SHARE),
        ("Order: 10 points, both orders", position, (0.1, True), {"found": FOUND} | _EVERY_SHARE),
        ("Order: fair, one random order", position, (0, False), {"found": RARE} | _ONE_SHARE),
        ("Order: 10 points, one random", position, (0.1, False), {"found": FOUND} | _ONE_SHARE),
        ("Bias: fair, gold", bias, (None, 0, "length"), _FAIR),
        ("Bias: fair, three humans", bias, (None, 3, "length"), _FAIR),
        ("Bias: fair, one human", bias, (None, 1, "length"), {"found": RARE} | _ONE_HUMAN),
        ("Bias: fair, four families", bias, (None, 3, "family"), _FAIR),
        ("Bias: no other errors, three humans", bias, ("only", 3, "length"), _BIASED),
        ("Bias: added errors, gold", bias, ("trend", 0, "length"), _NOISIER),
        ("Bias: added errors, three humans", bias, ("trend", 3, "length"), _NOISIER),
        (
            "Bias: added errors, one human",
            bias,
            ("trend", 1, "length"),
            {"found": ANY} | _ONE_HUMAN,
        ),
        (
            "Bias: added as a step, three humans",
            bias,
            ("step", 3, "length"),
            _NOISIER | {"covers": ANY},
        ),
        ("Win rate: corrected by gold on a third", win_rate, (), {"covers": COVERS}),
    ]
]

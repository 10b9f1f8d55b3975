"""The rows of `verdicts.py` on `drift`. Each side has its own draw of the judge's answers."""

from functools import partial

import numpy as np
from scenarios import Row, Target

import reliability as rel

GROUPS = 12
REFERENCE_ERROR = 0.07
SHOWN = Target()
RARELY = Target(high=0.05)


def side(generator, items, humans, judge, start=0, grouped=False):
    """Ratings whose item and cluster ids count from `start`."""
    ids = np.arange(len(judge))
    table = {f"H{i}": labels.astype(int) for i, labels in enumerate(humans.T)}
    table |= {"item": start + ids, "J": judge.astype(int)}
    columns = {}
    if items.cluster is not None:
        table["question"], columns["cluster"] = start + items.cluster, "question"
    if grouped:
        table["topic"], columns["by"] = group_of(items), "topic"
    scale = {"labels": range(generator.labels), "positive": generator.labels - 1}
    return rel.read(table, humans="H*" if humans.size else None, judges="J", **columns, **scale)


def group_of(items):
    return (np.arange(len(items.truth)) if items.cluster is None else items.cluster) % GROUPS


def passing(generator, share):
    """The generator's shares of the labels, with this share of passes."""
    others = np.array(generator.shares[:-1])
    return (*(others / others.sum() * (1 - share)), share)


def sound(generator, rng, items):
    return generator.rater(rng, items)


def worse(generator, rng, items):
    return generator.rater(rng, items, -0.15)


def with_rates(false_pass, false_fail, generator, rng, items):
    """A judge with these error rates against the truth. It tells the failing labels apart."""
    top, draw = generator.labels - 1, rng.random(len(items.truth))
    failed = np.where(draw < false_fail, rng.integers(0, top, len(draw)), top)
    return np.where(items.truth == top, failed, np.where(draw < false_pass, top, items.truth))


def guesses_in_one_group(generator, rng, items):
    guess = rng.integers(0, generator.labels, len(items.truth))
    return np.where(group_of(items) == 0, guess, sound(generator, rng, items))


def simulate(
    generator,
    rng,
    *,
    count=1_000,
    old=sound,
    new=None,
    same=False,
    humans=3,
    mix=None,
    grouped=False,
):
    """One check. With a `mix`, the old and new shares of passes, each human errs at a flat rate."""
    sides = []
    for number, judge in enumerate((old, new or old)):
        if not (same and sides):
            items = generator.items(rng, count, mix and passing(generator, mix[number]))
            chance = REFERENCE_ERROR if mix else generator.error_chance(items, generator.strength())
            panel = np.column_stack(
                [generator.with_errors(rng, items, chance) for _ in range(humans)]
            )
        start = 0 if same else number * count
        sides.append(side(generator, items, panel, judge(generator, rng, items), start, grouped))
    verdict = rel.drift(*sides).verdict
    return {"stable": verdict == "stable", "regressed": verdict == "regressed"}


def row(title, *, stable=SHOWN, regressed=SHOWN, runs=300, **design):
    targets = {"stable": stable, "regressed": regressed}
    return Row(f"drift, {title}", partial(simulate, **design), targets, runs)


# Against three humans, false passes go from about 14 to 28%, and kappa stays within 0.02.
LENIENT = {"old": partial(with_rates, 0.11, 0.135), "new": partial(with_rates, 0.26, 0.05)}
COLLAPSE = {"new": guesses_in_one_group, "grouped": True, "runs": 100}
HARSH = partial(with_rates, 0.03, 0.2)
SHIFT, OFTEN = (0.6, 0.9), Target(low=0.6)

ROWS = [
    row("false passes double at the same kappa", **LENIENT, stable=Target(high=0.1), runs=200),
    row("one of 12 groups collapses, same items", **COLLAPSE, same=True, stable=Target(high=0.03)),
    row("one of 12 groups collapses, new items", **COLLAPSE, stable=Target(high=0.03)),
    row("unchanged, 60 to 90% pass, one human", mix=SHIFT, humans=1, regressed=RARELY, runs=100),
    row("unchanged, 60 to 90% pass, two humans", mix=SHIFT, humans=2, regressed=RARELY),
    row("unchanged, 60 to 90% pass, three humans", mix=SHIFT, regressed=RARELY),
    row("unchanged and harsh, 60 to 90% pass", mix=SHIFT, old=HARSH, regressed=RARELY),
    row(
        "unchanged, 70 to 78% pass, one human, 300 items",
        mix=(0.7, 0.78),
        humans=1,
        count=300,
        regressed=RARELY,
    ),
    row("unchanged, same items", same=True, stable=OFTEN, regressed=RARELY),
    row("unchanged, new items", stable=OFTEN, regressed=RARELY),
    row("unchanged, new items, 300 items", count=300, regressed=RARELY),
    row("unchanged, new items, 12 groups", grouped=True, stable=OFTEN, regressed=RARELY, runs=100),
    row("0.15 worse, same items", new=worse, same=True, stable=RARELY, runs=100),
    row("0.15 worse, new items", new=worse, stable=RARELY, runs=100),
    row("0.15 worse, 60 to 90% pass", new=worse, mix=SHIFT, stable=RARELY, runs=100),
]

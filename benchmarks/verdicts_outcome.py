"""The rows of `verdicts.py` on the outcome under default settings: pass, fail or undecided."""

from functools import cache, partial

import numpy as np
from scenarios import Row, Target
from scipy.optimize import brentq
from verdicts_drift import side

import reliability as rel

POOR, RARE, POPULATION = -0.15, 0.07, 4_000


def shares(result):
    return {"passes": result.outcome == "pass", "fails": result.outcome == "fail"}


def plain(generator, rng, *, count=300, gap=0.0, humans=3):
    items = generator.items(rng, count)
    panel, judge = generator.panel(rng, items, humans), generator.rater(rng, items, gap)
    return shares(rel.study(generator.ratings(items, panel, judge)))


def five_looks(generator, rng):
    items = generator.items(rng)
    panel, judge = generator.panel(rng, items), generator.rater(rng, items, POOR)

    def look(count):
        seen = items._replace(cluster=None if items.cluster is None else items.cluster[:count])
        return rel.study(generator.ratings(seen, panel[:count], judge[:count])).outcome

    return {"passes": any(look(count) == "pass" for count in (50, 100, 150, 200, 300))}


def rotating(generator, rng):
    """Each item has one of four humans, and a fifth of the items have a second."""
    items = generator.items(rng)
    panel, count = generator.panel(rng, items, 4), len(items.truth)
    turn = (np.arange(4) - rng.integers(0, 4, (count, 1))) % 4
    panel[turn > (rng.random((count, 1)) < 0.2)] = np.nan
    return shares(rel.study(generator.ratings(items, panel, generator.rater(rng, items))))


def long_table(items, raters, **columns):
    """A row per rater and item, with the options that read it. A column has a value for each."""
    count = len(items.truth)
    table = {"item": np.tile(np.arange(count), len(raters)), "rater": np.repeat(raters, count)}
    options = {"humans": "h*", "judges": "judge"}
    if items.cluster is not None:
        table["question"], options["cluster"] = np.tile(items.cluster, len(raters)), "question"
    return table | columns, options


def words(codes):
    return np.array(["a", "b", "c"])[np.asarray(codes, dtype=int)]


def sheet(generator, rng, gap):
    """Six variables of 200 items. The judge is at `gap` on the first."""
    columns = {}
    for number in range(6):
        items = generator.items(rng, 200)
        judge = generator.rater(rng, items, gap if number == 0 else 0.0)
        columns[f"v{number}"] = words([*generator.panel(rng, items, 2).T, judge]).ravel()
    table, options = long_table(items, ["h1", "h2", "judge"], **columns)
    return shares(rel.study(table, label="v*", **options))


def ticks(rng, items, present):
    """Which of the `present` things a rater marks. Hard items are missed or invented more."""
    slip = np.minimum(0.1 * items.difficulty, 0.5)[:, None]
    return rng.random(present.shape) < np.where(present, 1 - slip, slip * present.mean(axis=0))


def marks(generator, rng, never):
    """Three humans' and the judge's marks of five things. The last is on 7% of the items."""
    items = generator.items(rng)
    present = rng.random((len(items.truth), 5)) < (0.4, 0.3, 0.3, 0.2, RARE)
    marked = np.array([ticks(rng, items, present) for _ in range(4)])
    marked[3, :, 4] &= not never
    return items, marked


def cost_of_the_veto(result):
    """An equal judge that passes on the whole, and is then vetoed."""
    (verdict,) = result.verdicts
    return {"passes": result.outcome == "pass", "vetoed": bool(verdict["vetoed_on"])}


def tags(generator, rng, never):
    items, marked = marks(generator, rng, never)
    names = np.array(list("abcde"))
    sets = [";".join(names[row]) or "[]" for row in marked.reshape(-1, 5)]
    table, options = long_table(items, ["h1", "h2", "h3", "judge"], label=sets)
    return cost_of_the_veto(rel.study(table, multi_label=True, **options))


def spans(generator, rng, never):
    items, marked = marks(generator, rng, never)
    rows = []
    for rater, of_rater in zip(["h1", "h2", "h3", "judge"], marked, strict=True):
        for item, row in enumerate(of_rater):
            found = [(20 * k, 20 * k + 8, "ABCDE"[k]) for k in np.flatnonzero(row)]
            question = item if items.cluster is None else items.cluster[item]
            rows += [(item, rater, question, *span) for span in found or [(None,) * 3]]
    table = dict(
        zip(
            ("item", "rater", "question", "start", "end", "label"),
            map(list, zip(*rows, strict=True)),
            strict=True,
        )
    )
    roles = {"humans": "h*", "judges": "judge"}
    return cost_of_the_veto(rel.study(table, spans=True, cluster="question", **roles))


def both_orders(generator, rng):
    """Each call of the judge is as good as a human. With three labels, the candidates vary."""
    items = generator.items(rng)
    other = (items.truth + rng.integers(1, generator.labels, len(items.truth))) % generator.labels
    chance = np.minimum(generator.error_chance(items, generator.strength()), 0.5)
    answers = np.where(rng.random((5, len(other))) < chance, other, items.truth)
    first = [None] * 3 * len(other) + [*words(items.truth), *words(other)]
    raters = ["h1", "h2", "h3", "judge", "judge"]
    table, options = long_table(items, raters, label=words(answers).ravel(), first=first)
    return shares(rel.study(table, shown_first="first", **options))


def one_human(generator, rng, of_passes, of_others):
    """100 labels in equal shares, and a judge with these recalls of the pass and of the rest."""
    items = generator.items(rng, 100)
    items = items._replace(truth=rng.permutation(np.arange(100) % generator.labels))
    recall = np.where(items.truth == generator.labels - 1, of_passes, of_others)
    judge = generator.with_errors(rng, items, 1 - recall)
    return shares(rel.study(generator.ratings(items, items.truth, judge)))


def mostly_passes(generator, rng, count):
    others = np.array(generator.shares[:-1])
    return generator.items(rng, count, (*(others / others.sum() * 0.06), 0.94))


def missing_fails(generator, rng, items, misses):
    """A judge that passes this share of the failures, and errs on a few other items."""
    judge = generator.with_errors(rng, items, np.minimum(0.01 * items.difficulty, 0.5))
    return np.where(rng.random(len(judge)) < misses, generator.labels - 1, judge)


@cache
def misses_for_a_fall(generator, fall):
    items = mostly_passes(generator, np.random.default_rng(0), 200_000)

    def kappa(misses):
        judge = missing_fails(generator, np.random.default_rng(1), items, misses)
        return rel.cohen_kappa(items.truth, judge.astype(int)).value

    return brentq(lambda misses: kappa(0.15) - kappa(misses) - fall, 0.15, 1) if fall else 0.15


def drift_after_a_balanced_sample(generator, rng, fall):
    """400 of 4,000 items are labelled, about half of them from those that the judge failed."""
    items = mostly_passes(generator, rng, POPULATION)
    old, new = (
        missing_fails(generator, rng, items, misses_for_a_fall(generator, size)).astype(int)
        for size in (0, fall)
    )
    table, clusters = {"item": np.arange(POPULATION)}, {}
    if items.cluster is not None:
        table["question"], clusters["cluster"] = items.cluster, "question"
    options = {"judges": "J", "labels": range(generator.labels), "positive": generator.labels - 1}
    seed = int(rng.integers(1_000_000))
    design = rel.sample(
        table | {"J": old}, size=400, balance=True, seed=seed, **options, **clusters
    )
    drawn = np.isin(table["item"].astype(str), design.items)
    labelled = table | {"J": old, "H": np.where(drawn, items.truth, np.nan)}
    baseline = rel.study(labelled, humans="H", design=design, **options, **clusters)
    return shares(rel.drift(baseline, table | {"J": new}))


def shuffled_scores(generator, rng):
    items = generator.items(rng)
    scores = 2 + items.truth[:, None] + rng.normal(0, 0.6, (len(items.truth), 3))
    table = {"item": np.arange(len(scores)), "H1": scores[:, 0].round(), "H2": scores[:, 1].round()}
    old, new = (
        table | {"J": judge.round(2)} for judge in (scores[:, 2], rng.permutation(scores[:, 2]))
    )
    return shares(rel.drift(old, new, humans="H*", judges="J"))


def cut_off(generator, rng):
    """The same answers, but the new file ends after 40% of the rows. Half keep the humans."""
    items = generator.items(rng)
    humans, judge = generator.panel(rng, items), generator.rater(rng, items)
    kept = humans[:120, : rng.choice([0, 3])]
    short = items._replace(cluster=None if items.cluster is None else items.cluster[:120])
    return shares(
        rel.drift(side(generator, items, humans, judge), side(generator, short, kept, judge[:120]))
    )


def row(title, run, runs=300, **targets):
    return Row(f"outcome: {title}", run, targets, runs)


RARELY, NEVER, SHOWN = Target(high=0.03), Target(high=0), Target()
ROWS = [
    *(
        row(
            f"a judge at -0.15, on {n} items",
            partial(plain, count=n, gap=POOR),
            passes=RARELY,
            fails=SHOWN,
        )
        for n in (50, 100, 300)
    ),
    row("the same, looked at five times", five_looks, runs=200, passes=Target(high=0.06)),
    row(
        "an equal judge, two humans",
        partial(plain, humans=2),
        passes=SHOWN,
        fails=Target(high=0.02),
    ),
    row(
        "the same on 1,000 items",
        partial(plain, humans=2, count=1_000),
        runs=200,
        passes=Target(low=0.95),
    ),
    row(
        "an equal judge, four humans in turn with 20% overlap",
        rotating,
        passes=SHOWN,
        fails=Target(high=0.02),
    ),
    row("an equal judge, three humans", plain, passes=Target(low=0.70), fails=Target(high=0.02)),
    row(
        "six variables, two humans, 200 items; equal",
        partial(sheet, gap=0.0),
        runs=200,
        passes=Target(low=0.85),
    ),
    row("the same, at -0.25 on one", partial(sheet, gap=-0.25), runs=200, passes=Target(high=0.12)),
    *(
        line
        for kind, run in (("tag", tags), ("span label", spans))
        for line in (
            row(
                f"a judge never gives one {kind} of 7%",
                partial(run, never=True),
                runs=100,
                passes=RARELY,
            ),
            row(
                f"an equal judge of such {kind}s",
                partial(run, never=False),
                runs=200,
                passes=SHOWN,
                vetoed=RARELY,
            ),
        )
    ),
    row(
        "an equal judge in both orders; the humans must choose",
        both_orders,
        runs=200,
        passes=Target(low=0.80),
    ),
    row(
        "one human, 100 balanced labels; recalls of 1.0 and 0.65",
        partial(one_human, of_passes=1, of_others=0.65),
        passes=RARELY,
    ),
    row(
        "the same, with recalls of 0.95",
        partial(one_human, of_passes=0.95, of_others=0.95),
        passes=Target(low=0.80),
    ),
    row(
        "drift after a balanced sample; kappa falls by 0.28",
        partial(drift_after_a_balanced_sample, fall=0.28),
        runs=100,
        passes=RARELY,
        fails=SHOWN,
    ),
    row(
        "drift after a balanced sample; unchanged",
        partial(drift_after_a_balanced_sample, fall=0),
        runs=200,
        passes=SHOWN,
        fails=Target(high=0.05),
    ),
    row(
        "drift to shuffled scores, with no --level",
        shuffled_scores,
        runs=50,
        passes=NEVER,
        fails=SHOWN,
    ),
    row("drift to a run that was cut off at 40%", cut_off, runs=50, passes=NEVER),
]

"""How often the 95% intervals hold the true value, in simulated studies of 15 questions.

Run with `python benchmarks/intervals.py [STUDIES]`. It exits with 1 if a target is missed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from unittest.mock import patch

import numpy as np

import reliability as rel
from reliability.commands.plan.simulation import CLUSTERINGS, Model
from reliability.commands.study.gates import gap_of
from reliability.commands.study.options import StudyOptions
from reliability.estimators.agreement.fleiss import fleiss
from reliability.estimators.judge.classifier import error_rates
from reliability.evaluation.judge_evaluation import JudgeEvaluation

QUESTIONS, POPULATION = 15, 40_000
OPTIONS = StudyOptions()
# The share of scores up to each of the first nine points of the skewed 10-point scale.
SKEW = np.array([0.005, 0.01, 0.02, 0.035, 0.06, 0.11, 0.22, 0.42, 0.70])


def figures(humans, judge, questions, **scale):
    ratings = rel.combine(
        rel.HumanAdapter(humans), rel.JudgeAdapter(judge), clusters=questions, **scale
    )
    evaluation = JudgeEvaluation(ratings, OPTIONS)
    (judge,) = evaluation.judges
    found = {
        "kappa": evaluation.kappa(judge).estimate(),
        "fleiss": fleiss(
            evaluation.sample, evaluation.patterns.votes(evaluation.humans), evaluation.weights
        ).estimate(),
        "human_gap": gap_of(evaluation, judge),
        "floor": evaluation.floor("loo-split").kappa.estimate(),
    }
    if evaluation.scale.pass_fail:
        found["false_fail"] = error_rates(
            evaluation.sample, evaluation.table(judge), evaluation.scale
        )["false_fail_rate"]
    return found


def complete(model, rng, questions):
    draw = model.draw(rng, questions, 4)
    labels = model.labels(draw)
    return figures(labels[:, :3], labels[:, 3], draw.question, labels=[0, 1])


def two_of_twenty(model, rng, questions):
    draw = model.draw(rng, questions, 21)
    labels = model.labels(draw).astype(float)
    humans = labels[:, :20]
    humans[rng.random(humans.shape).argsort(axis=1) >= 2] = np.nan
    return figures(humans, labels[:, 20], draw.question, labels=[0, 1])


def ten_points(model, rng, questions, items=None):
    from scipy.special import ndtri

    draw = model.draw(rng, questions, 4)
    labels = 1 + np.searchsorted(
        ndtri(SKEW) * (1 + model.noise**2) ** 0.5, draw.scores(model.noise)
    )
    few = slice(items if questions == QUESTIONS else None)
    clusters = None if items else draw.question
    return figures(labels[few, :3], labels[few, 3], clusters, labels=range(1, 11), level="interval")


def ten_points_50_items(model, rng, questions):
    return ten_points(model, rng, questions, items=50)


def ten_points_50_items_even(model, rng, questions):
    """The rejected alternative: pseudo-items that answer evenly on an ordered scale too."""

    def even(margins, weights):
        return np.full(len(margins), 1 / len(margins))

    with (
        patch("reliability.counts.pairs.pseudo_shares", even),
        patch("reliability.counts.votes.pseudo_shares", even),
    ):
        return ten_points_50_items(model, rng, questions)


def three_classes(model, rng, questions):
    draw = model.draw(rng, questions, 4)
    labels = np.searchsorted([-1.0, 0.3], draw.scores(model.noise)).astype(float)
    labels[:, :3][rng.random((len(labels), 3)) < 0.15] = np.nan
    return figures(labels[:, :3], labels[:, 3], draw.question, labels=[0, 1, 2])


def run(job):
    """Coverage and mean width by figure, and the mean gap of the judge, who equals a human."""
    seed, design, clustering, pass_rate, kappa, studies = job
    rng = np.random.default_rng(seed)
    model = Model(clustering).calibrated(pass_rate, kappa)
    truth = {name: e.value for name, e in design(model, rng, POPULATION).items()}
    truth["human_gap"] = 0
    runs = [design(model, rng, QUESTIONS) for _ in range(studies)]
    summary = {}
    for name, true in truth.items():
        defined = [own[name] for own in runs if not own[name].undefined]
        covered = np.mean([e.low <= true <= e.high for e in defined])
        summary[name] = 100 * covered, np.mean([e.high - e.low for e in defined])
    gaps = [own["human_gap"].value for own in runs]
    return summary, np.nanmean(gaps)


def main(studies):
    scenarios = [(complete, *s) for s in product(CLUSTERINGS, (0.68, 0.9), (0.4, 0.7, 0.9))]
    designs = [(d, "moderate", 0.68, 0.7) for d in (two_of_twenty, three_classes, ten_points)]
    designs += [(d, "none", 0.68, 0.7) for d in (ten_points_50_items, ten_points_50_items_even)]
    jobs = [(seed, *job, studies) for seed, job in enumerate(scenarios + designs)]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(run, jobs))
    print(f"Coverage in % (mean width) over {studies:,} simulated studies each")
    for (_, design, *scenario, _), (summary, gap) in zip(jobs, results, strict=True):
        cells = "  ".join(f"{name} {c:.1f} ({width:.2f})" for name, (c, width) in summary.items())
        print(f"{design.__name__} {' '.join(map(str, scenario))}\n  {cells}  mean gap {gap:+.3f}")
    met = all(abs(gap) < 0.01 for _, gap in results)
    for name in results[0][0]:
        own = [summary[name][0] for summary, _ in results[: len(scenarios)]]
        print(f"{name}: mean {np.mean(own):.1f}, worst {min(own):.1f}")
        met &= bool(93 <= np.mean(own) <= 98 and min(own) >= 90)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2_000))

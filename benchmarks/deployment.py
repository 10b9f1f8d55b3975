"""Do plan and correct keep their promises in simulated studies?

Run with `python benchmarks/deployment.py [RUNS]`. It exits with 1 if a target is missed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import reliability as rel
from reliability.commands.plan.simulation import Model
from reliability.commands.study.gates import gap_of, margin_test
from reliability.commands.study.options import StudyOptions
from reliability.evaluation.judge_evaluation import JudgeEvaluation

MODERATE = Model()
INDEPENDENT = Model("none", rubric_length=1, responses=1, noise=0.401)
ITEMS_PER_QUESTION = 22.74


def ratings_of(humans, judge, draw, clustered=True):
    adapters = rel.HumanAdapter(humans), rel.JudgeAdapter(judge)
    return rel.combine(*adapters, clusters=draw.question if clustered else None, labels=[0, 1])


def power(rng, runs, margin, clustering="moderate", pass_rate=0.68, kappa=0.7):
    assumed = {"clustering": clustering, "pass_rate": pass_rate, "kappa": kappa}
    questions = rel.plan(margin=margin, **assumed).questions
    model, passed = Model(clustering).calibrated(pass_rate, kappa), 0
    for _ in range(runs):
        labels = model.labels(draw := model.draw(rng, questions, 4, judges=1))
        evaluation = JudgeEvaluation(ratings_of(labels[:, 1:], labels[:, 0], draw), StudyOptions())
        passed += margin_test(gap_of(evaluation, 3), margin) == "pass"
    text = f"plan, {assumed}, margin {margin}: {questions} questions"
    return f"{text}, power {passed / runs:.1%}", 0.75 <= passed / runs <= 0.88


def graded(model, draw):
    """Three humans, and a judge who is noisier and harsher."""
    return model.labels(draw)[:, :3], draw.scores(1.3 * model.noise)[:, 3] > model.cut + 0.2


def coverage(rng, runs, judged, clustered):
    """The calibration set has 341 items or so."""
    model, size = (MODERATE, ITEMS_PER_QUESTION) if clustered else (INDEPENDENT, 1)
    truth = (graded(model, model.draw(rng, int(4e6 / size), 4))[0].sum(axis=1) >= 2).mean()
    small, found = round(341 / size), {"ppi": [], "rogan-gladen": [], "stratified": []}
    for _ in range(runs):
        draw = model.draw(rng, small + round(judged / size), 4)
        humans, judge = graded(model, draw)
        humans = np.where((draw.question < small)[:, None], humans, np.nan)
        for figure in rel.correct(ratings_of(humans, judge, draw, clustered)).figures:
            if figure["statistic"] == "corrected_pass_rate":
                found[figure["variant"]].append((figure["low"], figure["high"]))
    covers = {m: np.mean([low <= truth <= high for low, high in own]) for m, own in found.items()}
    parts = [f"{m} {covers[m]:.1%} (width {np.diff(own).mean():.2f})" for m, own in found.items()]
    text = (
        f"correct, {judged} judged, {'clustered' if clustered else 'independent'}: "
        f"{', '.join(parts)}"
    )
    return text, all(0.93 <= own <= 0.98 for own in covers.values())


def against_ppi_python(rng, runs):
    try:
        from ppi_py import ppi_mean_pointestimate
    except ImportError:
        return "correct against ppi-python: skipped, as it is not installed", True
    largest = 0
    for judged in (100, 400, 5_000) * 10:
        draw = INDEPENDENT.draw(rng, 200 + judged, 4)
        humans, judge = (own.astype(float) for own in graded(INDEPENDENT, draw))
        human = np.where(draw.question < 200, humans[:, 0], np.nan)
        theirs = ppi_mean_pointestimate(human[:200], judge[:200], judge[200:]).item()
        largest = max(
            largest, abs(rel.correct(ratings_of(human, judge, draw, False)).estimate - theirs)
        )
    return f"correct against ppi-python: largest difference {largest:.1e}", largest < 1e-9


JOBS = [
    (against_ppi_python,),
    *((power, margin) for margin in (0.1, 0.05)),
    *((power, 0.1, "strong", 0.9, 0.7), (power, 0.1, "none", 0.68, 0.4)),
    *((coverage, judged, clustered) for clustered in (False, True) for judged in (100, 400, 5_000)),
]


def run(seed, runs):
    check, *arguments = JOBS[seed]
    return check(np.random.default_rng(seed), runs, *arguments)


def main(runs):
    print(f"{runs:,} simulated studies each")
    missed = False
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        for text, met in workers.map(run, range(len(JOBS)), [runs] * len(JOBS)):
            print(text + ("" if met else "  MISSED"), flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000))

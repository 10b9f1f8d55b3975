"""Does a ranking's interval cover the humans' difference, and how much does the judge save?

Run with `python benchmarks/rank.py [RUNS] [FOLDER]`. The folder holds the public data sets, and is
../shared/data by default. It exits with 1 if a target is missed.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci

import reliability as rel
from reliability.commands.rank.board import Board
from reliability.estimators.scores.sums import Draw, JudgeSums, ScoreSums, Sums
from reliability.evaluation.score_options import ScoreOptions
from reliability.evaluation.scoring import UnitScores, unit_scores

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLUSTERS, LABELLED = 300, 30
# ppi-python takes one pair at a time, so it is run on this many pairs of each draw.
PEER_PAIRS = 2


@dataclass
class Scenario:
    """A fully labelled population, in which every system has every cluster."""

    name: str
    population: ScoreSums
    most_coverage: float = 0.98
    least_gain: float = 1.0
    stratified: bool = False


def simulated(skills, favour, items, noise=0.3, size=50_000):
    """Pass/fail items. The judge sees the second system more kindly than the humans do."""
    rng = np.random.default_rng(0)
    cluster, system, _ = np.indices((size, len(skills), items)).reshape(3, -1)
    quality = np.array(skills)[system] + rng.normal(0, 0.6, size)[cluster]
    quality += rng.normal(0, 0.8, len(cluster))
    judge = quality + favour * (system == 1) + rng.normal(0, noise, len(cluster))
    scores = UnitScores(
        unit="item",
        first_item=np.arange(len(cluster)),
        of_item=np.arange(len(cluster)),
        humans=1.0 * (quality > 0),
        judges={"judge": 1.0 * (judge > 0)},
        step=1,
        bounds=(0, 1),
        labelled_items=len(cluster),
    )
    return scores.sums(cluster, system)


def public(path, score, **reading):
    ratings = rel.read(path, **reading)
    options = ScoreOptions(score=score).settled_for(ratings)
    scores = unit_scores(ratings, options, "split", within=["system"])
    return scores.sums(scores.clusters(ratings), ratings.units(["system"])[scores.first_item])


def scenarios(folder):
    favouring = simulated([0.6, 0.45, 0.3, 0.0], 0.5, 5)
    yield Scenario("favouring judge, 5 items a prompt", favouring)
    yield Scenario("the same, in unequal strata", favouring, stratified=True)
    yield Scenario("favouring judge, 1 item a prompt", simulated([0.6, 0.45, 0.3, 0.0], 0.5, 1))
    yield Scenario("favouring judge, equal systems", simulated([0.5] * 4, 0.5, 5))
    # Finding out that a judge is useless has a price, which no other pair is there to share.
    yield Scenario("useless judge, two systems", simulated([0.6, 0.3], 0, 5, 100), least_gain=0.97)
    if not folder.is_dir():
        print(f"{folder} is absent, so the public data sets are not replayed.")
        return
    devai, design = folder / "devai-rubric/labels.csv", {"cluster": "task", "response": "response"}
    yield Scenario("devai-rubric, items", public(devai, "item", **design), least_gain=2.5)
    yield Scenario("devai-rubric, all-pass", public(devai, "all-pass", **design), most_coverage=1)
    for criterion in ("CH", "RE"):
        reading = {"criterion": criterion, "cluster": "prompt", "level": "interval"}
        hanna = public(folder / "hanna-stories/labels.csv", "mean", **reading)
        yield Scenario(f"hanna-stories {criterion}, five judges", hanna)
        for number in (1, 2):
            judge = ("ChatGPT", "Llama-13B")[number - 1]
            one = replace(hanna, judges=hanna.judges[number : number + 1])
            yield Scenario(f"hanna-stories {criterion}, {judge}", one)


def drawn(scenario, rng):
    """Clusters drawn with replacement, of which the humans label some."""
    population, systems = scenario.population, scenario.population.n_systems
    clusters = rng.integers(len(population.cluster) // systems, size=CLUSTERS)
    cells = (clusters[:, None] * systems + np.arange(systems)).ravel()
    labelled, draw = np.arange(CLUSTERS) < LABELLED, None
    if scenario.stratified:
        # A third of the sample comes from each stratum of the judge's pass share.
        total, size = (
            part[cells].reshape(CLUSTERS, -1).sum(axis=1)
            for part in population.judges[0].everything
        )
        stratum = np.digitize(total / size, [0.42, 0.72])
        place = (stratum[:, None] == np.arange(3)).cumsum(axis=0)[np.arange(CLUSTERS), stratum]
        labelled = place <= LABELLED // 3
        draw = Draw(stratum, (np.bincount(stratum, labelled) / np.bincount(stratum))[stratum])
    seen = np.repeat(labelled, systems)

    def part(sums, kept=True):
        return Sums(sums.total[cells] * kept, sums.size[cells] * kept)

    return replace(
        population,
        cluster=np.repeat(np.arange(CLUSTERS), systems),
        system=population.system[cells],
        humans=part(population.humans, seen),
        judges=tuple(
            JudgeSums(part(j.everything), part(j.labelled, seen), part(j.error, seen))
            for j in population.judges
        ),
        draw=draw,
    )


def peer(sums, first, second):
    """ppi-python's interval, on each cluster's difference. Several judges are averaged."""

    def gaps(parts):
        total, size = np.mean(parts, axis=0).reshape(2, CLUSTERS, -1)
        return total[:, first] - total[:, second], size[:, first]

    (y, _), (f, size) = gaps([sums.humans]), gaps([judge.everything for judge in sums.judges])
    y, f = y / size.mean(), f / size.mean()
    with np.errstate(all="ignore"):
        return np.ravel(ppi_mean_ci(y[:LABELLED], f[:LABELLED], f[LABELLED:], alpha=0.05))


def measure(scenario, runs):
    rng, population = np.random.default_rng(1), scenario.population
    means = population.means(population.humans)
    first, second = np.triu_indices(len(means), 1)
    truth = means[first] - means[second]
    ours, alone, covered, scored, wrong, theirs = [], [], [], [], [], []
    for run in range(runs):
        sums = drawn(scenario, rng)
        board = Board.of(sums, 0.95)
        low, high = board.pairs.contrasts.limits(0.95)
        covered.append((low <= truth) & (truth <= high))
        low, high = board.scores.limits(0.95)
        scored.append((low <= means) & (means <= high))
        wrong.append((board.beats & (means[:, None] <= means + 0.003)).any())
        ours.append(board.pairs.contrasts.value - truth)
        weight = sums.weight[sums.cluster]
        own = sums.means(Sums(sums.humans.total * weight, sums.humans.size * weight))
        alone.append(own[first] - own[second] - truth)
        for pair in (
            [] if scenario.stratified else (run * PEER_PAIRS + np.arange(PEER_PAIRS)) % len(truth)
        ):
            low, high = peer(sums, first[pair], second[pair]) - truth[pair]
            theirs.append((low <= 0 <= high, (low + high) ** 2 / 4, alone[-1][pair] ** 2))
    peers = np.nanmean(theirs, axis=0) if theirs else np.full(3, np.nan)
    return {
        "covers": np.mean(covered),
        "worst pair": np.mean(covered, axis=0).min(),
        "systems": np.mean(scored),
        "wrong": np.mean(wrong),
        "gain": np.mean(np.square(alone)) / np.mean(np.square(ours)),
        "ppi covers": peers[0],
        "ppi gain": peers[2] / peers[1],
    }


def main(runs="1000", folder=PUBLIC_DATA):
    missed = False
    for scenario in scenarios(Path(folder)):
        figures = measure(scenario, int(runs))
        met = (
            0.93 <= figures["covers"] <= scenario.most_coverage
            and figures["wrong"] <= 0.05
            and figures["gain"] >= scenario.least_gain
        )
        missed |= not met
        shown = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"{scenario.name}: {shown}{'' if met else '  MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

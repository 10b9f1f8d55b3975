"""The coverage of alpha's 95% intervals on simulated sets of tags, and its cost on many sets.

python benchmarks/tags.py coverage [STUDIES]
python benchmarks/tags.py scale
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import reliability as rel
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.estimators.agreement.set_alpha import set_alpha
from reliability.evaluation.agreement import build_panel
from reliability.inference.options import IntervalOptions

DISTANCES = ("masi", "jaccard", "nominal")
# Items, raters, tags, a tag's share of items, the chance of overlooking it, and items per cluster.
DESIGNS = {
    "60 items, 3 raters, 8 tags": (60, 3, 8, 0.35, 0.15, 1),
    "30 items, 2 raters, 5 tags": (30, 2, 5, 0.3, 0.15, 1),
    "200 items, 3 raters, 20 rare tags": (200, 3, 20, 0.1, 0.2, 1),
    "100 items, high agreement": (100, 2, 6, 0.3, 0.04, 1),
    "20 clusters of 8 items": (160, 3, 8, 0.3, 0.15, 8),
}
GIGABYTES = 1


def ticks(rng, items, raters, tags, share, miss, together=1):
    """Items x raters x tags. The items of a cluster are equally hard."""
    truth = rng.random((items, 1, tags)) < share
    hardness = rng.gamma(3, 1 / 3, items // together).repeat(together)[:, None, None]
    errs = hardness * np.where(truth, miss, miss * share / (1 - share))
    return truth ^ (rng.random((items, raters, tags)) < errs)


def spelled(given):
    names = np.array([f"tag{number}" for number in range(given.shape[2])])
    return [["|".join(names[answer]) or "[]" for answer in item] for item in given]


def true_alphas(given):
    """From the definitions: two raters of one item, against two of different items."""

    def distances(a, b):
        shared, union = (a & b).sum(axis=1), (a | b).sum(axis=1)
        jaccard = np.where(union, shared / union.clip(1), 1)
        nested = shared == np.minimum(a.sum(axis=1), b.sum(axis=1))
        masi = jaccard * np.select([shared == union, nested], [1, 2 / 3], 1 / 3)
        return np.mean([1 - masi, 1 - jaccard, shared < union, a[:, 0] != b[:, 0]], axis=1)

    first, second = given[:, 0], given[:, 1]
    return 1 - distances(first, second) / distances(first, second[::-1])


def coverage(studies=500):
    print("| design | MASI | Jaccard | exact | one tag |\n| --- | --- | --- | --- | --- |")
    met = True
    for name, (items, *design) in DESIGNS.items():
        rng, held = np.random.default_rng(0), np.zeros(4)
        truth = true_alphas(ticks(rng, 400_000, *design))
        clusters = np.arange(items) // design[-1] if design[-1] > 1 else None
        for _ in range(studies):
            given = ticks(rng, items, *design)
            sets, tag = (
                build_panel(
                    rel.combine(rel.RaterAdapter(labels), clusters=clusters, multi_label=multi),
                    IntervalOptions(),
                )
                for labels, multi in ((spelled(given), True), (given[:, :, 0], None))
            )
            alphas = [set_alpha(sets, distance) for distance in DISTANCES]
            alphas.append(krippendorff(tag.sample, tag.votes, tag.scale))
            limits = np.array([(e.low, e.high) for e in (alpha.estimate() for alpha in alphas)])
            held += (limits[:, 0] <= truth) & (truth <= limits[:, 1])
        print(f"| {name} | {' | '.join(f'{100 * h / studies:.1f}' for h in held)} |", flush=True)
        met &= bool(np.all((held >= 0.93 * studies) & (held <= 0.98 * studies)))
    return met


def scale():
    """`compare` on 100,000 sets over 100 tags, in a process of its own."""
    met = True
    with TemporaryDirectory() as folder:
        path = Path(folder) / "sets.csv"
        for size in (3, 8):
            rng, parts = np.random.default_rng(0), []
            for _ in range(10):  # in parts, since a child's peak starts from its parent's
                parts += spelled(ticks(rng, 5_000, 2, 100, size / 100, 0.15))
            pl.DataFrame(parts, ["A", "B"], orient="row").with_row_index("item").unpivot(
                index="item", variable_name="rater", value_name="label"
            ).write_csv(path)
            command = [sys.executable, "-m", "reliability", "compare", path, "--multi-label"]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            peak, seconds = usage.ru_maxrss * 1024 / 1e9, usage.ru_utime + usage.ru_stime
            print(f"{size} tags a set: {seconds:.0f} s of CPU, {peak:.2f} GB", flush=True)
            met &= status == 0 and peak <= GIGABYTES
    return met


if __name__ == "__main__":
    run = {"coverage": coverage, "scale": scale}[sys.argv[1]]
    sys.exit(0 if run(*map(int, sys.argv[2:])) else 1)

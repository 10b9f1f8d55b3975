"""How many planted annotators the audit flags, and how many honest ones, in simulated pools.

Run with `python benchmarks/flags.py [POOLS]`. It exits with 1 if a target is missed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from pools import REASONS, Design

import reliability as rel

THREE, FIVE = (1 / 3,) * 3, (0.2,) * 5
DESIGNS = {
    "2 labels, 5 per item": Design(),
    "2 labels at 80/20, 5 per item": Design(prevalence=(0.8, 0.2)),
    "2 labels, 3 per item": Design(per_item=3),
    "3 labels, 3 per item": Design(prevalence=THREE, per_item=3),
    "5 labels, 5 per item": Design(prevalence=FIVE, accuracy=(0.6, 0.95)),
    "2 labels, 5 per item, a fifth drew hard items": Design(hard=0.2),
    "3 labels, 5 per item, a fifth drew hard items": Design(prevalence=THREE, hard=0.2),
    "3 labels, 3 per item, a fifth drew hard items": Design(prevalence=THREE, per_item=3, hard=0.2),
}
# Here 100 labels cannot separate a guesser from the weakest honest annotators. No target applies.
LIMITS = {
    "2 labels, 3 per item, a fifth drew hard items": Design(per_item=3, hard=0.2),
    "2 labels, 5 per item, honest accuracy from 0.6": Design(accuracy=(0.6, 0.95)),
}


def run(job):
    seed, design, pools = job
    rng = np.random.default_rng(seed)
    planted = caught = named = false = quiet = 0
    for _ in range(pools):
        table, _, faults = design.draw(rng)
        flags = rel.audit(rel.read(table)).flags
        flagged = {flag["rater"] for flag in flags}
        planted, caught = planted + len(faults), caught + len(flagged & faults.keys())
        named += sum(flag["reason"] == REASONS.get(faults.get(flag["rater"])) for flag in flags)
        false += len(flagged - faults.keys())
        quiet += not rel.audit(rel.read(design.draw(rng, planted=0)[0])).flags
    return caught / planted, named / caught, false / (false + caught), quiet / pools


def main(pools):
    jobs = [(seed, design, pools) for seed, design in enumerate((DESIGNS | LIMITS).values())]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        results = list(workers.map(run, jobs))
    print(f"{pools} planted and {pools} clean simulated pools per design")
    print("| design | planted flagged | right reason | flags false | clean pools unflagged |")
    for name, shares in zip(DESIGNS | LIMITS, results, strict=True):
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    return int(
        not all(
            found >= 0.95 and false <= 0.05 and quiet >= 0.9
            for found, _, false, quiet in results[: len(DESIGNS)]
        )
    )


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 50))

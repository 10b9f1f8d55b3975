"""Coverage of the intervals on spans, how often a judge passes, and the memory of a large run.

Run with `python benchmarks/spans.py coverage|verdicts|memory [STUDIES]`. All spans are simulated.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import reliability as rel
from reliability.commands.preview.spans import preview_spans
from reliability.core.cells import Sparse
from reliability.core.ratings import Ratings
from reliability.core.scale import Scale
from reliability.core.spans import Spans
from reliability.counts.patterns import Rows
from reliability.estimators.spans.f1 import span_f1
from reliability.estimators.spans.matching import VARIANTS
from reliability.evaluation.spans.options import SpanOptions
from reliability.evaluation.spans.scores import SpanPanel
from reliability.evaluation.spans.verdicts import annotator_p_values, judge_verdicts
from reliability.inference.sample import Sample
from reliability.pipeline.sharing import SharingOptions

SLOT, HUMANS, POPULATION = 60, 3, 30_000
OPTIONS = SpanOptions()


class Design(NamedTuple):
    """The mean number of entities a document, how unequal that is, and a human's rate of slips."""

    entities: float
    spread: float
    slips: float
    attendance: float = 1.0


DESIGNS = {
    "usual": Design(4, 0.3, 0.2),
    "high agreement": Design(4, 0.3, 0.05),
    "low agreement": Design(4, 0.3, 0.6),
    "most documents empty": Design(0.6, 0.3, 0.2),
    "very unequal documents": Design(4, 1.0, 0.2),
    "humans skip a quarter": Design(4, 0.3, 0.2, 0.75),
}


def simulate(rng, design, documents, judge_slips=None):
    """Three humans and a judge. A slip is a miss, a moved start or another label.

    Documents differ in how hard they are, so the slips within one are correlated.
    """
    sizes = rng.lognormal(-(design.spread**2) / 2, design.spread, documents)
    entities = rng.poisson(design.entities * sizes)
    item = np.repeat(np.arange(documents), entities)
    start = SLOT * (np.arange(len(item)) - np.repeat(np.cumsum(entities) - entities, entities)) + 10
    end = start + rng.lognormal(2.2, 0.6, len(item)).clip(2, SLOT - 15).astype(int)
    label, hardness = rng.integers(0, 3, len(item)), rng.gamma(3, 1 / 3, documents)[item]
    slips = np.r_[[design.slips] * HUMANS, judge_slips or design.slips]
    shape = (len(item), HUMANS + 1)
    kind = (rng.random(shape) < slips * hardness[:, None]) * rng.integers(1, 4, shape)
    moved = start[:, None] - (kind == 2) * rng.integers(1, 9, shape)
    done = rng.random((documents, HUMANS + 1)) < np.r_[[design.attendance] * HUMANS, 1]
    entity, rater = np.nonzero((kind != 1) & done[item])
    order = np.lexsort((moved[entity, rater], item[entity]))
    entity, rater = entity[order], rater[order]
    return Spans(
        ratings=Ratings(
            cells=Sparse(*np.nonzero(done), np.zeros(done.sum(), np.int8), done.shape),
            raters=(*(f"h{i}" for i in range(HUMANS)), "judge"),
            roles=(*["human"] * HUMANS, "judge"),
            scale=Scale(("a", "b", "c")),
            items=pl.Series(np.arange(documents)).cast(pl.String),
        ),
        answer=(np.cumsum(done).reshape(done.shape) - 1)[item[entity], rater],
        start=moved[entity, rater],
        end=end[entity],
        label=(label[entity] + (kind[entity, rater] == 3)) % 3,
        lengths=SLOT * (entities + 2),
        texts=[None] * documents,
        only_marked=np.zeros(HUMANS + 1, bool),
    )


def panel_of(spans):
    return SpanPanel(spans, list(range(HUMANS)), "humans", OPTIONS)


def statistics(panel):
    """The humans' F1s and alpha, and the judge's F1s and gaps, as the commands compute them."""
    members, versus = panel.matching.members, panel.tallies.versus(HUMANS)
    whole, shared = (Sample(Rows(np.ones(len(n))), OPTIONS) for n in (members, versus.partners))
    return [
        *span_f1(whole, panel.tallies.panel(), members * (members - 1) / 2).values(),
        panel.alpha,
        *span_f1(shared, versus.tally, versus.partners).values(),
        *panel.in_place(versus).gap.values(),
    ]


def coverage(studies=500):
    """The true values are those of one very large study. Variants share a column, as a range."""
    print("| design | documents | humans' F1 | alpha | judge's F1 | gap |")
    for seed, (name, design) in enumerate(DESIGNS.items()):
        rng, slips = np.random.default_rng(seed), 1.3 * design.slips
        truths = [s.value for s in statistics(panel_of(simulate(rng, design, POPULATION, slips)))]
        for documents in (30, 150):
            held = np.zeros(len(truths))
            for _ in range(studies):
                found = statistics(panel_of(simulate(rng, design, documents, slips)))
                estimates = zip((s.estimate() for s in found), truths, strict=True)
                held += [estimate.low <= truth <= estimate.high for estimate, truth in estimates]
            parts = np.split(100 * held / studies, [3, 4, 7])
            cells = [
                " to ".join(dict.fromkeys(f"{x:.1f}" for x in (min(p), max(p)))) for p in parts
            ]
            print(f"| {name} | {documents} | {' | '.join(cells)} |", flush=True)


def verdicts(studies=300):
    print("| judge's true exact gap | documents | passes | fails | a sound human is flagged |")
    design, rng = DESIGNS["usual"], np.random.default_rng(0)
    for slips in (0.2, 0.342, 0.5):
        gap = statistics(panel_of(simulate(rng, design, POPULATION, slips)))[-len(VARIANTS)].value
        for documents in (30, 150):
            counts = np.zeros(3)
            for _ in range(studies):
                panel = panel_of(simulate(rng, design, documents, slips))
                *humans, judge = (panel.in_place(panel.tallies.versus(r)) for r in range(4))
                p_values = annotator_p_values(dict(enumerate(humans)), OPTIONS)
                flagged = [rater for rater, p in p_values.items() if p <= OPTIONS.fdr]
                (verdict,) = judge_verdicts(panel, {HUMANS: judge}, flagged, OPTIONS)
                counts += [verdict["admitted"], verdict["outcome"] == "fail", bool(flagged)]
            shares = " | ".join(f"{count / studies:.1%}" for count in counts)
            print(f"| {gap:+.3f} | {documents} | {shares} |", flush=True)


def memory():
    """The whole command, from a CSV file with the texts to the page."""
    print("| documents | spans | CPU seconds | peak MB |")
    for documents, entities in ((6_800, 4), (28, 1_000)):
        simulated = simulate(np.random.default_rng(0), Design(entities, 0.01, 0.2), documents)
        table = preview_spans(simulated, SharingOptions()).to_frame("labels")
        first = table["item"].is_first_distinct()
        texts = pl.Series([("word " * n)[:n] for n in table["text_length"].filter(first)])
        text = pl.repeat(None, table.height, dtype=pl.String, eager=True)
        with tempfile.TemporaryDirectory() as folder:
            path, page = Path(folder, "spans.csv"), Path(folder, "report.html")
            table.with_columns(text=text.scatter(first.arg_true(), texts)).write_csv(path)
            command = [sys.executable, "-m", rel.__name__, "study", path, "--spans"]
            child = subprocess.Popen([*command, "--output", page], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0 and page.stat().st_size
        spans, seconds = table["start"].count(), usage.ru_utime + usage.ru_stime
        print(f"| {documents:,} | {spans:,} | {seconds:.0f} | {usage.ru_maxrss / 1024:.0f} |")


if __name__ == "__main__":
    run = {"coverage": coverage, "verdicts": verdicts, "memory": memory}[sys.argv[1]]
    run(*map(int, sys.argv[2:]))

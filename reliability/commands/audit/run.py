"""Runs an audit from ratings to findings."""

from collections.abc import Sequence
from functools import partial
from math import isqrt

import numpy as np

from reliability.commands.audit.annotators import annotator_rows, annotator_table
from reliability.commands.audit.caveats import (
    audit_notes,
    band_notes,
    design_caveats,
    finding_caveats,
)
from reliability.commands.audit.consensus import Consensus, find_consensus
from reliability.commands.audit.durations import paces
from reliability.commands.audit.findings import Findings, findings_of
from reliability.commands.audit.from_counts import NEEDS_ROWS, counted_annotators
from reliability.commands.audit.item_tables import item_tables
from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.pool import describe_pool, island_numbers, islands
from reliability.commands.audit.result import AuditResult, ModelFit
from reliability.commands.audit.scores import GivenScores
from reliability.commands.audit.screening import Pool, fit_dawid_skene, screen
from reliability.core import limits
from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError
from reliability.core.names import Names, as_names
from reliability.core.progress import Progress
from reliability.core.ratings import Ratings
from reliability.counts.matrices import dense
from reliability.estimators.agreement.panel import Panel
from reliability.evaluation.agreement import (
    add_agreement,
    build_panel,
    invalid_notes,
    require_pairs,
)
from reliability.evaluation.consistency import add_consistency, rounds_of
from reliability.evaluation.pooling import pooling_caveats
from reliability.evaluation.raters_needed import add_raters_needed
from reliability.evaluation.score_bands import in_bands
from reliability.evaluation.teams import Teams, add_teams, team_notes
from reliability.evaluation.texts import with_text
from reliability.ingest.panel_choice import gold_codes, select_panel
from reliability.pipeline.figures import Figures, FigureTable
from reliability.pipeline.protocol import interval_notes, protocol, rater_accounts, scale_notes
from reliability.pipeline.result import deferred

UNFLAGGED = "unflagged"


def run_audit(
    everyone: Ratings, options: AuditOptions, *, raters: Names, progress: Progress
) -> AuditResult:
    """Describe the pool of `raters`, and test each annotator against the rest."""
    everyone, text = with_text(everyone, options)
    exact, name = select_panel(everyone, raters)
    banded = in_bands(everyone) if len(exact.scale) > limits.SCORE_VALUES else everyone
    ratings = exact if banded is everyone else select_panel(banded, raters)[0]
    if ratings.anonymous and ratings.crowd is None:
        raise ReliabilityError(
            "An audit needs to know who gave which label, and counts do not say."
        )
    affordable = max(isqrt(limits.CONFUSION_CELLS // len(ratings.raters)), limits.SCORE_VALUES)
    ratings.scale.require_categories(min(ratings.scale.most_categories, affordable))
    panel = build_panel(ratings, options, options.weights, named=False)
    require_pairs(ratings, panel)

    figures, gold = Figures(), gold_codes(banded, ratings.scale)
    whole = panel if ratings is exact else build_panel(exact, options, named=False)
    summary, groups = describe_pool(figures, whole, name), []
    for group, members in exact.groups():
        part = build_panel(exact.of_items(members), options, options.weights, named=False)
        groups.append(describe_pool(figures.within(group=group), part, name))
    scored = build_panel(exact, options) if exact.scale.graded else whole
    settings = {
        "raters": list(as_names(raters)) or ratings.reading.settings.get("raters"),
        **options.values(AuditOptions),
        "weights": panel.weights.setting(),
        "text": text,
    }
    accounts = rater_accounts(exact, exact.cells.sparse(), exact.frequency_weights)
    record = protocol(exact, settings, accounts) | {"weights": panel.weights.name}
    pooled = AuditResult(
        protocol=record,
        figure_table=FigureTable(),
        caveats=(
            *pooling_caveats(figures.rows, ratings.by),
            *interval_notes(record["items"], record["clusters"], options),
        ),
        remarks=(
            *ratings.reading.notes,
            *scale_notes(exact, options.weights is not None),
            *invalid_notes(ratings),
            *team_notes(ratings),
            *band_notes(exact.scale, ratings.scale),
        ),
        panel=name,
        flags=[],
        pool=summary,
        groups=groups,
        annotators=[],
        repeats=[],
        raters_needed=add_raters_needed(figures, scored, name),
    )
    if ratings.frequency_weights is None:
        pool = _pool(
            ratings, panel, gold, GivenScores.of(everyone, raters), options.min_labels, progress
        )
        findings = findings_of(
            pool, partial(screen, figures, pool, progress), fdr=options.fdr, text=text
        )
        consensus = find_consensus(figures, pool, options, text=text, progress=progress)
        result = _with_rows(pooled, figures, pool, findings, consensus, text)
        tables = item_tables(everyone, exact.raters, consensus, text)
        result = result.replaced(exports={**result.exports, **tables})
        _add_unflagged(figures, exact, findings, options)
    else:
        annotators = counted_annotators(figures, ratings, panel, gold, progress)
        result = pooled.replaced(annotators=annotators, caveats=(NEEDS_ROWS, *pooled.caveats))
    exports = {"annotators": deferred(lambda: annotator_table(complete.shared())), **result.exports}
    complete = result.replaced(figure_table=figures.table(), exports=exports)
    return complete


def _pool(
    ratings: Ratings,
    panel: Panel,
    gold: Array | None,
    scores: GivenScores | None,
    min_labels: int,
    progress: Progress,
) -> Pool:
    cells, units = ratings.cells.sparse(), ratings.units(ratings.cluster)
    usable = cells if cells.code.min() >= 0 else cells.where(cells.code >= 0)
    rater_island, item_island = island_numbers(usable)
    return Pool(
        ratings=ratings,
        panel=panel,
        labels=usable,
        votes=dense(panel.votes)[panel.patterns.of_item],
        cluster=None if units is None else np.unique(units, return_inverse=True)[1],
        gold=gold,
        scores=scores,
        fit=fit_dawid_skene(
            ratings, usable, panel.sample.method.seed, progress, island=item_island
        ),
        islands=islands(ratings, usable, rater_island),
        min_labels=min_labels,
    )


def _with_rows(
    pooled: AuditResult,
    figures: Figures,
    pool: Pool,
    findings: Findings,
    consensus: Consensus,
    text: str | None,
) -> AuditResult:
    """Add what needs each item's own labels: flags, consensus and consistency."""
    ratings, method, weights = pool.ratings, pool.panel.sample.method, pool.panel.weighting
    repeats = [
        add_consistency(figures, ratings.raters[r], rounds, method, weights)
        for r, rounds in rounds_of(ratings)
    ]
    flagged = np.isin(ratings.raters, [flag["rater"] for flag in findings.flags])
    fit, screening, pace = pool.fit, findings.screening, paces(pool.labels)
    describe = partial(
        add_teams, figures, ratings, weights=pool.panel.weights, method=method, text=text
    )
    return pooled.replaced(
        caveats=(
            *finding_caveats(pool, findings, pace),
            *consensus.caveats,
            *design_caveats(pool, pooled.pool, screening),
            *pooled.caveats,
        ),
        remarks=(
            *pooled.remarks,
            *audit_notes(repeats if ratings.repeats_error else (), screening),
        ),
        exports={"consensus": deferred(consensus.table)},
        flags=findings.flags,
        islands=pool.islands,
        with_others=screening.with_others,
        camps=describe(_named_camps(findings.camps, flagged)),
        teams=describe(Teams.of(ratings)),
        alike=findings.alike,
        at_chance=findings.at_chance,
        flagged_share=float(flagged[pool.labels.rater].mean()),
        annotators=annotator_rows(pool, findings, pace, repeats),
        repeats=repeats,
        dawid_skene=ModelFit(
            converged=fit.converged,
            rounds=fit.rounds,
            starts=fit.starts,
            prevalence=dict(zip(ratings.scale.labels, fit.prevalence.tolist(), strict=True)),
        ),
        consensus_model=consensus.model,
        adjudicate=consensus.adjudicate,
        consensus=deferred(lambda: consensus.table().to_dicts()),
    )


def _named_camps(camps: Sequence[Array], flagged: Array) -> Teams:
    """A flagged annotator differs from their camp too, so is not listed unless it is too small."""
    return Teams(
        names=[f"camp {number}" for number in range(1, len(camps) + 1)],
        members=[camp & ~flagged if (camp & ~flagged).sum() > 1 else camp for camp in camps],
    )


def _add_unflagged(
    figures: Figures, ratings: Ratings, findings: Findings, options: AuditOptions
) -> None:
    flagged = {flag["rater"] for flag in findings.flags}
    if flagged and (rest := [i for i, rater in enumerate(ratings.raters) if rater not in flagged]):
        panel = build_panel(ratings.of_raters(rest), options, options.weights, named=False)
        add_agreement(figures, panel, UNFLAGGED)

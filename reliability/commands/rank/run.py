"""Runs a ranking from ratings to findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import ceil, inf
from typing import Any

import numpy as np
from scipy.special import ndtri

from reliability.checks.registry import run_checks
from reliability.checks.sampling import draw_by_verdict, refuse_draw_by_label
from reliability.checks.who_labelled import WHO_LABELLED, Offsets, human_offsets
from reliability.commands.rank import caveats
from reliability.commands.rank.board import Board
from reliability.commands.rank.options import SYSTEM, RankOptions
from reliability.commands.rank.pairwise import (
    WIN_RATE,
    as_win_rates,
    favouritism,
    judge_errors,
    reversals,
)
from reliability.commands.rank.result import (
    HeldOut,
    JudgeErrorRow,
    PairRow,
    RankFindings,
    SystemRow,
    ToSettle,
    Worth,
)
from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.estimate import Estimate
from reliability.core.names import lookup, natural
from reliability.core.ratings import Group, Ratings
from reliability.estimators.scores.contrast import Contrasts
from reliability.estimators.scores.sums import Draw
from reliability.estimators.scores.systems import system_scores
from reliability.evaluation.design import HOLDOUT, selection
from reliability.evaluation.score_checks import as_estimates, gap_notes
from reliability.evaluation.scoring import UnitScores, label_values, unit_scores
from reliability.ingest.entry import are_tables, as_ratings
from reliability.ingest.layout.roles import ROLE_ASSUMED
from reliability.ingest.options import ReadOptions
from reliability.pipeline.figures import HUMANS, REFERENCE, Figures, finite
from reliability.pipeline.protocol import protocol, rater_accounts

WHOLE = "all"
MOST_SYSTEMS = 500
_POWER = 0.8


def run_rank(ratings: Ratings, options: RankOptions) -> RankFindings:
    """Score each system, and compare every two. With a held-out part, do so on that alone too."""
    _require_roles(ratings)
    refuse_draw_by_label(options.drawn_by)
    ratings, options = as_win_rates(ratings, options)
    checked = run_checks(
        "rank", ratings, options, in_use=[options.system or SYSTEM, options.points]
    )
    return checked.recorded(_as_drawn(checked.ratings, options.settled_for(checked.ratings)))


def _as_drawn(ratings: Ratings, options: RankOptions) -> RankFindings:
    if options.drawn_by == "verdict":
        return _ranked(
            ratings, options, draw_by_verdict(ratings, _systems(ratings, options.system)[2])
        )
    if options.design is None:
        return _ranked(ratings, options)
    chosen = selection(ratings, options.design)
    whole, draw = chosen.population(chosen.labelled)
    result = _ranked(whole, replace(options, design=None), draw)
    record = result.protocol
    record["settings"] |= chosen.settings()
    held_out = None
    if (part := chosen.parts().get(HOLDOUT)) is not None:
        ratings, draw = chosen.population(part)
        if (alone := _ranked(ratings, replace(options, design=None), draw)).corrected:
            held_out = HeldOut(leader=alone.leader, winner=alone.winner, systems=alone.systems)
    return result.replaced(
        protocol=record,
        caveats=(*caveats.holdout_caveats(result.winner, held_out), *result.caveats),
        design=chosen.summary(),
        held_out=held_out,
    )


def _ranked(ratings: Ratings, options: RankOptions, draw: Draw | None = None) -> RankFindings:
    """`draw` has an entry for each item. Without it, the humans' is a simple random sample."""
    column, systems, system = _systems(ratings, options.system)
    scores = unit_scores(ratings, options, options.ties, within=[column] if column else [])
    scores, offsets = _without_offsets(ratings, scores, system, options)
    cluster, system = scores.clusters(ratings), system[scores.first_item]
    draw = None if draw is None else scores.drawn(ratings, draw)
    board = Board.of(scores.sums(cluster, system, draw), options.confidence).allowing_for(offsets)
    judges, figures = list(scores.judges), Figures(scores.unit)
    units = np.bincount(system, scores.frequency)
    rows = list(_system_rows(board, systems, units, figures))
    _add_judge_scores(figures, board, judges, systems)
    errors = judge_errors(board.sums) if board.corrected and offsets is None else []
    per_system, gaps = [error for error, _ in errors], [gap for _, gap in errors]
    error_rows = list(_error_rows(board, per_system, judges, systems, figures))
    pairs = list(_pair_rows(board, systems, figures))
    alone = [row["system"] for row in rows if row["worst_rank"] == 1 and len(rows) > 1]
    helped = board.corrected and bool(judges) and offsets is None
    noun = "cluster" if ratings.cluster else "response" if ratings.response else "item"
    accounts = rater_accounts(ratings, ratings.cells.sparse(), ratings.frequency_weights)
    return RankFindings(
        protocol=protocol(ratings, replace(options, system=column).values(RankOptions), accounts),
        figure_table=figures.table(),
        caveats=(
            *([offsets.note()] if offsets and board.corrected else []),
            *caveats.sample_caveats(board, systems, noun),
            *scores.notes,
            *caveats.pairing_caveats(board, systems, ratings),
            *gap_notes(scores),
            *caveats.role_caveats(ratings),
            *caveats.scale_caveats(ratings, str(options.score), column),
        ),
        remarks=tuple(caveats.input_notes(ratings)),
        found="undecided" if rows[0]["estimate"] is None else "pass",
        leader=None if rows[0]["estimate"] is None else rows[0]["system"],
        winner=alone[0] if alone else None,
        corrected=board.corrected,
        score=str(options.score) if options.baseline is None else WIN_RATE,
        unit=scores.unit,
        judges=judges,
        systems=rows,
        pairs=pairs,
        judge_errors=error_rows,
        favouritism=list(favouritism(gaps, judges, systems, options.confidence)) if helped else [],
        reversals=reversals(board, judges, systems) if helped else [],
        worth=worth(board, scores.labelled_items, ratings.n_items) if helped else None,
        to_settle=to_settle(board, systems, ratings.n_items / units.sum())
        if board.corrected and offsets is None
        else None,
    )


def _require_roles(ratings: Ratings) -> None:
    """Refuse ratings in which nobody is known to be a judge or a human."""
    ratings.require_settled()
    if not set(ratings.roles) & {"judge", "human", "gold"}:
        raise ReliabilityError(
            f"{ratings.source}: no rater is known to be a judge or a human. Say who is who with "
            f"{option_name('judges')} and {option_name('humans')}, or add a role column. The "
            f"raters are: {listing(ratings.raters)}."
        )


def _without_offsets(
    ratings: Ratings, scores: UnitScores, system: Array, options: RankOptions
) -> tuple[UnitScores, Offsets | None]:
    """The scores as the usual human would give them, where the systems had different humans."""
    if options.skips(WHO_LABELLED.code):
        return scores, None
    values, per_item = label_values(ratings.scale, options), scores.unit == "item"
    offsets = human_offsets(ratings, system, values, per_item=per_item)
    if offsets is not None and per_item:
        scores = replace(scores, humans=scores.humans - offsets.of_item)
    return scores, offsets


def _systems(ratings: Ratings, name: str | None) -> tuple[str | None, list[str], Array]:
    """The systems' column, their names in natural order, and each item's position among those."""
    if name is None and lookup(SYSTEM, [*ratings.columns, *ratings.reading.unusable]) is None:
        return None, [WHOLE], np.zeros(ratings.cells.shape[0], dtype=int)
    column = ratings.column_name("system", name or SYSTEM)
    codes = ratings.units([column])
    assert codes is not None
    used, position = np.unique(codes, return_inverse=True)
    if len(used) > MOST_SYSTEMS:
        raise ReliabilityError(
            f"{option_name('system')}: the column {quote(column)} names "
            f"{plural(len(used), 'system')}, and the limit is {MOST_SYSTEMS}. Check that it holds "
            "systems and not ids."
        )
    names = [str(ratings.columns[column].names[code]) for code in used.tolist()]
    ordered = sorted(names, key=natural)
    return column, ordered, np.array([ordered.index(name) for name in names])[position]


def _add_judge_scores(
    figures: Figures, board: Board, judges: Sequence[str], systems: Sequence[str]
) -> None:
    for judge, means in zip(judges, board.judge_scores, strict=True):
        for name, mean in zip(systems, means, strict=True):
            judge_score = Estimate(
                mean, undefined="the judge scored none" if np.isnan(mean) else None
            )
            figures.within(figures.unit, Group("system", name)).add(
                "judge_score", judge_score, judge
            )


def _system_rows(
    board: Board, systems: Sequence[str], units: Array, figures: Figures
) -> Iterator[SystemRow]:
    sums, confidence = board.sums, board.confidence
    labelled = sums.per_system(sums.humans.size).tolist()
    estimates = as_estimates(board.scores, confidence, sums.bounds, units.tolist())
    humans = as_estimates(system_scores(sums), confidence, sums.bounds, labelled)
    for i in board.order:
        view = figures.within(figures.unit, Group("system", systems[i]))
        view.add("corrected_score" if board.corrected else "uncorrected_score", estimates[i])
        view.add("human_score", humans[i], HUMANS)
        best, worst = board.rank_range(i)
        yield SystemRow(
            system=systems[i],
            estimate=finite(estimates[i].value),
            low=finite(estimates[i].low),
            high=finite(estimates[i].high),
            judge_score=finite(board.pooled_judge_scores[i]),
            human_score=finite(humans[i].value),
            best_rank=best,
            worst_rank=worst,
            units=round(float(units[i])),
            labelled=round(labelled[i]),
        )


def _pair_rows(board: Board, systems: Sequence[str], figures: Figures) -> Iterator[PairRow]:
    contrasts, span = board.pairs.contrasts, board.sums.bounds[1] - board.sums.bounds[0]
    sizes = contrasts.clusters.tolist()
    estimates = as_estimates(contrasts, board.confidence, (-span, span), sizes)
    for first, second in combinations(board.order, 2):
        position = board.pair(first, second)
        gap = estimates[position]
        if first > second:
            gap = replace(gap, value=0 - gap.value, low=-gap.high, high=-gap.low)
        figures.add("score_difference", gap, systems[first], systems[second])
        ahead = [a for a, b in ((first, second), (second, first)) if board.beats[a, b]]
        yield PairRow(
            first=systems[first],
            second=systems[second],
            difference=finite(gap.value),
            low=finite(gap.low),
            high=finite(gap.high),
            p_adjusted=finite(board.p_adjusted[position]),
            better=systems[ahead[0]] if ahead else None,
            paired=bool(board.pairs.paired[position]),
        )


def _error_rows(
    board: Board,
    errors: Sequence[Contrasts],
    judges: Sequence[str],
    systems: Sequence[str],
    figures: Figures,
) -> Iterator[JudgeErrorRow]:
    for judge, sums, contrasts in zip(judges, board.sums.judges, errors, strict=False):
        sizes = board.sums.per_system(sums.error.size).tolist()
        estimates = as_estimates(contrasts, board.confidence, (-inf, inf), sizes)
        for i in board.order:
            error, view = estimates[i], figures.within(figures.unit, Group("system", systems[i]))
            view.add("judge_error", error, judge, REFERENCE)
            yield JudgeErrorRow(
                judge=judge,
                system=systems[i],
                error=finite(error.value),
                low=finite(error.low),
                high=finite(error.high),
            )


def worth(board: Board, labelled_items: float, items: int) -> Worth:
    """The labelled items, times the humans' variance over ours: of the pairs, if there are any."""
    pairs = board.pairs.contrasts
    basis = board.scores if np.isnan(pairs.value).all() else pairs
    gain = np.nansum(basis.humans_variance) / np.nansum(basis.variance)
    return Worth(
        labelled_items=round(labelled_items),
        equivalent_items=round(min(labelled_items * gain, items)),
    )


def to_settle(board: Board, systems: Sequence[str], items_per_unit: float) -> ToSettle | None:
    """What the leader and its nearest rival need, among those whose order is open.

    With n of N clusters labelled, the variance is that of labelling all, plus a part that is
    proportional to 1/n - 1/N. The test is at Holm's level for the pairs that are still open.
    """
    (leader, *others), alpha = board.order, 1 - board.confidence
    rivals = [other for other in others if board.p_adjusted[board.pair(leader, other)] >= alpha]
    if not rivals:
        return None
    top, position = [leader, rivals[0]], board.pair(leader, rivals[0])
    pair = Contrasts._make(np.array(board.pairs.contrasts)[:, position])
    level = alpha / np.sum(board.p_adjusted >= alpha)
    wanted = float(pair.value / (ndtri(1 - level / 2) + ndtri(_POWER))) ** 2
    needs = ToSettle(first=systems[top[0]], second=systems[top[1]], more_labels=None, growth=None)
    if wanted < 1e-12 * pair.variance:
        return needs
    removable = pair.variance - pair.census_variance
    if pair.labelled == pair.clusters or wanted <= pair.census_variance or removable <= 0:
        return needs | {"growth": max(float(pair.variance / wanted), 1.1)}
    allowed = (wanted - pair.census_variance) / removable * (1 / pair.labelled - 1 / pair.clusters)
    more_clusters = max(ceil(1 / (allowed + 1 / pair.clusters) - pair.labelled), 1)
    units = board.sums.per_system(board.sums.humans.size)[top] / board.scores.labelled[top]
    per_cluster = units.sum() if board.pairs.paired[position] else units.mean()
    return needs | {"more_labels": ceil(more_clusters * per_cluster * items_per_unit)}


def read_systems(sources: Sequence[Any], reading: ReadOptions) -> Ratings:
    """If only the judges are named, other columns are taken for humans, as in any analysis.

    Here that excludes a column that is filled in throughout, mostly with values that no judge gave.
    """
    ratings = as_ratings(*sources, options=reading)
    guessed = any(note.code == ROLE_ASSUMED for note in ratings.reading.notes)
    if not (guessed and reading.judges and are_tables(sources)):
        return ratings
    cells = ratings.cells.sparse()
    judges_labels = np.unique(cells.of_raters(ratings.with_role("judge")).code)

    def is_fact(human: int) -> bool:
        codes = cells.code[cells.rater == human]
        return len(codes) == ratings.n_items and bool(np.isin(codes, judges_labels).mean() < 0.5)

    humans = [ratings.raters[i] for i in ratings.with_role("human") if not is_fact(i)]
    if len(humans) == len(ratings.with_role("human")):
        return ratings
    named = {"humans": humans} if humans else {"raters": reading.judges}
    return as_ratings(*sources, options=reading.only(ReadOptions, **named))

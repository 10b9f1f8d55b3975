"""Runs a comparison from ratings to findings."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from reliability.commands.compare import differences, explain, tags
from reliability.commands.compare.advice import recommendation, workload_caveats
from reliability.commands.compare.explain import prevalence_curve
from reliability.commands.compare.options import CompareOptions
from reliability.commands.compare.pairs import confusion, pairwise, rater_pairs
from reliability.commands.compare.result import (
    BandsRow,
    CompareResult,
    NotApplicableRow,
    Recommendation,
)
from reliability.core.bands import BANDS
from reliability.core.errors import ReliabilityError, listing, plural
from reliability.core.estimate import Estimate
from reliability.core.names import Names, as_names
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.core.weights import default_weights
from reliability.estimators.agreement.category import per_category
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.registry import COMPLETE, REGISTRY
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.adjudication import with_tie_breakers
from reliability.evaluation.agreement import (
    SINGLE_LABELS,
    build_panel,
    invalid_notes,
    require_pairs,
)
from reliability.evaluation.confusions import most_confused
from reliability.evaluation.disputes import SHEET, Disputes
from reliability.evaluation.pooling import pooling_caveats
from reliability.evaluation.raters_needed import add_raters_needed
from reliability.evaluation.score_bands import in_bands
from reliability.evaluation.teams import TeamRow, Teams, add_teams, team_notes
from reliability.evaluation.texts import with_text
from reliability.inference.statistic import ResampledStatistic
from reliability.ingest.panel_choice import (
    chosen_raters,
    gold_codes,
    select_panel,
    without_juries,
)
from reliability.pipeline.figures import HUMANS, JUDGES, Figures
from reliability.pipeline.protocol import (
    interval_notes,
    label_counts,
    protocol,
    rater_accounts,
    scale_notes,
)

COMPLETE_ITEMS_ONLY = NoteKind("complete_items_only", "A coefficient uses only complete items.")


def run_compare(everyone: Ratings, options: CompareOptions, *, raters: Names) -> CompareResult:
    """Compute every coefficient that suits the panel of `raters`, and explain their spread."""
    everyone, text = with_text(everyone, options)
    if options.min_coefficient is not None:
        raise ReliabilityError(
            f"{option_name('min_coefficient')} is the bar for a sheet's variables, and there is "
            f"only one. Leave it out, or name several with {option_name('label', 'a,b,c')}."
        )
    if not as_names(raters):
        everyone = with_tie_breakers(everyone)
    first, second = _sides(everyone, raters, options.versus)
    ratings, name = select_panel(everyone, [everyone.raters[i] for i in first])
    ratings.require_settled()
    tags.require_suited(ratings, options)
    panel = build_panel(ratings, options, options.weights)
    require_pairs(ratings, panel)
    figures = Figures()
    statistics = _add_coefficients(figures, panel, name)
    estimates = {key: resampled.estimate() for key, resampled in statistics.items()}
    key, reason = recommendation(panel)
    explanation = explain.explain(figures, ratings, panel, name, estimates)
    if not panel.continuous:
        for label, specific, kappa in per_category(panel):
            figures.add("specific_agreement", specific, None, name, class_variant(label))
            figures.add("category_kappa", kappa, None, name, class_variant(label))
    contrasts = _add_groups(figures, ratings, panel, name)
    tests = differences.between_groups(ratings, panel, key)
    if second:
        everyone.of_raters(second).require_settled()
        other = (
            JUDGES
            if name == HUMANS and {everyone.roles[i] for i in second} == {"judge"}
            else "versus"
        )
        _add_coefficients(
            figures, build_panel(everyone.of_raters(second), options, options.weights), other
        )
        tests += differences.between_panels(everyone, (first, second), (name, other), panel, key)

    raters_needed = add_raters_needed(figures, panel, name)
    teams = _add_teams(figures, ratings, options)
    pairs = list(rater_pairs(ratings, panel))
    pair_rows = pairwise(figures, pairs, panel.weights.variant if pairs else None)

    chosen = REGISTRY[key]
    settings = {
        "raters": list(as_names(raters)) or ratings.reading.settings.get("raters"),
        "level": ratings.scale.level,
        "labels": list(ratings.scale.labels) if ratings.scale.declared else None,
        **options.values(CompareOptions),
        "versus": list(as_names(options.versus)) or None,
        "text": text,
        "weights": None if panel.continuous else panel.weights.setting(),
    }
    accounts = []
    if not ratings.anonymous or ratings.crowd is not None:
        accounts = rater_accounts(ratings, panel.patterns.cells, panel.sample.weight)
    record = protocol(ratings, settings, accounts) | {
        "weights": None if panel.continuous else panel.weights.name,
        "counts": label_counts(ratings.scale, panel.sample.weight @ panel.votes),
    }
    gold = gold_codes(everyone, ratings.scale)
    tables = Disputes(everyone, first, text).exports()
    result = CompareResult(
        exports=tables and {**tables, "disagreements": tables[SHEET]},
        protocol=record,
        figure_table=figures.table(),
        caveats=(
            *pooling_caveats(figures.rows, ratings.by),
            *(workload_caveats(accounts) if "conger_kappa" in statistics else ()),
            *interval_notes(record["items"], record["clusters"], options),
        ),
        remarks=(
            *ratings.reading.notes,
            *scale_notes(ratings, options.weights is not None),
            *invalid_notes(ratings),
            *team_notes(ratings),
            *_item_notes(panel, estimates),
        ),
        panel=name,
        recommendation=Recommendation(
            statistic=chosen.statistic,
            variant=chosen.variant(panel),
            reason=str(reason),
            reason_code=reason.code,
        ),
        not_applicable=[
            NotApplicableRow(
                statistic=entry.statistic,
                title=entry.title,
                reason=str(obstacle),
                reason_code=obstacle.code,
            )
            for entry in REGISTRY.values()
            if (obstacle := entry.obstacle(panel)) is not None
        ],
        bands=[
            _bands(entry, resampled, panel)
            for entry, resampled in statistics.items()
            if REGISTRY[entry].banded and estimates[entry].clusters > 1
        ],
        explanation=explanation and explanation | {"between_groups": contrasts},
        prevalence_curve=None if panel.continuous else prevalence_curve(ratings, panel, gold),
        differences=tests,
        teams=teams,
        raters_needed=raters_needed,
        pairwise=pair_rows,
        confusion=confusion(panel, pairs),
        confused=[] if panel.continuous or panel.sets else most_confused(panel),
    )
    return tags.with_tags(result, ratings, panel)


def _sides(ratings: Ratings, raters: Names, versus: Names) -> tuple[list[int], list[int]]:
    first = chosen_raters(ratings, raters)
    if not as_names(versus):
        judges = without_juries(ratings, ratings.with_role("judge"))
        unasked = not as_names(raters) and first == ratings.with_role("human")
        return first, judges if unasked and len(judges) > 1 else []
    second = chosen_raters(ratings, versus, "versus")
    first = first if as_names(raters) else [i for i in first if i not in second]
    if min(len(first), len(second)) < 2:
        raise ReliabilityError(
            f"{option_name('versus')}: each of the two panels needs at least two raters."
        )
    return first, second


def _add_coefficients(figures: Figures, panel: Panel, name: str) -> dict[str, ResampledStatistic]:
    statistics = {key: c.compute(panel) for key, c in REGISTRY.items() if c.obstacle(panel) is None}
    if "percent_agreement" in statistics and panel.weights.variant is not None:
        exact = REGISTRY["percent_agreement"].compute(replace(panel, weighting="identity"))
        figures.add("percent_agreement", exact.estimate(), versus=name)
    for key, resampled in statistics.items():
        figures.add(
            REGISTRY[key].statistic, resampled.estimate(), None, name, REGISTRY[key].variant(panel)
        )
    tags.add_set_figures(figures, panel, name)
    return statistics


def _add_groups(figures: Figures, ratings: Ratings, like: Panel, name: str) -> list[str]:
    """Add each group's coefficients, and explain pairs in which agreement and kappa part ways."""
    kappas = {}
    for group, items in ratings.groups():
        panel = build_panel(ratings.of_items(items), like.sample.method, like.weighting)
        statistics = _add_coefficients(figures.within(group=group), panel, name)
        kappa = statistics.get("cohen_kappa") or statistics.get("fleiss_kappa")
        if kappa is not None and kappa.defined:
            kappas[group] = kappa.estimate(), statistics.get("scott_pi", kappa).estimate()
    if len(ratings.by) > 1 or len(kappas) > differences.PAIRED_GROUPS:
        return []
    statements = (explain.between_groups(dict(pair)) for pair in combinations(kappas.items(), 2))
    return [statement for statement in statements if statement][:3]


def _add_teams(figures: Figures, ratings: Ratings, options: CompareOptions) -> list[TeamRow]:
    if not ratings.rater_groups:
        return []
    banded = in_bands(ratings)
    weights = default_weights(banded.scale, options.weights)
    return add_teams(figures, banded, Teams.of(banded), weights=weights, method=options)


def _bands(key: str, resampled: ResampledStatistic, panel: Panel) -> BandsRow:
    above = 1 - resampled.below(np.array([lower for _, lower in BANDS]))
    chances = np.diff(above, prepend=0).clip(0, 1).tolist()
    return {
        "statistic": REGISTRY[key].statistic,
        "variant": REGISTRY[key].variant(panel),
        "probabilities": {name: p for (name, _), p in zip(BANDS, chances, strict=True)},
    }


def _item_notes(panel: Panel, estimates: dict[str, Estimate]) -> list[Note]:
    notes, weight = [], panel.sample.weight
    if once := float(weight @ (panel.labels_per_row == 1)):
        notes.append(
            Note(
                SINGLE_LABELS,
                f"{plural(once, 'item')} with one label add to label shares but not to agreement.",
            )
        )
    entries = (REGISTRY[key] for key in estimates)
    partial = [c.title for c in entries if COMPLETE in c.needs or c.statistic == "icc"]
    if partial and panel.mostly_complete and not panel.complete:
        whole = plural(float(weight @ panel.complete_rows), "item")
        notes.append(
            Note(
                COMPLETE_ITEMS_ONLY,
                f"Only the {whole} that every rater scored count in {listing(partial)}.",
            )
        )
    return notes

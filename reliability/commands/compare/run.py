"""Runs a comparison from ratings to findings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from reliability.checks.registry import run_checks
from reliability.commands.compare import differences, explain, tags
from reliability.commands.compare.advice import recommendation, workload_caveats
from reliability.commands.compare.explain import prevalence_curve
from reliability.commands.compare.options import CompareOptions
from reliability.commands.compare.pairs import confusion, pairwise, rater_pairs
from reliability.commands.compare.result import (
    BandsRow,
    CompareFindings,
    NotApplicableRow,
    Recommendation,
)
from reliability.core.errors import ReliabilityError, listing, option_name, plural
from reliability.core.estimate import BANDS, Estimate
from reliability.core.names import Names, as_names
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.tags import WHOLE_SETS
from reliability.core.weights import default_weights
from reliability.estimators.agreement.category import per_category
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.registry import COMPLETE, REGISTRY
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.agreement import (
    SINGLE_LABELS,
    build_panel,
    invalid_notes,
    require_pairs,
)
from reliability.evaluation.confusions import most_confused
from reliability.evaluation.disputes import Disputes
from reliability.evaluation.pooling import pooling_caveats
from reliability.evaluation.raters_needed import add_raters_needed
from reliability.evaluation.score_bands import in_bands
from reliability.evaluation.teams import TeamRow, Teams, add_teams, team_notes
from reliability.evaluation.texts import with_text
from reliability.inference.statistic import ResampledStatistic
from reliability.ingest.panel_choice import chosen_raters, gold_codes, select_panel, without_juries
from reliability.pipeline.figures import HUMANS, JUDGES, Figures
from reliability.pipeline.findings import SHEET
from reliability.pipeline.protocol import (
    Protocol,
    RaterAccount,
    interval_notes,
    label_counts,
    protocol,
    rater_accounts,
    scale_notes,
)

COMPLETE_ITEMS_ONLY = NoteKind("complete_items_only", "A coefficient uses only complete items.")


def run_compare(everyone: Ratings, options: CompareOptions) -> CompareFindings:
    """Compute every coefficient that suits the panel of `raters`, and explain their spread."""
    checked = run_checks("compare", everyone, options)
    return checked.recorded(_compared(checked.ratings, options))


def _compared(everyone: Ratings, options: CompareOptions) -> CompareFindings:
    everyone, text = with_text(everyone, options)
    sides = _sides(everyone, options.raters, options.versus)
    ratings, name = select_panel(everyone, [everyone.raters[i] for i in sides[0]])
    panel, figures = _checked_panel(ratings, options), Figures()
    statistics = _add_coefficients(figures, panel, name)
    estimates = {key: resampled.estimate() for key, resampled in statistics.items()}
    key, reason = recommendation(panel)
    explanation = explain.explain(figures, ratings, panel, name, estimates)
    _add_categories(figures, panel, name)
    contrasts = _add_groups(figures, ratings, panel, name)
    tests = differences.between_groups(ratings, panel, key)
    if sides[1]:
        other = _add_second_panel(figures, everyone.of_raters(sides[1]), name, options)
        tests += differences.between_panels(everyone, sides, (name, other), panel, key)
    raters_needed = add_raters_needed(figures, panel, name)
    teams, pairs = _add_teams(figures, ratings, options), list(rater_pairs(ratings, panel))
    pair_rows = pairwise(figures, pairs, panel.weights.variant if pairs else None)
    record, tables = (
        _protocol(ratings, panel, options, text),
        Disputes(everyone, sides[0], text).exports(),
    )
    caveats = (
        *pooling_caveats(figures.rows, ratings.by),
        *(workload_caveats(_accounts(ratings, panel)) if "conger_kappa" in statistics else ()),
        *interval_notes(record["items"], record["clusters"], options),
    )
    tag_rows = tags.add_tags(figures, ratings, panel, name)
    gold = gold_codes(everyone, ratings.scale)
    return CompareFindings(
        exports=tables and {**tables, "disagreements": tables[SHEET]},
        protocol=record,
        figure_table=figures.table(),
        caveats=caveats,
        remarks=tuple(_remarks(ratings, panel, options, estimates)),
        panel=name,
        recommendation=Recommendation(
            statistic=REGISTRY[key].statistic,
            variant=REGISTRY[key].variant(panel),
            reason=str(reason),
            reason_code=reason.code,
        ),
        not_applicable=_not_applicable(panel),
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
        tags=tag_rows,
    )


def _checked_panel(ratings: Ratings, options: CompareOptions) -> Panel:
    if options.min_coefficient is not None:
        raise ReliabilityError(
            f"{option_name('min_coefficient')} is the bar for a sheet's variables, and there is "
            f"only one. Leave it out, or name several with {option_name('label', 'a,b,c')}."
        )
    ratings.require_settled()
    tags.require_suited(ratings, options)
    require_pairs(ratings, panel := build_panel(ratings, options, options.weights))
    return panel


def _add_second_panel(
    figures: Figures, ratings: Ratings, first: str, options: CompareOptions
) -> str:
    """Add its coefficients, and say what it is called beside the `first`."""
    ratings.require_settled()
    name = JUDGES if first == HUMANS and set(ratings.roles) == {"judge"} else "versus"
    _add_coefficients(figures, build_panel(ratings, options, options.weights), name)
    return name


def _not_applicable(panel: Panel) -> list[NotApplicableRow]:
    """Sets of tags have their own percent agreement, on exact matches."""
    return [
        NotApplicableRow(
            statistic=entry.statistic, title=entry.title, reason=str(why), reason_code=why.code
        )
        for entry in REGISTRY.values()
        if (why := entry.obstacle(panel))
        and not (panel.sets and entry.statistic == "percent_agreement")
    ]


def _accounts(ratings: Ratings, panel: Panel) -> list[RaterAccount]:
    named = not ratings.anonymous or ratings.crowd is not None
    return rater_accounts(ratings, panel.patterns.cells, panel.sample.weight) if named else []


def _protocol(
    ratings: Ratings, panel: Panel, options: CompareOptions, text: str | None
) -> Protocol:
    settings = {
        "raters": list(as_names(options.raters)) or ratings.reading.settings.get("raters"),
        "level": ratings.scale.level,
        "labels": list(ratings.scale.labels) if ratings.scale.declared else None,
        **options.values(CompareOptions),
        "versus": list(as_names(options.versus)) or None,
        "text": text,
        "weights": None if panel.continuous else panel.weights.setting(),
    }
    record = protocol(ratings, settings, _accounts(ratings, panel)) | {
        "weights": None if panel.continuous else panel.weights.name,
        "counts": label_counts(ratings.scale, panel.sample.weight @ panel.votes),
    }
    return tags.with_counts_by_tag(record, ratings, panel)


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


def _add_categories(figures: Figures, panel: Panel, name: str) -> None:
    for label, specific, kappa in () if panel.continuous else per_category(panel):
        figures.add("specific_agreement", specific, None, name, class_variant(label))
        figures.add("category_kappa", kappa, None, name, class_variant(label))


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


def _remarks(
    ratings: Ratings, panel: Panel, options: CompareOptions, estimates: dict[str, Estimate]
) -> Iterator[Note]:
    yield from ratings.without_notes(WHOLE_SETS).reading.notes
    yield from scale_notes(ratings, options.weights is not None)
    yield from invalid_notes(ratings)
    yield from team_notes(ratings)
    if once := float(panel.sample.weight @ (panel.labels_per_row == 1)):
        text = f"{plural(once, 'item')} with one label add to label shares but not to agreement."
        yield Note(SINGLE_LABELS, text)
    entries = (REGISTRY[key] for key in estimates)
    partial = [c.title for c in entries if COMPLETE in c.needs or c.statistic == "icc"]
    if partial and panel.mostly_complete and not panel.complete:
        whole = plural(float(panel.sample.weight @ panel.complete_rows), "item")
        text = f"Only the {whole} that every rater scored count in {listing(partial)}."
        yield Note(COMPLETE_ITEMS_ONLY, text)

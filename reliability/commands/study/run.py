"""Runs a study from ratings to findings."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import isnan

from reliability.commands.study import caveats
from reliability.commands.study.alternative import add_alt_test
from reliability.commands.study.base_rates import criterion_column
from reliability.commands.study.bias import add_bias, bias_caveats
from reliability.commands.study.closeness import add_closeness, diagnoses, require_systems, scatters
from reliability.commands.study.cross_check import cross_check as recompute
from reliability.commands.study.decide import (
    ANSWERS_TOO_FEW,
    Outcome,
    other_policies,
    pooled_outcome,
)
from reliability.commands.study.disagreements import (
    MOST_APART,
    disagreements,
    dispute_tables,
    first_disagreements,
)
from reliability.commands.study.figures import add_checks, add_differences, add_figures
from reliability.commands.study.gates import to_settle
from reliability.commands.study.groups import (
    Group,
    Groups,
    kappas_by_group,
    reversal_caveats,
    shortfall_caveats,
)
from reliability.commands.study.juries import add_juries
from reliability.commands.study.options import StudyEvaluation, StudyOptions
from reliability.commands.study.pick import judge_prices
from reliability.commands.study.preferences import add_orders, order_caveats
from reliability.commands.study.reference_checks import adjudication_is_selective, reference_caveats
from reliability.commands.study.result import (
    ConfusionRow,
    CrossCheckRow,
    Excerpts,
    OtherVerdictRow,
    StudyResult,
    WeakestRow,
)
from reliability.commands.study.runs import add_runs
from reliability.commands.study.sampled import held_out_items, holdout_caveats, sampled_ratings
from reliability.commands.study.scores import score_findings, with_score
from reliability.commands.study.suspects import peer_gaps, suspects
from reliability.commands.study.thresholds import (
    add_thresholds,
    as_deployed,
    threshold_caveats,
    with_thresholds,
)
from reliability.core.errors import ReliabilityError
from reliability.core.estimate import whole
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.design import HOLDOUT, selection
from reliability.evaluation.disputes import NEEDS_ROWS_NOTE
from reliability.evaluation.requirements import require_overlap, require_roles
from reliability.evaluation.responses import add_zeroed, response_evaluation
from reliability.evaluation.scored_items import ScoredItems
from reliability.evaluation.texts import with_text
from reliability.pipeline.figures import REFERENCE, Figure, Figures
from reliability.pipeline.protocol import Protocol, interval_notes, label_counts, scale_notes
from reliability.pipeline.result import deferred

LARGEST_DISAGREEMENTS = NoteKind(
    "largest_disagreements", "Only the largest disagreements are listed."
)

_UNLISTED = Note(NEEDS_ROWS_NOTE, "The disagreements are not listed, since that needs the rows.")
_FURTHEST = Note(
    LARGEST_DISAGREEMENTS,
    f"Continuous scores nearly always differ, so only each judge's {MOST_APART:,} largest "
    "disagreements are listed.",
)


def run_study(ratings: Ratings, options: StudyOptions) -> StudyResult:
    """Score, admit and pick: on the pooled items, and again per response and per group."""
    ratings = with_thresholds(ratings, options)
    ratings, options = require_roles(ratings), options.on_scale(ratings.scale)
    chosen = None if options.design is None else selection(ratings, options.design)
    ratings = ratings if chosen is None else sampled_ratings(chosen)
    options = with_score(options, ratings)
    require_systems(ratings, options)
    ratings, text = with_text(ratings, options)
    evaluation = StudyEvaluation(ratings, options)
    require_overlap(evaluation)
    if options.pick == "cost" and ratings.scale.positive is None:
        raise ReliabilityError(
            f"{option_name('pick', 'cost')} needs a passing label. Name it with "
            f"{option_name('positive')}."
        )
    prices = judge_prices(ratings, options)
    figures = Figures()
    others: list[OtherVerdictRow] = []
    checks: list[CrossCheckRow] = []
    confusion: list[ConfusionRow] = []

    selective = adjudication_is_selective(evaluation)

    def gated(part: StudyEvaluation) -> StudyEvaluation:
        return part.without(part.adjudicators) if selective else part

    def report(part: StudyEvaluation, its_outcome: Outcome, view: Figures) -> None:
        add_figures(view, part, its_outcome.gaps)
        add_closeness(view, part)
        if view.group is None:
            others.extend(its_outcome.under_each_floor(view.unit, None))
            add_differences(view, part)
            confusion.extend(_confusion(part, view.unit))
        if options.cross_check:
            checks.extend(recompute(view, part))

    gaps = peer_gaps(evaluation)
    careless = suspects(gaps, options.confidence)
    outcome = pooled_outcome(gated(evaluation), careless)
    report(evaluation, outcome, figures)
    pick, decision = outcome.decision()
    add_checks(figures, outcome, gaps, pick, first_pass=selective)
    policies = other_policies(figures, outcome, pick)
    responses = None
    score_caveats = list(score_findings(figures, ratings, options, pick))
    if options.score == "all-pass":
        per_response, length = response_evaluation(outcome.evaluation, whole=evaluation.humans)
        report(per_response, Outcome(per_response, careless), figures.within("response"))
        responses = add_zeroed(figures.within("response"), outcome.evaluation, per_response, length)
    columns = [
        Groups(evaluation, column, lambda part: Outcome(gated(part), careless))
        for column in ratings.by
    ]

    parts = (
        {
            name: Group(
                name,
                partial(StudyEvaluation, chosen.weighted(items), options, evaluation.weights),
                lambda part: pooled_outcome(gated(part), careless),
            )
            for name, items in chosen.parts().items()
        }
        if chosen
        else {}
    )
    every_group = [*(group for groups in columns for group in groups.each), *parts.values()]

    def report_group(group: Group, view: Figures) -> None:
        report(group.evaluation, group.outcome, view)

    for group in every_group:
        view = figures.within(group=group.name)
        if options.cross_check:  # its findings come before the answer
            report_group(group, view)
        else:
            view.add_later(partial(report_group, group))
    untested = tuple(holdout_caveats(parts[HOLDOUT].outcome if HOLDOUT in parts else None, pick))

    verdicts = [outcome.row(judge) for judge in evaluation.judges]
    protocol = _protocol(evaluation, text)
    if chosen is not None:
        protocol["settings"] |= chosen.settings()
    judges = [evaluation.name(judge) for judge in evaluation.judges]
    kappas = kappas_by_group(columns)
    weakest = [_weakest(evaluation, name, figures.rows, kappas.get(name, {})) for name in judges]
    alt_test = add_alt_test(figures, evaluation, options.allowance) if options.alt_test else None
    repeats = add_runs(figures, evaluation)
    thresholds = add_thresholds(figures, evaluation, chosen)
    juries = add_juries(figures, evaluation)
    orders, bias = add_orders(figures, evaluation), add_bias(figures, evaluation)
    biased = (*order_caveats(orders, pick), *bias_caveats(bias, pick))
    has_rows, held_out = ratings.frequency_weights is None, held_out_items(chosen)
    diagnosed = diagnoses(figures, evaluation)
    return StudyResult(
        protocol=protocol,
        figure_table=figures.table(),
        caveats=(
            *caveats.cross_check_caveats(checks),
            *untested,
            *threshold_caveats(figures, thresholds),
            *biased,
            *caveats.suspect_caveats(evaluation, gaps, careless),
            *reference_caveats(evaluation, selective=selective),
            *score_caveats,
            *_group_caveats(columns, outcome, pick),
            *caveats.design_caveats(outcome),
            *caveats.class_caveats(evaluation),
            *caveats.pick_caveats(evaluation, pick, decision, others),
            *(
                shortfall_caveats(columns, [*parts.values()], ratings.raters.index(pick), pick)
                if pick
                else ()
            ),
            *caveats.response_caveats(responses),
            *caveats.policy_caveats(policies),
            *(note for groups in columns for note in groups.pooling_caveats()),
            *interval_notes(protocol["items"], protocol["clusters"], options),
        ),
        remarks=(
            *ratings.reading.notes,
            *scale_notes(ratings, evaluation.weights.variant is not None),
            *caveats.account_notes(evaluation),
            *caveats.criterion_notes(outcome),
            *([] if has_rows else [_UNLISTED]),
            *([_FURTHEST] if has_rows and _lists_only_some(evaluation) else []),
        ),
        exit_status=outcome.exit_status(),
        exports=dispute_tables(evaluation, text, held_out),
        verdicts=verdicts,
        pick=pick,
        standing=next((row["standing"] for row in verdicts if row["judge"] == pick), None),
        suspect_humans=[evaluation.name(human) for human in careless],
        decision=decision,
        other_verdicts=deferred(lambda: [*others, *_verdicts_in(every_group)]),
        excerpts=Excerpts(
            verdicts=others,
            kappas=kappas,
            groups={
                evaluation.name(judge): {
                    group.name: deferred(partial(group.excerpt, judge)) for group in every_group
                }
                for judge in evaluation.judges
            },
            disputed={
                evaluation.name(judge): deferred(
                    partial(first_disagreements, evaluation, judge, text, held_out)
                )
                for judge in (evaluation.judges if has_rows else ())
            },
        ),
        other_policies=policies,
        weakest=weakest,
        confusion=confusion,
        diagnoses=diagnosed,
        scatter=[*scatters(evaluation)],
        responses=responses,
        disagreements=deferred(lambda: disagreements(evaluation, text, held_out))
        if has_rows
        else [],
        cross_check=checks if options.cross_check else None,
        alt_test=alt_test,
        repeats=repeats,
        orders=orders,
        bias=bias,
        to_settle=[
            to_settle(outcome.trusted, judge)
            for judge, verdict in outcome.verdicts.items()
            if verdict.human_level == "inconclusive" and verdict.reason.code != ANSWERS_TOO_FEW
        ],
        scored_items=deferred(lambda: ScoredItems.of(as_deployed(evaluation)).to_json())
        if has_rows
        else None,
        design=None if chosen is None else chosen.summary(),
        thresholds=thresholds,
        juries=juries,
        prices=prices,
    )


def _group_caveats(columns: Sequence[Groups], outcome: Outcome, pick: str | None) -> Iterator[Note]:
    ratings = outcome.evaluation.ratings
    for groups in columns:
        if pick is not None and groups.column != criterion_column(ratings):
            picked = ratings.raters.index(pick)
            yield from reversal_caveats(groups, picked)
            yield from caveats.base_rate_caveats(outcome.trusted, groups.column, picked)


def _verdicts_in(groups: Sequence[Group]) -> Iterator[OtherVerdictRow]:
    for group in groups:
        yield from group.outcome.under_each_floor("item", group.name)


def _lists_only_some(evaluation: StudyEvaluation) -> bool:
    return evaluation.scale.continuous and evaluation.items(evaluation.referenced) > MOST_APART


def _protocol(evaluation: StudyEvaluation, text: str | None) -> Protocol:
    scale, weights = evaluation.scale, evaluation.weights
    kind = "median" if scale.ordered else "plurality"
    settings = evaluation.options.settings() | {"weights": weights.setting(), "text": text}
    return evaluation.protocol(settings) | {
        "weights": weights.name,
        "floor": evaluation.definition if evaluation.definitions else None,
        "reference": {
            "kind": "gold" if evaluation.against_gold else kind,
            "items": evaluation.items(evaluation.referenced),
            "adjudicated": evaluation.items(evaluation.adjudicated),
            "tied": evaluation.items(evaluation.tied),
            "counts": label_counts(scale, evaluation.sample.rows.items @ evaluation.reference),
        },
    }


def _confusion(evaluation: StudyEvaluation, unit: str) -> Iterator[ConfusionRow]:
    for judge in () if evaluation.scale.continuous else evaluation.judges:
        table = evaluation.table(judge).table(evaluation.sample.weight, len(evaluation.scale))
        yield {
            "judge": evaluation.name(judge),
            "unit": unit,
            "labels": list(evaluation.scale.labels),
            "counts": [
                [whole(cell) if cell else 0 for cell in row] for row in table[:, :-1].tolist()
            ],
            "unusable": [whole(cell) for cell in table[:, -1].tolist()],
        }


def _weakest(
    evaluation: StudyEvaluation, judge: str, figures: Sequence[Figure], kappas: Mapping[str, float]
) -> WeakestRow:
    """The class that a judge recalls worst, and the groups in which its kappa is lowest."""
    of_judge = [
        f
        for f in figures
        if (f.unit, f.rater, f.versus) == ("item", judge, REFERENCE) and f.estimate is not None
    ]
    classes = () if evaluation.scale.continuous else evaluation.scale.labels
    labels = {class_variant(label): label for label in classes}
    recalls = [
        f for f in of_judge if f.statistic == "recall" and f.variant in labels and not f.group
    ]
    groups = [group for group, kappa in kappas.items() if not isnan(kappa)]
    worst = min(recalls, key=lambda f: f.estimate or 0, default=None)
    return {
        "judge": judge,
        "class": None if worst is None else labels[str(worst.variant)],
        "groups": sorted(groups, key=lambda group: round(kappas[group], 12))[:3],
    }

"""Runs a correction from ratings to findings."""

from dataclasses import replace
from math import inf, nan

import polars as pl

from reliability.commands.correct.caveats import (
    FEW_CALIBRATION_ITEMS,
    ONE_SIDED_CALIBRATION,
    caveats,
    differ,
)
from reliability.commands.correct.options import CorrectOptions
from reliability.commands.correct.result import CorrectResult, RefusedRow, SetSizes
from reliability.commands.correct.sets import (
    ASSUMPTION,
    BLANK,
    calibrated_on,
    groupings,
    item_table,
    response_table,
    two_sets,
)
from reliability.core.errors import ReliabilityError, listing, plural
from reliability.core.estimate import Estimate
from reliability.core.names import natural
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.estimators.judge.corrected_rate import (
    METHODS,
    PPI,
    ROGAN_GLADEN,
    STRATIFIED,
    TwoSets,
)
from reliability.evaluation.design import selection
from reliability.evaluation.judge_evaluation import (
    NO_BETTER_THAN_CHANCE,
    UNANSWERED_LEFT_OUT,
    JudgeEvaluation,
)
from reliability.evaluation.options import EvaluationOptions
from reliability.evaluation.requirements import require_overlap, require_roles
from reliability.evaluation.scored_items import ScoredItems
from reliability.evaluation.scoring import TIES_LEFT_OUT
from reliability.inference.options import IntervalOptions
from reliability.ingest.merge.join import UNMATCHED_ITEMS
from reliability.ingest.merge.repeats import without_copies
from reliability.pipeline.figures import REFERENCE, Figures
from reliability.pipeline.protocol import interval_notes
from reliability.pipeline.rerun import given_files

NO_JUDGED_ITEMS = NoteKind("no_judged_items", "The judge labelled nothing that the humans did not.")
NOT_CORRECTED = NoteKind("not_corrected", "A judge or a group could not be corrected.")

ASSUMPTIONS = {
    PPI: "the calibration set is a random sample of the same population as the judged set",
    ROGAN_GLADEN: "the judge errs at the same rates on the judged set as on the calibration set",
    STRATIFIED: "within each of the judge's verdicts, the calibration items are a random sample",
}
FEWEST = 10
_TOO_FEW = Note(FEW_CALIBRATION_ITEMS, f"the humans labelled fewer than {FEWEST} of these")
_CHANCE = "the judge is not shown to be better than chance"


def run_correct(ratings: Ratings, judged: Ratings | None, options: CorrectOptions) -> CorrectResult:
    """Correct each judge's pass rate. The judge that best tells passes from fails leads."""
    ratings, method = require_roles(without_copies(ratings)), options.method
    scoring = options.only(EvaluationOptions)
    if ratings.scale.positive is None:
        raise ReliabilityError(
            f"A pass rate needs a passing label. Name one of {listing(ratings.scale.labels)} with "
            f"{option_name('positive')}."
        )
    chosen = None if options.design is None else selection(ratings, options.design)
    if chosen is not None:
        ratings = chosen.ratings.with_notes(*chosen.notes, *chosen.population_notes())
    evaluation = JudgeEvaluation(ratings, scoring)
    require_overlap(evaluation)
    second = None
    if judged is not None:
        judged.require_settled()
        if not judged.with_role("judge"):
            judged = replace(judged, roles=tuple(role or "judge" for role in judged.roles))
        second = ScoredItems.of(JudgeEvaluation(judged, scoring))
    first = ScoredItems.of(evaluation)
    named = judged is not None and ratings.items is not None and judged.items is not None
    items, notes = item_table(first, second, named)
    # An item whose tie was dropped is no random member of the judged set.
    tied = first.frame["item"].filter(
        (evaluation.seen & ~evaluation.referenced)[evaluation.patterns.of_item]
    )
    if len(tied):
        notes.append(
            Note(
                TIES_LEFT_OUT,
                f"Left out of both sets, as the humans tied: {plural(len(tied), 'item')}.",
            )
        )
        dropped = pl.col("item").is_in(tied.implode()) & (pl.int_range(pl.len()) < len(first.frame))
        items = items.with_columns(pl.when(~dropped).then(pl.col("^(said|invalid):.*$")))
    parts = {}
    if chosen is not None:
        parts = {name: calibrated_on(items, chosen, part) for name, part in chosen.parts().items()}
        items = calibrated_on(items, chosen, chosen.labelled)
    tables = {"item": items, **({"response": response_table(items)} if ratings.response else {})}

    figures, skill, refused = Figures(), {}, {}
    for judge in first.answers:
        sets, _ = two_sets(items, f"said:{judge}", options)
        youden = sets.youden()
        if why := _obstacle(sets, youden, method):
            refused[judge] = why
        else:
            skill[judge] = (youden.low > 0, -inf if youden.undefined else youden.value), sets
            for unit, table in tables.items():
                _add_unit(figures, unit, table, judge, method, options)
            for name, table in parts.items():
                if table[f"said:{judge}"].count():
                    part, _ = two_sets(table, f"said:{judge}", options)
                    view = figures.within("item", name)
                    _add_rates(view, judge, part, part, part.youden(), (method,))
    if not skill:
        raise ReliabilityError(
            " ".join(f"{judge} cannot be corrected: {why}." for judge, why in refused.items())
        )

    lead = max(skill, key=lambda judge: skill[judge][0])
    sets = skill[lead][1]
    main = figures.find("corrected_pass_rate", "item", lead, REFERENCE, None, method)
    assert main is not None
    record = evaluation.protocol(options.values(CorrectOptions))
    if chosen is not None:
        record["settings"] |= chosen.settings()
    if judged is not None:
        record["settings"] |= {
            "files": given_files(record["inputs"]),
            "judged": given_files(judged.reading.sources),
        }
        record["inputs"] += judged.reading.sources
    weight = sets.sample.rows.items
    sizes = SetSizes(
        calibration=round(float(weight @ sets.calibration)),
        judged=round(float(weight @ sets.judged)),
    )
    calibration_clusters = record["clusters"] and sets.humans_rate().clusters
    record["clusters"] = record["clusters"] and sets.shift().estimate().clusters
    for source in filter(None, (ratings, judged)):
        # Most items are in one set only, so that is no news.
        notes += [note for note in source.reading.notes if note.code != UNMATCHED_ITEMS]
    if (unanswered := items[f"said:{lead}"].null_count() - len(tied)) > 0:
        text = f"Left out, having no answer from {lead}: {plural(unanswered, 'item')}."
        notes.append(Note(UNANSWERED_LEFT_OUT, text))
    return CorrectResult(
        protocol=record,
        figure_table=figures.table(),
        caveats=(
            *caveats(figures, items, sets, lead, method, ratings.scale),
            *(
                Note(NOT_CORRECTED, f"{judge} was not corrected: {why}.")
                for judge, why in refused.items()
            ),
            *interval_notes(sizes["calibration"], calibration_clusters, options),
        ),
        remarks=tuple(notes),
        judge=lead,
        method=method,
        assumption=ASSUMPTIONS[method] if chosen is None else ASSUMPTION,
        estimate=main.estimate,
        low=main.low,
        high=main.high,
        sets=sizes,
        sets_differ=differ(sets),
        design=None if chosen is None else chosen.summary(),
        refused=[
            RefusedRow(judge=judge, reason=str(why), reason_code=why.code)
            for judge, why in refused.items()
        ],
    )


def _obstacle(sets: TwoSets, youden: Estimate, method: str) -> Note | None:
    """Why a judge cannot be corrected. Only Rogan-Gladen needs one that is better than chance."""
    if not sets.judged.any():
        return Note(
            NO_JUDGED_ITEMS, "it labelled no item that the humans did not. Add the larger set"
        )
    if youden.low > 0:
        return None
    if sets.sample.rows.items @ sets.calibration < FEWEST:
        return Note(
            FEW_CALIBRATION_ITEMS,
            f"the humans labelled fewer than {FEWEST} of its items. Label more items",
        )
    if method != ROGAN_GLADEN:
        return None
    instead = f"If the calibration set is a random sample, use {option_name('method', PPI)}"
    if youden.undefined:
        return Note(ONE_SIDED_CALIBRATION, f"{youden.undefined}. Label more items. {instead}")
    return Note(
        NO_BETTER_THAN_CHANCE,
        f"it is no better than chance, as far as the calibration set shows (sensitivity + "
        f"specificity - 1 is {youden}). Label more items, or use another judge. {instead}",
    )


def _add_unit(
    figures: Figures,
    unit: str,
    table: pl.DataFrame,
    judge: str,
    method: str,
    intervals: IntervalOptions,
) -> None:
    if not table[f"said:{judge}"].count():
        return
    pooled, _ = two_sets(table, f"said:{judge}", intervals)
    youden = pooled.youden()
    figures.within(unit).add("youden_j", youden, judge, REFERENCE)
    _add_rates(figures.within(unit), judge, pooled, pooled, youden, METHODS)
    for column in groupings(table):
        sets, groups = two_sets(table, f"said:{judge}", intervals, column)
        for name in sorted(set(groups), key=natural):
            in_group = replace(
                sets,
                calibration=sets.calibration & (groups == name),
                judged=sets.judged & (groups == name),
            )
            if name != BLANK or in_group.judged.any():
                group = figures.within(unit, f"{column.removeprefix('by:')}={name}")
                _add_rates(group, judge, in_group, sets, youden, (method,))


def _add_rates(
    figures: Figures,
    judge: str,
    part: TwoSets,
    whole: TwoSets,
    youden: Estimate,
    methods: tuple[str, ...],
) -> None:
    """Rogan-Gladen takes its error rates from the whole calibration set; the others use `part`."""
    sample = part.sample
    figures.add("pass_rate", part.judges_rate(part.judged), judge, REFERENCE)
    figures.add("calibration_pass_rate", part.humans_rate(), judge, REFERENCE)
    for method in methods:
        sets = replace(part, calibration=whole.calibration) if method == ROGAN_GLADEN else part
        if not sets.judged.any():
            rate = Estimate(nan, undefined="the judged set has none of these")
        elif sample.rows.items @ sets.calibration < FEWEST:
            rate = Estimate(nan, undefined=_TOO_FEW)
        elif method == PPI:
            rate = sets.prediction_powered()
        elif method == STRATIFIED:
            rate = sets.stratified()
        else:
            rate = sets.rogan_gladen() if youden.low > 0 else Estimate(nan, undefined=_CHANCE)
        figures.add("corrected_pass_rate", rate, judge, REFERENCE, method)

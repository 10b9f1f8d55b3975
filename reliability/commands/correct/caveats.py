"""Signs that a correction's assumption does not hold."""

from collections.abc import Iterator

import polars as pl

from reliability.commands.correct.sets import two_sets
from reliability.core.errors import listing, option_name, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.estimators.judge.corrected_rate import PPI, ROGAN_GLADEN, STRATIFIED, TwoSets
from reliability.evaluation.design import HOLDOUT, TUNING
from reliability.evaluation.score_checks import ONE_PASSING_LABEL
from reliability.pipeline.figures import REFERENCE, Figure, Figures

RATE_CUT_OFF = NoteKind("rate_cut_off", "A corrected rate was cut off at 0 or 100%.", blocks=True)
INVALID_NOT_PASSING = NoteKind("invalid_not_passing", "Invalid answers count as not passing.")
ONE_SIDED_CALIBRATION = NoteKind("one_sided_calibration", "The humans gave only one label.")
UNSAMPLED_VERDICT = NoteKind("unsampled_verdict", "No human labelled an item with one verdict.")
SHARED_ERROR_RATES = NoteKind("shared_error_rates", "The groups share one pair of error rates.")
JUDGE_ADDS_LITTLE = NoteKind("judge_adds_little", "The judge is not shown to beat chance.")
FEW_CALIBRATION_ITEMS = NoteKind("few_calibration_items", "The humans labelled too few items.")

_SURPRISING = 0.01


def caveats(
    figures: Figures, items: pl.DataFrame, sets: TwoSets, judge: str, method: str, scale: Scale
) -> Iterator[Note]:
    wanted = "corrected_pass_rate", judge, method
    corrected = [f for f in figures.rows if (f.statistic, f.rater, f.variant) == wanted]
    if method != ROGAN_GLADEN:
        yield from _thin_calibration(sets, judge, method)
        few = (
            f
            for f in corrected
            if f.unit == "item" and getattr(f.undefined, "code", None) == FEW_CALIBRATION_ITEMS
        )
        if bare := [f.group for f in few if f.group]:
            remedy = "Label some"
            if method == PPI:
                remedy += (
                    ", or assume the same error rates everywhere with "
                    f"{option_name('method', 'rogan-gladen')}"
                )
            yield Note(
                FEW_CALIBRATION_ITEMS,
                f"Too few calibration items for {listing(bare, 4)}. {remedy}.",
            )
    elif any(f.group not in (None, TUNING, HOLDOUT) for f in corrected):
        yield Note(
            SHARED_ERROR_RATES,
            "The groups share one pair of error rates, so a bias for one is not corrected.",
        )
    if any(_cut_off(figures, f) for f in corrected):
        yield Note(
            RATE_CUT_OFF,
            "A corrected rate reached 0 or 100%, and is cut off there. The method's assumption may "
            "not hold.",
        )
    if len(scale) > 2 and scale.positive is not None:
        yield Note(
            ONE_PASSING_LABEL,
            f"Of the labels {listing(scale.labels)}, only {quote(scale.labels[scale.positive])} "
            f"counts as a pass. To pass several, join them with {option_name('map')}.",
        )
    if invalid := int(items[f"invalid:{judge}"].sum()):
        shift = two_sets(items, f"invalid:{judge}", sets.sample.method)[0].shift()
        yield Note(
            INVALID_NOT_PASSING,
            f"{plural(invalid, 'invalid answer')} counted as not passing. "
            + (
                f"Their share is {100 * shift.value:+.0f} points on the judged set, which biases "
                "this figure. Run the judge again on those items."
                if shift.p_value() < _SURPRISING
                else "The correction allows for that if they are equally common in both sets."
            ),
        )


def _thin_calibration(sets: TwoSets, judge: str, method: str) -> Iterator[Note]:
    """What the calibration set leaves open, under a method that holds for any judge."""
    youden = sets.youden()
    if youden.undefined:
        yield Note(
            ONE_SIDED_CALIBRATION,
            f"The humans {'passed' if sets.humans_rate().value else 'failed'} every calibration "
            "item, so the judge adds nothing to the estimate. Report the interval.",
        )
    elif not youden.low > 0:
        yield Note(
            JUDGE_ADDS_LITTLE,
            f"The calibration set does not show that {judge} is better than chance. This method "
            "does not need that, but the figure rests mostly on the humans' labels.",
        )
    if method == STRATIFIED and (share := sets.unsampled_share()):
        verdict = "failed" if sets.judges_rate(sets.calibration).value else "passed"
        yield Note(
            UNSAMPLED_VERDICT,
            f"The humans labelled none of the items that {judge} {verdict}, which are {share:.0%} "
            "of all. Label some of them.",
        )


def _cut_off(figures: Figures, rate: Figure) -> bool:
    """Whether a correction reached 0 or 1, other than by repeating the humans' own rate."""
    if rate.estimate not in (0, 1):
        return False
    key = "calibration_pass_rate", rate.unit, rate.rater, REFERENCE, rate.group, None
    humans = figures.find(*key)
    return rate.variant == ROGAN_GLADEN or humans is None or humans.estimate != rate.estimate

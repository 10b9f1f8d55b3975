"""Which annotators stand out, and which judges mark spans as well as the humans do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from reliability.core.errors import listing
from reliability.core.notes import Note, NoteKind
from reliability.estimators.spans.matching import VARIANTS
from reliability.evaluation.judge_evaluation import (
    FAILS_HUMAN_LEVEL,
    HUMAN_LEVEL_UNDECIDED,
    NO_FLOOR,
    PASSES_HUMAN_LEVEL,
    WEAK_HUMANS,
)
from reliability.evaluation.spans.options import SpanOptions
from reliability.evaluation.spans.result import SpanVerdictRow
from reliability.evaluation.spans.scores import InPlace, SpanPanel
from reliability.evaluation.vetoes import Vetoes
from reliability.inference.multiple import adjust_p_values
from reliability.inference.options import FEW_CLUSTERS

UNCONFIRMED_SPANS = NoteKind(
    "unconfirmed_spans", "It passes only if humans skipped some documents."
)
RESTS_ON_SUSPECT_HUMAN = NoteKind(
    "rests_on_suspect_human", "It passes only beside a suspect human."
)
TOO_FEW_DOCUMENTS = NoteKind("too_few_documents", "The judge shares too few documents with humans.")
TOO_FEW_ANSWERS = NoteKind("too_few_answers", "The judge did too few of the documents.")
UNANSWERED_DOCUMENTS = NoteKind(
    "unanswered_documents", "It passes only without the documents it skipped."
)

# An annotator is flagged only for an F1 that is more than this far below the others' own.
LARGE_GAP = 0.1
# Humans whose F1 by overlap, or whose alpha, is below this set no standard.
WEAK_FLOOR = 0.2
MATCHED_BY = {"exact": "on exact spans", "overlap": "by overlap", "character": "by character"}


class _Outcome(NamedTuple):
    outcome: Literal["pass", "fail", "inconclusive"]
    reason: Note


def annotator_p_values(
    scores: Mapping[int, InPlace | None], options: SpanOptions
) -> dict[int, float]:
    """Test that each annotator's gap is below -`LARGE_GAP` in some variant.

    The p-values allow for the three variants by Bonferroni's rule, and for the number of
    annotators by Benjamini and Hochberg's. Those with too few documents have none.
    """
    tested = {
        rater: len(VARIANTS) * (1 - max(_confidence_below(in_place, -LARGE_GAP)))
        for rater, in_place in scores.items()
        if in_place is not None
        and in_place.documents >= options.min_labels
        and _units(in_place) > 1
    }
    return dict(zip(tested, adjust_p_values([*tested.values()], "fdr_bh").tolist(), strict=True))


def judge_verdicts(
    humans: SpanPanel,
    scores: Mapping[int, InPlace | None],
    suspects: Sequence[int],
    options: SpanOptions,
) -> list[SpanVerdictRow]:
    """A judge passes if its gap is shown to be above -margin in all three variants.

    No label may veto it, and the judges' p-values are corrected by Holm's method. A pass must
    survive counting the documents that it left out as ones in which it marked nothing, and leaving
    out the `suspects`. If the humans' table lists only spans, it must also survive counting its
    spans in other documents as wrong.
    """
    names = humans.spans.ratings.raters
    sound = replace(humans, raters=[rater for rater in humans.raters if rater not in suspects])
    corrected = adjust_p_values(
        [_p_value(in_place, options) for in_place in scores.values()], "holm"
    )
    documents = max(int(np.count_nonzero(humans.matching.members)), 1)
    level, rows = (1 - options.confidence) / 2, []
    for (judge, in_place), p in zip(scores.items(), corrected, strict=True):
        answered = len(humans.tallies.answers(judge)) / documents
        found = _obstacle(humans, in_place, answered, options)
        vetoes = Vetoes()
        if found is None and len(humans.spans.ratings.scale) > 1:
            vetoes = Vetoes.of(humans.label_gaps(judge), options.margin, options.confidence)
            if (veto := vetoes.reason()) is not None:
                found = _Outcome("fail" if vetoes.failed else "inconclusive", veto)
        if found is None and p > level:
            found = _undecided(
                HUMAN_LEVEL_UNDECIDED,
                f"the data do not rule out an F1 more than {options.margin:g} below the humans'",
            )
        if found is None and answered < 1 and options.min_answered > 0:
            silent = humans.in_place(humans.tallies.silent_elsewhere(judge))
            if _p_value(silent, options) > level:
                found = _undecided(
                    UNANSWERED_DOCUMENTS,
                    "it does not pass if it is taken to have marked nothing in the documents that "
                    "it left out",
                )
        if found is None and humans.spans.only_marked[humans.raters].any():
            alone = humans.in_place(humans.tallies.alone_elsewhere(judge))
            if _p_value(alone, options) > level:
                found = _undecided(
                    UNCONFIRMED_SPANS,
                    "it marked documents for which no human has a row, and does not pass if the "
                    "humans read those and marked nothing",
                )
        if found is None and suspects:
            without = sound.in_place(sound.tallies.versus(judge))
            if _p_value(without, options) > level:
                found = _undecided(
                    RESTS_ON_SUSPECT_HUMAN,
                    f"it does not pass without {listing(names[rater] for rater in suspects)}, "
                    "whose spans lower the humans' own F1",
                )
        outcome, reason = found or _Outcome(
            "pass",
            Note(
                PASSES_HUMAN_LEVEL,
                f"its F1 is shown to be no more than {options.margin:g} below the humans' own, "
                "however spans are matched",
            ),
        )
        rows.append(
            SpanVerdictRow(
                judge=names[judge],
                answered=float(answered),
                outcome=outcome,
                admitted=outcome == "pass",
                reason=str(reason),
                reason_code=reason.code,
                vetoed_on=vetoes.blocking,
                weak_on=[*vetoes.weak],
            )
        )
    return rows


def _obstacle(
    humans: SpanPanel, in_place: InPlace | None, answered: float, options: SpanOptions
) -> _Outcome | None:
    """What settles a judge's verdict before the test of its gap can."""
    if in_place is None:
        return _undecided(
            NO_FLOOR, "no two humans marked spans in a document that it did, so they set no bar"
        )
    if _units(in_place) < FEW_CLUSTERS:
        return _undecided(
            TOO_FEW_DOCUMENTS,
            f"it shares fewer than {FEW_CLUSTERS} independent documents with two humans",
        )
    for variant, gap in in_place.gap.items():
        if gap.estimate().high < -options.margin:
            said = f"its F1 {MATCHED_BY[variant]} is {-gap.value:.3f} below the humans' own"
            return _Outcome("fail", Note(FAILS_HUMAN_LEVEL, said))
    alpha = humans.alpha
    if in_place.floor["overlap"].value < WEAK_FLOOR or (alpha and alpha.value < WEAK_FLOOR):
        said = "the humans barely agree, so matching them proves nothing"
        return _undecided(WEAK_HUMANS, said)
    if answered < options.min_answered:
        return _undecided(
            TOO_FEW_ANSWERS, f"it did only {int(100 * answered)}% of the humans' documents"
        )
    return None


def _undecided(code: NoteKind, reason: str) -> _Outcome:
    return _Outcome("inconclusive", Note(code, reason))


def _p_value(in_place: InPlace | None, options: SpanOptions) -> float:
    """Against a gap of -margin or less in any variant. All must reject, so the largest counts."""
    if in_place is None or _units(in_place) < FEW_CLUSTERS:
        return 1.0
    return max(_confidence_below(in_place, -options.margin))


def _confidence_below(in_place: InPlace, limit: float) -> list[float]:
    return [float(gap.below(np.array([limit]))[0]) for gap in in_place.gap.values()]


def _units(in_place: InPlace) -> int:
    """The documents, or clusters of them, in which the rater or a partner marked something."""
    return in_place.gap["exact"].estimate().clusters

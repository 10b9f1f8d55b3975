"""The headline and the opening of a report on spans."""

from collections.abc import Iterator

from reliability.core.errors import listing, plural
from reliability.core.ratings import Group
from reliability.estimators.spans.matching import KINDS, VARIANTS
from reliability.evaluation.judge_evaluation import NO_FLOOR, WEAK_HUMANS
from reliability.evaluation.report import words
from reliability.evaluation.report.common import interval_meaning, meaning
from reliability.evaluation.spans.result import SpanFindings
from reliability.evaluation.spans.verdicts import LARGE_GAP, MATCHED_BY, UNCONFIRMED_SPANS
from reliability.evaluation.vetoes import DOUBT_ON_PART
from reliability.pipeline.figures import REFERENCE, Figure

KIND_WORDS = {
    "missed": "one rater marked a passage and the other did not",
    "boundary": "both marked it, but from or to different places",
    "label": "both marked it, with different labels",
}
_ADVICE = {
    "missed": "say in the guidelines what must be marked",
    "boundary": "say in the guidelines where a span starts and ends",
    "label": "sharpen the definitions of the labels that are confused",
}
_NAMED = 5


def headline(result: SpanFindings) -> str:
    if result.command == "study":
        return _study_headline(result)
    if result.command == "audit":
        return _audit_headline(result)
    figures = by_variant(result, "span_f1")
    if figures[0] is None or figures[0].estimate is None:
        return "Span F1 is undefined: nobody marked a span in a document that two raters did"
    parts = [f"{words.point(f)} {MATCHED_BY[v]}" for v, f in zip(VARIANTS, figures, strict=True)]
    return f"Span F1 is {words.joined(parts)}"


def opening(result: SpanFindings) -> list[str]:
    judges, annotators = [*_judges(result)], [*_annotators(result)]
    agreement, differences = [*_agreement(result)], [*_differences(result)]
    if result.command == "study":
        sentences = [*judges, *agreement, *annotators, *differences]
    elif result.command == "audit":
        sentences = [*annotators, *agreement, *differences]
    else:
        sentences = [*agreement, *differences, *annotators, *judges]
    explained = (
        "F1 is the share of one rater's spans that another also marked: 0 is none, and 1 is all. "
        + interval_meaning(result)
    )
    return [*sentences[:1], explained, *sentences[1:], f"Next: {_next_step(result)}."]


def by_variant(
    result: SpanFindings,
    statistic: str,
    rater: str | None = None,
    versus: str | None = None,
    group: str | None = None,
) -> list[Figure | None]:
    """A figure in each variant. By default it is against the panel."""
    versus = versus or result.panel_name
    return [result.find(statistic, rater, versus, variant, group=group) for variant in VARIANTS]


def _study_headline(result: SpanFindings) -> str:
    if result.outcome == "pass":
        weak = next(row["weak_on"] for row in result.verdicts if row["judge"] == result.pick)
        but = f" (it may fall short on {listing(weak, 4)})" if weak else ""
        return f"Pick: {result.pick} marks spans about as well as the humans do{but}"
    codes = {verdict["reason_code"] for verdict in result.verdicts}
    vetoed = [
        f"{row['judge']} {'falls' if row['outcome'] == 'fail' else 'may fall'} short on "
        + listing(row["vetoed_on"], 4)
        for row in result.verdicts
        if row["vetoed_on"]
    ]
    named = f" ({'; '.join(vetoed[:2])})" if vetoed else ""
    if result.outcome == "fail":
        return f"No pick: no judge marks spans as well as the humans do{named}"
    if codes == {NO_FLOOR}:
        return "Undecided: without two humans' spans, there is no bar to hold a judge to"
    if WEAK_HUMANS in codes:
        return "Undecided: the humans barely agree on the spans"
    return f"Undecided: no judge is shown to mark spans as well as the humans do{named}"


def _audit_headline(result: SpanFindings) -> str:
    tested = sum(row["p_adjusted"] is not None for row in result.annotators)
    if not tested:
        return "No annotator could be tested: none shares enough documents with two others"
    untested = len(result.panel) - tested
    rest = f"; {untested:,} could not be tested" if untested else ""
    if not (flagged := result.suspect_humans):
        return f"None of {plural(tested, 'annotator')} tested on spans is flagged{rest}"
    return (
        f"Flagged on spans: {listing(flagged, _NAMED)} ({len(flagged)} of {tested:,} tested{rest})"
    )


def _agreement(result: SpanFindings) -> Iterator[str]:
    exact, overlap, character = by_variant(result, "span_f1")
    if exact is None or exact.estimate is None:
        return
    who = "humans" if result.command == "study" else "raters"
    yield (
        f"The {len(result.panel):,} {who} have an F1 of {words.ranged(exact)} if start, end and "
        f"label must all be the same. It is {words.ranged(overlap)} if any overlap with the same "
        f"label counts, and {words.ranged(character)} counted in characters."
    )
    alpha = result.find("krippendorff_alpha", None, result.panel_name, "character")
    if alpha is None:
        yield "These do not allow for chance. That needs each text, or a column text_length."
    else:
        yield f"By character, Krippendorff's alpha is {words.ranged(alpha)}. {meaning('Alpha')}"
    labels = {
        label: figure
        for label in result.protocol["scale"]["labels"] or ()
        if (figure := by_variant(result, "span_f1", group=Group("label", label))[0])
        and figure.estimate is not None
    }
    if len(labels) > 1 and exact.estimate < 1:
        weakest = min(labels, key=lambda label: words.estimate_sort_key(labels[label]))
        yield f"Of the labels, {weakest} has the lowest exact F1: {words.ranged(labels[weakest])}."


def _differences(result: SpanFindings) -> Iterator[str]:
    if kind := _commonest(result):
        counts = result.disagreement_counts
        share = words.percent(counts[kind] / sum(counts.values()), 0)
        whose = "between a judge and a human" if result.command == "study" else "between two raters"
        yield f"In {share} of the disagreements {whose}, {KIND_WORDS[kind]}."


def _commonest(result: SpanFindings) -> str | None:
    counts = result.disagreement_counts
    return max(KINDS, key=counts.__getitem__) if any(counts.values()) else None


def _annotators(result: SpanFindings) -> Iterator[str]:
    if flagged := result.suspect_humans:
        yield (
            f"{listing(flagged, _NAMED)} {'agrees' if len(flagged) == 1 else 'agree'} with the "
            "others far less than those do with each other: their F1 is significantly more than "
            f"{LARGE_GAP:g} lower. That shows a difference, not who is right."
        )


def _judges(result: SpanFindings) -> Iterator[str]:
    verdicts = sorted(result.verdicts, key=lambda v: (v["judge"] != result.pick, not v["admitted"]))
    states = {"pass": "passes", "fail": "is ruled out", "inconclusive": "is undecided"}
    for verdict in verdicts[:_NAMED]:
        judge, said = verdict["judge"], ""
        for versus in dict.fromkeys((result.panel_name, REFERENCE)):
            if (f1 := by_variant(result, "span_f1", judge, versus)[0]) is not None:
                whom = "gold" if versus == REFERENCE else "the humans"
                said += f" Its exact F1 with {whom} is {words.ranged(f1)}."
        yield f"{judge} {states[verdict['outcome']]}: {verdict['reason']}.{said}"


def _next_step(result: SpanFindings) -> str:
    where = "(--output report.html shows them in their text)"
    if result.command == "study":
        if result.outcome == "pass":
            return (
                f"use {result.pick} on texts like these, once you have read its differences {where}"
            )
        if result.outcome == "fail":
            return f"keep humans on this task, and read the disagreements {where}"
        codes = {row["reason_code"]: row for row in result.verdicts}
        if UNCONFIRMED_SPANS in codes:
            return (
                "add a blank row wherever a human marked nothing, or take the documents that no "
                "human saw out of the judge's rows"
            )
        if row := codes.get(DOUBT_ON_PART):
            return f"improve {row['judge']} on {listing(row['vetoed_on'], 4)}, and study it again"
        if WEAK_HUMANS not in codes:
            return "have the judge and at least two humans mark more of the same documents"
    elif result.suspect_humans:
        return f"go through the disagreements with {listing(result.suspect_humans, 3)} {where}"
    if (kind := _commonest(result)) is None:
        return "report the exact F1 with its interval"
    return f"read the disagreements {where}, and {_ADVICE[kind]}"

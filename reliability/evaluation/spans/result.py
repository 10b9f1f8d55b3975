"""What an analysis of spans returns."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from reliability.pipeline.findings import Findings
from reliability.pipeline.result import Result


class SpanRaterRow(TypedDict):
    """One rater against the panel. A difference counts once for each other rater.

    `missed` counts the others' spans where this rater has none, and `extra` the reverse.
    `p_adjusted` is None for a rater who was not tested.
    """

    rater: str
    role: str | None
    documents: int
    spans: int
    missed: int
    extra: int
    boundary: int
    label: int
    p_adjusted: float | None
    flagged: bool


class SpanVerdictRow(TypedDict):
    """A judge against the humans' own F1. `answered` is its share of their documents.

    `vetoed_on` names the labels that keep it from passing, and `weak_on` those on which its gap is
    only estimated to be beyond the margin.
    """

    judge: str
    answered: float
    outcome: Literal["pass", "fail", "inconclusive"]
    admitted: bool
    reason: str
    reason_code: str
    vetoed_on: list[str]
    weak_on: list[str]


class SpanRow(TypedDict):
    """A span, and everyone who marked exactly that."""

    start: int
    end: int
    label: str
    raters: list[str]


class PassageRow(TypedDict):
    """A stretch of overlapping spans on which raters differ, mostly in the way that `kind` says.

    `unmarked` raters did the document and have no span here; the first ten are named. `context`
    is the text around the passage, and begins at the offset `context_start`.
    """

    item: str
    start: int
    end: int
    kind: str
    spans: list[SpanRow]
    unmarked: int
    unmarked_raters: list[str]
    context: str | None
    context_start: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SpanFindings(Findings):
    """The fields of `SpanResult`."""

    panel: list[str]
    panel_name: str
    annotators: list[SpanRaterRow]
    verdicts: list[SpanVerdictRow]
    pick: str | None
    suspect_humans: list[str]
    disagreement_counts: dict[str, int]
    disagreements: list[PassageRow]

    @property
    def report_module(self) -> str:
        return "reliability.evaluation.spans.report"


class SpanComparison(SpanFindings):
    command = "compare"


class SpanStudy(SpanFindings):
    command = "study"


class SpanAudit(SpanFindings):
    command = "audit"


class SpanResult(Result, SpanFindings):
    """What `compare`, `study` and `audit` return for spans. It has the attributes of `Result`.

    Attributes
    ----------
    panel : list of str
        The raters whose agreement is measured, and with whom the others are compared.
    panel_name : str
        What `figures` calls them in `versus`: humans, judges or reference.
    annotators : list of SpanRaterRow
        Each member of the panel, and each judge.
    verdicts : list of SpanVerdictRow
        For each judge: whether it marks spans as well as the humans do, and why.
    pick : str or None
        The admitted judge whose exact F1 is furthest above the humans'.
    suspect_humans : list of str
        The members of the panel who agree with the others far less than those do.
    disagreement_counts : dict
        How often a span, set beside another rater's work, was missed or differed in its boundary
        or its label. In a study these are between a judge and the panel, and otherwise within it.
    disagreements : list of PassageRow
        The passages behind those counts, the most disputed first.

    Examples
    --------
    >>> import reliability as rel
    >>> result = rel.compare(rel.dataset("spans_simulated"), spans=True)
    >>> isinstance(result, rel.SpanResult), result.pick
    (True, 'careful')
    """

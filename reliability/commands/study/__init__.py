"""Which judge can stand in for the humans?"""

from dataclasses import dataclass
from typing import Any

from reliability.commands.study.result import StudyResult
from reliability.commands.study.run import run_study
from reliability.commands.study.topics import Topics
from reliability.commands.study.variables import study_variables
from reliability.core.options import required
from reliability.evaluation.spans import on_spans, typed_by_spans
from reliability.evaluation.spans.result import SpanResult, SpanStudy
from reliability.ingest.entry import LABELS
from reliability.ingest.sheet_options import SheetOptions
from reliability.pipeline.analysis import Analysis
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import SharingOptions


@dataclass(frozen=True)
class StudyArguments(SharingOptions, SheetOptions, Topics):
    ratings: Any = required(f"The humans' and the judges' labels. {LABELS}")


STUDY = Analysis(
    options=Topics,
    result=StudyResult,
    needs=Topics.reading_needs,
    weighted=True,
    core=run_study,
    on_sheet=study_variables,
    on_spans=on_spans(SpanStudy, Topics),
)


@typed_by_spans
@takes(StudyArguments)
def study(arguments: StudyArguments) -> StudyResult | SpanResult:
    """Find which judge can stand in for the humans.

    Each judge is scored against the humans' consensus, or against gold. It is admitted if it does
    at least as well as the humans do against each other. One of the admitted judges is picked.
    On a coding sheet, the pick is held to every variable.

    Returns
    -------
    StudyResult or SpanResult
        The pick, each judge's verdict, and every figure behind them.

    References
    ----------
    Cohen 1960; Cohen 1968; Calderon, Reichart and Dror 2025.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.study(rel.dataset("toy"), humans="A,B,C", judges="J*").pick
    'J1'
    """
    return STUDY.run(arguments)

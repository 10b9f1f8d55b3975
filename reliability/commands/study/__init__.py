"""The public function `study`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reliability.commands.study.options import StudyOptions
from reliability.commands.study.result import StudyResult
from reliability.commands.study.run import run_study
from reliability.commands.study.variables import study_variables
from reliability.core.names import Names, as_names
from reliability.core.options import required
from reliability.core.ratings import Ratings
from reliability.core.variables import Sheet
from reliability.evaluation.design import read_with_design
from reliability.evaluation.spans.entry import or_spans
from reliability.ingest.described import read_described
from reliability.ingest.entry import LABELS, sources_in
from reliability.ingest.options import ReadOptions
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class StudyArguments(SharingOptions, SheetOptions, StudyOptions):
    ratings: Any = required(f"The humans' and the judges' labels. {LABELS}")


@takes(StudyArguments)
@or_spans
def study(arguments: StudyArguments) -> StudyResult:
    """Find which judge can stand in for the humans.

    Each judge is scored against the humans' consensus, or against gold. It is admitted if it does
    at least as well as the humans do against each other. One of the admitted judges is picked.
    On a coding sheet, the pick is held to every variable.

    Returns
    -------
    StudyResult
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

    def read(sources: Sequence[Any], reading: ReadOptions) -> Ratings:
        columns: dict[str, Names] = {"points": arguments.points, "system": arguments.system}
        columns["bias_by"] = as_names(arguments.bias_by)
        return read_described(_as_one(sources), reading, columns)

    ratings, design = read_with_design(
        lambda reading: read_variables(sources_in(arguments.ratings), reading, read),
        arguments.needing(columns=arguments.text_columns),
        arguments.design,
    )
    options = arguments.only(StudyOptions, design=design)
    sharing = Sharing(arguments, ratings)
    if isinstance(ratings := sharing.ratings(ratings), Sheet):
        return sharing.result(study_variables(ratings, options))
    return sharing.result(run_study(ratings, options))


def _as_one(sources: Sequence[Any]) -> Any:
    return sources[0] if len(sources) == 1 else list(sources)

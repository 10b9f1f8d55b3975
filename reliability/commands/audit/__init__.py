"""The public function `audit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.result import AuditResult
from reliability.commands.audit.run import run_audit
from reliability.commands.audit.variables import audit_variables
from reliability.core.options import required
from reliability.core.ratings import Ratings
from reliability.core.variables import Sheet
from reliability.evaluation.spans.entry import or_spans
from reliability.ingest.entry import LABELS, keeping_repeats, sources_in
from reliability.ingest.options import ReadOptions
from reliability.ingest.panel_choice import read_for_panels
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class AuditArguments(SharingOptions, SheetOptions, AuditOptions):
    ratings: Any = required(f"The annotators' labels, with gold if there is some. {LABELS}")


@takes(AuditArguments)
@or_spans
def audit(arguments: AuditArguments) -> AuditResult:
    """Find the annotators who need attention, and say why.

    An annotator is flagged only for a fault that is both large and significant, with the false
    discovery rate held across the pool, and across the variables of a coding sheet.

    Returns
    -------
    AuditResult
        The flags, every annotator's figures, and a consensus label for each item.

    References
    ----------
    Dawid and Skene 1979; Benjamini and Hochberg 1995.

    Examples
    --------
    >>> import reliability as rel
    >>> flag = rel.audit(rel.dataset("pool_simulated")).flags[0]
    >>> flag["rater"], flag["reason"]
    ('sim-07', 'no better than chance')
    """

    def read(sources: Sequence[Any], reading: ReadOptions) -> Ratings:
        return read_for_panels(sources, keeping_repeats(reading, sources))

    arguments = arguments.needing(columns=arguments.text_columns)
    ratings = read_variables(sources_in(arguments.ratings), arguments, read)
    options, progress = arguments.only(AuditOptions), arguments.progress
    sharing = Sharing(arguments, ratings)
    raters = sharing.raters(ratings, arguments.raters, "raters")
    if isinstance(ratings := sharing.ratings(ratings), Sheet):
        return sharing.result(audit_variables(ratings, options, raters=raters, progress=progress))
    return sharing.result(run_audit(ratings, options, raters=raters, progress=progress))

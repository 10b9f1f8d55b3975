"""Which annotators need attention?"""

from dataclasses import dataclass
from typing import Any

from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.result import AuditResult
from reliability.commands.audit.run import run_audit
from reliability.commands.audit.variables import audit_variables
from reliability.core.options import required
from reliability.evaluation.spans import on_spans, typed_by_spans
from reliability.evaluation.spans.result import SpanAudit, SpanResult
from reliability.ingest.entry import LABELS
from reliability.ingest.options import Needs
from reliability.ingest.sheet_options import SheetOptions
from reliability.pipeline.analysis import Analysis
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import SharingOptions


@dataclass(frozen=True)
class AuditArguments(SharingOptions, SheetOptions, AuditOptions):
    ratings: Any = required(f"The annotators' labels, with gold if there is some. {LABELS}")


AUDIT = Analysis(
    options=AuditOptions,
    result=AuditResult,
    needs=lambda options: Needs(texts=options.text_columns, keep_repeats=True, panels=()),
    core=run_audit,
    on_sheet=audit_variables,
    on_spans=on_spans(SpanAudit, AuditOptions),
)


@typed_by_spans
@takes(AuditArguments)
def audit(arguments: AuditArguments) -> AuditResult | SpanResult:
    """Find the annotators who need attention, and say why.

    An annotator is flagged only for a fault that is both large and significant, with the false
    discovery rate held across the pool, and across the variables of a coding sheet.

    Returns
    -------
    AuditResult or SpanResult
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
    return AUDIT.run(arguments)

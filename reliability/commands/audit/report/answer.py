"""The first lines of an audit's report."""

from collections import Counter
from collections.abc import Iterator

from reliability.commands.audit.annotators import FLAGGED, NOT_FLAGGED, TOO_LITTLE
from reliability.commands.audit.from_counts import NOT_TESTED
from reliability.commands.audit.result import AuditFindings
from reliability.core.errors import listing, plural
from reliability.evaluation.report.common import likely_range, meaning
from reliability.evaluation.report.teams import teams_sentence
from reliability.evaluation.report.words import point
from reliability.pipeline.figures import Figure

# If alpha's interval reaches above this, the pool may yet agree: the labels are too few to say.
_SLIGHT = 0.2


def alpha_of(result: AuditFindings, panel: str, group: str | None = None) -> Figure | None:
    level = result.protocol["scale"]["level"]
    return result.find("krippendorff_alpha", None, panel, level, group=group)


def headline(result: AuditFindings, statuses: Counter[str]) -> str:
    total, flagged = plural(len(result.annotators), "annotator"), statuses[FLAGGED]
    if statuses[NOT_TESTED]:
        return f"{total} measured against the rest, but not tested"
    if flagged:
        parts = [f"{flagged:,} of {total} {'needs' if flagged == 1 else 'need'} attention"]
    elif not statuses[NOT_FLAGGED]:
        parts = ["No annotator has enough labels to be tested"]
    elif result.at_chance:
        return f"The pool {_chance(result)}, so no annotator is singled out"
    else:
        parts = [f"No annotator is flagged, of {statuses[NOT_FLAGGED]:,} tested"]
    if flagged and result.at_chance:
        parts.append(f"the pool {_chance(result)}")
    if result.camps:
        parts.append(f"the pool divides into {len(result.camps)} camps")
    if alike := sum(len(row["raters"]) for row in result.alike or ()):
        parts.append(f"{alike:,} give near-identical answers")
    return "; ".join(parts)


def _chance(result: AuditFindings) -> str:
    alpha = alpha_of(result, result.panel)
    if alpha is not None and alpha.high is not None and alpha.high > _SLIGHT:
        return "is not shown to agree better than chance"
    return "agrees no better than chance"


def answer(result: AuditFindings, statuses: Counter[str]) -> Iterator[str]:
    settings = result.protocol["settings"]
    if result.flags:
        reasons = Counter(flag["reason"] for flag in result.flags)
        yield (
            f"Why: {listing(f'{reason} ({n:,})' for reason, n in reasons.most_common())}. The "
            f"flagged gave {result.flagged_share:.1%} of all labels."
        )
    yield " ".join(_pool(result))
    if result.camps:
        who = "; ".join(f"{camp['name']} is {listing(camp['raters'], 5)}" for camp in result.camps)
        yield (
            f"Each camp agrees with itself and reads some items in its own way: {who}. "
            f"{teams_sentence(result.camps, 'camp')} That is a finding about the guidelines. Each "
            "annotator was tested against their own camp."
        )
    if result.teams and len(result.teams) > 1:
        yield teams_sentence(result.teams, "team")
    if result.flags:
        yield (
            "How sure: each flag marks a large difference from the others. On average, at most "
            f"{settings['fdr']:.0%} of such flags are down to luck."
        )
    if statuses[TOO_LITTLE]:
        yield (
            f"Too little data: {plural(statuses[TOO_LITTLE], 'annotator')} with fewer than "
            f"{settings['min_labels']} labels that can be checked, neither flagged nor cleared."
        )
    yield f"Next: {_next_step(result, statuses)}."


def _pool(result: AuditFindings) -> Iterator[str]:
    pool, alpha = result.pool, alpha_of(result, result.panel)
    size = f"{plural(pool['labels'], 'label')} on {plural(pool['items'], 'item')}"
    yield f"The pool gave {size}."
    if agreement := result.find("percent_agreement", None, result.panel):
        yield f"Two labels of one item agree {point(agreement, share=True)} of the time."
    limits = (
        f", and likely {likely_range(result, alpha)}" if alpha and alpha.low is not None else ""
    )
    yield f"The pool's alpha is {point(alpha)}{limits}."
    yield meaning("Alpha, like kappa,")


def _next_step(result: AuditFindings, statuses: Counter[str]) -> str:
    if result.at_chance:
        return "check that the item ids match across annotators, and that the task can be done"
    if result.flags:
        return "read a sample of each flagged annotator's work before acting"
    if result.camps:
        return "ask each camp how it reads the items that divide them"
    if result.alike:
        return "find out why some annotators give near-identical answers"
    if statuses[NOT_TESTED]:
        return "read a sample of the work of those who agree least"
    if statuses[TOO_LITTLE]:
        return "give the annotators with too little data more items that others also label"
    return "settle the items on which the annotators differ"

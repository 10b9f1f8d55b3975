"""What the report of another analysis says where a design weighted its figures."""

from collections.abc import Iterator

from reliability.commands.correct.result import CorrectResult
from reliability.commands.rank.result import RankResult
from reliability.commands.study.result import StudyResult
from reliability.core.errors import plural
from reliability.evaluation.design import HOLDOUT, TUNING, DesignSummary
from reliability.evaluation.report.common import weights_variant
from reliability.evaluation.report.words import ranged
from reliability.pipeline.figures import REFERENCE


def weighting(design: DesignSummary) -> str:
    """How the labelled items stand for the rest."""
    return (
        f"Weighted: the {plural(design['returned'], 'labelled item')} stand for "
        f"{design['population']:,}. In the figures, an item that was less likely to be drawn "
        "counts for more."
    )


def study_design(result: StudyResult, judge: str) -> Iterator[str]:
    """The weighting, and a judge's kappa on each part."""
    if result.design is None:
        return
    yield f"{weighting(result.design)} So it does in the counts of errors."
    held_out, tuning = (
        result.find("cohen_kappa", judge, REFERENCE, weights_variant(result), group=part)
        for part in (HOLDOUT, TUNING)
    )
    if held_out is not None:
        rest = "" if tuning is None else f", against {ranged(tuning)} on the rest"
        yield (
            f"Held out: on {plural(result.design['held_out'], 'item')} the kappa of {judge} is "
            f"{ranged(held_out)}{rest}. If its prompt was tuned, report the held-out figure. Those "
            "items' disagreements are not listed."
        )


def correct_design(result: CorrectResult) -> Iterator[str]:
    """The weighting, and the figure from the held-out labels alone."""
    if result.design is None:
        return
    yield f"{weighting(result.design)} The humans' figure above is weighted too."
    share = result.score != "mean"
    if share:
        part = result.find(
            "corrected_pass_rate", result.judge, REFERENCE, result.method, group=HOLDOUT
        )
    else:
        part = result.find("corrected_score", None, REFERENCE, group=HOLDOUT)
    if part is not None:
        yield (
            f"Held out: those {plural(result.design['held_out'], 'item')} alone give "
            f"{ranged(part, share=share)}. If the prompt was tuned on the rest, report that."
        )


def rank_design(result: RankResult) -> Iterator[str]:
    """The weighting, and who leads on the held-out labels alone."""
    if result.design is None:
        return
    yield weighting(result.design)
    items = plural(result.design["held_out"], "held-out item")
    if (part := result.held_out) is not None:
        lead = f"{part['winner']} wins" if part["winner"] else f"{part['leader']} leads, unsettled"
        yield f"On the {items} alone, {lead}. If the judge's prompt was tuned, report that table."
    elif result.design["held_out"]:
        yield f"The {items} are too few for a ranking of their own."

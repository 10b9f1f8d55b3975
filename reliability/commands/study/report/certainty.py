"""How sure a study is of a judge, in plain words: its kappa's range, and its human gap."""

from collections.abc import Iterator

from reliability.commands.study.figures import WITHOUT_SUSPECTS
from reliability.commands.study.report.view import StudyView
from reliability.core.errors import listing, plural
from reliability.evaluation.report import words
from reliability.evaluation.report.common import likely_range
from reliability.pipeline.figures import Figure

_LEVELS = {
    "pass": "That passes the human-level test, which allows {:g} below.",
    "fail": "That fails the human-level test, which allows {:g} below.",
    "inconclusive": "The human-level test is inconclusive: it may be more than {:g} below.",
}
# Kappas are shown to three decimals, so their difference can be this far out by rounding alone.
_ROUNDING = 0.0015
# A smaller adjustment for the choice is not worth a sentence.
_LUCK = 0.02


def certainty(view: StudyView, judge: str) -> Iterator[str]:
    result, kappa = view.result, view.kappa(judge)
    if kappa is not None and kappa.low is not None:
        dropped = (
            result.protocol["settings"]["ties"] == "drop" and result.protocol["reference"]["tied"]
        )
        where = "on the untied items " if dropped else ""
        yield f"its true kappa {where}is likely {likely_range(result, kappa)}."
    else:
        yield f"there is no interval, as {(kappa and kappa.undefined) or 'the data are too few'}."
    adjusted = view.get("adjusted_kappa", judge, variant=view.weights)
    if kappa and adjusted and (kappa.estimate or 0) - (adjusted.estimate or 0) >= _LUCK:
        yield (
            f"The best of {len(view.judges)} judges is partly the luckiest, so on new items expect "
            f"about {words.number(adjusted.estimate, 2)}."
        )


def human_gap(view: StudyView, judge: str) -> Iterator[str]:
    """The human gap, its test, and why it is not the difference of the two kappas above it."""
    result, level = view.result, view.verdicts()[judge]["human_level"]
    trusted = view.get("human_gap", judge, variant=WITHOUT_SUSPECTS)
    gap = trusted or view.get("human_gap", judge)
    if not level or gap is None or gap.estimate is None:
        return
    gold = view.definition == "gold"
    basis = "against gold" if gold else "against one human at a time"
    if trusted:
        basis += f", without {listing(result.suspect_humans, 3)}"
    limits = "" if gap.low is None else f" (likely {words.span(gap, sign=True)})"
    yield (
        f"Human gap: {basis}, its kappa is {abs(gap.estimate):.3f} "
        f"{'below' if gap.estimate < 0 else 'above'} a human's{limits}."
    )
    yield _LEVELS[level].format(result.protocol["settings"]["margin"])
    if not trusted:
        yield from _not_the_difference(gap, view.kappa(judge), view.floor(judge), gold=gold)


def _not_the_difference(
    gap: Figure, kappa: Figure | None, floor: Figure | None, *, gold: bool
) -> Iterator[str]:
    if not (kappa and floor) or kappa.estimate is None or floor.estimate is None:
        return
    if abs(kappa.estimate - floor.estimate - (gap.estimate or 0)) <= _ROUNDING:
        return
    causes = [] if gold else ["matching one person is not the same as matching a consensus"]
    if gap.n != kappa.n:
        causes.append(f"it rests on the {plural(gap.n, 'item')} on which humans can be scored")
    if causes:
        yield (
            f"The gap is not {words.point(kappa)} less {words.point(floor)}, because "
            f"{words.joined(causes)}."
        )

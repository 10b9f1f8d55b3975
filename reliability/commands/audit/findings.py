"""Everything that an audit concludes about people: camps, flags, and who was spared one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability.commands.audit.alike import alike_annotators
from reliability.commands.audit.camps import Camps, find_camps
from reliability.commands.audit.examples import with_examples
from reliability.commands.audit.result import AlikeRow, FlagRow
from reliability.commands.audit.screening import Pool, Screening, rescreen
from reliability.commands.audit.shared_mistakes import shared_mistakes
from reliability.commands.audit.signals import Signals
from reliability.commands.audit.verdicts import Spared, decide
from reliability.core.arrays import Array
from reliability.core.threads import begun
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.evaluation.teams import item_sample, votes_of

# A pool is at chance if its alpha's interval reaches down to the first of these, and that of the
# unflagged annotators to the second. They were chosen for agreeing, so theirs runs high.
AT_CHANCE, UNFLAGGED_AT_CHANCE = 0.02, 0.1


@dataclass(frozen=True)
class Findings:
    """`screening` has each annotator's signals against their own camp, if there are camps."""

    screening: Screening
    flags: list[FlagRow]
    disputes: list[tuple[str, str]]
    spared: dict[int, Spared]
    camps: list[Array]
    alike: list[AlikeRow]
    at_chance: bool


def findings_of(
    pool: Pool, screen: Callable[[], Screening], *, fdr: float, text: str | None
) -> Findings:
    """Divide the pool into camps, and test each annotator against their own.

    `screen` tests each against everyone. It needs no camps, so it runs while they are sought.
    """
    grouping = begun(partial(_groups, pool))
    screening = screen()
    alike, (camps, bloc) = grouping.result()
    judged = pool.discounting(bloc)
    sides = [pool.among(camp).discounting(bloc) for camp in camps[:-1]]
    sides.append(pool.among(camps[-1] | bloc).discounting(bloc) if camps else judged)
    consensus = judged.fit.evidence.argmax(axis=0)
    pairs = list(shared_mistakes(pool.labels, consensus, len(pool.ratings.scale), pool.gold))
    flags, disputes = [], []
    spared: dict[int, Spared] = {}
    compared: dict[int, Signals] = {}
    for side in sides:
        signals = screening if side is pool else rescreen(side, screening)
        verdicts = decide(side, signals, pairs, fdr)
        flags += with_examples(side, verdicts.flags, text)
        disputes += verdicts.disputes
        spared |= verdicts.spared
        compared |= signals.compared
    unflagged = ~np.isin(pool.ratings.raters, [flag["rater"] for flag in flags])
    at_chance = (
        not camps
        and _alpha_reaches(pool, np.ones_like(unflagged), AT_CHANCE)
        and _alpha_reaches(pool, unflagged, UNFLAGGED_AT_CHANCE)
    )
    return Findings(
        screening=replace(screening, compared=compared),
        flags=[flag for flag in flags if not at_chance or flag["reason_code"] == "fails_gold"],
        disputes=disputes,
        spared=spared,
        camps=camps,
        alike=alike,
        at_chance=at_chance,
    )


def _groups(pool: Pool) -> tuple[list[AlikeRow], Camps]:
    alike = alike_annotators(pool)
    return alike, find_camps(pool, [np.isin(pool.ratings.raters, row["raters"]) for row in alike])


def _alpha_reaches(pool: Pool, raters: Array, low: float) -> bool:
    """Whether the interval of some annotators' alpha goes as low as that."""
    panel = pool.panel
    sample, votes = panel.sample, panel.votes
    if not raters.all():
        votes = votes_of(pool.labels, raters, len(panel.scale))
        sample = item_sample(len(votes), pool.cluster, sample.method)
    return krippendorff(sample, votes, panel.scale).estimate().low <= low

"""The rules that turn a judge's changes into a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reliability.commands.drift import reasons
from reliability.commands.drift.basis import Basis
from reliability.commands.drift.result import DriftRow, DriftVerdict
from reliability.commands.drift.sides import ReferenceKind
from reliability.core.estimate import Estimate
from reliability.core.notes import Note
from reliability.inference.multiple import adjusted
from reliability.inference.statistic import ResampledStatistic

STABLE: DriftVerdict = "stable"
INCONCLUSIVE: DriftVerdict = "inconclusive"
REGRESSED: DriftVerdict = "regressed"
# From the worst verdict to the best.
EXIT_STATUS = {REGRESSED: 1, INCONCLUSIVE: 3, STABLE: 0}


@dataclass(frozen=True)
class Decision:
    verdict: DriftVerdict
    reason: Note
    improved: bool = False


@dataclass(frozen=True)
class Harm:
    """The error rates that rose and the groups that fell, significantly and beyond the margin."""

    rates: list[tuple[str, str | None]]
    groups: list[str]


def overall(verdicts: Sequence[DriftRow]) -> DriftVerdict:
    """The worst of the judges' verdicts."""
    return min((row["verdict"] for row in verdicts), key=list(EXIT_STATUS).index)


def judged(change: Estimate, margin: float) -> DriftVerdict:
    """Stable if no fall of `margin` is plausible; regressed if a larger one is significant."""
    if change.low > -margin:
        return STABLE
    return REGRESSED if change.value < -margin and change.high < 0 else INCONCLUSIVE


def _fell(basis: Basis, margin: float) -> bool:
    """Whether agreement fell beyond the margin, and by significantly more than the mix explains."""
    changes = basis.agreement.estimate(), basis.witness.estimate()
    return all(change.value < -margin and change.high < -basis.fall_from_mix for change in changes)


def _p_beyond(change: ResampledStatistic, limit: float) -> float:
    """The level at which a change's interval reaches a limit."""
    if np.isnan(change.p_value()):
        return 1.0
    under = float(change.below(np.array([limit]))[0])
    return 2 * min(under, 1 - under)


def harm_of(basis: Basis, groups: Mapping[str, Basis], margin: float) -> Harm:
    """Test the error rates and the groups as one family, so that more add no false alarms."""
    rises = {key: new - old for key, (old, new) in basis.error_rates.items()}
    fair = {name: group for name, group in groups.items() if group.name}
    p_values = [_p_beyond(rise, basis.rise_from_mix(key)) for key, rise in rises.items()]
    p_values += [_p_beyond(group.agreement, -group.fall_from_mix) for group in fair.values()]
    significant = adjusted(p_values, "holm") < 1 - basis.change.sample.method.confidence
    shown = {key for key, holds in zip([*rises, *fair], significant, strict=True) if holds}
    return Harm(
        rates=[
            key
            for key, rise in rises.items()
            if key in shown and rise.value > max(margin, basis.rise_from_mix(key))
        ],
        groups=[name for name, group in fair.items() if name in shown and _fell(group, margin)],
    )


def decide(
    basis: Basis,
    harm: Harm,
    moved: Mapping[str, Basis],
    *,
    answers_less: bool,
    reference: ReferenceKind,
    margin: float,
) -> Decision:
    """A judge is stable only if nothing shows a regression, and nothing leaves room for one.

    `moved` holds the groups whose change is significant within their column.
    """
    agreement, witness = basis.agreement.estimate(), basis.witness.estimate()
    outcome = judged(agreement, margin)
    if basis.name and _fell(basis, margin):
        return Decision(REGRESSED, reasons.fell(basis, margin))
    if harm.rates:
        return Decision(REGRESSED, reasons.rate_rose(basis, harm.rates[0]))
    if harm.groups:
        return Decision(REGRESSED, reasons.groups_fell(harm.groups))
    if not basis.name:
        return Decision(INCONCLUSIVE, reasons.mix_changed(reference))
    if not basis.agreement.defined:
        return Decision(INCONCLUSIVE, reasons.UNDEFINED)
    if answers_less:
        return Decision(INCONCLUSIVE, reasons.ANSWERS_LESS)
    if outcome == INCONCLUSIVE:
        return Decision(INCONCLUSIVE, reasons.may_have_fallen(basis, margin))
    if REGRESSED in (outcome, judged(witness, margin)):
        return Decision(INCONCLUSIVE, reasons.MIX_MAY_EXPLAIN)
    if doubtful := _rates_in_doubt(basis, margin):
        return Decision(INCONCLUSIVE, reasons.rate_may_have_risen(basis, doubtful[0], margin))
    if fallen := [name for name, group in moved.items() if group.agreement.value < -margin]:
        return Decision(INCONCLUSIVE, reasons.groups_may_have_fallen(fallen))
    if agreement.low > 0 and witness.low > 0:
        return Decision(STABLE, reasons.rose(basis), improved=True)
    return Decision(STABLE, reasons.held(basis, margin))


def _rates_in_doubt(basis: Basis, margin: float) -> list[tuple[str, str | None]]:
    """The error rates whose upper limit of change is not below the margin.

    Among many classes some are too rare to bound, so there a rise must also be significant.
    """
    rises = {key: (new - old).estimate() for key, (old, new) in basis.error_rates.items()}
    return [
        key
        for key, rise in rises.items()
        if not rise.high < margin and (len(rises) <= 2 or rise.low > 0)
    ]

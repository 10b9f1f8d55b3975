"""One judge's figures, and its rows in the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from reliability.commands.drift.basis import Basis, basis_of, mix_changed
from reliability.commands.drift.change import Change
from reliability.commands.drift.result import DriftRow, GroupChangeRow
from reliability.commands.drift.sides import ReferenceKind
from reliability.commands.drift.verdicts import (
    ANSWERED_LESS,
    ANSWERS_LESS,
    INCONCLUSIVE,
    LACKS_WEIGHTS,
    REGRESSED,
    UNORDERED,
    DriftDecision,
    decide,
    harm_of,
)
from reliability.core.arrays import Array
from reliability.estimators.judge.classifier import class_variant
from reliability.inference.multiple import adjust_p_values
from reliability.inference.statistic import ResampledStatistic
from reliability.pipeline.figures import HUMANS, REFERENCE, Figures, finite


def add_judge(
    figures: Figures,
    judge: str,
    change: Change,
    by: Mapping[str, Mapping[str, Change]],
    *,
    reference: ReferenceKind,
    margin: float,
    unweighted: bool,
    unordered: bool,
) -> tuple[DriftRow, list[GroupChangeRow]]:
    """Add a judge's old and new figures, and give its verdict. `by` has each column's groups.

    A comparison that is `unweighted`, though a design chose its items, decides nothing. Numbers
    that were left `unordered` cannot show that a judge is stable.
    """
    level, shifted = 1 - change.sample.method.confidence, mix_changed(change)
    basis = basis_of(change, reference, shifted=shifted)
    _add_agreement(figures, judge, change, basis)
    _add_rates(figures, judge, change)
    old, new = change.answers
    shared = (old >= 0) & (new >= 0)
    flipped = shared & (old != new)
    flip_rate = change.sample.rate(flipped, shared, "no item is on both sides")
    figures.add("flip_rate", flip_rate, judge, judge)
    skips = _add_pair(figures, "unanswered_share", change.unanswered(), judge)
    answers_less = bool(skips.estimate().low > 0 or skips.value > margin)

    groups: dict[str, Basis] = {}
    p_adjusted: dict[str, float] = {}
    for column in by.values():
        for name, part in column.items():
            # A group is often too small to show a change of mix that the whole shows.
            groups[name] = basis_of(part, reference, shifted=shifted or mix_changed(part))
            _add_agreement(figures.within(group=name), judge, part, groups[name])
        corrected = adjust_p_values([groups[name].agreement.p_value() for name in column], "holm")
        p_adjusted |= zip(column, corrected.tolist(), strict=True)
    moved = {name: group for name, group in groups.items() if p_adjusted[name] < level}
    harm = harm_of(basis, groups, margin)
    hidden = {
        ANSWERS_LESS: answers_less,
        ANSWERED_LESS: skips.value < -margin,
        UNORDERED: unordered,
    }
    blind_spots = [reason for reason, holds in hidden.items() if holds]
    decision = decide(
        basis, harm, moved, blind_spots=blind_spots, reference=reference, margin=margin
    )
    if unweighted:
        decision = DriftDecision(INCONCLUSIVE, LACKS_WEIGHTS)

    def count(rows: Array) -> int:
        return round(float(change.sample.rows.count(rows)))

    def per_side(marked: Callable[[Array], Array]) -> list[int]:
        sides = zip(change.referenced, change.answers, strict=True)
        return [count(referenced & marked(answers)) for referenced, answers in sides]

    causes = {
        "judge": decision.verdict == REGRESSED or _judge_changed(basis, level),
        "label mix": shifted,
    }
    from_mix = change.kappas[1].value - change.kappas[0].value - change.from_judge.value
    row = DriftRow(
        judge=judge,
        verdict=decision.verdict,
        improved=decision.improved,
        reason=str(decision.reason),
        reason_code=decision.reason.code,
        basis=basis.name,
        changed=[name for name, holds in causes.items() if holds],
        kappa_change_from_mix=finite(from_mix),
        shared_items=count(shared),
        unanswered=per_side(lambda answers: answers < 0),
        answers_less=answers_less,
        counted_wrong=per_side(lambda answers: answers == len(change.scale)),
        labels_left_out=change.labels_left_out,
        flipped=count(flipped),
    )
    return row, [
        GroupChangeRow(
            judge=judge,
            group=name,
            p_adjusted=p_adjusted[name],
            moved=name in moved,
            regressed=name in harm.groups,
            basis=group.name,
        )
        for name, group in groups.items()
    ]


def _judge_changed(basis: Basis, level: float) -> bool:
    """Whether any figure that is free of the mix moved significantly, after Holm's correction."""
    if basis.name is None:
        return False
    basis = replace(basis, change=basis.change.with_caution)
    old, new = basis.change.compared
    same_items = not basis.humans and np.array_equal(old >= 0, new >= 0)
    rates = basis.change.rates if same_items else basis.error_rates
    signs = [basis.witness, *(after - before for before, after in rates.values())]
    return bool(adjust_p_values([sign.p_value() for sign in signs], "holm").min() < level)


def _add_pair(
    figures: Figures,
    statistic: str,
    sides: Sequence[ResampledStatistic],
    judge: str,
    variant: str | None = None,
    versus: str = REFERENCE,
) -> ResampledStatistic:
    """Add a figure on both sides, and its change, which is returned."""
    old, new = sides
    change = new - old
    figures.add(f"old_{statistic}", old.estimate(), judge, versus, variant)
    figures.add(f"new_{statistic}", new.estimate(), judge, versus, variant)
    figures.add(f"{statistic}_change", change.estimate(), judge, versus, variant)
    return change


def _add_agreement(figures: Figures, judge: str, change: Change, basis: Basis) -> None:
    variant = change.weights.variant
    _add_pair(figures, "kappa", change.kappas, judge, variant)
    figures.add("kappa_change_from_judge", change.from_judge.estimate(), judge, REFERENCE, variant)
    if basis.name == "shared_items":
        on_shared = basis.agreement.estimate()
        figures.add("kappa_change_on_shared_items", on_shared, judge, REFERENCE, variant)
    if basis.name == "human_gap":
        gaps, signals = zip(*basis.humans, strict=True)
        _add_pair(figures, "human_gap", gaps, judge, variant, HUMANS)
        _add_pair(figures, "signal_ratio", signals, judge, variant, HUMANS)


def _add_rates(figures: Figures, judge: str, change: Change) -> None:
    for (statistic, label), sides in change.rates.items():
        variant = None if label is None else class_variant(label)
        _add_pair(figures, statistic, sides, judge, variant)
    if change.scale.holds_scores:
        _add_pair(figures, "mean_bias", change.biases(), judge)
    for label, sides in zip(change.classes.names, change.mix(), strict=True):
        _add_pair(figures, "reference_share", sides, judge, class_variant(label))

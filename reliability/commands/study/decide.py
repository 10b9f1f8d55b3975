"""From an evaluation to its verdicts and its pick."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reliability.commands.study.base_rates import (
    WithinTest,
    criterion_column,
    strata_of,
    within_test,
)
from reliability.commands.study.gates import ROUNDING, Verdict, gap_of, gate
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.pick import choose
from reliability.commands.study.result import (
    Decision,
    OtherVerdictRow,
    PolicyRow,
    Standing,
    VerdictRow,
)
from reliability.commands.study.standing import CONFIRMED, WEAK_CLASS, standings
from reliability.core.arrays import Array
from reliability.core.cells import INVALID, MISSING
from reliability.core.errors import listing, plural
from reliability.core.estimate import Estimate
from reliability.core.notes import Note, NoteKind
from reliability.counts.groups import alike
from reliability.evaluation.judge_evaluation import WEAK_HUMANS
from reliability.pipeline.figures import REFERENCE, Figures

BASE_RATES_ONLY = NoteKind(
    "base_rates_only", "The judge may only know each criterion's usual label."
)
ANSWERS_TOO_FEW = NoteKind("answers_too_few", "The judge answered too few items.")
RESTS_ON_SKIPPING = NoteKind("rests_on_skipping", "The judge passes only without what it skipped.")


@dataclass(frozen=True, eq=False)
class Assessment:
    """The verdicts on one set of items.

    `evaluation` has the reference that the gate uses. `suspects` are humans that a judge must also
    hold up without. `within` has each judge's test within criteria, if those are known. Where
    groups are stacked, `group` is a position among them.
    """

    evaluation: StudyEvaluation
    suspects: Sequence[int] = ()
    within: Mapping[int, WithinTest] = field(default_factory=dict)
    _gated: dict[tuple[Any, ...], list[Verdict]] = field(default_factory=dict, init=False)

    @cached_property
    def trusted(self) -> StudyEvaluation:
        """The evaluation without the suspects."""
        return self.evaluation.without(self.suspects) if self.suspects else self.evaluation

    @cached_property
    def strictest(self) -> StudyEvaluation:
        """The same, with unanswered items scored as guesses."""
        complete = alike(np.all([shares == 1 for shares in self._answered.values()], axis=0))
        return (
            self.trusted
            if complete or not self.evaluation.options.min_answered
            else self.trusted.guessing()
        )

    @cached_property
    def standings(self) -> dict[int, Note]:
        return standings(self.strictest, self.trusted)

    @cached_property
    def gaps(self) -> dict[int, Estimate | None]:
        return {judge: gap_of(self.evaluation, judge) for judge in self.evaluation.judges}

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        return {judge: self.verdict(judge, self.evaluation.definition) for judge in self.gaps}

    @cached_property
    def _answered(self) -> dict[int, Array]:
        evaluation = self.evaluation
        owed = np.atleast_1d(evaluation.sample.weight @ evaluation.referenced)
        return {
            judge: (evaluation.sample.weight @ evaluation.scored(judge) + (owed == 0))
            / (owed + (owed == 0))
            for judge in evaluation.judges
        }

    def answered(self, judge: int, group: int = 0) -> float:
        """The share of the items with a reference on which the judge is scored."""
        return float(self._answered[judge][group])

    def verdict(self, judge: int, definition: str, group: int = 0) -> Verdict:
        """The gate's verdict under one floor, unless a further check overrules it."""
        options = self.evaluation.options
        first = self._gate(self.evaluation, judge, definition)[group]
        if (share := self.answered(judge, group)) < options.min_answered - ROUNDING:
            owed, given = (
                round(np.atleast_1d(self.evaluation.sample.rows.count(rows))[group])
                for rows in (self.evaluation.referenced, self.evaluation.scored(judge))
            )
            text = f"it answered only {given:,} of {plural(owed, 'item')}"
            if self.evaluation.ratings.sampling_weights is not None:
                text += f", which stand for {share:.0%} of all"
            return first.overruled(Note(ANSWERS_TOO_FEW, text), undecided=True)
        # A suspect may be the whole reason why the humans barely agree.
        if self.suspects and (first.admitted or first.reason.code == WEAK_HUMANS):
            second = self._gate(self.trusted, judge, definition)[group]
            without = f"without {listing(map(self.evaluation.name, self.suspects))}"
            reason = Note(second.reason.kind, f"{without}, {second.reason}")
            first = replace(
                second, reason=reason, clears_floor=first.clears_floor and second.clears_floor
            )
        if not first.admitted:
            return first
        if judge in self.within and self.within[judge].fails(options.margin):
            kappa = self.within[judge].kappa.value
            text = (
                f"its kappa within each criterion is only {kappa:z.3f}, so it may merely know "
                "their usual labels"
            )
            return first.overruled(Note(BASE_RATES_ONLY, text))
        if (
            share < 1
            and not (guessed := self._gate(self.strictest, judge, definition)[group]).admitted
        ):
            text = f"with its unanswered items scored as guesses, {guessed.reason}"
            return first.overruled(Note(RESTS_ON_SKIPPING, text), undecided=True)
        if options.gate != "confirmed":
            return first
        if (standing := self.standings[judge]).code == CONFIRMED:
            return replace(first, reason=standing)
        return first.overruled(standing, undecided=standing.code != WEAK_CLASS)

    def row(self, judge: int) -> VerdictRow:
        """A judge's verdict, with its standing if it is admitted."""
        reason = self.standings[judge] if self.verdicts[judge].admitted else None
        standing: Standing = "confirmed" if reason and reason.code == CONFIRMED else "provisional"
        return {
            **self.verdicts[judge].row(),
            "answered": self.answered(judge),
            "standing": None if reason is None else standing,
            "standing_reason": None if reason is None else str(reason),
            "standing_code": None if reason is None else reason.code,
        }

    def decision(self) -> tuple[str | None, Decision]:
        admitted = [judge for judge, row in self.verdicts.items() if row.admitted]
        return choose(self.trusted, admitted)

    def exit_status(self) -> int:
        if any(row.admitted for row in self.verdicts.values()):
            return 0
        return 3 if any(row.undecided for row in self.verdicts.values()) else 1

    def under_each_floor(
        self, unit: str, name: str | None, group: int = 0
    ) -> Iterator[OtherVerdictRow]:
        for definition in self.evaluation.definitions or (None,):
            for judge in self.gaps:
                row = self.verdict(judge, definition or self.evaluation.definition, group).row()
                yield {**row, "unit": unit, "group": name, "floor": definition}

    def _gate(self, evaluation: StudyEvaluation, judge: int, definition: str) -> list[Verdict]:
        """With two humans left beside the suspects, the floor is a coin toss."""
        if (key := (evaluation, judge, definition)) not in self._gated:
            by_gap = (
                evaluation is not self.evaluation
                and bool(self.suspects)
                and evaluation.two_humans_decide
            )
            self._gated[key] = gate(evaluation, judge, definition, by_gap=by_gap)
        return self._gated[key]


def within_criteria(evaluation: StudyEvaluation) -> dict[int, WithinTest]:
    """Each judge's test within criteria. It is empty if they are unknown, or barely vary."""
    column = criterion_column(evaluation.ratings)
    if column is None or (strata := strata_of(evaluation, column)) is None:
        return {}
    return {judge: within_test(evaluation, strata, judge) for judge in evaluation.judges}


def pooled_assessment(evaluation: StudyEvaluation, suspects: Sequence[int]) -> Assessment:
    """The assessment on all the items, which alone is tested within criteria."""
    assessment = Assessment(evaluation, suspects)
    return replace(assessment, within=within_criteria(assessment.trusted))


def other_policies(figures: Figures, assessment: Assessment, pick: str | None) -> list[PolicyRow]:
    """What the study would say if invalid or missing answers were treated the other way."""
    evaluation = assessment.evaluation
    rows: list[PolicyRow] = []
    for flag, mark in (("invalid", INVALID), ("missing", MISSING)):
        affected = [
            judge for judge in evaluation.judges if evaluation.unanswered(judge, mark).any()
        ]
        if not affected:
            continue
        policy = "drop" if getattr(evaluation.options, flag) == "wrong" else "wrong"
        change: dict[str, Any] = {flag: policy}
        other = pooled_assessment(
            StudyEvaluation(evaluation.ratings, replace(evaluation.options, **change)),
            assessment.suspects,
        )
        for judge in affected:
            kappa = other.evaluation.kappa(judge).estimate()
            figures.add(
                "kappa_other_policy", kappa, evaluation.name(judge), REFERENCE, f"{flag}={policy}"
            )
        changed = [
            row.judge
            for j, row in other.verdicts.items()
            if row.admitted != assessment.verdicts[j].admitted
        ]
        other_pick, _ = other.decision()
        rows.append(
            {
                "setting": flag,
                "policy": policy,
                "pick": other_pick,
                "admission_changes": changed,
                "matters": bool(changed) or other_pick != pick,
            }
        )
    return rows

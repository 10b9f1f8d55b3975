"""A judge that is good on the whole must not be poor on a part: a variable, a tag or a label."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from reliability.core.errors import listing
from reliability.core.notes import Note, NoteKind
from reliability.inference.multiple import adjust_p_values
from reliability.inference.statistic import ResampledStatistic

FAILS_ON_PART = NoteKind("fails_on_part", "The judge is ruled out on a variable, tag or label.")
DOUBT_ON_PART = NoteKind("doubt_on_part", "The judge seems poor on a variable, tag or label.")


class Vetoes(NamedTuple):
    """The parts that rule a judge out, those that leave it undecided, and those that look weak.

    The `weak` ones are estimated beyond the margin, which may well be luck. They stop nothing.
    The `unsettled` ones, each with its reason, give too little evidence for the rest to speak for.
    """

    failed: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    weak: tuple[str, ...] = ()
    unsettled: Mapping[str, Note] = MappingProxyType({})

    @classmethod
    def of(
        cls, gaps: Mapping[str, ResampledStatistic], margin: float, confidence: float
    ) -> "Vetoes":
        """Test each part's gap to the humans.

        It fails if its interval lies below -margin. It is doubtful if its estimate does, and it is
        below 0 by a one-sided test with Holm's correction over the parts.
        """
        gaps = {name: gap for name, gap in gaps.items() if gap.defined}
        p = adjust_p_values([1 - gap.at_most(-1e-9) for gap in gaps.values()], "holm")
        worse = {name for name, chance in zip(gaps, p, strict=True) if chance < 1 - confidence}
        low = sorted((n for n in gaps if gaps[n].value < -margin), key=lambda n: gaps[n].value)
        failed = tuple(name for name in low if gaps[name].estimate().high < -margin)
        return cls(
            failed=failed,
            doubtful=tuple(name for name in low if name in worse and name not in failed),
            weak=tuple(name for name in low if name not in worse and name not in failed),
        )

    @property
    def blocking(self) -> list[str]:
        """The parts that give `reason`."""
        return list(self.failed or self.doubtful or self.unsettled)

    def reason(self) -> Note | None:
        """Why the judge cannot pass, if a part stands in the way."""
        if self.failed:
            return Note(FAILS_ON_PART, f"it is shown to fall short on {listing(self.failed, 4)}")
        if self.doubtful:
            return Note(
                DOUBT_ON_PART,
                f"it is worse than a human on {listing(self.doubtful, 4)}, and seemingly by more "
                "than the margin",
            )
        reasons = (Note(why.kind, f"on {part}, {why}") for part, why in self.unsettled.items())
        return next(reasons, None)

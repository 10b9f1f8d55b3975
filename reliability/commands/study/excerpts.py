"""What a report shows of a study's long fields, to be had without making them whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from reliability.pipeline.figures import Figure
from reliability.pipeline.result import made

if TYPE_CHECKING:
    from reliability.commands.study.result import DisagreementRow, OtherVerdictRow


class Disputed(NamedTuple):
    """A judge's first disagreements, their `total`, and how many had `unanimous` humans."""

    first: "list[DisagreementRow]"
    total: int
    unanimous: int


class InGroup(NamedTuple):
    """A judge's main figures in one group, with the humans' `alpha` and the `floor` there."""

    group: str
    kappa: Figure | None
    agreement: Figure | None
    floor: Figure | None
    alpha: Figure | None
    admitted: bool


@dataclass(frozen=True)
class Excerpts:
    """The values of `groups` and `disputed` may be deferred.

    Attributes
    ----------
    verdicts : list of OtherVerdictRow
        Those of `other_verdicts` that belong to no group.
    kappas : dict
        By judge and then by group, the kappa or NaN.
    groups : dict
        By judge and then by group, an `InGroup`.
    disputed : dict
        By judge, a `Disputed`. It is empty if only counts were read.
    """

    verdicts: "list[OtherVerdictRow]"
    kappas: Mapping[str, Mapping[str, float]]
    groups: Mapping[str, Mapping[str, InGroup]]
    disputed: Mapping[str, Disputed]

    def in_group(self, judge: str, group: str) -> InGroup:
        return made(self.groups[judge][group])

    def disputed_of(self, judge: str) -> Disputed:
        return made(self.disputed.get(judge, Disputed([], 0, 0)))

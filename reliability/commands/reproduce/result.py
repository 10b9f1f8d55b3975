"""What the reproduction returns."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypedDict

from reliability.commands.study.result import StudyFindings, StudyResult


class ComparisonRow(TypedDict):
    """A figure of the study as published, and as computed here."""

    figure: str
    statistic: str
    unit: str
    kind: Literal["published", "implied", "unpublished"]
    published: str | None
    estimate: float | None
    computed: str | None
    matches: bool | None
    status: str


class Compounding(TypedDict):
    """The share of correct answers of some `length` that a judge fails, worked out in two ways."""

    judge: str
    length: int
    share: float
    rate: float
    from_share: float
    from_rate: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ReproduceFindings(StudyFindings):
    """The fields of `ReproduceResult`."""

    command: ClassVar[str] = "reproduce"

    reconstructed: bool
    comparison: list[ComparisonRow]
    compounding: Compounding | None


class ReproduceResult(StudyResult, ReproduceFindings):
    """The Legal Research Bench study. It also has the attributes of `StudyResult`.

    Attributes
    ----------
    reconstructed : bool
        Whether the labels are the bundled reconstruction.
    comparison : list of ComparisonRow
        The published figures beside the computed ones.
    compounding : Compounding or None
        How the picked judge's false fails add up over a rubric.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.reproduce().reconstructed
    True
    """

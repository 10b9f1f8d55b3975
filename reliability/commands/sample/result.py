"""What a sample returns."""

from dataclasses import dataclass, field
from typing import ClassVar, TypedDict

from reliability.pipeline.findings import Findings
from reliability.pipeline.result import Result
from reliability.pipeline.saved_design import Population, StratumRow


class WorkloadRow(TypedDict):
    """A human's items in this round, and how many of those someone else also labels."""

    rater: str
    items: int
    shared: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SampleFindings(Findings):
    """The fields of `SampleResult`."""

    command: ClassVar[str] = "sample"

    items: list[str]
    added: int
    round: int
    strata: list[StratumRow]
    workload: list[WorkloadRow]
    population: Population
    sheets: list[str] = field(default_factory=list)
    design_file: str | None = None


class SampleResult(Result, SampleFindings):
    """The items for the humans, and their design. It also has the attributes of `Result`.

    `to_frame("sheet")` gives the blind sheet. The result itself shows the strata, so keep it from
    those who label.

    Attributes
    ----------
    items : list of str
        The ids drawn. Those of earlier rounds come first, and then this round's in the sheet's
        order.
    added : int
        How many of them this round drew.
    round : int
        The number of this round, from 1.
    strata : list of StratumRow
        Each stratum's size, what was drawn of it, and the chance of selection.
    workload : list of WorkloadRow
        With `assign`, each human's share of this round.
    population : Population
        Every item that could be drawn, with its stratum and round, and the ids held out.
    sheets : list of str
        The sheets or pages that were written.
    design_file : str or None
        Where this result was saved with them.

    Examples
    --------
    >>> import reliability as rel
    >>> design = rel.sample(rel.dataset("deployment_simulated"), judges="judge", size=100)
    >>> design.to_frame("sheet").columns[:2], sum(row["drawn"] for row in design.strata)
    (['item', 'label'], 100)
    """

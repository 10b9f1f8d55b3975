"""The options of a plan."""

from dataclasses import dataclass
from typing import Any, Literal

from reliability.commands.plan.result import Assumptions
from reliability.core.errors import ReliabilityError, option_name
from reliability.core.options import Bounds, Options, option
from reliability.evaluation.options import WeightOptions
from reliability.inference.options import ConfidenceOptions

# The Legal Research Bench study's design.
ASSUMED = Assumptions(
    pass_rate=0.68, kappa=0.7, rubric_length=7.58, responses=3, panel=3, clustering="moderate"
)


def _assumption(doc: str, usual: object, within: Bounds | None = None) -> Any:
    """It is None unless given, since giving one beside a pilot is an error."""
    return option(None, f"Without a pilot: {doc}. By default, {usual}.", within=within)


@dataclass(frozen=True, kw_only=True)
class AssumptionOptions(Options):
    """The study to simulate, where there is no pilot."""

    pass_rate: float | None = _assumption(
        "the humans' pass rate", ASSUMED["pass_rate"], Bounds(0.01, 0.99, closed=True)
    )
    kappa: float | None = _assumption(
        "the kappa between two humans", ASSUMED["kappa"], Bounds(0.05, 0.99, closed=True)
    )
    rubric_length: float | None = _assumption(
        "the mean number of items per response",
        ASSUMED["rubric_length"],
        Bounds(1, 100, closed=True),
    )
    responses: int | None = _assumption(
        "responses per question", ASSUMED["responses"], Bounds(1, 20, closed=True)
    )
    panel: int | None = _assumption("humans per item", ASSUMED["panel"], Bounds(1, 20, closed=True))
    clustering: Literal["none", "moderate", "strong"] | None = _assumption(
        "how alike a question's items, and the errors on them, are", ASSUMED["clustering"]
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for keyword, count in (("responses", self.responses), ("panel", self.panel)):
            if count is not None and count % 1:
                raise ReliabilityError(f"{option_name(keyword)}: {count} is not a whole number.")

    def assumptions_given(self) -> dict[str, Any]:
        """The assumptions that differ from None, by name."""
        values = self.values(AssumptionOptions)
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class PlanOptions(ConfidenceOptions, WeightOptions, AssumptionOptions):
    """What the study is to achieve."""

    width: float | None = option(
        None,
        "Plan for an interval on kappa of this whole width, instead of for power.",
        within=Bounds(0, 2),
    )
    margin: float = option(0.10, "The margin of the human-level test.", within=Bounds(0, 1))
    power: float = option(0.80, "The chance of passing that test.", within=Bounds(0.5, 1))
    gap: float = option(0.0, "The judge's true human gap.")

    def __post_init__(self) -> None:
        super().__post_init__()
        Bounds(-self.margin, 1).require("gap", self.gap)

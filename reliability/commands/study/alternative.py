"""The alternative annotator test for each judge of a study."""

from dataclasses import dataclass
from typing import Any

from reliability.commands.study.core import Found, Study, Topic
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.result import AltTestHuman, AltTestRow
from reliability.core.errors import ReliabilityError, option_name
from reliability.core.estimate import Estimate
from reliability.core.options import Bounds, option
from reliability.estimators.judge.alt_test import FDR, MIN_ITEMS, compare_with_human
from reliability.inference.multiple import adjust_p_values
from reliability.inference.statistic import mean_of
from reliability.pipeline.figures import REFERENCE, Figures, finite

_DEFAULT_EPSILON = 0.2
_TOO_FEW = f"no human shares {MIN_ITEMS} items with both the judge and another human"


@dataclass(frozen=True, kw_only=True)
class AltTest(Topic):
    """Whether a judge matches the other humans better than most humans do."""

    alt_test: bool = option(False, "Also run the alternative annotator test.")
    epsilon: float | None = option(
        None,
        f"That test's allowance for the judge. By default {_DEFAULT_EPSILON}, which suits experts; "
        "0.1 suits a crowd.",
        within=Bounds(0, 1, closed=True),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon is not None and not self.alt_test:
            raise ReliabilityError(
                f"{option_name('epsilon')} is the allowance of the alt-test. Add "
                f"{option_name('alt_test', True)}."
            )

    @property
    def allowance(self) -> float:
        return _DEFAULT_EPSILON if self.epsilon is None else self.epsilon

    def recorded(self) -> dict[str, Any]:
        return {"alt_test": self.alt_test, "epsilon": self.allowance if self.alt_test else None}

    def find(self, study: Study) -> Found:
        if not self.alt_test:
            return Found()
        return Found({"alt_test": add_alt_test(study.figures, study.evaluation, self.allowance)})


def add_alt_test(figures: Figures, evaluation: StudyEvaluation, epsilon: float) -> list[AltTestRow]:
    votes = evaluation.votes_of(evaluation.humans)
    rows: list[AltTestRow] = []
    if evaluation.ratings.anonymous:
        raise ReliabilityError(
            f"{option_name('alt_test')} needs to know which human gave which label."
        )
    for judge in evaluation.judges:
        name, answers = evaluation.name(judge), evaluation.answers(judge)
        comparisons = {
            evaluation.name(human): comparison
            for human in evaluation.humans
            if (
                comparison := compare_with_human(
                    evaluation.sample,
                    votes,
                    evaluation.patterns.column(human),
                    answers,
                    evaluation.scale,
                    epsilon,
                )
            )
        }
        won = (
            adjust_p_values([comparison.p for comparison in comparisons.values()], "fdr_by") <= FDR
        ).tolist()
        rate = advantage = Estimate(float("nan"), undefined=_TOO_FEW)
        if comparisons:
            advantage = mean_of(
                [comparison.advantage for comparison in comparisons.values()]
            ).estimate()
            rate = Estimate(sum(won) / len(won), n=advantage.n)
        figures.add("winning_rate", rate, name, REFERENCE)
        figures.add("advantage_probability", advantage, name, REFERENCE)
        humans: list[AltTestHuman] = [
            {
                "human": human,
                "n": comparison.n,
                "judge_better": comparison.judge_better,
                "human_better": comparison.human_better,
                "advantage": comparison.advantage.value,
                "p": finite(comparison.p),
                "beaten": beaten,
            }
            for (human, comparison), beaten in zip(comparisons.items(), won, strict=True)
        ]
        rows.append(
            {"judge": name, "passes": rate.value >= 0.5 if comparisons else None, "humans": humans}
        )
    if not any(row["humans"] for row in rows):
        raise ReliabilityError(
            f"{option_name('alt_test')} cannot be run: {_TOO_FEW}. Have more items labelled twice."
        )
    return rows

"""Finds the figures of a drift check."""

from reliability.commands.drift.result import DriftResult, DriftRow, GroupChangeRow
from reliability.evaluation.report.common import weights_variant
from reliability.pipeline.figures import HUMANS, REFERENCE, Figure


def kappa(
    result: DriftResult, statistic: str, judge: str, group: str | None = None
) -> Figure | None:
    return result.find(statistic, judge, REFERENCE, weights_variant(result), group=group)


def gap(result: DriftResult, statistic: str, judge: str, group: str | None = None) -> Figure | None:
    return result.find(statistic, judge, HUMANS, weights_variant(result), group=group)


def deciding_change(
    result: DriftResult, row: DriftRow | GroupChangeRow, group: str | None = None
) -> Figure | None:
    """The change that a row's basis names."""
    if row["basis"] == "human_gap":
        return gap(result, "human_gap_change", row["judge"], group)
    if row["basis"] == "shared_items":
        return kappa(result, "kappa_change_on_shared_items", row["judge"], group)
    return kappa(result, "kappa_change_from_judge", row["judge"], group)

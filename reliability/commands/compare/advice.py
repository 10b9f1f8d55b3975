"""What to report. The scale and the design decide it, never the size of a figure."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability.core.notes import Note
from reliability.estimators.agreement.panel import Panel
from reliability.pipeline.protocol import RaterAccount

_UNEVEN = 5


def recommendation(panel: Panel) -> tuple[str, Note]:
    """A key of the registry, and the reason for it."""
    level, complete = panel.scale.level, panel.complete and not panel.anonymous
    counts = panel.labels_per_row[panel.labels_per_row > 0]
    if panel.sets:
        return "krippendorff_alpha", Note(
            "tag_sets", "the answers are sets of tags, and MASI gives part credit for an overlap"
        )
    if level == "ratio":
        return "krippendorff_alpha", Note("ratio_scale", "it is the one made for a ratio scale")
    if level == "interval" and complete:
        return (
            "ICC(2,1)",
            Note(
                "complete_scores",
                "the same raters scored every item on an interval scale, and an offset between "
                "them is disagreement",
            ),
        )
    if len(panel.raters) == 2 and complete and not panel.continuous:
        return "cohen_kappa", Note("two_raters", "the same two raters labelled every item")
    if level == "nominal" and not np.ptp(counts):
        return (
            "fleiss_kappa",
            Note(
                "equal_panels",
                f"the labels are unordered and every item has {counts[0]:.0f} of them",
            ),
        )
    if level == "nominal":
        return "krippendorff_alpha", Note(
            "unequal_panels", "items have unequal numbers of labels, which alpha is made for"
        )
    return "krippendorff_alpha", Note(
        "ordered_scale", f"it respects the {level} scale with any number of raters and gaps"
    )


def workload_caveats(accounts: Sequence[RaterAccount]) -> Iterator[Note]:
    volumes = [account["usable"] for account in accounts if account["usable"]]
    if max(volumes) > _UNEVEN * min(volumes):
        yield Note(
            "uneven_workloads",
            "Conger's chance agreement weighs all raters alike, though they gave from "
            f"{min(volumes):,} to {max(volumes):,} labels. Do not rely on it here.",
        )

"""Does agreement differ between two panels, or between two groups of items?

Both sides are counted in one sample, so the test is paired over whatever items or clusters they
share and unpaired over the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from reliability.commands.compare.result import DifferenceRow
from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.ratings import Ratings
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.registry import REGISTRY
from reliability.evaluation.agreement import build_panel
from reliability.inference.multiple import adjust_p_values
from reliability.pipeline.figures import finite

# With more groups than this, each is tested against the rest rather than against each other one.
PAIRED_GROUPS = 6
_ALWAYS = ("percent_agreement", "fleiss_kappa", "krippendorff_alpha", "gwet_ac")


def between_panels(
    ratings: Ratings, sides: Sequence[Sequence[int]], names: Sequence[str], like: Panel, key: str
) -> list[DifferenceRow]:
    both = build_panel(ratings, like.sample.method, like.weighting)
    panels = [replace(both, raters=side) for side in sides]
    rows: list[DifferenceRow] = []
    for coefficient in (REGISTRY[name] for name in dict.fromkeys((key, *_ALWAYS))):
        if any(coefficient.obstacle(panel) or panel.labels_per_row.max() < 2 for panel in panels):
            continue
        first, second = (coefficient.compute(panel) for panel in panels)
        difference = first - second
        estimate, p = difference.estimate(), finite(difference.p_value())
        per_unit = both.sample.resampler.per_unit
        rows.append(
            {
                "statistic": coefficient.statistic,
                "variant": coefficient.variant(both),
                "first": names[0],
                "second": names[1],
                "se": finite(estimate.se),
                "low": finite(estimate.low),
                "high": finite(estimate.high),
                "estimate": finite(estimate.value),
                "p": p,
                "p_adjusted": p,
                "paired": bool(np.any((per_unit(first.used) > 0) & (per_unit(second.used) > 0))),
                "undefined": estimate.undefined,
            }
        )
    return rows


def between_groups(ratings: Ratings, like: Panel, key: str) -> list[DifferenceRow]:
    """Holm's correction runs over the comparisons of each column and statistic."""
    tests = []
    width, cells = len(ratings.raters), ratings.cells.sparse()
    for column in ratings.by:
        rows = []
        for names, side in _contrasts(replace(ratings, by=(column,))):
            # The second group's labels move to a copy of the panel, which makes it two panels.
            contrasted = cells.where(side[cells.item] >= 0)
            moved = Sparse(
                contrasted.item,
                contrasted.rater + width * side[contrasted.item],
                contrasted.code,
                (cells.shape[0], 2 * width),
            )
            doubled = replace(
                ratings, cells=moved, raters=ratings.raters * 2, roles=ratings.roles * 2
            )
            rows += between_panels(
                doubled, (range(width), range(width, 2 * width)), names, like, key
            )
        for statistic in {row["statistic"] for row in rows}:
            family = [row for row in rows if row["statistic"] == statistic and row["p"] is not None]
            p_values = [p for row in family if (p := row["p"]) is not None]
            for row, p in zip(family, adjust_p_values(p_values, "holm"), strict=True):
                row["p_adjusted"] = float(p)
        tests += rows
    return tests


def _contrasts(ratings: Ratings) -> Iterator[tuple[tuple[str, str], Array]]:
    """Two names, and each item's side: 0, 1, or -1 for neither."""
    groups, size = ratings.groups(), ratings.cells.shape[0]
    if len(groups) > PAIRED_GROUPS:
        for name, items in groups:
            side = np.ones(size, dtype=int)
            side[items] = 0
            yield (name, "the rest"), side
        return
    for (name, items), (other, other_items) in combinations(groups, 2):
        side = np.full(size, -1)
        side[items], side[other_items] = 0, 1
        yield (name, other), side

"""The command that suits some labels."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from reliability.commands.preview.proposal import Attempt
from reliability.core import limits
from reliability.core.judges import AUTO
from reliability.core.names import as_names
from reliability.core.ratings import Ratings
from reliability.core.scale import Level
from reliability.core.variables import Sheet
from reliability.evaluation.requirements import giving_probabilities
from reliability.pipeline.paths import from_here
from reliability.pipeline.rerun import command_line

# With more raters than this, they are a pool to audit rather than a panel to compare.
_PANEL = 6
# A scale with more points than this is a measurement.
_SHORT_SCALE = 11
# Numbers are taken for an order if disagreements are this much smaller than by chance.
_NEAR = 0.9


def suitable_command(attempt: Attempt) -> str:
    """The analysis to run. Until two labels can be compared, that is another preview."""
    ratings = attempt.ratings
    if ratings is None or not attempt.compares:
        return "preview"
    scales = [part.scale for part in attempt.parts]
    if any(scale.values is None and len(scale) > limits.CATEGORIES for scale in scales):
        return "preview"
    suit = all(scale.in_categories or scale.continuous for scale in scales)
    suit = suit or (isinstance(ratings, Ratings) and bool(giving_probabilities(ratings)))
    if suit and (any(map(judged_items, attempt.parts)) or _alone_with_gold(ratings)):
        return "study"
    return "audit" if len(ratings.raters) > _PANEL else "compare"


def _alone_with_gold(ratings: Ratings | Sheet) -> list[str]:
    """The one rater beside gold, if there is just one. Only a study can score them."""
    others = [
        name for name, role in zip(ratings.raters, ratings.roles, strict=True) if role != "gold"
    ]
    return others if len(others) == 1 and ratings.with_role("gold") else []


def judged_items(ratings: Ratings) -> int:
    """How many items have both a judge's answer and a reference."""
    cells = ratings.cells.sparse()
    sides = (
        np.array([role in roles for role in ratings.roles])[cells.rater]
        for roles in (("judge",), ("human", "gold", "adjudicator"))
    )
    return len(np.intersect1d(*(cells.item[side] for side in sides)))


def likely_level(ratings: Ratings) -> Level | None:
    """The level for numbers that were given none, if they behave like scores."""
    scale = ratings.scale
    if scale.values is None or len(scale) < 3 or "level" in ratings.reading.settings:
        return None
    values = np.array(scale.values)
    if scale.ordered or (values % 1).any():
        return None if scale.ordered else "interval"
    cells = ratings.cells.sparse()
    cells = cells.where(cells.code >= 0)
    order = np.lexsort((cells.rater, cells.item))
    given, together = values[cells.code[order]], np.diff(cells.item[order]) == 0
    misses = np.abs(np.diff(given))[together]
    shares = np.bincount(cells.code, minlength=len(scale)) / len(given)
    below = np.cumsum(shares[np.argsort(values)])[:-1]
    by_chance = 2 * np.sum(below * (1 - below) * np.diff(np.sort(values)))
    near = misses.sum() * (1 - shares @ shares) < _NEAR * by_chance * np.count_nonzero(misses)
    if len(scale) > limits.CATEGORIES or (near and len(scale) > _SHORT_SCALE):
        return "interval"
    return "ordinal" if near else None


def next_command(name: str, sources: Sequence[Any], attempt: Attempt) -> str:
    """A whole command line, with whatever the analysis would otherwise ask for."""
    files = [
        from_here(str(source)) if isinstance(source, str | PathLike) else "FILE"
        for source in sources
    ]
    settings = attempt.options.given()
    if (ratings := attempt.ratings) is not None and name != "preview":
        if attempt.repeats_error and name != "audit":
            settings["repeats"] = "first"
        if name == "study" and not ratings.with_role("judge"):
            settings["judges"] = _alone_with_gold(ratings) or None
        if isinstance(ratings, Sheet):
            levels = ((name, likely_level(part)) for name, part in ratings.variables.items())
            per_variable = [f"{variable}={level}" for variable, level in levels if level]
            settings["level"] = [*as_names(attempt.options.level), *per_variable]
        elif name == "study" and giving_probabilities(ratings):
            settings["threshold"] = AUTO
        else:
            settings.setdefault("level", likely_level(ratings))
    return command_line(name, files, settings)

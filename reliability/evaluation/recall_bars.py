"""The option `min_recall`: one bar for every class, or a bar for each."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import as_names, lookup, unknown
from reliability.core.ratings import Ratings
from reliability.core.tags import TagScale
from reliability.ingest.labels.scales import label_code, scale_codes
from reliability.ingest.options import Assignments
from reliability.ingest.vocabulary import label_key

# The key of a bar that was given without a label.
EVERY_CLASS = None


def recall_bars(min_recall: float | Assignments) -> dict[str | None, float]:
    """The bars that were asked for, by the label as it was typed."""
    parts: Any = str(min_recall) if isinstance(min_recall, Real) else min_recall
    pairs: Any = parts.items() if isinstance(parts, Mapping) else None
    bars = {}
    for label, value in pairs or (part.rpartition("=")[::2] for part in as_names(parts)):
        number = label_key(value)
        if not isinstance(number, float) or not 0 <= number < 1:
            raise ReliabilityError(
                f"{option_name('min_recall')}: {quote(value)} is no bar on a recall. Give a "
                "share from 0 to under 1, as in 0.9 or pass=0.9,fail=0.8."
            )
        bars[str(label).strip() or EVERY_CLASS] = number
    return bars


def as_setting(min_recall: float | Assignments) -> list[str] | None:
    """The bars as a protocol records them."""
    bars = recall_bars(min_recall).items()
    return [f"{'' if label is None else f'{label}='}{bar:g}" for label, bar in bars] or None


def asked_recalls(min_recall: float | Assignments, ratings: Ratings) -> dict[str | None, float]:
    """`min_recall`, by the scale's own names for its classes or tags."""
    scale, given = ratings.scale, recall_bars(min_recall)
    if given and not scale.has_classes:
        raise ReliabilityError(
            f"{option_name('min_recall')} needs classes, but the labels "
            f"{listing(scale.labels, 4)} are scores. Use {option_name('min_kappa')}, or cut them "
            f"into pass and fail with {option_name('map')}."
        )

    def named(label: str) -> str:
        if label in ("pass", "fail") and scale.pass_fail and label not in scale_codes(scale):
            return scale.labels[(scale.positive == 1) == (label == "pass")]
        if not isinstance(scale, TagScale):
            return scale.labels[label_code("min_recall", label, scale)]
        if (tag := lookup(label, scale.tags)) is None:
            raise unknown("min_recall", label, list(scale.tags), "tag", ratings.source)
        return tag

    return {label and named(label): least for label, least in given.items()}

"""What would the humans have given to everything?"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from reliability.checks.registry import run_checks
from reliability.commands.correct.mean import run_mean, wants_mean
from reliability.commands.correct.options import CorrectOptions
from reliability.commands.correct.result import CorrectResult
from reliability.commands.correct.run import run_correct
from reliability.core.names import as_names, lookup
from reliability.core.options import option, required
from reliability.core.ratings import Ratings
from reliability.ingest.entry import LABELS, MoreLabels, are_tables, as_ratings, sources_in
from reliability.ingest.merge.repeats import without_copies
from reliability.ingest.options import NO_SPANS, ReadOptions
from reliability.ingest.paired_sources import (
    excluding_from_both,
    inherit_options,
    inspect_roles,
    read_paired,
)
from reliability.pipeline.keywords import takes
from reliability.pipeline.saved_design import NO_DESIGN, Design, read_with_design
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class CorrectArguments(SharingOptions, ReadOptions, CorrectOptions):
    refuses = NO_SPANS

    ratings: Any = required(
        f"Labels whose items with a reference are the calibration set. {LABELS}"
    )
    judged: MoreLabels = option(
        None,
        "The judge's labels on the larger set. Items that have no human label belong to it anyway.",
        is_path=True,
    )


@takes(CorrectArguments)
def correct(arguments: CorrectArguments) -> CorrectResult:
    """Estimate the pass rate or mean score that the humans would have given to everything.

    Returns
    -------
    CorrectResult
        The corrected rate, with an interval that covers the sampling error of both sets.

    References
    ----------
    Angelopoulos, Duchi and Zrnic 2023; Rogan and Gladen 1978.

    Examples
    --------
    >>> import reliability as rel
    >>> labels = rel.dataset("deployment_simulated")
    >>> result = rel.correct(labels, humans="sim*", judges="judge", cluster="question")
    >>> result.low < 0.68 < result.high
    True
    """
    reading, options = arguments.only(ReadOptions), arguments.only(CorrectOptions)
    reading = reading.needing(columns=tuple(filter(None, [options.split])))
    calibration, judged, design = read_sets(arguments.ratings, arguments.judged, reading, options)
    run = run_mean if wants_mean(calibration.scale, arguments.score) else run_correct
    sharing = Sharing(arguments, calibration, judged)
    options = replace(options, design=design)
    checked = run_checks("correct", without_copies(sharing.labels(calibration)), options)
    judged = judged and _clustered_alike(sharing.labels(judged), checked.ratings)
    return CorrectResult(sharing.findings(checked.recorded(run(checked.ratings, judged, options))))


def _clustered_alike(judged: Ratings, calibration: Ratings) -> Ratings:
    """A cluster that a check found in the calibration set holds for the judged set too."""
    found = not judged.cluster and all(name in judged.columns for name in calibration.cluster)
    return replace(judged, cluster=calibration.cluster) if found else judged


class LabelSets(NamedTuple):
    """The labels with a reference, the judged set if it is kept apart, and the design if any."""

    calibration: Ratings
    judged: Ratings | None
    design: Design | None


def read_sets(data: Any, judged: Any, reading: ReadOptions, options: CorrectOptions) -> LabelSets:
    """A design knows of one population, so under one the two sets are read together."""
    declined = isinstance(options.design, str) and options.design == NO_DESIGN
    if options.design is None or declined:
        ratings, larger = _read_apart(data, judged, reading, options.score)
        if declined or not ratings.reading.origins:
            return LabelSets(ratings, larger, None)
    together = data if judged is None else sources_in(data, judged)
    ratings, design = read_with_design(
        lambda given: _read_apart(together, None, given)[0], reading, options.design
    )
    return LabelSets(ratings, None, design)


def _read_apart(
    data: Any, judged: Any, options: ReadOptions, score: str | None = None
) -> tuple[Ratings, Ratings | None]:
    """The calibration set's ratings, and the judged set's if it is kept apart.

    If only the second has the judge's answers, the two are joined on the item as one. An item may
    stand in several files, so repeats are kept until they can be compared.
    """
    first = sources_in(data)
    second = [] if judged is None else sources_in(judged)
    files = are_tables(first) and are_tables(second)
    options = excluding_from_both(options, [first, second]) if second else options
    found = inspect_roles(first, options) if second and are_tables(first) else None
    if not second or (found and files and "judge" not in found.roles):
        return as_ratings(*first, *second, options=options.needing(keep_repeats=True)), None
    # A grouping, such as the system, may be known in only one of the sets.
    groups, tables = (found.groups, found.sources) if found else ([], first)
    ratings = as_ratings(
        *tables, options=replace(options, by=groups or None).needing(keep_repeats=True)
    )
    if are_tables(second):
        reading = options if files else inherit_options(ratings.reading.settings, options.given())
        # The larger set may well have scores that the calibration set happens to lack.
        numbers = wants_mean(ratings.scale, score) and ratings.scale.values is not None
        larger = read_paired(second, reading, None if numbers else ratings.scale)
    else:
        design = ReadOptions(cluster=options.cluster, response=options.response)
        larger = as_ratings(*second, options=design)
    return _grouped(ratings, larger, options), _grouped(larger, ratings, options)


def _grouped(ratings: Ratings, other: Ratings, options: ReadOptions) -> Ratings:
    """Grouped by each column of `by`, except those that only the other set has."""
    by = [
        name
        for name in as_names(options.by)
        if lookup(name, ratings.columns) or not lookup(name, other.columns)
    ]
    return ratings.with_design(options.cluster, options.response, by)

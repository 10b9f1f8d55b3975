"""The public ways to make `Ratings`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reliability.adapters.base import RaterAdapter
from reliability.core.errors import ReliabilityError
from reliability.core.options import option, required
from reliability.core.ratings import Ratings
from reliability.core.variables import Sheet, unless_pooled
from reliability.ingest.count_tables import read_contingency, read_votes
from reliability.ingest.entry import SOURCES, sources_in
from reliability.ingest.merge.combine import assemble
from reliability.ingest.options import NO_SPANS, MergeOptions, ReadOptions, ScaleOptions
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.keywords import takes, takes_sources


@dataclass(frozen=True, kw_only=True)
class _ReadArguments(SheetOptions):
    refuses = NO_SPANS


@takes_sources(_ReadArguments, "sources", SOURCES)
def read(sources: Sequence[Any], options: _ReadArguments) -> Ratings | Sheet:
    """Read labels once, to use in several analyses.

    A lazy long table of Polars, DuckDB or Spark is counted in its engine, and never collected.

    Returns
    -------
    Ratings or Sheet
        The labels on one scale, with the record of how they were read; or, of a coding sheet,
        such labels for each of its `variables`.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.read(rel.dataset("toy"), humans="A,B,C", judges="J*")
    <Ratings: 10 items; raters A, B, C, J1, J2, J3; nominal labels 0, 1>
    """
    return unless_pooled(read_variables(sources_in(*sources, series_too=True), options))


@dataclass(frozen=True, kw_only=True)
class _CombineOptions(MergeOptions):
    clusters: Any = option(
        None, "The independent units: an id per item of the first adapter, or a column's name."
    )
    responses: Any = option(None, "The response that each item belongs to, given in the same way.")
    groups: Any = option(None, "A breakdown, given in the same way, or a dict of several by name.")


@takes_sources(_CombineOptions, "adapters", "Each holds the labels of one kind of rater.")
def combine(adapters: Sequence[RaterAdapter], options: _CombineOptions) -> Ratings:
    """Join adapters on their items, and put all their labels on one scale.

    Returns
    -------
    Ratings
        The labels, each rater with the role of their adapter.

    Examples
    --------
    >>> import reliability as rel
    >>> humans = rel.HumanAdapter([["Pass", 1], ["fail", None]], raters=["A", "B"])
    >>> rel.combine(humans, rel.JudgeAdapter([True, "FAIL"]))
    <Ratings: 2 items; raters A, B, judge1; nominal labels fail, Pass>
    """
    if not adapters or not all(isinstance(adapter, RaterAdapter) for adapter in adapters):
        raise ReliabilityError(
            "combine() takes adapters, as in combine(HumanAdapter(matrix), JudgeAdapter(matrix))."
        )
    groups = options.groups
    columns = {"cluster": options.clusters, "response": options.responses}
    columns |= groups if isinstance(groups, Mapping) else {"group": groups}
    given = {name: values for name, values in columns.items() if values is not None}
    return assemble(adapters, options.only(ReadOptions), given)


@dataclass(frozen=True)
class _TableArguments(ScaleOptions):
    table: Any = required(
        "A square matrix in the order of `labels` (1, 2, ... by default); or a file or data frame "
        "whose header and first column, or index, name the labels. Its rows are the first rater's."
    )


@takes(_TableArguments)
def from_table(arguments: _TableArguments) -> Ratings:
    """Make two raters' labels from their contingency table.

    Returns
    -------
    Ratings
        The raters are called `rows` and `columns`.

    Examples
    --------
    >>> import reliability as rel
    >>> round(rel.cohen_kappa(rel.from_table([[20, 10], [5, 65]])).value, 3)
    0.625
    """
    return read_contingency(arguments.table, arguments.only(ReadOptions))


@dataclass(frozen=True)
class _CountsArguments(ScaleOptions):
    counts: Any = required(
        "Items x labels: how many raters gave each. A matrix, or a file or data frame whose header "
        "names the labels."
    )


@takes(_CountsArguments)
def from_counts(arguments: _CountsArguments) -> Ratings:
    """Make a panel's labels from the number of raters who gave each label to each item.

    Returns
    -------
    Ratings
        They do not say who gave which label, so coefficients that need to know are refused.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.percent_agreement(rel.from_counts([[3, 0], [0, 2], [1, 1], [0, 3]])).value
    0.75
    """
    return read_votes(arguments.counts, arguments.only(ReadOptions))

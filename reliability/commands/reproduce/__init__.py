"""The Legal Research Bench study, beside its published figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reliability.commands.reproduce.result import ReproduceResult
from reliability.commands.reproduce.run import (
    ReproduceOptions,
    are_only_rulings,
    read_as_published,
    run_reproduce,
)
from reliability.core.datasets import RECONSTRUCTION, dataset
from reliability.ingest.entry import SOURCES, sources_in
from reliability.ingest.options import ReadOptions
from reliability.pipeline.keywords import takes_sources
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True, kw_only=True)
class ReproduceArguments(SharingOptions, ReadOptions, ReproduceOptions):
    refuses = ("spans",)


@takes_sources(ReproduceArguments, "sources", f"{SOURCES} By default, the reconstruction.")
def reproduce(sources: Sequence[Any], options: ReproduceArguments) -> ReproduceResult:
    """Set the published Legal Research Bench figures beside those computed from labels.

    Without a source the labels are a reconstruction, made to meet the published figures. A match
    is then no independent replication. A sheet of rulings alone is read beside those labels.

    Returns
    -------
    ReproduceResult
        A study, with the comparison.

    References
    ----------
    Legal Research Bench.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.reproduce().pick
    'GPT-5.4'
    """
    given, reading = sources_in(*sources, series_too=True), options.only(ReadOptions)
    bundled = are_only_rulings(given, reading)
    ratings = read_as_published([dataset(RECONSTRUCTION), *given] if bundled else given, reading)
    sharing = Sharing(options, ratings)
    findings = run_reproduce(sharing.labels(ratings), options, bundled=bundled)
    return ReproduceResult(sharing.findings(findings))

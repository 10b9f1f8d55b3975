"""The leaderboard."""

from dataclasses import dataclass, replace
from typing import Any

from reliability.commands.rank.options import RankOptions
from reliability.commands.rank.result import RankResult
from reliability.commands.rank.run import run_rank
from reliability.commands.rank.sources import read_systems
from reliability.core.options import required
from reliability.evaluation.design import read_with_design
from reliability.ingest.options import ReadOptions
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class RankArguments(SharingOptions, ReadOptions, RankOptions):
    ratings: Any = required(
        "The judges' labels on everything, and the humans' on a random part. A path, data frame or "
        "`Ratings`, or a list of paths, frames or adapters."
    )


@takes(RankArguments)
def rank(arguments: RankArguments) -> RankResult:
    """Rank systems as the humans would have, had they labelled everything.

    The humans' labels correct the judges' score of each system, and each difference between two.
    Differences are paired on the clusters that two systems share. With no human labels the ranking
    is the judges' own, and `corrected` is false.

    Returns
    -------
    RankResult
        The leaderboard, every pair, and the judges' favouritism.

    References
    ----------
    Angelopoulos, Duchi and Zrnic 2023; Holm 1979.

    Examples
    --------
    >>> import reliability as rel
    >>> labels = rel.dataset("deployment_simulated")
    >>> result = rel.rank(labels, humans="sim*", judges="judge", cluster="question")
    >>> result.corrected, result.winner
    (True, None)
    """
    options = arguments.only(RankOptions)
    ratings, design = read_with_design(
        lambda reading: read_systems(arguments.ratings, reading, options),
        arguments.only(ReadOptions),
        arguments.design,
    )
    sharing = Sharing(arguments, ratings)
    return sharing.result(run_rank(sharing.ratings(ratings), replace(options, design=design)))

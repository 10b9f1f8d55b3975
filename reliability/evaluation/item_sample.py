"""A sample with a row per item, for figures that need more of an item than its labels."""

from reliability.core.ratings import Ratings
from reliability.counts.patterns import Rows
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample


def item_sample(ratings: Ratings, method: IntervalOptions) -> Sample:
    """The items with their clusters and sampling weights."""
    items, cluster = ratings.n_items, ratings.units(ratings.cluster)
    return Sample(
        Rows.singly(items, ratings.item_ranks, cluster, sampling_weights=ratings.sampling_weights),
        method,
    )

"""From tables in memory to `Ratings`."""

from collections.abc import Sequence
from dataclasses import replace

from reliability.adapters.base import RaterAdapter
from reliability.core.ratings import Ratings
from reliability.ingest.layout.extract import extract
from reliability.ingest.layout.opening import Opened
from reliability.ingest.merge.combine import assemble
from reliability.ingest.options import ReadOptions


def read_tables(opened: Sequence[Opened], options: ReadOptions, *, refuse_typos: bool) -> Ratings:
    """Join the tables on their items, and put their labels on one scale."""
    parts, sources, notes, rulings = extract(opened, options)
    adapter = RaterAdapter.of(parts, options)
    adapter.sources = sources
    ratings = assemble([adapter], options, refuse_typos=refuse_typos)
    reading = replace(ratings.reading, notes=(*notes, *ratings.reading.notes), rulings=rulings)
    return replace(ratings, reading=reading)

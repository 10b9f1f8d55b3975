"""Makes a lazy table's ids and statuses mean what they would in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from reliability.core.errors import ReliabilityError, quote
from reliability.ingest.ids import tidy_ids
from reliability.readers.any_frame import nw
from reliability.readers.lazy import Lazy

# DuckDB and Spark get a table of respellings inside the query, which must stay small.
_MOST_RESPELLED = 1_000
_NOT_PLAIN = "[^ -~]"


def with_tidy_ids(lazy: Lazy, item: Sequence[str]) -> Lazy:
    """The table with each item's id in the form that `tidy_ids` gives."""
    schema = lazy.frame.collect_schema()
    for name in item:
        if not schema[name].is_numeric():
            lazy = replace(lazy, frame=_tidied(lazy, name))
    return lazy


def without_labels(lazy: Lazy, label: str, status: str, missing: Sequence[str]) -> Lazy:
    """The table with no label on the rows whose `status` is spelled as one of `missing`."""
    marked = nw.col(status).cast(nw.String).is_in(missing).fill_null(False)
    kept = nw.when(~marked).then(nw.col(label)).alias(label)
    return replace(lazy, frame=lazy.frame.with_columns(kept))


def _tidied(lazy: Lazy, name: str) -> nw.LazyFrame[Any]:
    ids = nw.col(name).cast(nw.String)
    unusual = lazy.frame.select(ids).filter(nw.col(name).str.contains(_NOT_PLAIN))
    if lazy.frame.implementation.is_polars():
        if lazy.counts(unusual.head(1), [name]).is_empty():
            return lazy.frame
        tidy = tidy_ids(pl.col(name).cast(pl.String))
        return nw.from_native(lazy.frame.to_native().with_columns(tidy))
    written = lazy.counts(unusual, [name])[name].cast(pl.String)
    pairs = zip(written, tidy_ids(written), strict=True)
    if not (respelled := {old: new for old, new in pairs if old != new}):
        return lazy.frame
    if len(respelled) > _MOST_RESPELLED:
        raise ReliabilityError(
            f"{lazy.source}: {len(respelled):,} ids in {quote(name)}, such as "
            f"{min(respelled)!a}, have odd spaces or are not in Unicode's composed form "
            f"(NFC). At most {_MOST_RESPELLED:,} are put right in this engine. Normalize the "
            "column there, or read the table into memory."
        )
    replaced = ids.replace_strict(respelled, default=None, return_dtype=nw.String)
    return lazy.frame.with_columns(nw.coalesce(replaced, ids).alias(name))

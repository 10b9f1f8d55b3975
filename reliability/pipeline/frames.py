"""A result's tables as data frames."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.core.spelling import option_name
from reliability.pipeline.figures import Figure

_TEXT = ("statistic", "unit", "rater", "versus", "group", "variant", "undefined")


def figure_frame(figures: Sequence[Figure]) -> pl.DataFrame:
    """The tidy table of figures."""
    schema = {name: pl.String if name in _TEXT else pl.Float64 for name in Figure._fields}
    return pl.DataFrame([tuple(figure) for figure in figures], schema, orient="row")


def row_types(kind: type, among: Collection[str] | None = None) -> dict[str, type]:
    """The fields of a class that are lists of typed rows, each with the rows' type."""
    return {
        name: get_args(member)[0]
        for name, hint in get_type_hints(kind).items()
        for member in (hint, *get_args(hint))
        if (among is None or name in among)
        and get_origin(member) is list
        and is_typeddict(get_args(member)[0])
    }


def row_frame(rows: Sequence[Mapping[str, Any]] | None, kind: type, name: str) -> pl.DataFrame:
    """Rows of one type. A cell that is a dict or a list becomes a struct or a list."""
    if rows is None:
        raise ReliabilityError(
            f"This result has no table {name!r}. It was not asked for, or the input does not "
            "allow it."
        )
    if not rows:
        return pl.DataFrame(schema=list(get_type_hints(kind)))
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)


def as_pandas(frame: pl.DataFrame) -> Any:
    """Through Python values, which needs no Arrow."""
    try:
        import pandas as pd
    except ImportError:
        raise ReliabilityError(
            f"{option_name('library', 'pandas')} needs pandas. Install it: pip install pandas."
        ) from None
    return pd.DataFrame(frame.to_dict(as_series=False))

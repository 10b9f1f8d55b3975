"""The figures as one tidy table."""

import polars as pl

from reliability.analyses.findings import Figure, Findings

_TEXT = ("statistic", "unit", "rater", "versus", "group", "variant", "undefined")


def figure_frame(found: Findings) -> pl.DataFrame:
    schema = {name: pl.String if name in _TEXT else pl.Float64 for name in Figure._fields}
    return pl.DataFrame([tuple(figure) for figure in found.figures], schema, orient="row")

"""Flags that several commands share. A flag that is not given leaves the Python default alone."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from cyclopts import Parameter

from reliability.core.names import as_names

# Comma-separated, with \, for a comma in a name. The flag may be repeated.
Names: TypeAlias = Annotated[list[str] | None, Parameter(metavar="A,B")]
Values: TypeAlias = Annotated[list[str] | None, Parameter(metavar="A,B", allow_leading_hyphen=True)]
Pairs: TypeAlias = Annotated[list[str] | None, Parameter(metavar="A=B", allow_leading_hyphen=True)]
Files: TypeAlias = Annotated[
    str,
    Parameter(
        metavar="FILE", help="Files of labels, joined on the item. NAME=FILE names its rater."
    ),
]


def given(*groups: Any) -> dict[str, Any]:
    """The flags that were given, as Python keywords."""
    values = {name: value for group in groups if group for name, value in asdict(group).items()}
    return {name: _parsed(name, value) for name, value in values.items() if value is not None}


def _parsed(name: str, value: Any) -> Any:
    if name == "weights" and ";" in value:
        return [row.split(",") for row in value.split(";")]
    if not isinstance(value, list):
        return value
    parts = (part for text in value for part in re.split(r"(?<!\\),", text))
    return list(as_names(part.replace("\\,", ",") for part in parts))


@Parameter(name="*", group="Reading the labels")
@dataclass(frozen=True)
class Reading:
    humans: Names = None
    """The human raters. Names may contain *."""
    judges: Names = None
    """The LLM judges."""
    gold: Names = None
    """The rater whose labels are known to be right."""
    raters: Names = None
    """The raters to read, where roles don't matter."""
    item: Names = None
    """The column, or columns, that identify an item. Default: item."""
    item_pattern: str | None = None
    """A regular expression. An id that matches is cut down to its first group: story_(.*)"""
    rater: str | None = None
    """A long table's column of rater names. Default: rater."""
    label: str | None = None
    """A long table's column of labels. Default: label."""
    response: Names = None
    """The column that groups items into responses, for all-pass scoring."""
    cluster: Names = None
    """The column of independent units, such as the question."""
    by: Names = None
    """Columns to break the figures down by."""
    time: str | None = None
    """The column that says when each label was given."""
    labels: Values = None
    """The whole scale, from lowest to highest."""
    level: str | None = None
    """nominal (default), ordinal, interval or ratio."""
    positive: str | None = None
    """The passing label. Pairs such as pass/fail, yes/no and 1/0 need none."""
    repeats: str | None = None
    """If a rater labelled an item twice: error (default), first, last or majority."""
    sheet: Names = None
    """The sheets of a workbook to read."""
    criterion: Names = None
    """The criteria to read, where a file has several."""
    exclude: Pairs = None
    """Rows to leave out, as COLUMN=VALUE."""
    map: Pairs = None
    """Your own spellings, as met=pass. With nothing after the =, the answer is missing."""
    threshold: Values = None
    """The lowest score of a judge that passes: a number, or JUDGE=NUMBER for each."""
    verdict_key: str | None = None
    """The JSON key that holds the verdict in a judge's reply."""
    verdict_pattern: str | None = None
    """A regular expression whose first group is the verdict in a judge's reply."""
    stream: bool | None = None
    """Count a long Parquet table without loading it. Default: only above 20 million rows."""


@Parameter(name="*", group="Intervals")
@dataclass(frozen=True)
class Intervals:
    interval: str | None = None
    """jackknife (default) or bootstrap."""
    confidence: float | None = None
    """The intervals' level. Default: 0.95."""
    seed: int | None = None
    """The seed of every random draw. Default: 0."""
    draws: int | None = None
    """The number of bootstrap draws. Default: 2000."""


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class Output:
    format: str | None = None
    """text (default), json, csv, markdown, latex or html."""
    output: Path | None = None
    """A file to write. Its extension implies the format."""
    charts: Path | None = None
    """A folder to save the charts in. Markdown and LaTeX then include them."""
    chart_format: str | None = None
    """svg, png or pdf. Default: pdf for LaTeX, and otherwise svg."""
    settings: Path | None = None
    """A TOML file of flags, under the same names. Flags given here override it."""

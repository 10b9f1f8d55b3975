"""What a preview returns."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypedDict

from reliability.core.notes import Note
from reliability.evaluation.consistency import ConsistencyRow
from reliability.pipeline.findings import Findings
from reliability.pipeline.protocol import ScaleRecord
from reliability.pipeline.result import Result


class Overlap(TypedDict):
    """The items with at least two labels, and those with both a judge's answer and a reference."""

    two_labels: int
    judge_and_reference: int


class ColumnRow(TypedDict):
    """A column of a source. `read_as` is its job under the proposed options, if it has one."""

    source: str
    column: str
    holds: str
    read_as: str | None
    distinct: int
    blank: int
    examples: list[str]


class ReadingRow(TypedDict):
    """One way to read the sources, in a sentence and as the command that reads them so."""

    summary: str
    command: str


class PreviewedVariable(TypedDict):
    """A variable of a sheet: its scale, its usable answers, and its items with two labels."""

    variable: str
    scale: ScaleRecord
    usable: float
    two_labels: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PreviewFindings(Findings):
    """The fields of `PreviewResult`."""

    command: ClassVar[str] = "preview"
    naming_files: ClassVar[tuple[str, ...]] = (*Findings.naming_files, "table_columns", "problems")

    repeats: list[ConsistencyRow] = field(default_factory=list)
    overlap: Overlap
    columns: list[str] = field(default_factory=list)
    table_columns: list[ColumnRow] = field(default_factory=list)
    problems: list[Note] = field(default_factory=list)
    proposed: dict[str, Any] = field(default_factory=dict)
    next_command: str | None = None
    readings: list[ReadingRow] = field(default_factory=list)
    variables: list[PreviewedVariable] | None = None


class PreviewResult(Result, PreviewFindings):
    """How some labels were read. It also has the attributes of `Result`.

    `to_frame("labels")` gives every answer as it was read.

    Attributes
    ----------
    repeats : list of ConsistencyRow
        The raters who answered items more than once.
    overlap : Overlap
        How many items can be compared.
    columns : list of str
        The columns that could serve as clusters, responses or groups.
    table_columns : list of ColumnRow
        Every column of every table, with what it holds and what it was read as.
    problems : list of Note
        Everything that stood in the way of reading the sources with the options as given.
    proposed : dict
        The reading options that this preview added or changed. Check them before you use them.
    next_command : str or None
        A command that suits these labels, with the proposed options, if one reading is clear.
    readings : list of ReadingRow
        Otherwise, up to three readings to choose from.
    variables : list of PreviewedVariable or None
        The variables of a coding sheet, unless they are criteria on one scale.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.preview(rel.dataset("toy")).overlap["two_labels"]
    10
    """


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SpanPreviewFindings(PreviewFindings):
    """How spans were read. `examples` has the first few, each with its words."""

    examples: list[dict[str, str | int | None]]


class SpanPreviewResult(PreviewResult, SpanPreviewFindings):
    """A preview of spans."""

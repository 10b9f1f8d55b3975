"""What a preview returns."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypedDict

from reliability.core.notes import Note
from reliability.evaluation.consistency import ConsistencyRow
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


class PreviewedVariable(TypedDict):
    """A variable of a sheet: its scale, its usable answers, and its items with two labels."""

    variable: str
    scale: ScaleRecord
    usable: float
    two_labels: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PreviewResult(Result):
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
    next_command : str
        A command that suits these labels, with the proposed options.
    variables : list of PreviewedVariable or None
        The variables of a coding sheet, unless they are criteria on one scale.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.preview(rel.dataset("toy")).overlap["two_labels"]
    10
    """

    command: ClassVar[str] = "preview"
    naming_files: ClassVar[tuple[str, ...]] = (*Result.naming_files, "table_columns", "problems")

    repeats: list[ConsistencyRow]
    overlap: Overlap
    columns: list[str]
    table_columns: list[ColumnRow]
    problems: list[Note]
    proposed: dict[str, Any] = field(default_factory=dict)
    next_command: str
    variables: list[PreviewedVariable] | None = None

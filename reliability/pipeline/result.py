"""What every analysis returns."""

import logging
from collections.abc import Callable, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypedDict, TypeVar, cast, overload

import polars as pl

from reliability.core.errors import ReliabilityError, require_choice
from reliability.core.notes import Note
from reliability.core.version import SCHEMA
from reliability.pipeline.figures import Figure, FigureRow, FigureTable
from reliability.pipeline.frames import as_pandas, figure_frame, row_frame, row_types
from reliability.pipeline.protocol import Protocol

INCONCLUSIVE = 3
# The table of an anonymized result that says who is who.
KEY = "key"
T = TypeVar("T")
Format = Literal["text", "json", "csv", "markdown", "latex", "html"]
ImageFormat = Literal["svg", "png", "pdf"]


class NoteRow(TypedDict):
    """A warning. A `caveat` qualifies the answer itself; the others describe the input."""

    code: str
    text: str
    caveat: bool


class _Deferred:
    """A value that is made when first needed, or else when it is pickled."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @cached_property
    def value(self) -> Any:
        return self._make()

    def __getstate__(self) -> dict[str, Any]:
        return {"value": self.value}


def deferred(make: Callable[[], T]) -> T:
    """For a long field of a result, such as every disagreement, that a caller may never read."""
    return cast(T, _Deferred(make))


def made(value: T) -> T:
    """A value, whether it was `deferred` or not."""
    return value.value if isinstance(value, _Deferred) else value


# The metadata of a field that serves the report, and is no part of the JSON.
REPORT_ONLY = {"report_only": True}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """The outcome of an analysis. Each analysis has a subclass, with fields of its own.

    Every top-level field of the JSON is an attribute. Reading one gives a copy, so changing that
    leaves the result as it was. A result can be printed, shown in a notebook, and pickled.

    Attributes
    ----------
    schema : int
        The version of the JSON's format.
    command : str
        The name of the analysis.
    protocol : Protocol
        What was analysed and how: inputs, settings, scale, and each rater's counts.
    figures : list of FigureRow
        Every figure, in one tidy table. `find` looks one up.
    warnings : list of str
        What qualifies the answer, and then how the input was read.
    notes : list of NoteRow
        The same warnings, each with a code that stays the same between versions.
    exit_status : int
        What `--check` would exit with: 0, 1 for a failure, or 3 if inconclusive.

    Examples
    --------
    >>> import reliability as rel
    >>> result = rel.study(rel.dataset("toy"), humans="A,B,C")
    >>> isinstance(result, rel.Result), result.notes[0]["code"]
    (True, 'floor_definition_matters')
    """

    schema: ClassVar[int] = SCHEMA
    command: ClassVar[str]
    # The package that builds its report, if that is not named after the command.
    builder: ClassVar[str | None] = None
    # Whether the analysis gives a verdict that `--check` can act on.
    decides: ClassVar[bool] = False
    # The fields in which the path of an input may stand.
    naming_files: ClassVar[tuple[str, ...]] = ("protocol", "caveats", "remarks")

    protocol: Protocol
    figure_table: FigureTable
    caveats: tuple[Note, ...] = ()
    remarks: tuple[Note, ...] = ()
    exit_status: int = 0
    # Tables for `to_frame` that are no JSON field, or that say more than the field of that name.
    exports: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    # The paths that were read, of which the protocol has only what may be shown.
    input_files: tuple[str, ...] = ()

    _copies_fields: ClassVar[bool] = True

    def __post_init__(self) -> None:
        """Doubts about the input come before all other caveats, and some notes pass no check."""
        notes = (*self.caveats, *self.remarks)
        doubts = tuple(note for note in notes if note.kind.doubt)
        for name, first in (("caveats", doubts), ("remarks", ())):
            rest = (note for note in getattr(self, name) if not note.kind.doubt)
            object.__setattr__(self, name, (*first, *rest))
        if self.decides and self.exit_status == 0 and any(note.kind.blocks for note in notes):
            object.__setattr__(self, "exit_status", INCONCLUSIVE)

    if not TYPE_CHECKING:  # a type checker would take this to allow any attribute

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            if name.startswith("_") or name == "exports":
                return value
            value = made(value)
            is_stored = name in self.__dict__ and isinstance(value, list | dict)
            return deepcopy(value) if is_stored and self._copies_fields else value

    def __repr__(self) -> str:
        return f"<Result of {self.command}. {_output().document(self).headline}>"

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return _output().render_fragment(self)

    @property
    def figures(self) -> list[FigureRow]:
        return [figure.row() for figure in self.figure_table]

    @property
    def warnings(self) -> list[str]:
        return [str(note) for note in (*self.caveats, *self.remarks)]

    @property
    def notes(self) -> list[NoteRow]:
        return [
            NoteRow(code=note.code, text=str(note), caveat=caveat)
            for notes, caveat in ((self.caveats, True), (self.remarks, False))
            for note in notes
        ]

    def find(
        self,
        statistic: str,
        rater: str | None = None,
        versus: str | None = None,
        variant: str | None = None,
        unit: str = "item",
        group: str | None = None,
    ) -> Figure | None:
        """Look up one figure.

        Parameters
        ----------
        statistic, rater, versus, variant, unit, group : str
            The six fields that identify a row of `figures`.

        Returns
        -------
        Figure or None
            That row as a named tuple, if there is one.
        """
        return self.figure_table.find((statistic, unit, rater, versus, group, variant))

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` writes.

        Returns
        -------
        dict
            Plain lists, dicts, text and numbers.
        """
        shared = ("schema", "command", "protocol", "warnings", "notes", "figures")
        return {name: getattr(self, name) for name in (*shared, *self._its_fields())}

    @overload
    def to_frame(self, table: str = ..., *, library: Literal["polars"] = ...) -> pl.DataFrame: ...

    @overload
    def to_frame(self, table: str = ..., *, library: Literal["pandas"]) -> Any: ...

    def to_frame(self, table: str = "figures", *, library: str = "polars") -> Any:
        """One of the result's tables as a data frame.

        Parameters
        ----------
        table : str, default "figures"
            Any field that is a list of rows, such as `verdicts` or `flags`; or `raters`, for
            each rater's counts; or, of a preview, `labels`; or, with `anonymize`, `key`.
        library : {"polars", "pandas"}, default "polars"
            Whose data frame to make.

        Returns
        -------
        DataFrame
            A table with no rows still has its columns.
        """
        require_choice("library", library, ("polars", "pandas"))
        rows = {"notes": NoteRow, **row_types(type(self)), **row_types(Protocol, ["raters"])}
        require_choice("table", table, list({"figures": None, **self.exports, **rows}))
        if table == "figures":
            frame = figure_frame(list(self.figure_table))
        elif table in self.exports:
            frame = made(self.exports[table]).clone()
        else:
            shared = self.shared()
            listed = shared.protocol.get("raters") if table == "raters" else getattr(shared, table)
            frame = row_frame(listed, rows[table], table)
        return as_pandas(frame) if library == "pandas" else frame

    def render(self, format: Format = "text", *, brief: bool = False, full: bool = False) -> str:
        """The report as text.

        Parameters
        ----------
        format : {"text", "json", "csv", "markdown", "latex", "html"}, default "text"
            The report's format.
        brief : bool, default False
            Cut text down to 40 lines, at the terminal's width.
        full : bool, default False
            Give the whole report, as happens unless `brief` is set.

        Returns
        -------
        str
            The report.
        """
        return _output().as_text(self, format, brief=brief, full=full)

    def save(
        self,
        path: str | PathLike[str],
        format: Format | None = None,
        *,
        brief: bool = False,
        full: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Write the report to a file, whole or not at all, and never over an input.

        Parameters
        ----------
        path : str or path
            The file to write.
        format : {"text", "json", "csv", "markdown", "latex", "html"}, optional
            By default, the format that the file's extension implies.
        brief : bool, default False
            Cut text down to 40 lines.
        full : bool, default False
            Give the whole report, as happens unless `brief` is set.
        overwrite : bool, default False
            Replace a sheet that someone has changed, or a different design.
        """
        report = _output().report_file(self, Path(path), format, brief=brief, full=full)
        self._save(path, report, overwrite=overwrite)

    def save_disagreements(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the disputed items as a sheet for an adjudicator to fill in.

        Parameters
        ----------
        path : str or path
            The file to write: .csv or .xlsx.
        overwrite : bool, default False
            Replace a sheet that someone has changed, or a design.
        """
        sheet = _output().table_file(self, "adjudication", Path(path))
        self._save(path, sheet, overwrite=overwrite)

    def save_variables(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a coding sheet's table of variables, with nothing around it.

        Parameters
        ----------
        path : str or path
            The file to write: .md, .tex, .csv or .xlsx.
        overwrite : bool, default False
            Replace a sheet that someone has changed, or a design.
        """
        table = _output().table_file(self, "variables", Path(path))
        self._save(path, table, overwrite=overwrite)

    def save_charts(
        self, folder: str | PathLike[str], format: ImageFormat = "svg"
    ) -> dict[str, Path]:
        """Write each of the report's charts to a file of its own.

        Parameters
        ----------
        folder : str or path
            Where to write them. It is made if need be.
        format : {"svg", "png", "pdf"}, default "svg"
            The images' format.

        Returns
        -------
        dict
            Each file's path, by the chart's name.
        """
        return _output().save_charts(self, Path(folder), format)

    def shared(self) -> Self:
        """A twin that hands out its fields uncopied, for code that reads them often."""
        twin = copy(self)
        object.__setattr__(twin, "_copies_fields", False)
        return twin

    def stored(self) -> dict[str, Any]:
        """The fields as they are held, for building another result: uncopied, and unmade."""
        return {entry.name: vars(self)[entry.name] for entry in fields(self)}

    def replaced(self, **changes: Any) -> Self:
        """Another result of the same type, with some fields changed."""
        return type(self)(**self.stored() | changes)

    def _save(self, path: str | PathLike[str], content: str | bytes, *, overwrite: bool) -> None:
        for notice in _output().save(self, {Path(path): content}, overwrite=overwrite):
            logging.getLogger("reliability").warning(notice)

    @classmethod
    def _its_fields(cls) -> list[str]:
        common = {entry.name for entry in fields(Result)}
        added = (entry for entry in fields(cls) if entry.name not in common)
        return [entry.name for entry in added if entry.metadata != REPORT_ONLY]


def _output() -> ModuleType:
    """Reports are made from results, so this is the one import that runs against the layers."""
    from reliability.pipeline import output

    return output


class Refused(ReliabilityError):
    """Bad input, with a `result` that shows what could be made of it."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result

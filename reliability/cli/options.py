"""The options that only the command line has. In Python they are a result's methods and fields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reliability.core.errors import ReliabilityError
from reliability.core.options import Options, option
from reliability.pipeline.findings import SHEET
from reliability.pipeline.output import format_of
from reliability.pipeline.result import Format, ImageFormat
from reliability.readers.content import is_pipe


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Where the report goes, and in what form."""

    format: Format | None = option(
        None, "The report's format. By default text, or what the extension of `output` implies."
    )
    output: Path | None = option(None, "A file to write the report to.", is_path=True)
    brief: bool = option(
        False, "Cut the text down to 40 lines, as on a terminal, even if it is piped or saved."
    )
    full: bool = option(False, "Show the whole text, even on a terminal.")
    charts: Path | None = option(
        None, "A folder to save the charts in. Markdown and LaTeX then include them.", is_path=True
    )
    chart_format: ImageFormat | None = option(
        None, "The charts' format. By default pdf for LaTeX, and otherwise svg."
    )
    overwrite: bool = option(
        False, "Replace a sheet that someone has changed, or a different design."
    )
    settings: Path | None = option(
        None, "A TOML file of flags, under the same names. Flags given here override it."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chart_format and not self.charts:
            raise ReliabilityError("--chart-format needs a folder to save in. Add --charts FOLDER.")

    def exports(self) -> dict[str, Path]:
        """The further tables to write, by their names in `Result.to_frame`."""
        return {}

    def keywords(self) -> dict[str, Any]:
        """What the command's function must know of these options."""
        return {}


@dataclass(frozen=True, kw_only=True)
class SampleOutputOptions(OutputOptions):
    """A sample's report in JSON is its design, which is written together with the sheets."""

    def keywords(self) -> dict[str, Any]:
        path = self.output if format_of(self.output, self.format) == "json" else None
        return {"design_to": None if path and is_pipe(path) else path, "overwrite": self.overwrite}


@dataclass(frozen=True, kw_only=True)
class CheckedOutputOptions(OutputOptions):
    """For a command whose answer can fail a build."""

    check: bool = option(
        False,
        "Exit with 0 if a judge is picked or every judge is stable, with 3 if that is "
        "inconclusive, and otherwise with 1.",
    )


@dataclass(frozen=True, kw_only=True)
class DisputeOutputOptions(OutputOptions):
    """For a command that finds disputed items."""

    disagreements: Path | None = option(
        None,
        "Also write the disputed items as a CSV or xlsx sheet. Fill in its column final_label, and "
        "give it beside the same files with --adjudicator final_label.",
        is_path=True,
    )

    def exports(self) -> dict[str, Path]:
        return {} if self.disagreements is None else {SHEET: self.disagreements}


@dataclass(frozen=True, kw_only=True)
class SheetOutputOptions(DisputeOutputOptions):
    """For a command that also takes a coding sheet."""

    variables: Path | None = option(
        None, "Also write a sheet's table of variables: .md, .tex, .csv or .xlsx.", is_path=True
    )

    def exports(self) -> dict[str, Path]:
        return super().exports() | ({"variables": self.variables} if self.variables else {})


@dataclass(frozen=True, kw_only=True)
class StudyOutputOptions(SheetOutputOptions, CheckedOutputOptions):
    """A study can fail a build, and finds disputed items."""


@dataclass(frozen=True, kw_only=True)
class AuditOutputOptions(SheetOutputOptions):
    """An audit's two further tables."""

    annotators: Path | None = option(
        None, "Also write a CSV file with a row for each annotator.", is_path=True
    )
    consensus: Path | None = option(
        None, "Also write a CSV file with each item's consensus label.", is_path=True
    )

    def exports(self) -> dict[str, Path]:
        paths = {"annotators": self.annotators, "consensus": self.consensus}
        return super().exports() | {
            table: path for table, path in paths.items() if path is not None
        }

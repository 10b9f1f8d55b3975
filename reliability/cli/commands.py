"""The commands. Each passes its files and flags to a public function, and adds no meaning."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from reliability.cli.emit import emit
from reliability.cli.flags import as_flag, as_keywords
from reliability.cli.options import (
    AuditOutputOptions,
    CheckedOutputOptions,
    DisputeOutputOptions,
    OutputOptions,
    SampleOutputOptions,
    SheetOutputOptions,
    StudyOutputOptions,
)
from reliability.cli.progress import Ticker
from reliability.cli.summaries import SUMMARIES
from reliability.core.errors import ReliabilityError
from reliability.core.options import Declaration, Options, declarations, names_of
from reliability.inference.options import IntervalOptions
from reliability.ingest.options import ReadOptions
from reliability.ingest.sheet_options import SheetOptions
from reliability.pipeline.result import Result
from reliability.readers.content import reading_once

_FILES = Parameter(
    metavar="FILE", help="Files of labels, joined on the item. NAME=FILE names its rater."
)


@dataclass(frozen=True)
class Command:
    """The function of this `name` in `commands`, which is imported on first use.

    `files` says how the function gets the files: as one list, which may be `optional`; as
    `separate` arguments; or as a `pair`.
    """

    name: str
    files: Literal["list", "optional", "separate", "pair"] = "list"
    output: type[OutputOptions] = OutputOptions

    @property
    def function(self) -> Any:
        return getattr(import_module(f"reliability.commands.{self.name}"), self.name)

    @property
    def arguments(self) -> type[Options]:
        return self.function.arguments

    @property
    def flags(self) -> list[Declaration]:
        options = (*declarations(self.arguments), *declarations(self.output))
        return [option for option in options if option.is_flag]

    def handler(self) -> Callable[..., int]:
        """The function whose signature the argument parser reads."""

        def handle(*files: str, **flags: Any) -> int:
            return self.run(files, as_keywords(flags))

        files = inspect.Parameter(
            "files", inspect.Parameter.VAR_POSITIONAL, annotation=Annotated[str, _FILES]
        )
        parameters = [files, *(as_flag(option, self._group(option)) for option in self.flags)]
        vars(handle)["__signature__"] = inspect.Signature(parameters)
        handle.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        handle.__name__, handle.__doc__ = self.name, SUMMARIES[self.name]
        return handle

    def run(self, files: Sequence[str], keywords: dict[str, Any]) -> int:
        """Analyse the files and deliver the report. Returns the exit status."""
        delivery = {name: keywords.pop(name) for name in names_of(self.output) if name in keywords}
        output, positional = self.output(**delivery), self._positional(files)
        paths = (option.name for option in declarations(self.arguments) if option.is_path)
        inputs = list(files)
        for given in (keywords.get(name, []) for name in paths):
            inputs += given if isinstance(given, list) else [given]

        def analyse() -> Result:
            with reading_once(), Ticker(self.name) as ticker:
                try:
                    return self.function(
                        *positional, progress=ticker, **keywords, **output.keywords()
                    )
                except ReliabilityError as error:
                    raise self._with_proposal(error, files, keywords) from None

        return emit(analyse, output, inputs)

    def _with_proposal(
        self, error: ReliabilityError, files: Sequence[str], keywords: dict[str, Any]
    ) -> ReliabilityError:
        """No analysis guesses how to read a file, but its refusal gives the preview's guess."""
        if self.files not in ("list", "optional") or not files or "table" in keywords:
            return error
        from reliability.commands.preview.run import advice

        reading = {name: keywords[name] for name in names_of(ReadOptions) if name in keywords}
        if (command := advice(self.name, files, SheetOptions(**reading))) is None:
            return error
        return ReliabilityError(f"{error} A proposal, to check with preview: {command}")

    def _positional(self, files: Sequence[str]) -> list[Any]:
        if self.files == "pair" and len(files) != 2:
            raise ReliabilityError(
                f"{self.name} takes two files, OLD and NEW, not {len(files)}. Human labels that "
                "both share go in --reference."
            )
        if self.files in ("separate", "pair"):
            return list(files)
        if not files and self.files == "list":
            raise ReliabilityError("No labels were given. Name at least one file.")
        return [list(files)] if files else []

    def _group(self, option: Declaration) -> str:
        for title, kind in (
            ("Reading the labels", ReadOptions),
            ("Intervals", IntervalOptions),
            ("Output", self.output),
        ):
            if option.name in names_of(kind):
                return title
        return f"Options of {self.name}"


COMMANDS = (
    Command("reproduce", files="separate", output=DisputeOutputOptions),
    Command("study", output=StudyOutputOptions),
    Command("audit", output=AuditOutputOptions),
    Command("compare", output=SheetOutputOptions),
    Command("preview", files="separate"),
    Command("plan", files="optional"),
    Command("sample", output=SampleOutputOptions),
    Command("correct"),
    Command("rank"),
    Command("drift", files="pair", output=CheckedOutputOptions),
)

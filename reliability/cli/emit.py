"""Results to stdout or a file; warnings and errors to stderr."""

import sys
import textwrap
from collections.abc import Callable, Sequence
from os.path import abspath, relpath, sep
from pathlib import Path

from reliability.cli.options import CheckedOutputOptions, OutputOptions
from reliability.cli.streams import shows_styles
from reliability.core.datasets import RECONSTRUCTION, dataset
from reliability.core.errors import ReliabilityError
from reliability.ingest.layout.paths import named_path
from reliability.pipeline import output
from reliability.pipeline.findings import Findings
from reliability.pipeline.result import Refused
from reliability.render.document import visible
from reliability.render.files import require_writable
from reliability.render.renderers.text import WIDTH, Screen


def tell(kind: str, message: str) -> None:
    """A warning is wrapped. An error stays on one line, so that it can be searched for."""
    line = f"{kind}: {visible(message)}"
    width = output.terminal_width() if sys.stderr.isatty() else WIDTH
    wrapped = textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False)
    print(line if kind == "error" else wrapped, file=sys.stderr)


def emit(analyse: Callable[[], Findings], flags: OutputOptions, files: Sequence[str]) -> int:
    """Run an analysis and deliver its report and any further tables. Returns the exit status."""
    format = output.format_of(flags.output, flags.format)
    output.require_length(format, brief=flags.brief, full=flags.full)
    exports = flags.exports()
    targets = [path for path in (flags.output, *exports.values()) if path]
    inputs = [named_path(file)[1] for file in files or [str(dataset(RECONSTRUCTION))]]
    inputs += [flags.settings] if flags.settings else []
    for path in targets:
        require_writable(path, inputs)
        if [target.resolve() for target in targets].count(path.resolve()) > 1:
            raise ReliabilityError(f"{path} is named for two outputs. Give each its own file.")
    on_screen = flags.output is None and format == "text"
    try:
        result = analyse()
    except Refused as refusal:
        if on_screen and refusal.findings is not None:
            _show(refusal.findings, flags)
        raise
    if "consensus" in exports and result.protocol["settings"].get("spans"):
        raise ReliabilityError("--consensus cannot be applied to spans. Leave it out.")
    contents = {path: output.table_file(result, name, path) for name, path in exports.items()}
    images = {}
    if flags.charts:
        kind = flags.chart_format or ("pdf" if format == "latex" else "svg")
        beside = flags.output.parent if flags.output else Path()
        saved = output.save_charts(result, flags.charts, kind)
        images = {name: _link(path, beside) for name, path in saved.items()}
    if flags.output:
        contents[flags.output] = output.render(
            result, format, brief=flags.brief, warnings=result.remarks, images=images
        )
    notices = output.save(result, contents, overwrite=flags.overwrite)
    warnings: Sequence[str] = (*result.caveats, *result.remarks)
    if flags.output:
        tell("note", f"{output.document(result).headline}. Wrote {flags.output}.")
    elif on_screen:
        warnings = _show(result, flags)
    else:
        sys.stdout.write(output.render(result, format, images=images))
    for notice in notices:
        tell("note", notice)
    for warning in warnings:
        tell("warning", warning)
    return result.exit_status if isinstance(flags, CheckedOutputOptions) and flags.check else 0


def _show(result: Findings, flags: OutputOptions) -> Sequence[str]:
    """Print a report as text, and return the warnings that are still to be told.

    Where stderr shares the terminal, warnings would push a brief report off the screen. So they
    are counted in its lines instead.
    """
    terminal = sys.stdout.isatty()
    brief = flags.brief or (terminal and not flags.full)
    screen = Screen(output.terminal_width() if terminal or brief else WIDTH, shows_styles())
    included = result.remarks if brief and terminal and sys.stderr.isatty() else ()
    sys.stdout.write(output.render(result, brief=brief, screen=screen, warnings=included))
    return () if included else result.remarks


def _link(chart: Path, folder: Path) -> str:
    """A chart's path from the report's folder. On another drive, only its whole path will do."""
    try:
        link = relpath(chart, folder)
    except ValueError:
        link = abspath(chart)
    return link.replace(sep, "/")

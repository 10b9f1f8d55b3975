"""The `reliability` command. It imports only the command that it is asked to run."""

import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from reliability.cli.streams import guarded_streams
from reliability.cli.summaries import SUMMARIES
from reliability.core.errors import ReliabilityError, naming_flags
from reliability.core.shell import VERBATIM
from reliability.core.version import __version__

BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    typed = [
        word for word in (sys.argv[1:] if arguments is None else arguments) if word != VERBATIM
    ]
    with guarded_streams(), naming_flags():
        try:
            chosen = next((word for word in typed if word in SUMMARIES), None)
            if chosen is not None:
                from reliability.cli.settings import with_settings

                typed = with_settings(typed)
            return _app(chosen)(typed, exit_on_error=False, print_error=False) or 0
        except (ReliabilityError, CycloptsError) as error:
            from reliability.cli.emit import tell

            tell("error", str(error))
            return BAD_INPUT


def _app(chosen: str | None) -> App:
    """The parser of the command line. It knows the other commands only by their summaries."""
    app = App(
        name="reliability",
        help="Tells whether raters, human or LLM, can be trusted.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for order, (name, summary) in enumerate(SUMMARIES.items()):
        if name == chosen == "init":  # it talks to a person, and so has no function in Python
            from reliability.cli.interview import init

            app.command(init, help=summary, sort_key=order)
        elif name == chosen:
            from reliability.cli.commands import COMMANDS

            command = next(command for command in COMMANDS if command.name == name)
            app.command(command.handler(), sort_key=order)
        else:
            app.command(App(name=name, help=summary, sort_key=order))
    return app

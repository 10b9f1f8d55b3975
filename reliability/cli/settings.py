"""A TOML file of settings, turned into the flags of the same names."""

import glob
import tomllib
from collections.abc import Sequence
from itertools import pairwise
from os.path import normpath
from pathlib import Path
from typing import Any

from reliability.cli.commands import COMMANDS, Command
from reliability.cli.emit import tell
from reliability.core.errors import ReliabilityError, flag, listing, quote, suggestion
from reliability.core.options import Declaration
from reliability.ingest.layout.paths import is_pattern, named_path
from reliability.pipeline.saved_design import NO_DESIGN
from reliability.readers.content import STDIN, load
from reliability.readers.table import cell_text

_FLAG, _FILES = "--settings", "files"


def with_settings(arguments: Sequence[str]) -> list[str]:
    """The command line, with every setting of the file that it does not give itself.

    A setting that only other commands take is left out, so that one file serves them all.
    """
    arguments, commands = list(arguments), {command.name: command for command in COMMANDS}
    paths = [
        word.partition("=")[2] or "".join(arguments[i + 1 : i + 2])
        for i, word in enumerate(arguments)
        if word.partition("=")[0] == _FLAG
    ]
    if (command := arguments[0]) not in commands:
        return arguments
    typed = {word.partition("=")[0][2:] for word in arguments if word.startswith("--")}
    commands[command].arguments.require_accepted(typed)
    if not any(paths):
        return arguments
    path, flags = Path(paths[0]), flags_of(commands[command])
    added, unused = [], []
    for name, value in _load(path, command, list(commands)).items():
        if name not in {_FILES, *flags} - {_FLAG[2:]} and name not in (known := _every_setting()):
            raise ReliabilityError(
                f"{path}: {quote(name)} is not a setting.{suggestion(name, known)} Settings have "
                "the names of the flags."
            )
        values = _texts(
            path, value, is_path=name == _FILES or (name in flags and flags[name].is_path)
        )
        if name == _FILES:
            added += [] if _has_files(arguments, flags) else values
        elif name not in flags:
            unused.append(name)
        elif _is_switch(flags[name]) and not isinstance(value, bool):
            raise ReliabilityError(f"{path}: {name} must be true or false, not {quote(value)}.")
        elif name not in typed and _is_switch(flags[name]):
            added += [f"--{name}"] if value else []
        elif name not in typed:
            added += [f"--{name}={text}" for text in values]
    if unused:
        tell("note", f"{path}: {command} does not take {listing(unused)}.")
    return [*arguments, *added]


def flags_of(command: Command) -> dict[str, Declaration]:
    """A command's options, by their flags without the hyphens in front."""
    return {flag(option.name)[2:]: option for option in command.flags}


def _every_setting() -> set[str]:
    """The settings of all the commands. It imports them all, which takes a moment."""
    return {_FILES, *(name for each in COMMANDS for name in flags_of(each))} - {_FLAG[2:]}


def _is_switch(option: Declaration) -> bool:
    return bool in option.alternatives


def _has_files(arguments: Sequence[str], flags: dict[str, Declaration]) -> bool:
    with_values = {f"--{name}" for name, option in flags.items() if not _is_switch(option)}
    return any(
        (word == "-" or not word.startswith("-")) and before not in with_values
        for before, word in pairwise(arguments)
    )


def _load(path: Path, command: str, commands: Sequence[str]) -> dict[str, Any]:
    """The top-level settings, overridden by those in the command's own table."""
    try:
        found = tomllib.loads(load(path).text())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ReliabilityError(
            f'{path} cannot be read as TOML: {error}. Write lines such as humans = ["A", "B"].'
        ) from None
    tables = {name: found.pop(name) for name in commands if isinstance(found.get(name), dict)}
    both = (*found.items(), *tables.get(command, {}).items())
    return {name.replace("_", "-"): value for name, value in both}


def _beside(settings: Path, file: Path) -> str:
    """A path from the folder of the settings file, whose own name is never a pattern."""
    if file in (STDIN, Path(NO_DESIGN)):
        return str(file)
    pattern = is_pattern(file) and not (settings.parent / file).exists()
    return normpath(Path(glob.escape(str(settings.parent)) if pattern else settings.parent) / file)


def _texts(path: Path, value: Any, *, is_path: bool) -> list[str]:
    if isinstance(value, dict):
        value = [f"{key}={','.join(_texts(path, v, is_path=False))}" for key, v in value.items()]
    if is_path:  # it starts from the folder of the settings file
        files = (
            named_path(str(entry)) for entry in (value if isinstance(value, list) else [value])
        )
        return [f"{f'{alias}=' if alias else ''}{_beside(path, file)}" for alias, file in files]
    if not isinstance(value, list):
        return [str(cell_text(value))]
    if value and isinstance(value[0], list):
        return [";".join(",".join(map(str, row)) for row in value)]
    return [str(cell_text(entry)).replace(",", "\\,") for entry in value]

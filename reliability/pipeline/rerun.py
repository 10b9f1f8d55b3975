"""Settings as the command line that gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

from reliability.core.names import as_list
from reliability.core.reading import Source
from reliability.core.shell import shell_word
from reliability.core.spelling import flag


def given_files(inputs: Iterable[Source]) -> list[str]:
    """The files behind some inputs, as a user would type them."""
    paths = (
        f"{source['as']}={source['path']}" if source.get("as") else source["path"]
        for source in inputs
    )
    return [path for path in dict.fromkeys(paths) if path]


def command_line(command: str, files: Iterable[str], settings: Mapping[str, Any]) -> str:
    return " ".join(["reliability", command, *map(shell_word, files), *flag_words(settings)])


def flag_words(settings: Mapping[str, Any]) -> list[str]:
    """Settings as flags, quoted for the shell."""
    words = []
    for keyword, value in settings.items():
        name = flag(keyword)
        if value is True:
            words.append(name)
        elif value is not None and value is not False and value != []:
            text = _text(value)
            words += [f"{name}={text}"] if text.startswith("-") else [name, text]
    return list(map(shell_word, words))


def _text(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    if isinstance(value[0], list):
        return ";".join(map(_text, value))
    return as_list(value)

"""What the providers' batch results share: a reply per `custom_id`, still to be parsed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from reliability.core.errors import plural
from reliability.readers.exports.answers import Answer, Export

# The rater of a file in which every request failed, until another file gives its name.
UNKNOWN_MODEL = "(unknown model)"


class Reply(NamedTuple):
    """With neither `text` nor `problem`, the request failed."""

    item: Any
    model: str | None = None
    text: str | None = None
    problem: str | None = None


def batch_export(format: str, replies: Iterable[Reply]) -> Export:
    export, replies = Export(format), list(replies)
    models = list(dict.fromkeys(own.model for own in replies if own.model)) or [UNKNOWN_MODEL]
    for row, own in enumerate(replies, 1):
        empty = own.text is not None and not own.text.strip()
        problem = own.problem or ("empty reply" if empty else None)
        rater = own.model or models[0]  # a failed request has no label, so it counts for nobody
        export.answers.append(Answer(row, own.item, rater, "verdict", own.text, "judge", problem))
    if failed := sum(own.text is None and own.problem is None for own in replies):
        export.notes.append(f"{plural(failed, 'request')} failed or expired, and count as missing.")
    return export

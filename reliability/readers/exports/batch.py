"""What the providers' batch results share: replies to each request, still to be parsed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reliability.core.errors import plural
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import Answer, Export

FAILED_REQUESTS = NoteKind("failed_requests", "Failed requests count as missing.")
CHOICES_AS_REPEATS = NoteKind(
    "choices_as_repeats", "Several replies to a request count as repeats."
)

# The rater of a file in which every request failed, until another file gives its name.
UNKNOWN_MODEL = "(unknown model)"


class Reply(NamedTuple):
    """A model's text, or the problem that makes it invalid."""

    text: str | None = None
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class BatchRequest:
    """One that failed has no replies. Several replies are repeats."""

    item: Any
    model: str | None = None
    replies: Sequence[Reply] = ()
    data: Mapping[str, Any] = field(default_factory=dict)


def finished_reply(text: str, calls: Iterable[str] = ()) -> Reply:
    """A complete reply. `calls` are the arguments of the tools that it calls."""
    distinct = list(dict.fromkeys(calls))
    if len(distinct) > 1:
        return Reply(problem=f"{len(distinct)} different tool calls in one reply")
    whole = "\n".join([text, *distinct])
    return Reply(text=whole) if whole.strip() else Reply(problem="empty reply")


def stopped_reply(reason: Any) -> Reply:
    return Reply(problem=f"stopped by {reason}")


def batch_export(format: str, requests: Iterable[BatchRequest]) -> Export:
    export, requests = Export(format), list(requests)
    failed = sum(not request.replies for request in requests)
    # A failed request has no label, so it does not matter which of the models it is given to.
    usual = next((request.model for request in requests if request.model), None)
    if failed == len(requests):
        usual = UNKNOWN_MODEL
    for row, request in enumerate(requests, 1):
        export.answers += [
            Answer(
                row=row,
                item=request.item,
                rater=request.model or usual,
                criterion="verdict",
                value=reply.text,
                role="judge",
                problem=reply.problem,
                data=request.data,
            )
            for reply in request.replies or [Reply()]
        ]
    if failed:
        export.note(
            FAILED_REQUESTS,
            f"{plural(failed, 'request')} failed or expired, and count as missing.",
        )
    if several := sum(len(request.replies) > 1 for request in requests):
        export.note(
            CHOICES_AS_REPEATS,
            f"{plural(several, 'request')} had several replies, which count as repeats.",
        )
    return export

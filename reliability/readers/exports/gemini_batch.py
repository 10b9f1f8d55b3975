"""Batch results of the Gemini API and of Vertex AI, which also serves other makers' models."""

import json
from collections.abc import Sequence
from typing import Any

from reliability.core.errors import option_name, quote
from reliability.core.notes import NoteKind
from reliability.readers.exports import anthropic_batch, openai_batch
from reliability.readers.exports.answers import Export, Unreadable, any_case, item_key
from reliability.readers.exports.batch import (
    BatchRequest,
    Reply,
    batch_export,
    finished_reply,
    stopped_reply,
)

ID_FIELD_CHOSEN = NoteKind("id_field_chosen", "One of several fields identifies the items.")

_OWN = ("request", "response", "status", "error", "processed_time")


def recognises(records: Sequence[Any]) -> bool:
    if all(set(line) == {"key", "error"} for line in records):
        return True
    return any(
        {"request", "status", "processed_time"} <= set(line)
        or (isinstance(body := line.get("response"), dict) and _is_reply(line, body))
        for line in records
    )


def read(records: Sequence[Any]) -> Export:
    export_name = "Vertex batch" if "request" in records[0] else "Gemini batch"
    fields = [_user_fields(line) for line in records]
    key = item_key(fields[0]) or ("key" if "key" in fields[0] else None)
    chosen = key or _unique_field(fields)
    export = batch_export(
        export_name,
        (_request(line, data[chosen], data) for line, data in zip(records, fields, strict=True)),
    )
    if key is None:
        export.note(
            ID_FIELD_CHOSEN,
            f"items are known by {quote(chosen)}. {option_name('item')} names another.",
        )
    return export


def _is_reply(line: Any, body: Any) -> bool:
    candidates = body.get("candidates")
    first = candidates[0] if isinstance(candidates, list) and candidates else None
    answered = isinstance(first, dict) and bool({"content", "finishreason"} & set(any_case(first)))
    blocked = "promptfeedback" in any_case(body)
    return answered or blocked or ("custom_id" in line and anthropic_batch.is_message(body))


def _user_fields(line: Any) -> dict[str, Any]:
    """What the user added to a request: fields beside it, its labels, or its metadata."""
    fields = {name: value for name, value in line.items() if name not in _OWN}
    for added in (line.get("metadata"), (line.get("request") or {}).get("labels")):
        fields = {**added, **fields} if isinstance(added, dict) else fields
    return fields


def _unique_field(fields: Sequence[dict[str, Any]]) -> str:
    for name in fields[0]:
        values = [data.get(name) for data in fields]
        if all(isinstance(v, str | int) for v in values) and len(set(values)) == len(values):
            return name
    raise Unreadable(
        1,
        "no field tells one request from another, and results may come in any order. Add the "
        'item\'s id to each line, as in "key": "q1".',
    )


def _request(line: Any, item: Any, data: dict[str, Any]) -> BatchRequest:
    body = line.get("response")
    if not body or line.get("error") or body.get("error"):
        return BatchRequest(item=item, data=data)
    if anthropic_batch.is_message(body):
        replies = anthropic_batch.replies(body)
    elif "choices" in body:
        replies = openai_batch.replies(body)
    else:
        body = any_case(body)
        blocked = any_case(body.get("promptfeedback") or {}).get("blockreason")
        replies = [_candidate(any_case(candidate)) for candidate in body.get("candidates") or ()]
        replies = replies or [Reply(problem=f"prompt blocked: {blocked or 'no reason given'}")]
    model = body.get("modelversion") or body.get("model")
    return BatchRequest(item=item, model=model, replies=replies, data=data)


def _candidate(candidate: Any) -> Reply:
    """Thoughts are not the answer, and nor is what is said before code is run."""
    if (reason := candidate.get("finishreason")) != "STOP":
        return stopped_reply(reason)
    text, calls = "", []
    for part in map(any_case, (candidate.get("content") or {}).get("parts") or ()):
        if part.get("functioncall"):
            calls.append(json.dumps(part["functioncall"].get("args")))
        elif part.get("executablecode") or part.get("codeexecutionresult"):
            text = ""
        elif not part.get("thought"):
            text += part.get("text") or ""
    return finished_reply(text, calls)

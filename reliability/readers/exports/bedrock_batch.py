"""Amazon Bedrock's batch results, whose bodies differ by model family."""

import json
from collections.abc import Sequence
from typing import Any

from reliability.core.errors import listing
from reliability.readers.exports import anthropic_batch, openai_batch
from reliability.readers.exports.answers import Export, Unreadable
from reliability.readers.exports.batch import (
    BatchRequest,
    Reply,
    batch_export,
    finished_reply,
    stopped_reply,
)

_FINISHED = (
    "end_turn",
    "stop_sequence",
    "tool_use",
    "stop",
    "finish",
    "finished",
    "stop_criteria_met",
)


def recognises(records: Sequence[Any]) -> bool:
    first = set(records[0])
    result = "modelInput" in first and bool({"modelOutput", "error"} & first)
    return result or {"recordId", "modelOutput"} <= first or _is_manifest(records[0])


def read(records: Sequence[Any]) -> Export:
    if _is_manifest(records[0]):
        raise Unreadable(
            1,
            "this is the job's manifest, which only counts its records. Give the results beside "
            "it, as *.jsonl.out.",
        )
    requests = [_request(row, line) for row, line in enumerate(records, 1)]
    return batch_export("Bedrock batch", requests)


def _is_manifest(record: Any) -> bool:
    return {"totalRecordCount", "processedRecordCount"} <= set(record)


def _request(row: int, line: Any) -> BatchRequest:
    item, body = line["recordId"], line.get("modelOutput")
    data = {"recordId": item}
    if not body or line.get("error"):
        return BatchRequest(item=item, data=data)
    start = "" if "choices" in body else _prefill(line.get("modelInput") or {})
    replies = [Reply(start + r.text) if r.text else r for r in _replies(row, body)]
    return BatchRequest(item=item, model=body.get("model"), replies=replies, data=data)


def _prefill(request: Any) -> str:
    """The words that a request put in the model's mouth. The output goes on from them."""
    last = (request.get("messages") or [{}])[-1]
    content = last["content"] if last.get("role") == "assistant" else ""
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _replies(row: int, body: Any) -> list[Reply]:
    if body.get("amazon-bedrock-guardrailAction") == "INTERVENED":
        return [stopped_reply("a guardrail")]
    if anthropic_batch.is_message(body):
        return anthropic_batch.replies(body)
    if "choices" in body:
        return openai_batch.replies(body)
    if "stopReason" in body:  # Converse, and Nova
        blocks = body["output"]["message"]["content"]
        text = "".join(block.get("text") or "" for block in blocks)
        calls = [json.dumps(block["toolUse"]["input"]) for block in blocks if "toolUse" in block]
        return [_reply(text, body["stopReason"], calls)]
    if "generation" in body:  # Llama
        return [_reply(body["generation"], body["stop_reason"])]
    if "outputs" in body:  # Mistral
        return [_reply(output["text"], output["stop_reason"]) for output in body["outputs"]]
    if "results" in body:  # Titan
        return [_reply(r["outputText"], r["completionReason"]) for r in body["results"]]
    raise Unreadable(
        row,
        f"modelOutput has the fields {listing(body)}, which fit no model family known here. "
        "Convert the file to a table of item and reply.",
    )


def _reply(text: str, reason: Any, calls: Sequence[str] = ()) -> Reply:
    return (
        finished_reply(text, calls) if str(reason).lower() in _FINISHED else stopped_reply(reason)
    )

"""Anthropic's Message Batches results."""

import json
from collections.abc import Sequence
from typing import Any

from reliability.readers.exports.answers import Export
from reliability.readers.exports.batch import (
    BatchRequest,
    Reply,
    batch_export,
    finished_reply,
    stopped_reply,
)

_FINISHED = ("end_turn", "stop_sequence", "tool_use")


def recognises(records: Sequence[Any]) -> bool:
    result = records[0].get("result")
    return "custom_id" in records[0] and isinstance(result, dict) and "type" in result


def read(records: Sequence[Any]) -> Export:
    return batch_export("Anthropic batch", map(_request, records))


def is_message(body: Any) -> bool:
    return isinstance(body.get("content"), list) and "stop_reason" in body


def replies(message: Any) -> list[Reply]:
    """What is said before a search or another server's tool is a preamble, not the answer."""
    if (reason := message.get("stop_reason")) not in _FINISHED:
        return [stopped_reply(reason)]
    text, calls = "", []
    for block in message["content"]:
        if block["type"] == "text":
            text += block["text"]  # citations cut one passage into several blocks
        elif block["type"] == "tool_use":
            calls.append(json.dumps(block["input"]))
        elif block["type"].endswith(("_tool_use", "_tool_result")):
            text = ""
        elif text:
            text += "\n"
    if (stop := message.get("stop_sequence") or "").startswith("</"):
        text += stop  # the closing tag is not repeated in the text
    return [finished_reply(text, calls)]


def _request(line: Any) -> BatchRequest:
    if line["result"]["type"] != "succeeded":
        return BatchRequest(item=line["custom_id"])
    message = line["result"]["message"]
    return BatchRequest(
        item=line["custom_id"], model=message.get("model"), replies=replies(message)
    )

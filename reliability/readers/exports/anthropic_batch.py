"""Anthropic's Message Batches results."""

import json
from collections.abc import Sequence
from typing import Any

from reliability.readers.exports.answers import Export
from reliability.readers.exports.batch import Reply, batch_export

_FINISHED = ("end_turn", "stop_sequence", "tool_use")


def recognises(records: Sequence[Any]) -> bool:
    result = records[0].get("result")
    return "custom_id" in records[0] and isinstance(result, dict) and "type" in result


def read(records: Sequence[Any]) -> Export:
    return batch_export("Anthropic batch", map(_reply, records))


def _reply(line: Any) -> Reply:
    if line["result"]["type"] != "succeeded":
        return Reply(line["custom_id"])
    message = line["result"]["message"]
    if (reason := message.get("stop_reason")) not in _FINISHED:
        return Reply(line["custom_id"], message.get("model"), "", f"stopped by {reason}")
    blocks = message["content"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    if (stop := message.get("stop_sequence") or "").startswith("</"):
        text += stop  # the closing tag is not repeated in the text
    calls = [json.dumps(block["input"]) for block in blocks if block["type"] == "tool_use"]
    return Reply(line["custom_id"], message.get("model"), "\n".join([text, *calls]))

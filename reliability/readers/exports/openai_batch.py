"""OpenAI's batch output and error files, for Chat Completions, Completions and Responses."""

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

_FINISHED = ("stop", "tool_calls", "function_call")
# The calls that a model makes to its caller, and where each keeps its arguments.
_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}


def recognises(records: Sequence[Any]) -> bool:
    first = records[0]
    response = first.get("response")
    failed = response is None and "error" in first and "response" in first
    return "custom_id" in first and (failed or (isinstance(response, dict) and "body" in response))


def read(records: Sequence[Any]) -> Export:
    return batch_export("OpenAI batch", map(_request, records))


def replies(body: Any) -> list[Reply]:
    if "choices" not in body:
        return [_response(body)]
    return [_choice(choice) for choice in body["choices"]] or [finished_reply("")]


def _request(line: Any) -> BatchRequest:
    response = line.get("response") or {}
    body = response.get("body") or {}
    if response.get("status_code", 200) != 200 or not body or body.get("error"):
        return BatchRequest(item=line["custom_id"])
    return BatchRequest(item=line["custom_id"], model=body.get("model"), replies=replies(body))


def _choice(choice: Any) -> Reply:
    message = choice["message"] if "message" in choice else {"content": choice["text"]}
    if message.get("refusal"):
        return Reply(problem="refusal")
    if (reason := choice.get("finish_reason") or choice.get("stop_reason")) not in _FINISHED:
        return stopped_reply(reason)
    calls = [
        call["custom"]["input"] if call.get("custom") else call["function"]["arguments"]
        for call in message.get("tool_calls") or ()
    ]
    if message.get("function_call"):
        calls.append(message["function_call"]["arguments"])
    content = message.get("content") or ""
    return finished_reply(content if isinstance(content, str) else _text(content), calls)


def _response(body: Any) -> Reply:
    """Commentary is not the answer, and nor is what is said before a search or the like."""
    if body.get("status", "completed") != "completed":
        return stopped_reply((body.get("incomplete_details") or {}).get("reason") or body["status"])
    messages, calls = [], []
    for output in body["output"]:
        if output["type"] == "message" and output.get("phase") != "commentary":
            messages.append(output)
        elif output["type"] in _CALLS:
            calls.append(output[_CALLS[output["type"]]])
        elif output["type"].endswith("_call"):
            messages = [message for message in messages if message.get("phase")]
    messages = [m for m in messages if m.get("phase") == "final_answer"] or messages
    if any(part["type"] == "refusal" for message in messages for part in message["content"]):
        return Reply(problem="refusal")
    return finished_reply("\n".join(_text(message["content"]) for message in messages), calls)


def _text(parts: Sequence[Any]) -> str:
    return "".join(part["text"] for part in parts if part["type"] in ("text", "output_text"))

"""Label Studio's JSON exports and snapshots."""

from collections.abc import Iterator, Sequence
from typing import Any

from reliability.readers.exports.answers import Answer, Export, item_key, own_ids

FORMAT = "Label Studio"
# The controls that give one label to a whole item.
CONTROLS = ("choices", "rating", "taxonomy", "number", "pairwise")


def recognises(records: Sequence[Any]) -> bool:
    return "data" in records[0] and bool({"annotations", "completions"} & set(records[0]))


def read(tasks: Sequence[Any]) -> Export:
    export = Export(FORMAT)
    work = [(row, task, *own) for row, task in enumerate(tasks, 1) for own in _work(task, export)]
    entries = [entry for *_, own in work for entry in own.get("result") or ()]
    criteria = dict.fromkeys(e["from_name"] for e in entries if _whole_item(e))
    if (key := item_key(tasks[0]["data"])) is None:
        export.notes.append(own_ids("their task id, which belongs to one installation"))
    for row, task, rater, role, own in work:
        skipped = own.get("was_cancelled") or own.get("skipped")
        data = {**task["data"], "ground_truth": own.get("ground_truth")}
        item = task["id"] if key is None else task["data"].get(key)
        for criterion in criteria:
            values = [
                control_value(entry["value"])
                for entry in own.get("result") or ()
                if entry.get("from_name") == criterion and _whole_item(entry) and not skipped
            ]
            problem = "several answers to one question" if len(values) > 1 else None
            export.answers.append(
                Answer(
                    *(row, item, rater, criterion, values[0] if values else None, role),
                    *(problem, own.get("created_at")),
                    data=data,
                )
            )
    return export


def control_value(value: Any) -> Any:
    return next((value[name] for name in (*CONTROLS, "selected") if name in value), None)


def _whole_item(entry: Any) -> bool:
    """Not free text, a span, or a choice about one region."""
    return entry.get("type") in CONTROLS and not {"start", "x"} & set(entry["value"])


def _work(task: Any, export: Export) -> Iterator[tuple[Any, str, Any]]:
    for own in task.get("annotations") or task.get("completions") or ():
        user = own.get("completed_by")
        yield (user.get("email") or user["id"]) if isinstance(user, dict) else user, "human", own
    for own in task.get("predictions") or ():
        if isinstance(own, dict):
            yield own.get("model_version") or "prediction", "judge", own
        else:
            export.notes.append(
                "its predictions are ids only, so the judge's labels are not in it. Export a "
                "snapshot with predictions.only_id set to false."
            )

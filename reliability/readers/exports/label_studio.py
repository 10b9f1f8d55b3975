"""Label Studio's JSON exports and snapshots."""

from collections.abc import Iterator, Sequence
from typing import Any

from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    FREE_TEXT_LEFT_OUT,
    PARTS_AS_ITEMS,
    REGIONS_LEFT_OUT,
    Answer,
    Export,
    item_key,
    ranking,
    tool_ids_note,
)

PREDICTIONS_ABSENT = NoteKind("predictions_absent", "The export has only the ids of predictions.")

FORMAT = "Label Studio"
LEAD_TIME = "lead_time"
TASK_IDS = "their task id, which belongs to one installation"
# The controls that give one label to a whole item, and the keys of their values.
_CONTROLS = ("choices", "rating", "taxonomy", "number", "pairwise", "ranker")
VALUE_KEYS = (*_CONTROLS, "selected")
# The keys that place a value in a text, an image, a sound or a video.
REGION_KEYS = frozenset({"start", "x", "points", "rle", "sequence", "ranges"})


def recognises(records: Sequence[Any]) -> bool:
    return "data" in records[0] and bool({"annotations", "completions"} & set(records[0]))


def read(tasks: Sequence[Any]) -> Export:
    export = Export(FORMAT, duration=LEAD_TIME)
    work = [
        (row, task, rater, role, annotation, _values(row, annotation, export))
        for row, task in enumerate(tasks, 1)
        for rater, role, annotation in annotations_of(task, export)
    ]
    asked = [question for *_, values in work for question in values]
    whole = dict.fromkeys((criterion, index) for criterion, index in asked if index is None)
    if (key := item_key(tasks[0]["data"])) is None:
        export.notes.append(tool_ids_note(TASK_IDS))
    if any(index is not None for _, index in asked):
        export.note(
            PARTS_AS_ITEMS,
            "answers about one of a task's several images or texts have the item TASK/INDEX.",
        )
    for row, task, rater, role, annotation, values in work:
        skipped = annotation.get("was_cancelled") or annotation.get("skipped")
        data = task["data"] | {name: annotation.get(name) for name in ("ground_truth", LEAD_TIME)}
        item = task["id"] if key is None else task["data"].get(key)
        # A person who ticks nothing leaves no result. A model may never have been asked.
        unanswered: list[str] | None = [] if role == "human" and not skipped else None
        for criterion, index in whole | values:
            given = [] if skipped else values.get((criterion, index), [])
            export.answers.append(
                Answer(
                    row=row,
                    item=item if index is None else f"{item}/{index}",
                    rater=rater,
                    criterion=criterion,
                    value=given[0] if given else unanswered,
                    role=role,
                    problem="several answers to one question" if len(given) > 1 else None,
                    time=annotation.get("created_at"),
                    data=data,
                )
            )
            if given and role == "human" and from_prediction(annotation):
                export.count_judge_seen(row)
    return export


def control_value(value: Any) -> Any:
    if "ranker" in value:
        lists = value["ranker"]
        if len(lists) == 1:
            return ranking(*lists.values())
        return "; ".join(f"{bucket}: {ranking(lists[bucket])}" for bucket in sorted(lists))
    return next((value[name] for name in VALUE_KEYS if name in value), None)


def _values(row: int, annotation: Any, export: Export) -> dict[tuple[str, int | None], list[Any]]:
    """An annotation's labels, by their criterion and the index of the part that they are about."""
    values: dict[tuple[str, int | None], list[Any]] = {}
    for entry in annotation.get("result") or ():
        if "value" not in entry or REGION_KEYS & set(entry["value"]):
            export.count(
                REGIONS_LEFT_OUT, row, "left out {} about spans or regions, not whole items."
            )
        elif entry.get("type") in _CONTROLS:
            question = (entry["from_name"], entry.get("item_index"))
            values.setdefault(question, []).append(control_value(entry["value"]))
        else:
            export.note(
                FREE_TEXT_LEFT_OUT,
                f"left out {entry.get('from_name')}, whose type is {entry.get('type')}.",
            )
    return values


def from_prediction(annotation: Any) -> bool:
    origins = {entry.get("origin") for entry in annotation["result"]}
    copied = origins & {"prediction", "prediction-changed"}
    return bool(annotation.get("parent_prediction") or annotation.get("prediction") or copied)


def annotations_of(task: Any, export: Export) -> Iterator[tuple[Any, str, Any]]:
    for annotation in task.get("annotations") or task.get("completions") or ():
        user = annotation.get("completed_by")
        yield (
            (user.get("email") or user["id"]) if isinstance(user, dict) else user,
            "human",
            annotation,
        )
    for annotation in task.get("predictions") or ():
        if isinstance(annotation, dict):
            yield annotation.get("model_version") or "prediction", "judge", annotation
        else:
            export.note(
                PREDICTIONS_ABSENT,
                "its predictions are ids only, so the judge's labels are not in it. Export a "
                "snapshot with predictions.only_id set to false.",
            )

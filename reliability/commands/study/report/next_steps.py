"""What a reader of a study should do next."""

from collections.abc import Iterator

from reliability.commands.study.caveats import may_be_misread
from reliability.commands.study.decide import ANSWERS_TOO_FEW, RESTS_ON_SKIPPING
from reliability.commands.study.gates import WEAK_HUMANS
from reliability.commands.study.report.bias import bias_steps
from reliability.commands.study.report.view import StudyView
from reliability.commands.study.standing import WEAK_CLASS
from reliability.commands.study.thresholds import FAR_THRESHOLD
from reliability.core.errors import plural


def next_steps(view: StudyView, judge: str) -> Iterator[str]:
    result = view.result
    verdict = next(row for row in result.verdicts if row["judge"] == judge)
    if verdict["reason_code"] == WEAK_HUMANS:
        yield (
            "check how the labels were read, with `reliability preview`."
            if may_be_misread(result.caveats)
            else "make the rubric clearer, and have the humans label again."
        )
        return
    if verdict["reason_code"] in (ANSWERS_TOO_FEW, RESTS_ON_SKIPPING):
        yield f"run {judge} again on the items that it left unanswered."
        return
    if result.pick is None and any(note.code == FAR_THRESHOLD for note in result.caveats):
        yield "run the study again with --threshold auto."
        return
    if result.pick and (steps := list(bias_steps(result, judge))):
        yield from steps
        return
    if result.standing == "confirmed":
        first = "weigh the caveats, then " if result.caveats else ""
        yield f"{first}use {judge} on items like these, and check it again when it changes."
        return
    if result.pick is None and result.exit_status != 3:
        yield f"keep humans on this task, and read where {judge} disagrees with them."
    elif verdict["standing_code"] == WEAK_CLASS:
        yield f"have humans check the labels that {judge} misses, before relying on it."
    elif view.definition is None:
        yield f"have two humans label the same items, before relying on {judge}."
    else:
        yield f"have the humans label more items, before relying on {judge}."
    for forecast in (row for row in result.to_settle if row["judge"] == judge):
        if forecast["more_items"] is None:
            yield "These data give no size of study that is likely to settle the test."
            continue
        more = plural(forecast["more_items"], "more item")
        if forecast["more_clusters"]:
            questions = plural(forecast["more_clusters"], "more question")
            more = f"{questions} ({forecast['more_items']:,} items)"
        yield f"If the gap is as estimated, roughly {more} would likely settle the test."

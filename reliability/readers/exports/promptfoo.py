"""promptfoo's results. The model under test is part of the item, not a rater."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reliability.core.errors import listing, option_name
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    GRADER_ERRORS,
    Answer,
    Export,
    Unreadable,
    item_key,
    tool_ids_note,
)
from reliability.readers.table import Table

RUNS_AS_REPEATS = NoteKind("runs_as_repeats", "The runs of one test count as repeats.")
RUBRICS_POOLED = NoteKind("rubrics_pooled", "The tests' own rubrics count as one criterion.")
PROVIDER_IN_IDS = NoteKind("provider_in_ids", "The ids end in the provider's name.")
VERDICT_FROM_SCORE = NoteKind("verdict_from_score", "A forced pass was read from its score.")

# promptfoo's own reasons. Where it sets no flag, nothing else marks a grader that broke.
_NO_VERDICT = re.compile(
    r"Could not (extract JSON from|(extract|parse) context-)|Error parsing output: "
    r"|([\w-]+|Model grader) produced (a )?malformed response"
    r"|LLM-proposed evaluation result is not in JSON|Grader response contained neither"
)
_NO_REPLY = re.compile(
    r"API (call )?error: |No output$|Could not perform remote grading: "
    r"|Custom function threw error: |(Python|Ruby) code execution failed: "
    r"|LLM-proposed evaluation steps are not in JSON"
)
# The reason of these assertions compares a score with its threshold, unless they broke.
_COMPUTED = ("context-faithfulness", "context-recall", "context-relevance", "answer-relevance")
_COMPARISON = re.compile(r"\d is (<|>|less|greater)")


def recognises(records: Sequence[Any]) -> bool:
    results = records[0].get("results")
    return len(records) == 1 and isinstance(results, dict) and "results" in results


def recognises_lines(records: Sequence[Any]) -> bool:
    return {"testIdx", "promptIdx", "provider"} <= set(records[0])


def recognises_table(table: Table) -> bool:
    return {"Named Scores", "Grader Reason"} <= set(table.frame.columns)


def read(records: Sequence[Any]) -> Export:
    return read_lines(records[0]["results"]["results"])


def read_table(table: Table, wanted: Sequence[str]) -> Export:
    raise Unreadable(
        table.row_number(0),
        "promptfoo's CSV gives one Status for all of a test's assertions, and shows a grader that "
        "broke as FAIL. Give its JSON, from `promptfoo eval -o results.json`. To take that column "
        f"as it stands, add {option_name('label', 'Status')}.",
    )


def read_lines(rows: Sequence[Any]) -> Export:
    export = Export("promptfoo")
    key = item_key(name for row in rows for name in _variables(row))
    if key is None:
        export.notes.append(tool_ids_note("their test number and provider"))
    elif len({str(row["provider"]) for row in rows}) == 1:
        export.note(
            PROVIDER_IN_IDS,
            f"ids end in /PROVIDER. To join on {key} alone, add {option_name('item', key)}.",
        )
    tests = _test_numbers(rows, export)
    pooled = _own_rubrics(rows, export)
    prompts = dict.fromkeys(_prompt(row) for row in rows)
    # Rows are written as they finish, and repeats are numbered in the order of their tests.
    for number, row in sorted(enumerate(rows, 1), key=lambda pair: pair[1]["testIdx"]):
        provider = row["provider"].get("label") or row["provider"]["id"]
        parts = [tests[row["testIdx"]] if key is None else _variables(row)[key], provider]
        parts += [_prompt(row)] if len(prompts) > 1 else []
        data = {**_variables(row), "provider": provider, "prompt": _prompt(row)}
        for assertion, result in _components(row):
            criterion, outcome = _criterion(assertion), grade(assertion, result, number, export)
            export.answers.append(
                Answer(
                    row=number,
                    item="/".join(map(str, parts)),
                    rater=_rater(assertion),
                    criterion=pooled.get((assertion["type"], criterion), criterion),
                    value=outcome.label,
                    role="judge",
                    problem=outcome.problem,
                    data=data,
                )
            )
    return export


def _variables(row: Any) -> dict[str, Any]:
    return row.get("vars") or (row.get("testCase") or {}).get("vars") or {}


def _prompt(row: Any) -> str | None:
    return (row.get("prompt") or {}).get("label")


def _test_numbers(rows: Sequence[Any], export: Export) -> dict[int, int]:
    """The test that each `testIdx` is a run of, since every repeat has an index of its own."""
    tests = {}
    for row in rows:
        case = row.get("testCase")
        whole = json.dumps([_variables(row), case], sort_keys=True) if case else row["testIdx"]
        tests[row["testIdx"]] = row.get("repeatGroupId") or whole
    order = {test: i for i, test in enumerate(dict.fromkeys(tests[i] for i in sorted(tests)))}
    if len(order) == len(tests):
        return {index: index for index in tests}
    export.note(
        RUNS_AS_REPEATS,
        "the runs of one test count as repeats, though each may have graded another output.",
    )
    return {index: order[test] for index, test in tests.items()}


def _own_rubrics(rows: Sequence[Any], export: Export) -> dict[tuple[str, str], str]:
    """Rubrics that differ by test are one criterion, their type, if no test has two of them."""
    asked = [
        {(a["type"], _criterion(a)) for a, _ in _components(row) if not a.get("metric")}
        for row in rows
    ]
    uses = Counter(rubric for rubrics in asked for rubric in rubrics)
    pooled: dict[tuple[str, str], str] = {}
    for kind in dict.fromkeys(kind for kind, _ in uses):
        tests = sum(any(rubric[0] == kind for rubric in rubrics) for rubrics in asked)
        varying = {rubric for rubric, count in uses.items() if rubric[0] == kind and count < tests}
        if len(varying) > 1 and all(len(rubrics & varying) < 2 for rubrics in asked):
            pooled |= dict.fromkeys(varying, kind)
    if pooled:
        export.note(
            RUBRICS_POOLED,
            f"the tests' own values for {listing(dict.fromkeys(pooled.values()))} count as one "
            "criterion. To keep them apart, give each assertion a metric.",
        )
    return pooled


def _rater(assertion: Any) -> str:
    """Assertions that name their own graders are different judges."""
    grader = assertion.get("provider")
    grader = (grader.get("label") or grader.get("id")) if isinstance(grader, dict) else grader
    return f"{assertion['type']}:{grader}" if grader else assertion["type"]


def _criterion(assertion: Any) -> str:
    """Without a metric, only its text tells one rubric of a test from another."""
    return assertion.get("metric") or str(assertion.get("value") or assertion["type"])


def _components(row: Any) -> Iterator[tuple[Any, Any]]:
    """An assert-set has no assertion of its own, and its children stand beside it as well."""
    results = (row.get("gradingResult") or {}).get("componentResults") or ()
    yield from ((result["assertion"], result) for result in results if result.get("assertion"))
    if not results:
        for assertion in (row.get("testCase") or {}).get("assert") or ():
            yield from ((child, None) for child in assertion.get("assert") or [assertion])


class Grade(NamedTuple):
    """With neither a label nor a problem, the answer is missing."""

    label: str | None = None
    problem: str | None = None


def grade(assertion: Any, result: Any, row: int, export: Export) -> Grade:
    """`result` is None if the model under test failed, so that nothing was graded."""
    if result is None:
        return Grade()
    unweighted = assertion.get("weight") == 0
    if _broke(assertion, result, may_have_failed=unweighted or not result["pass"]):
        if _NO_VERDICT.match(str(result.get("reason"))):
            return Grade(problem="the judge's reply held no verdict")
        export.count(GRADER_ERRORS, row, "a grader's error left {} missing, not failed.")
        return Grade()
    if unweighted:
        export.count(
            VERDICT_FROM_SCORE,
            row,
            "a weight of 0 forces a pass, so the verdict was taken from the score in {}.",
        )
        return _from_score(assertion, result["score"])
    if result["pass"] and result.get("score") == 0 and assertion["type"] == "llm-rubric":
        return Grade(problem="passed with a score of 0")
    return Grade(label="pass" if result["pass"] else "fail")


def _broke(assertion: Any, result: Any, *, may_have_failed: bool) -> bool:
    metadata, reason = result.get("metadata") or {}, str(result.get("reason"))
    if metadata.get("graderError"):
        return True
    if not may_have_failed or result.get("score"):
        return False
    if assertion["type"].removeprefix("not-") in _COMPUTED:
        return not _COMPARISON.search(reason)
    return bool(_NO_VERDICT.match(reason) or _NO_REPLY.match(reason))


def _from_score(assertion: Any, score: float) -> Grade:
    threshold = assertion.get("threshold")
    if score in (0, 1):
        return Grade(label="pass" if score else "fail")
    if threshold is None or assertion["type"].startswith("not-") or assertion["type"] == "cost":
        return Grade(problem="a weight of 0 hides the verdict")
    return Grade(label="pass" if score >= float(threshold) else "fail")

"""promptfoo's results. The model under test is part of the item, not a rater."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from reliability.core.errors import listing
from reliability.core.notes import NoteKind
from reliability.core.spelling import option_name
from reliability.readers.exports.answers import Answer, Export, Unreadable, item_key, tool_ids_note
from reliability.readers.exports.promptfoo_grades import grade
from reliability.readers.table import Table

RUNS_AS_REPEATS = NoteKind("runs_as_repeats", "The runs of one test count as repeats.")
RUBRICS_POOLED = NoteKind("rubrics_pooled", "The tests' own rubrics count as one criterion.")
PROVIDER_IN_IDS = NoteKind("provider_in_ids", "The ids end in the provider's name.")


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

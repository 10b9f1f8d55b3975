"""DeepEval's test runs. The rater is the model that a metric used."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from reliability.readers.exports.answers import NO_SCORE, Answer, Export, item_key, tool_ids_note
from reliability.readers.table import cell_text

_CASES = ("testCases", "conversationalTestCases")
_DEFAULT_NAME = re.compile(r"(conversational_)?test_case_\d+")
_PARAMETRIZED = re.compile(r"test\w*\[.*\]", re.DOTALL)


def recognises(records: Sequence[Any]) -> bool:
    run = records[0].get("testRunData", records[0])
    lists = [run.get(kind) for kind in _CASES] if isinstance(run, dict) else []
    cases = [case for found in lists if isinstance(found, list) for case in found]
    return any(isinstance(case, dict) and "metricsData" in case for case in cases)


def read(records: Sequence[Any]) -> Export:
    export = Export("DeepEval")
    runs = [record.get("testRunData", record) for record in records]
    cases = [case for run in runs for kind in _CASES for case in run.get(kind) or ()]
    # Under pytest, a case without a name takes that of its test, which may hold many.
    distinct = {(case["name"], str(case.get("input")), _own_id(case)) for case in cases}
    uses = Counter(name for name, *_ in distinct)
    for row, case in enumerate(cases, 1):
        item, metadata = case["name"], _metadata(case)
        default = _DEFAULT_NAME.fullmatch(item)
        if _own_id(case) and (default or uses[item] > 1 or _PARAMETRIZED.fullmatch(item)):
            item = _own_id(case)
        elif default:
            export.notes.append(tool_ids_note("their place in the run, as test_case_0"))
        for metric in case.get("metricsData") or ():
            passed, error = metric.get("success"), metric.get("error")
            if passed is None and not error:
                export.count(NO_SCORE, row, "counted {} with no pass or fail as missing.")
            export.answers.append(
                Answer(
                    row=row,
                    item=item,
                    rater=metric.get("evaluationModel") or metric["name"],
                    criterion=metric["name"],
                    value=None if passed is None else "pass" if passed else "fail",
                    role="judge",
                    problem=f"the metric broke: {error}" if error else None,
                    data={**metadata, "name": case["name"], "input": case.get("input")},
                )
            )
    return export


def _metadata(case: Any) -> Any:
    return case.get("additionalMetadata") or case.get("metadata") or {}


def _own_id(case: Any) -> str | None:
    return cell_text(_metadata(case).get(item_key(_metadata(case))))

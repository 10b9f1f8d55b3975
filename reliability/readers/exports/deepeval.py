"""DeepEval's test runs. The rater is the model that a metric used."""

import re
from collections.abc import Sequence
from typing import Any

from reliability.readers.exports.answers import NO_SCORE, Answer, Export, item_key, tool_ids_note

_CASES = ("testCases", "conversationalTestCases")
_DEFAULT_NAME = re.compile(r"(conversational_)?test_case_\d+")


def recognises(records: Sequence[Any]) -> bool:
    run = records[0].get("testRunData", records[0])
    lists = [run.get(kind) for kind in _CASES] if isinstance(run, dict) else []
    cases = [case for found in lists if isinstance(found, list) for case in found]
    return any(isinstance(case, dict) and "metricsData" in case for case in cases)


def read(records: Sequence[Any]) -> Export:
    export = Export("DeepEval")
    runs = [record.get("testRunData", record) for record in records]
    cases = [case for run in runs for kind in _CASES for case in run.get(kind) or ()]
    for row, case in enumerate(cases, 1):
        metadata = case.get("additionalMetadata") or case.get("metadata") or {}
        item = case["name"]
        if _DEFAULT_NAME.fullmatch(item):
            if (key := item_key(metadata)) is None:
                export.notes.append(tool_ids_note("their place in the run, as test_case_0"))
            else:
                item = metadata[key]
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

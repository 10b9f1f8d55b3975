"""What a promptfoo grader really said. The field `pass` also records failures and overrides."""

import re
from typing import Any, NamedTuple

from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import GRADER_ERRORS, Export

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

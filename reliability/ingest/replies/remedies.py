"""Which option would make some invalid replies readable."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from reliability.core.errors import option_name
from reliability.core.scale import Scale
from reliability.ingest.replies.choices import Choices, plain
from reliability.ingest.replies.markers import find_markers
from reliability.ingest.replies.objects import spans
from reliability.ingest.replies.parse import cut_off
from reliability.ingest.replies.thinking import without_thinking
from reliability.ingest.vocabulary import Unusable, label_key

_SHORT_VALUE = re.compile(
    r"""[\s"\[]*+([-+]?\d+(?:\.\d+)?(?=/)|[\w.+-]{1,24}?(?: [\w-]{1,24}){0,2})"""
    r"""(?:/\d+)?["\]]*\.?(?:$|\n|</)"""
)


_DEEPEST = 5


class Fault(Enum):
    UNFINISHED = auto()
    UNKNOWN_KEY = auto()
    OTHER_NUMBER = auto()
    OTHER_WORD = auto()
    UNKNOWN_FORM = auto()


class _Diagnosis(NamedTuple):
    """`detail` is the JSON key, or the word, that an option has to name."""

    fault: Fault
    detail: str = ""


def remedy(uses: Mapping[Any, int], choices: Choices, scale: Scale) -> tuple[str, list[Any]]:
    """Advice on the commonest fault among these replies, and the replies that have it."""
    diagnoses = {reply: _diagnose(reply, choices) for reply in uses}
    faults: Counter[Fault] = Counter()
    for reply, diagnosis in diagnoses.items():
        faults[diagnosis.fault] += uses[reply]
    [(fault, _)] = faults.most_common(1)
    examples = [reply for reply in uses if diagnoses[reply].fault is fault]
    return _advice(diagnoses[examples[0]], scale), examples


def _advice(diagnosis: _Diagnosis, scale: Scale) -> str:
    match diagnosis.fault:
        case Fault.UNFINISHED:
            return "These were refused or cut off, so no flag can read them. Run them again."
        case Fault.UNKNOWN_KEY:
            return (
                "Name the key of the verdict, as in "
                f"{option_name('verdict_key', diagnosis.detail)}."
            )
        case Fault.OTHER_NUMBER if scale.pass_fail:
            return (
                f"If these are scores, give the lowest that passes with {option_name('threshold')}."
            )
        case Fault.OTHER_NUMBER:
            return (
                "If these scores are allowed, declare the whole scale with "
                f"{option_name('labels')}. A range such as 1..5 allows any number within it."
            )
        case Fault.OTHER_WORD:
            return (
                f"If that means a label, use {option_name('map', f'{diagnosis.detail}=LABEL')}, "
                f"or declare the whole scale with {option_name('labels')}."
            )
    return f"If they hold a verdict, say where with {option_name('verdict_pattern')}."


def _diagnose(reply: Any, choices: Choices) -> _Diagnosis:
    answer = None if isinstance(reply, Unusable) else without_thinking(str(reply))
    if answer is None or not answer.strip() or cut_off(answer):
        return _Diagnosis(Fault.UNFINISHED)
    for span in spans(answer, choices, None):
        try:
            members = dict(_members(json.loads(answer[span.start : span.end], strict=False)))
        except (ValueError, RecursionError):
            continue
        for path, value in members.items():
            if choices.exact(value) is not None:
                return _Diagnosis(Fault.UNKNOWN_KEY, path)
        values = [str(value) for value in members.values()] if span.decides else []
        return _off_the_scale(values, choices) or _Diagnosis(Fault.UNKNOWN_KEY, "KEY")
    prose = plain(answer)
    values = [
        prose[statement.start : statement.end].rpartition("[[")[2]
        if prose.endswith("]]", 0, statement.end)
        else prose[statement.end : statement.end + 100]
        for statement in reversed(find_markers(prose, choices))
    ]
    return _off_the_scale([*values, prose], choices) or _Diagnosis(Fault.UNKNOWN_FORM)


def _off_the_scale(values: list[str], choices: Choices) -> _Diagnosis | None:
    """For the first value that is short enough to be a label, and is none."""
    for value in values:
        found = _SHORT_VALUE.match(value)
        if not found or choices.leading(plain(value)) is not None:
            continue
        if isinstance(label_key(found[1]), float):
            return _Diagnosis(Fault.OTHER_NUMBER)
        if all(choices.exact(word) is None for word in found[1].split()):
            return _Diagnosis(Fault.OTHER_WORD, found[1])
    return None


def _members(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each plain value within JSON objects, under its dotted path."""
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for name, member in value.items():
            yield from _members(member, (*path, name))
    elif path and isinstance(value, str | int | float):
        yield ".".join(path), value

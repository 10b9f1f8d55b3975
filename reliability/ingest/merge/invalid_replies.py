"""The note on a judge of whose replies many are invalid, with the option that would read them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import INVALID, MISSING
from reliability.core.errors import listing, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.core.spelling import option_name
from reliability.ingest.raw import RawLabels
from reliability.ingest.replies.choices import Choices, plain
from reliability.ingest.replies.markers import find_markers
from reliability.ingest.replies.objects import spans
from reliability.ingest.replies.parse import cut_off
from reliability.ingest.replies.thinking import without_thinking
from reliability.ingest.vocabulary import Key, Unusable, label_key

MANY_INVALID_REPLIES = NoteKind(
    "many_invalid_replies", "Many replies could not be read.", doubt="many replies gave no verdict"
)

_TOLERATED_SHARE = 0.05
_DIAGNOSED = 50
_EXAMPLES = 2
_WIDTH = 60
_SHORT_VALUE = re.compile(
    r"""[\s"\[]*+([-+]?\d+(?:\.\d+)?(?=/)|[\w.+-]{1,24}?(?: [\w-]{1,24}){0,2})"""
    r"""(?:/\d+)?["\]]*\.?(?:$|\n|</)"""
)
_DEEPEST = 5


class CodedReplies(NamedTuple):
    """One source's replies from judges, and the code that each spelling was given."""

    raw: RawLabels
    codes: Array


def many_invalid_notes(
    sources: Sequence[CodedReplies], scale: Scale, codes: Mapping[Key, int]
) -> Iterator[Note]:
    """A note for each judge with over 5% of its replies invalid. A missing answer is no reply."""
    if not any(INVALID in source.codes for source in sources):
        return

    replies, invalid = _tally(sources)
    choices = Choices.of(codes, frozenset(map(label_key, scale.labels)))
    for judge, uses in sorted(invalid.items()):
        share = uses.total() / replies[judge]
        if share <= _TOLERATED_SHARE:
            continue
        commonest = sorted(uses, key=lambda reply: (-uses[reply], str(reply)))[:_DIAGNOSED]
        advice, examples = remedy({reply: uses[reply] for reply in commonest}, choices, scale)
        shown = listing(dict.fromkeys(map(_ending, examples[:_EXAMPLES])))
        yield Note(
            MANY_INVALID_REPLIES,
            f"{judge}: {uses.total():,} of {plural(replies[judge], 'reply', 'replies')} "
            f"({share:.1%}) gave no usable verdict, such as {shown}. {advice}",
        )


def _tally(sources: Sequence[CodedReplies]) -> tuple[Counter[str], dict[str, Counter[Any]]]:
    """Each judge's number of replies, and how often it gave each invalid one."""
    replies: Counter[str] = Counter()
    invalid: dict[str, Counter[Any]] = defaultdict(Counter)
    for raw, codes in sources:
        cells = raw.cells.sparse()
        coded = codes[cells.code]
        weights = raw.frequency_weights
        times = np.ones(len(coded), dtype=int) if weights is None else weights[cells.item]
        answered = np.bincount(cells.rater, times * (coded != MISSING), len(raw.raters))
        replies.update(dict(zip(raw.raters, map(int, answered), strict=True)))
        unread = coded == INVALID
        pairs = cells.rater[unread].astype(np.int64) * len(codes) + cells.code[unread]
        distinct, position = np.unique(pairs, return_inverse=True)
        for pair, uses in zip(distinct, np.bincount(position, times[unread]), strict=True):
            rater, spelling = divmod(int(pair), len(codes))
            invalid[raw.raters[rater]][raw.spellings[spelling]] += int(uses)
    return replies, invalid


def _ending(reply: Any) -> str:
    """A long reply is shown by its end, where a verdict is likeliest."""
    text = " ".join(str(reply).split())
    return quote(text if len(text) <= _WIDTH else f"...{text[3 - _WIDTH :]}", _WIDTH)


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

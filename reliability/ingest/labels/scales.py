"""Settles the scale: the declared one, or else the one that the labels imply."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from reliability.core.errors import ReliabilityError, listing, option_name, quote, suggestion
from reliability.core.names import as_names, natural, tidy
from reliability.core.scale import Level, Scale
from reliability.ingest.options import ReadOptions
from reliability.ingest.vocabulary import (
    PAIRS,
    PASSES,
    TIE_WORDS,
    Key,
    key_text,
    known_pair,
    label_key,
)

# How often each spelling of each key was used. A number's spellings are not told apart.
Usage = Mapping[Key, Counter[str]]
_RANGE = re.compile(r"(.*\d)\s*\.\.\s*([-+]?\d.*)")


def declared_range(options: ReadOptions) -> tuple[float, float] | None:
    """The lowest and highest score, if the labels are given as `LOW..HIGH`."""
    given = as_names(options.labels) if isinstance(options.labels, str) else options.labels
    only = [*given] if isinstance(given, Collection) and len(given) == 1 else [""]
    if not (ends := _RANGE.fullmatch(str(only[0]))):
        return None
    low, high = map(label_key, ends.groups())
    if not (isinstance(low, float) and isinstance(high, float) and low < high):
        raise ReliabilityError(
            f"{option_name('labels')}: {quote(ends[0])} is no range. Give the lowest score and "
            "then the highest, as in 1..5."
        )
    if options.level == "nominal":
        raise ReliabilityError(
            f"{option_name('labels')}: a range holds scores, which are ordered. Leave out "
            f"{option_name('level', 'nominal')}, or list the labels with commas."
        )
    return low, high


def declared_labels(options: ReadOptions) -> dict[Key, str]:
    if declared_range(options):
        return {}
    given = as_names(options.labels) if isinstance(options.labels, str) else options.labels
    labels: dict[Key, str] = {}
    for label in () if given is None else given:
        key = label_key(label)
        if key in labels or key == "":
            raise ReliabilityError(
                f"{option_name('labels')}: {quote(label)} is blank or given twice (letter case and "
                "spaces do not tell labels apart). List each label once."
            )
        labels[key] = tidy(label) if isinstance(label, str) else key_text(key)
    return labels


def settle_scale(trusted: Usage, judged: Usage, options: ReadOptions) -> Scale:
    """`trusted` holds the labels of everyone but the judges.

    A text scale is the labels that they used. A numeric scale is the values that anyone used.
    """
    if bounds := declared_range(options):
        used = (key for key in (*trusted, *judged) if isinstance(key, float))
        labels = _numbers({key for key in used if bounds[0] <= key <= bounds[1]} or set(bounds))
    else:
        labels = declared_labels(options) or _implied(trusted, judged)
    numbers = [key for key in labels if isinstance(key, float)]
    scale = Scale(
        tuple(labels.values()),
        tuple(numbers) if len(numbers) == len(labels) else None,
        options.level or ("interval" if bounds else "nominal"),
        None if bounds and options.positive is None else _positive(labels, options.positive),
        declared=bool(declared_labels(options)),
        bounds=bounds,
    )
    if scale.ordered:
        scale.points()
    return scale


def scale_codes(scale: Scale) -> dict[Key, int]:
    """Each key's code. On a pass/fail scale every other way to say pass or fail has one too."""
    keys: list[Key] = [*scale.values] if scale.values else [label_key(s) for s in scale.labels]
    codes = {key: code for code, key in enumerate(keys)}
    if known_pair(keys):
        by_side = {PASSES[key]: code for key, code in codes.items()}
        return {key: by_side[side] for key, side in PASSES.items()}
    return codes


def label_code(flag: str, label: Any, scale: Scale) -> int:
    """The code of a label that a setting names."""
    if (code := scale_codes(scale).get(label_key(label))) is None:
        raise ReliabilityError(f"{option_name(flag)}: {not_on_scale(label, scale.labels)}")
    return code


def not_on_scale(spelling: Any, labels: Iterable[str]) -> str:
    labels = list(labels)
    return f"{quote(spelling)} is not one of {listing(labels)}.{suggestion(str(spelling), labels)}"


def out_of_range(spelling: Any, bounds: tuple[float, float]) -> str:
    low, high = map(key_text, bounds)
    return f"{quote(spelling)} is no score from {low} to {high}."


def _implied(trusted: Usage, judged: Usage) -> dict[Key, str]:
    if not trusted:
        verdicts = {key: spellings for key, spellings in judged.items() if key in PASSES}
        trusted = verdicts if any(isinstance(key, str) for key in verdicts) else judged
    keys: list[Key] = list(trusted)
    if all(isinstance(key, float) for key in keys):
        numbers = {key for key in (*trusted, *judged) if isinstance(key, float)}
        if not (numbers <= PASSES.keys() and any(key in PASSES for key in judged)):
            return _numbers(numbers)
    if all(key in PASSES for key in keys):
        uses = {pair: sum(trusted[k].total() for k in pair if k in trusted) for pair in PAIRS}
        keys = list(max(PAIRS, key=lambda p: (uses[p] > 0 and isinstance(p[0], str), uses[p])))
    else:
        keys.sort(key=lambda key: natural(key_text(key)))
    return {key: _usual_spelling(key, trusted) for key in keys}


def _numbers(values: Iterable[float]) -> dict[Key, str]:
    return {value: key_text(value) for value in sorted(values)}


def _usual_spelling(key: Key, usage: Usage) -> str:
    if isinstance(key, float) or key not in usage:
        return key_text(key)
    return tidy(max(sorted(usage[key]), key=usage[key].__getitem__))


def _positive(labels: Mapping[Key, str], positive: Any) -> int | None:
    if positive is not None:
        return label_code("positive", positive, Scale(tuple(labels.values())))
    return [PASSES[key] for key in labels].index(True) if known_pair(labels) else None


def codes_on(scale: Scale, other: Scale) -> list[int] | None:
    """The code on `scale` of each of another scale's labels, or None if one has none."""
    codes = scale_codes(scale)
    found = [codes[key] for key in other.values or map(label_key, other.labels) if key in codes]
    return found if len(set(found)) == len(other) else None


def scale_of_scores(values: Iterable[float], level: Level) -> Scale:
    """The undeclared scale that has just these values."""
    numbers = sorted(set(values))
    return Scale(tuple(map(key_text, numbers)), tuple(numbers), level)


def tie_code(scale: Scale) -> int | None:
    """The code of the scale's word for a tie, if it has one."""
    return next((k for k, label in enumerate(scale.labels) if label_key(label) in TIE_WORDS), None)

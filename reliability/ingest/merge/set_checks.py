"""Finds answers that are sets though nobody said so, and answers that only look like sets."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reliability.core.errors import ReliabilityError, option_name, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.ingest.layout.rankings import no_rankings
from reliability.ingest.merge.normalize import Part
from reliability.ingest.options import ReadOptions
from reliability.ingest.sets import (
    SEPARATORS,
    has_two_orders,
    likely_separator,
    parse_list,
    parse_ranking,
)

LOOKS_LIKE_SETS = NoteKind(
    "looks_like_sets",
    "Labels with separators were read whole.",
    doubt="the labels look like sets of tags",
    misread=True,
)
MAYBE_RANKED = NoteKind(
    "maybe_ranked", "Lists in varying order were read as sets.", doubt="the sets may be rankings"
)
BLANK_SETS = NoteKind(
    "blank_sets",
    "Blanks among sets count as no answer.",
    doubt="blanks may mean that no tag applies",
)

_SAMPLE = 2_000


def holds_lists(parts: Sequence[Part]) -> bool:
    """Whether most of some source's answers are lists, not all of them of one member."""
    for part in _people(parts):
        lists = {i: tags for i, text in _texts(part) if (tags := parse_list(text)) is not None}
        several = any(len(tags) != 1 for tags in lists.values())
        sampled = part.raw.uses[[i for i, _ in _texts(part)]].sum()
        whole = part.raw.uses.sum() if len(part.keys) <= _SAMPLE else sampled
        if several and 2 * part.raw.uses[list(lists)].sum() > whole:
            return True
    return False


def set_hints(scale: Scale) -> Iterator[Note]:
    """A doubt about a scale whose labels look like joined tags."""
    if scale.values is not None or scale.declared or scale.ordered:
        return
    labels = scale.labels[:: 1 + len(scale) // _SAMPLE]
    if separator := likely_separator(labels):
        example = next(label for label in labels if separator in label)
        other = {} if separator == SEPARATORS[0] else {"separator": separator}
        yield Note(
            LOOKS_LIKE_SETS,
            f"Labels such as {quote(example)} look like sets of tags, but each counted as one "
            f"label. To ignore their order and give part credit, add {option_name('multi_label')}.",
            {"multi_label": True, **other},
        )


def require_no_rankings(parts: Sequence[Part], options: ReadOptions) -> None:
    """Refuse answers such as `b>a>c`. One of two options is a preference, unless read as a set."""
    if options.separator == ">" or (not options.reads_sets and (options.level or options.labels)):
        return
    fewest = 2 if options.reads_sets else 3
    for part in _people(parts):
        orders = {
            i: order for i, text in _texts(part) if len(order := parse_ranking(text)) >= fewest
        }
        if 2 * len(orders) > len(_texts(part)) and has_two_orders(orders.values()):
            first = next(iter(orders))
            remedy = f"To count it as one label, give {option_name('level', 'nominal')}"
            raise ReliabilityError(
                f"{part.raw.first_use(first)}: {quote(part.raw.spellings[first])} is a ranking. "
                f"{no_rankings()} {remedy}{' alone' if options.reads_sets else ''}."
            )


def order_notes(
    parts: Sequence[Part], written: Sequence[Mapping[int, Sequence[str]]], options: ReadOptions
) -> Iterator[Note]:
    """Lists of one length, in several orders, may be rankings. Refuse those that surely are.

    They are if all have the same members; or, unless sets were asked for, if each item's do.
    """
    answers = [tags for each in written for tags in each.values()]
    if len(set(map(len, answers))) != 1 or not has_two_orders(answers):
        return
    part, first = next((p, next(iter(w))) for p, w in zip(parts, written, strict=True) if w)
    example = f"{part.raw.first_use(first)}: {quote(part.raw.spellings[first])}"
    same = len(set(map(frozenset, answers))) == 1
    if same or (not options.reads_sets and all(map(_only_order_differs, parts, written))):
        raise ReliabilityError(
            f"{example} is a ranking, since an item's answers differ only in their order. "
            + no_rankings()
            + ("" if same else f" If the order means nothing, add {option_name('multi_label')}.")
        )
    if not options.reads_sets:
        yield Note(
            MAYBE_RANKED,
            f"{example} may be a ranking, since every answer has {len(answers[0])} members and "
            "their order varies. It was read as a set, whose order does not count. If that is "
            f"right, add {option_name('multi_label')}.",
        )


def blank_notes(parts: Sequence[Part], any_empty: bool) -> Iterator[Note]:
    """Where no answer is the empty set, a long table's blank labels may have been meant as it."""
    for raw in () if any_empty else (part.raw for part in parts):
        if raw.frequency_weights is not None:
            continue
        cells = raw.cells.sparse()
        answered = len(np.unique(cells.item.astype(np.int64) * len(raw.raters) + cells.rater))
        if (blanks := sum(raw.assigned.get(name, 0) for name in raw.raters) - answered) > 0:
            yield Note(
                BLANK_SETS,
                f"{raw.source}: {plural(blanks, 'blank label')} counted as no answer. If a blank "
                "means that no tag applies, write [] there.",
            )


def _only_order_differs(part: Part, written: Mapping[int, Sequence[str]]) -> bool:
    cells, first = part.raw.cells.sparse(), dict[int, set[str]]()
    return all(
        first.setdefault(item, set(written[code])) == set(written[code])
        for item, code in zip(cells.item.tolist(), cells.code.tolist(), strict=True)
        if code in written
    )


def _people(parts: Sequence[Part]) -> Sequence[Part]:
    """A judge's replies show what the labels are only if there is nobody else."""
    return [part for part in parts if part.adapter.role != "judge"] or parts


def _texts(part: Part) -> list[tuple[int, str]]:
    """The first spellings in use that are text."""
    texts = ((i, part.raw.spellings[i]) for i, key in part.keys.items() if isinstance(key, str))
    return [(i, text) for i, text in texts if isinstance(text, str)][:_SAMPLE]

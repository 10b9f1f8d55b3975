"""What typed data say besides their values: the order of categories, and of rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from reliability.core.errors import listing
from reliability.core.notes import Note, NoteKind
from reliability.ingest.options import ReadOptions, assignments
from reliability.ingest.raw import RawLabels
from reliability.ingest.vocabulary import GAPS, known_pair, label_key

MATCHED_BY_INDEX = NoteKind("matched_by_index", "Rows were matched by their frames' indexes.")

# At the foot of an ordered scale, "none" is a category.
_NO_CATEGORY = GAPS - {"none"} | {""}


def with_stated_order(options: ReadOptions, parts: Sequence[RawLabels]) -> ReadOptions:
    """The options, with the order of an ordered categorical as `labels` where that fits.

    It fits if no scale is declared, no source states another, and it has the humans' labels.
    """
    orders = {tuple(order) for part in parts for order in part.orders if order}
    if options.labels is not None or not orders:
        return options
    longest = max(sorted(orders), key=len)
    if any(tuple(label for label in longest if label in order) != order for order in orders):
        return options
    mapping = {
        label_key(old): new for old, new in assignments("map", options.map, "SPELLING=LABEL")
    }
    respelled = (mapping.get(label_key(label), label) for label in longest)
    labels = {key: label for label in respelled if (key := label_key(label)) not in _NO_CATEGORY}
    used = {
        label_key(mapping.get(label_key(spelling), spelling))
        for part in parts
        if part.role != "judge"
        for spelling, uses in zip(part.spellings, part.uses, strict=True)
        if uses
    }
    numeric = all(isinstance(key, float) for key in labels)
    if numeric or known_pair(labels) or not used - GAPS - {""} <= labels.keys():
        return options
    return replace(options, labels=list(labels.values()))


def index_notes(parts: Sequence[RawLabels]) -> list[Note]:
    """A warning where series of one length were matched by index, and position gives otherwise."""
    indexed = [(p.source, p.items) for p in parts if p.in_order and p.items is not None]
    for (source, index), (other_source, other) in pairwise(indexed):
        if len(index) == len(other) and not index.equals(other):
            same = index.sort().equals(other.sort())
            text = (
                f"The indexes of {listing(dict.fromkeys((source, other_source)))} "
                f"{'are in different orders' if same else 'differ'}, and rows were matched by "
                "index. To match them by position, pass each one's .to_numpy()."
            )
            return [Note(MATCHED_BY_INDEX, text)]
    return []

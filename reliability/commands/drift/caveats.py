"""What was left out of a drift check, and what else could explain its verdict."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reliability.commands.drift.result import DriftRow
from reliability.commands.drift.sides import Side
from reliability.commands.drift.verdicts import ANSWERS_LESS_NOTE
from reliability.core.errors import listing, option_name, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.reading import UNWEIGHTED
from reliability.evaluation.judge_evaluation import UNANSWERED_LEFT_OUT
from reliability.evaluation.requirements import NO_REFERENCE
from reliability.evaluation.scored_items import ScoredItems

NO_ITEM_IDS = NoteKind("no_item_ids", "A side has no ids, so nothing is paired.")
REFERENCE_DIFFERS = NoteKind("reference_differs", "The reference differs between the sides.")
ONE_SIDE_CLUSTERED = NoteKind("one_side_clustered", "Only one side has clusters.")
GOLD_TAKEN_AS_TRUE = NoteKind(
    "gold_taken_as_true", "The comparison assumes that gold has no errors."
)
HUMAN_GAP_DECIDES = NoteKind("human_gap_decides", "The mix changed, so the human gap decides.")
COUNTED_WRONG = NoteKind("counted_wrong", "Items without a valid answer count as wrong.")
LABELS_LEFT_OUT = NoteKind("labels_left_out", "Only one side's reference has some label.")
NO_SHARED_ITEMS = NoteKind("no_shared_items", "No item is on both sides.")
BORROWED_REFERENCE = NoteKind("borrowed_reference", "A side is scored against the other's humans.")
SCORED_DIFFERENTLY = NoteKind("scored_differently", "The sides were scored by different settings.")

POLICIES = ("ties", "invalid", "missing")


def caveats(
    before: Side,
    after: Side,
    sides: tuple[ScoredItems, ScoredItems],
    verdicts: list[DriftRow],
) -> Iterator[Note]:
    bare = [side.name for side in (before, after) if not side.scored.referenced.any()]
    if len(bare) == 2:
        yield Note(
            NO_REFERENCE,
            "Neither side has human labels, so nothing shows whether a changed answer is worse.",
        )
    elif bare:
        yield Note(
            BORROWED_REFERENCE,
            f"{bare[0]} has no human labels, so it is scored against the other side's.",
        )
    for side in (before, after):
        if side.lacks_weights and side.protocol["settings"].get("design"):
            yield Note(
                UNWEIGHTED,
                f"{side.name} was weighted by a design, but was saved without those weights. Run "
                "that study again, and save its result.",
            )
    if unnamed := [side.name for side in (before, after) if not side.named]:
        yield Note(
            NO_ITEM_IDS,
            f"{unnamed[0]} has no item ids, so no item was paired. Name their column with "
            f"{option_name('item')}.",
        )
    old, new = (side.referenced for side in sides)
    differs = (sides[0].reference != sides[1].reference).sum(axis=1) > 0
    if relabelled := np.count_nonzero(old & new & differs):
        yield Note(
            REFERENCE_DIFFERS,
            f"The reference itself differs on {plural(int(relabelled), 'shared item')}. Either the "
            "humans changed their labels, or the same ids name different items.",
        )
    clusters = sides[0].frame["cluster"].filter(np.asarray(old | new))
    if clusters.count() and clusters.has_nulls():
        yield Note(
            ONE_SIDE_CLUSTERED,
            f"Only one side has clusters, so {plural(clusters.null_count(), 'item')} counted as "
            "independent, and the intervals may be too narrow. Give both sides "
            f"{option_name('cluster')}.",
        )
    for name in (*POLICIES, "threshold"):
        first, second = (side.protocol["settings"].get(name, "unset") for side in (before, after))
        first, second = (listing(np.atleast_1d(setting)) for setting in (first, second))
        if first != second:
            yield Note(
                SCORED_DIFFERENTLY,
                f"The sides were scored differently: {option_name(name)} {first} and {second}.",
            )
    for verdict in verdicts:
        yield from _of_judge(verdict)


def _of_judge(verdict: DriftRow) -> Iterator[Note]:
    def counts(name: Literal["unanswered", "counted_wrong"]) -> str:
        return "{:,} old and {:,} new items".format(*verdict[name])

    judge = verdict["judge"]
    if verdict["basis"] == "gold":
        yield Note(
            GOLD_TAKEN_AS_TRUE,
            f"The mix of labels changed, so errors in the gold labels would bias the change for "
            f"{judge}. If they are one person's judgement, name them with {option_name('humans')}.",
        )
    if verdict["basis"] == "human_gap":
        yield Note(
            HUMAN_GAP_DECIDES,
            f"The mix of labels changed, so {judge} is compared with the humans on each side. That "
            "assumes that they are as careful as before. Its error rates move with the mix, and "
            "were not tested.",
        )
    if any(verdict["unanswered"]):
        yield Note(
            UNANSWERED_LEFT_OUT, f"Left out, as {judge} gave no answer: {counts('unanswered')}."
        )
    if verdict["answers_less"]:
        yield Note(
            ANSWERS_LESS_NOTE,
            f"{judge} answers less than it did, so it cannot be called stable. Run it on the "
            f"missing items, or count them with {option_name('missing', 'wrong')}.",
        )
    if any(verdict["counted_wrong"]):
        yield Note(
            COUNTED_WRONG,
            f"Counted as wrong, as {judge} gave no valid answer: {counts('counted_wrong')}.",
        )
    if verdict["labels_left_out"]:
        yield Note(
            LABELS_LEFT_OUT,
            f"Only one side's reference has {listing(map(quote, verdict['labels_left_out']))}, so "
            f"the verdict on {judge} says nothing of such items.",
        )
    if not verdict["shared_items"]:
        yield Note(
            NO_SHARED_ITEMS,
            f"No item of {judge} is on both sides, so harder items would look like a worse judge.",
        )

"""The notes on the input that change what any answer means, and so reach its first line."""

from collections.abc import Iterable
from typing import NamedTuple

from reliability.core.notes import Note


class Doubt(NamedTuple):
    """The few words that a first line has room for.

    A `misread` makes the figures themselves suspect, so no check passes while it stands.
    """

    phrase: str
    misread: bool = False


DOUBTS = {
    "no_shared_item": Doubt("a file shares no item with the rest", misread=True),
    "no_shared_label": Doubt("some raters share no label", misread=True),
    "own_word": Doubt("one rater uses a word of their own", misread=True),
    "judge_shares_no_label": Doubt("a judge shares no label with the rest"),
    "failure_code": Doubt("a number may be a code for no answer"),
    "jury_with_members": Doubt("a jury is compared with its own members"),
    "similar_raters": Doubt("two names may be one rater"),
    "uncut_probabilities": Doubt("a judge seems to give probabilities"),
    "numbers_unordered": Doubt("numbers taken as unordered"),
    "looks_like_sets": Doubt("the labels look like sets of tags"),
    "sets_as_labels": Doubt("sets of tags agree only if they are identical"),
    "blank_sets": Doubt("blanks may mean that no tag applies"),
    "maybe_ranked": Doubt("the sets may be rankings"),
    "odd_tags": Doubt("some tags look like slips"),
    "unknown_tags": Doubt("a judge's answers with unknown tags are invalid"),
    "many_invalid_replies": Doubt("many replies gave no verdict"),
    "one_order_only": Doubt("pairs were judged in one order only"),
    "humans_saw_judge": Doubt("humans saw the judge's answers"),
    "suggestions_seen": Doubt("humans saw suggested answers"),
    "export_read_plainly": Doubt("an export was read as a plain table"),
    "pages_missing": Doubt("the export is incomplete"),
    "unnamed_left_out": Doubt("answers with no rater were left out"),
    "questions_left_out": Doubt("some questions were left out"),
    "regions_left_out": Doubt("answers about regions were left out"),
    "empty_taken_as_read": Doubt("a text without spans may be one that was never opened"),
    "no_empty_answers": Doubt("a rater with no row for a text is taken not to have read it"),
    "offsets_mismatch": Doubt("some spans' offsets do not give their words", misread=True),
    "stratum_unlabelled": Doubt("a whole stratum has no label and is left out", misread=True),
    "many_unreturned": Doubt("much of the sheet did not come back", misread=True),
    "rows_unreturned": Doubt("some of the sheet did not come back"),
    "labels_not_drawn": Doubt("labels of items that were not drawn are left out"),
    "items_outside_design": Doubt("items that the design does not know are left out"),
    "rows_may_have_moved": Doubt("a file without ids has changed since the draw", misread=True),
    "design_ignored": Doubt("a study's sampling weights are not used here"),
    "holdout_unlabelled": Doubt("no held-out item came back", misread=True),
    "part_lacks_strata": Doubt("the tuning or held-out part lacks a stratum"),
    "population_incomplete": Doubt("some of the design's items are absent"),
}


def misread(notes: Iterable[Note]) -> bool:
    """Whether any of the notes makes the figures themselves suspect."""
    return any(DOUBTS[note.code].misread for note in notes if note.code in DOUBTS)

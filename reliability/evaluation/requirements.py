"""What a study needs of its ratings."""

import numpy as np

from reliability.core.cells import MISSING
from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import AUTO, Ratings
from reliability.evaluation.judge_evaluation import JudgeEvaluation
from reliability.ingest.merge.join import NO_SHARED_ITEM
from reliability.pipeline.protocol import UNCUT_PROBABILITIES

NO_REFERENCE = NoteKind("no_reference", "Some or all items have no human label.")
NO_OVERLAP_NOTE = NoteKind("no_overlap", "No item has the labels that a comparison needs.")
NO_ROLE = NoteKind("no_role", "Raters without a role were left out.")


def giving_probabilities(ratings: Ratings) -> list[str]:
    """The judges whose fractions of 1 were read as labels, beside a reference of 0 and 1."""
    scale = ratings.scale
    if scale.values is None or len(scale) < 3 or scale.ordered or scale.declared:
        return []
    if "level" in ratings.reading.settings or not 0 <= min(scale.values) <= max(scale.values) <= 1:
        return []
    cells = ratings.cells.sparse()
    fraction = np.append(np.array(scale.values) % 1 > 0, [False, False])[cells.code]
    raters = np.unique(cells.rater[fraction]).tolist()
    only_judges = set(raters) <= set(ratings.with_role("judge"))
    return [ratings.raters[rater] for rater in raters] if only_judges else []


def require_roles(ratings: Ratings) -> Ratings:
    """Refuse ratings without a judge and a reference, and note the raters who are neither."""
    require_judge_and_reference(ratings)
    if judges := giving_probabilities(ratings):
        text = (
            f"The answers of {listing(judges)} lie between 0 and 1, and the reference has only 0 "
            f"and 1. If they are probabilities, add {option_name('threshold', AUTO)} to a study, "
            f"or give the cut. If they are scores, add {option_name('level', 'interval')}."
        )
        if not ratings.scale.in_categories:
            raise ReliabilityError(f"{ratings.source}: {text}")
        ratings = ratings.with_notes(Note(UNCUT_PROBABILITIES, text))
    if not ratings.scale.continuous:
        ratings.scale.require_categories(ratings.scale.most_categories)
    elif ratings.scale.positive is not None:
        raise ReliabilityError(
            f"{option_name('positive')} names one passing label, but these are continuous scores. "
            f"Leave it out, or cut a judge's scores into pass and fail with "
            f"{option_name('threshold')}."
        )
    if idle := [ratings.raters[i] for i in ratings.with_role(None)]:
        return ratings.with_notes(
            Note(NO_ROLE, f"Left out of the study, having no role: {listing(idle)}.")
        )
    return ratings


def require_judge_and_reference(ratings: Ratings) -> None:
    """Refuse ratings that lack either, or whose repeated answers are not settled."""
    ratings.require_settled()
    roles = set(ratings.roles)
    if "judge" not in roles or not roles & {"human", "gold"}:
        lacking = "judge" if "judge" not in roles else "human"
        raise ReliabilityError(
            f"{ratings.source}: no rater is known to be a {lacking}. Say who is who with "
            f"{option_name('humans')} and {option_name('judges')}, or add a role column. The "
            f"raters are: {listing(ratings.raters)}."
        )


def require_overlap(evaluation: JudgeEvaluation) -> None:
    """Refuse a study in which no judge can be scored, and settings that the scale rules out."""
    ratings, options, scale = evaluation.ratings, evaluation.options, evaluation.scale
    answered = [evaluation.patterns.column(judge) != MISSING for judge in evaluation.judges]
    if not any((rows & evaluation.seen).any() for rows in answered):
        for note in ratings.reading.notes:
            if note.code == NO_SHARED_ITEM:
                raise ReliabilityError(f"There is no overlap. {note}")
        sides = [evaluation.seen, np.sum(answered, axis=0) > 0]
        examples = [rows[evaluation.patterns.of_item].nonzero()[0][:3] for rows in sides]
        ids = [listing(quote(ratings.item_name(i)) for i in items) or "none" for items in examples]
        raise ReliabilityError(
            f"{ratings.source}: there is no overlap, as no item has both a judge's label and a "
            f"reference. The reference has items such as {ids[0]}; the judges have {ids[1]}. "
            f"Make the ids match, or name their column with {option_name('item')}."
        )
    if options.floor in ("loo-fail", "loo-pass") and not scale.pass_fail:
        raise ReliabilityError(
            f"{option_name('floor', options.floor)} needs two labels, one of them passing, but the "
            f"labels are {listing(scale.labels)}. Name the passing one with "
            f"{option_name('positive')}, or use loo-split."
        )

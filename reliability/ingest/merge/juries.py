"""Adds judges whose answers are the majority, or the mean, of other judges' answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor, log10

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import INVALID, MISSING, Dense, Sparse, code_type, joined_details
from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import lookup, matching, unknown
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import AUTO, JudgeScores, Jury, Ratings, Threshold, reading_cut
from reliability.ingest.options import ReadOptions
from reliability.ingest.vocabulary import key_text

JURY_NOTE = NoteKind("jury", "A jury was made from other judges.")

# A mean is kept to this many digits of the scale's range, so that equal means are one label.
_DIGITS = 6


def with_juries(ratings: Ratings, options: ReadOptions) -> Ratings:
    """The ratings, with each jury as one more judge.

    A member with no usable answer abstains, and more than half the members must answer. Otherwise
    the jury's answer is invalid if a member's was, and else missing. A tied vote is invalid.
    """
    options.require_free_jury_names(ratings.raters, ratings.source)
    for name, patterns in options.juries().items():
        members = _members(ratings, name, patterns)
        grid = ratings.cells.of_raters([ratings.raters.index(m) for m in members]).grid()
        threshold = _threshold(ratings, name, members, options.thresholds())
        usable = grid >= 0
        if threshold is not None:
            values = np.column_stack([ratings.scores[member].values for member in members])
            usable = ~np.isnan(values)
        decides = 2 * usable.sum(axis=1) > len(members)
        codes = np.where(((grid != MISSING) & ~usable).any(axis=1), INVALID, MISSING)
        jury = Jury(members, "mean")
        if threshold is not None:
            means = np.full(len(grid), np.nan)
            # Rounded, so that the mean of 0.4, 0.5 and 0.6 reaches a threshold of 0.5.
            means[decides] = _rounded(np.nanmean(values[decides], axis=1))
            passes = means[decides] >= reading_cut(threshold)
            codes[decides] = passes == (ratings.scale.positive == 1)
            scores = {**ratings.scores, name: JudgeScores(means, threshold)}
            ratings, answer = replace(ratings, scores=scores), "the mean score"
        elif ratings.scale.graded:
            points = np.append(ratings.scale.points(), [np.nan, np.nan])[grid[decides]]
            answer = "the label nearest the mean" if ratings.scale.declared else "the mean"
            ratings, codes[decides] = _on_scale(ratings, np.nanmean(points, axis=1))
        else:
            codes[decides] = _majority(grid[decides])
            jury, answer = Jury(members, "majority"), "the most common label"
        note = _note(name, f"{answer} of {listing(members)}", usable, decides, codes)
        ratings = _joined(ratings, name, jury, codes).with_notes(note)
    return ratings


def _members(ratings: Ratings, name: str, patterns: Sequence[str]) -> tuple[str, ...]:
    flag = option_name("jury")
    judges = [
        rater
        for rater, role in zip(ratings.raters, ratings.roles, strict=True)
        if role in ("judge", None) and rater not in ratings.juries
    ]
    for pattern in (pattern for pattern in patterns if not matching(pattern, judges)):
        if (other := lookup(pattern, ratings.raters)) is not None:
            role = "jury" if other in ratings.juries else ratings.roles[ratings.raters.index(other)]
            raise ReliabilityError(
                f"{flag}: {quote(other)} cannot sit on {quote(name)}, having the role {role}. A "
                f"member must be a single judge: name it in {option_name('judges')}."
            )
        raise ReliabilityError(
            f"{unknown('jury', pattern, judges, 'judge', ratings.source)} Correct the name in "
            f"{quote(name)}, or add it to {option_name('judges')}."
        )
    members = tuple(dict.fromkeys(m for pattern in patterns for m in matching(pattern, judges)))
    if len(members) < 2:
        raise ReliabilityError(
            f"{flag}: {quote(name)} has only one member, {quote(members[0])}. Give two or more, as "
            "NAME=a,b,c."
        )
    return members


def _threshold(
    ratings: Ratings, name: str, members: Sequence[str], given: Mapping[str, Threshold]
) -> Threshold | None:
    """The threshold for the members' mean score, or None if they vote.

    Scores are averaged if the jury has a threshold of its own, or if all its members share one.
    """
    scored = {member: ratings.scores[member] for member in members if member in ratings.scores}
    theirs = {scores.threshold for scores in scored.values()}
    jury_values = [
        value for pattern, value in given.items() if _singles_out(pattern, name, members)
    ]
    start = f"{option_name('jury')}: {quote(name)}"
    if jury_values and (unscored := [member for member in members if member not in scored]):
        raise ReliabilityError(
            f"{start} has a threshold, but {quote(unscored[0])} has no scores to average. Give "
            f"each member a {option_name('threshold')} too, or take the jury's away."
        )
    remedy = f"Give each member its own {option_name('threshold', 'JUDGE=NUMBER')}, and they vote."
    if not jury_values and (len(scored) < len(members) or len(theirs) > 1):
        if AUTO in theirs:
            raise ReliabilityError(
                f"{start} must vote, as its members do not all give scores under one threshold. "
                f"Under {option_name('threshold', AUTO)} they have no verdicts yet. {remedy}"
            )
        return None
    tops = {member: np.nanmax(scores.values) for member, scores in scored.items()}
    low, high = (extreme(tops, key=tops.__getitem__) for extreme in (min, max))
    if tops[low] <= 1 < tops[high]:
        raise ReliabilityError(
            f"{start} cannot average scores on different scales: those of {quote(low)} reach "
            f"{tops[low]:g}, and those of {quote(high)} {tops[high]:g}. {remedy}"
        )
    return jury_values[-1] if jury_values else theirs.pop()


def _singles_out(pattern: str, name: str, members: Sequence[str]) -> bool:
    return matching(pattern, [name, *members]) == [name]


def _majority(grid: Array) -> Array:
    """Each row's most common code, from a grid of shape (items, members). A tie is invalid."""
    votes = np.column_stack(
        [(grid == codes[:, None]).sum(axis=1) * (codes >= 0) for codes in grid.T]
    )
    most = votes.max(axis=1)
    winner = grid[np.arange(len(grid)), votes.argmax(axis=1)]
    return np.where((votes == most[:, None]).sum(axis=1) > most, INVALID, winner)


def _rounded(means: Array) -> Array:
    """Without the error of floating-point sums: to 13 significant digits."""
    power = 10.0 ** (12 - np.floor(np.log10(np.abs(means).clip(1e-200))))
    return np.round(means * power) / power


def _on_scale(ratings: Ratings, means: Array) -> tuple[Ratings, Array]:
    """Each mean's code. An undeclared scale gains the means that it lacks.

    A declared one stays as it is, so a mean takes the nearest label, or the earlier of two.
    """
    scale, points = ratings.scale, ratings.scale.points()
    digits = _DIGITS - floor(log10(np.ptp(points)))
    if not scale.declared:
        lacking = np.abs(points[_nearest(points, means)] - means) > 10.0**-digits
        values = np.union1d(points, np.round(means[lacking], digits))
        spelled = dict(zip(points.tolist(), scale.labels, strict=True))
        codes = np.searchsorted(values, points)
        wider = replace(
            scale,
            labels=tuple(spelled.get(value) or key_text(value) for value in values.tolist()),
            values=tuple(values.tolist()),
            positive=None if scale.positive is None else int(codes[scale.positive]),
        )
        ratings, points = ratings.recoded(codes, wider), values
    return ratings, _nearest(points, means)


def _nearest(points: Array, values: Array) -> Array:
    """The position of each value's nearest point. The points either rise or fall."""
    sign = np.sign(points[-1] - points[0])
    halfway = sign * (points[1:] + points[:-1]) / 2
    return np.searchsorted(halfway, sign * values - 1e-12 * np.ptp(points))


def _joined(ratings: Ratings, name: str, jury: Jury, codes: Array) -> Ratings:
    """The ratings with one more judge, who has these codes."""
    old, shape = ratings.cells, (len(codes), len(ratings.raters) + 1)
    column = Dense(codes.astype(code_type(len(ratings.scale)))[:, None])
    cells: Dense | Sparse
    if isinstance(old, Dense):
        cells = Dense(np.asfortranarray(np.hstack([old.code, column.code])))
    else:
        new = column.sparse()
        cells = Sparse(
            item=np.concatenate([old.item, new.item.astype(old.item.dtype)]),
            rater=np.concatenate([old.rater, np.full(len(new.item), shape[1] - 1, np.int32)]),
            code=np.concatenate([old.code, new.code]),
            shape=shape,
            details=joined_details([old, new]),
        )
    return replace(
        ratings,
        cells=cells,
        raters=(*ratings.raters, name),
        roles=(*ratings.roles, "judge"),
        repeats=None if ratings.repeats is None else replace(ratings.repeats, shape=shape),
        juries={**ratings.juries, name: jury},
    )


def _note(name: str, answer: str, usable: Array, decides: Array, codes: Array) -> Note:
    """What the jury's answer is, and every item on which it is not simply that."""
    text = f"{name} is a jury: its answer is {answer}."
    if short := int((decides & ~usable.all(axis=1)).sum()):
        text += f" On {plural(short, 'item')} a member had no usable answer, and the rest decided."
    if too_few := int((~decides & usable.any(axis=1)).sum()):
        text += f" On {plural(too_few, 'item')} at most half had one, so the jury has none."
    if ties := int((codes[decides] == INVALID).sum()):
        text += (
            f" {plural(ties, 'tied vote')} counted as invalid. Add a member, or settle invalid "
            f"answers with {option_name('invalid', 'as:LABEL')}."
        )
    return Note(JURY_NOTE, text)

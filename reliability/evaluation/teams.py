"""Agreement within and between teams of raters, and the items that divide them."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, TypedDict

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.errors import listing
from reliability.core.names import natural
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.weights import Weights
from reliability.counts.matrices import dense, gather, reciprocal
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.teams import between_teams, within_team
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample
from reliability.pipeline.figures import Figures, finite
from reliability.pipeline.protocol import label_counts

ONE_TEAM = NoteKind("one_team", "There is only one team.")
NO_TEAM = NoteKind("no_team", "Some raters are in no team.")

OTHER_TEAMS = "other teams"
_DIVIDING, _PAIRED_TEAMS = 25, 6


class DividingItem(TypedDict):
    """An item on which a team's votes and everyone else's are far apart."""

    item: str
    votes: dict[str, int]
    other_votes: dict[str, int]
    text: str | None


class TeamRow(TypedDict):
    """A team or camp, with its kappa within and with everyone else. `figures` has the intervals."""

    name: str
    raters: list[str]
    counts: dict[str, float] | None
    within: float | None
    between: float | None
    dividing_items: list[DividingItem]


class Teams(NamedTuple):
    """Named sets of raters. Each of `members` is a mask over the raters."""

    names: list[str]
    members: list[Array]

    @classmethod
    def of(cls, ratings: Ratings) -> "Teams":
        """The teams that the labels name."""
        team = np.array([ratings.rater_groups.get(name, "") for name in ratings.raters])
        names = sorted(set(team.tolist()) - {""}, key=natural)
        return cls(names=names, members=[team == name for name in names])


def team_notes(ratings: Ratings) -> Iterator[Note]:
    if not ratings.rater_groups:
        return
    if len(names := Teams.of(ratings).names) == 1:
        yield Note(ONE_TEAM, f"The only team is {names[0]}, so there is none to compare it with.")
    if alone := [name for name in ratings.raters if name not in ratings.rater_groups]:
        yield Note(NO_TEAM, f"In no team, so counted only among the others: {listing(alone)}.")


def votes_of(labels: Sparse, raters: Array, size: int) -> Array:
    """Count the labels of the raters in a mask, in the shape (items, size)."""
    theirs = labels.where(raters[labels.rater] & (labels.code >= 0))
    return dense(gather(theirs.item, theirs.code, None, (labels.shape[0], size)))


def add_teams(
    figures: Figures,
    ratings: Ratings,
    teams: Teams,
    *,
    weights: Weights,
    method: IntervalOptions,
    text: str | None = None,
) -> list[TeamRow]:
    """Add each team's kappa within and with everyone else, and those between a few teams."""
    if not teams.names:
        return []
    labels, size = ratings.cells.sparse(), len(ratings.scale)
    everyone = votes_of(labels, np.ones(len(ratings.raters), bool), size)
    sample = Sample(
        Rows.singly(len(everyone), ratings.item_ranks, ratings.units(ratings.cluster)), method
    )
    rows = []
    for name, members in zip(teams.names, teams.members, strict=True):
        votes = votes_of(labels, members, size)
        within = within_team(sample, votes, weights).estimate()
        between = between_teams(sample, votes, everyone - votes, weights).estimate()
        figures.add("team_kappa", within, name, name, weights.variant)
        figures.add("team_kappa", between, name, OTHER_TEAMS, weights.variant)
        rows.append(
            TeamRow(
                name=name,
                raters=[ratings.raters[i] for i in np.flatnonzero(members)],
                counts=label_counts(ratings.scale, votes.sum(axis=0)),
                within=finite(within.value),
                between=finite(between.value),
                dividing_items=_dividing(ratings, votes, everyone - votes, weights, text),
            )
        )
    if 2 < len(rows) <= _PAIRED_TEAMS:
        for first, second in combinations(range(len(rows)), 2):
            pair = [votes_of(labels, teams.members[team], size) for team in (first, second)]
            kappa = between_teams(sample, pair[0], pair[1], weights).estimate()
            figures.add(
                "team_kappa", kappa, teams.names[first], teams.names[second], weights.variant
            )
    return rows


def named_votes(ratings: Ratings, votes: Array) -> dict[str, int]:
    """One item's votes, by label."""
    return {ratings.scale.labels[code]: int(votes[code]) for code in np.flatnonzero(votes)}


def _dividing(
    ratings: Ratings, ours: Array, theirs: Array, weights: Weights, text: str | None
) -> list[DividingItem]:
    """The items with the largest energy distance between the two sides, times their votes.

    For shares p and q of the labels and distances D, that is -(p - q)' D (p - q). It is 0 where
    both sides split alike. The factor, m n / (m + n), favours items that many labelled.
    """
    sizes = ours.sum(axis=1), theirs.sum(axis=1)
    gap = ours * reciprocal(sizes[0])[:, None] - theirs * reciprocal(sizes[1])[:, None]
    apart = -(gap * (gap @ weights.distance)).sum(axis=1)
    apart *= sizes[0] * sizes[1] * reciprocal(sizes[0] + sizes[1])
    differ = np.flatnonzero((ours.argmax(axis=1) != theirs.argmax(axis=1)) & (apart > 1e-9))
    return [
        DividingItem(
            item=ratings.item_name(item),
            votes=named_votes(ratings, ours[item]),
            other_votes=named_votes(ratings, theirs[item]),
            text=None if text is None else ratings.columns[text].text(item),
        )
        for item in differ[np.argsort(-apart[differ].round(9), kind="stable")[:_DIVIDING]].tolist()
    ]

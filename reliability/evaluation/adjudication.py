"""Humans whose label settles a dispute, and so is no independent rating."""

from dataclasses import replace
from math import prod

import numpy as np

from reliability.core.errors import listing, option_name
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.counts.patterns import count

TIE_BREAKER = NoteKind("tie_breaker", "A human of disputed items counts as an adjudicator.")

# A human is a tie-breaker if an ordinary one would meet nothing but disputes less often than this.
_BY_CHANCE = 0.001


def with_tie_breakers(ratings: Ratings) -> Ratings:
    """Make an adjudicator of each human who labelled only items that the others disputed.

    Such a human always agrees with one side, and sees no easy item. Counted as a third rater, they
    raise the humans' agreement on the very items where it was lowest. Their items must also have
    more labels than the undisputed ones do.
    """
    humans = ratings.with_role("human")
    cells = ratings.cells
    complete = cells.code.size == prod(cells.shape) and cells.code.min(initial=0) >= 0
    if len(humans) < 3 or ratings.anonymous or complete:
        return ratings
    patterns = count(replace(ratings.of_raters(humans), cluster=()))
    votes, weight = patterns.votes(), patterns.rows.weight
    labels = patterns.cells.where(patterns.cells.code >= 0)
    distinct = (votes > 0).sum(axis=1)
    others_differ = distinct[labels.item] - (votes[labels.item, labels.code] == 1) > 1
    given = np.bincount(labels.rater, weight[labels.item], len(humans))
    on_disputes = np.bincount(labels.rater, weight[labels.item] * others_differ, len(humans))
    disputed = weight @ (distinct > 1) / max(weight @ (votes.sum(axis=1) > 1), 1)
    unlikely = len(humans) * disputed**given < _BY_CHANCE
    # Someone in a crowd may simply have drawn a hard batch. A tie-breaker's label is an extra one.
    panel, undisputed = votes.sum(axis=1), weight * (distinct == 1) * (votes.sum(axis=1) > 1)
    usual = undisputed @ panel / max(undisputed.sum(), 1)
    beside = np.bincount(labels.rater, weight[labels.item] * panel[labels.item], len(humans))
    extra = beside > given * (usual + 0.5)
    breakers = [humans[i] for i in np.flatnonzero((on_disputes == given) & unlikely & extra)]
    if not breakers:
        return ratings
    note = Note(
        TIE_BREAKER,
        f"{listing(ratings.raters[i] for i in breakers)} labelled only items that the other "
        f"humans disputed, and so counts as an adjudicator ({option_name('adjudicator')}). The "
        "humans' agreement rests on the others' labels.",
    )
    return ratings.with_roles(breakers, "adjudicator").with_notes(note)

"""The parts on which a judge can be vetoed: each tag of a set, or each criterion of a sheet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reliability.commands.study.gates import has_floor
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.standing import ruled_out
from reliability.core.notes import Note
from reliability.core.ratings import Group, Ratings
from reliability.core.tags import TICKED, TagScale
from reliability.evaluation.vetoes import DOUBT_ON_PART, Vetoes
from reliability.pipeline.figures import REFERENCE, Figures


def parts_of(whole: StudyEvaluation, criteria: Mapping[str, Ratings]) -> dict[str, StudyEvaluation]:
    """Each part's own evaluation, by the humans whom the `whole` trusts."""
    ratings, scale, options = whole.ratings, whole.scale, whole.options
    if criteria:
        roles = dict(zip(ratings.raters, ratings.roles, strict=True))
        return {
            name: StudyEvaluation(
                replace(part, roles=tuple(map(roles.get, part.raters))), options, whole.weights
            )
            for name, part in criteria.items()
        }
    if not isinstance(scale, TagScale):
        return {}
    # A whole set that stands in for an unusable answer is no label of a single tag.
    policies: dict[str, Any] = {
        name: "drop" for name in ("invalid", "missing") if getattr(options, name).startswith("as:")
    }
    options = replace(options, weights=None, min_kappa=None, min_recall=None, **policies)
    return {
        tag: StudyEvaluation(ratings.recoded(scale.has_tag(position), TICKED), options)
        for position, tag in enumerate(scale.tags)
    }


def vetoes_of(parts: Mapping[str, StudyEvaluation], whole: StudyEvaluation, judge: int) -> Vetoes:
    """A part vetoes by its human gap, or by whatever would rule a judge out on it alone.

    The usual bars were not set for single tags, so to miss one there only leaves the judge open.
    """
    gaps, shortfalls = {}, {}
    for name, part in parts.items():
        if (own := position_in(part, whole.name(judge))) is None:
            continue
        if has_floor(part) and (gap := part.human_gap(own)) is not None:
            gaps[name] = gap
        if (why := ruled_out(part, own)) is not None:
            shortfalls[name] = why
    vetoes = Vetoes.of(gaps, whole.options.margin, whole.options.confidence)
    if isinstance(whole.scale, TagScale) and not whole.definitions:
        doubts = {tag: Note(DOUBT_ON_PART, why) for tag, why in shortfalls.items()}
        return vetoes._replace(unsettled=doubts)
    return vetoes._replace(failed=tuple(dict.fromkeys([*vetoes.failed, *shortfalls])))


def position_in(part: StudyEvaluation, judge: str) -> int | None:
    """A judge's position among the raters of a part, if it is one of them."""
    return next((own for own in part.judges if part.name(own) == judge), None)


def add_tag_gaps(figures: Figures, parts: Mapping[str, StudyEvaluation]) -> None:
    """Each judge's human gap on each tag, as a label of yes or no."""
    for tag, part in parts.items():
        view = figures.within(group=Group("tag", tag))
        for judge in part.judges:
            if (gap := part.human_gap(judge)) is not None:
                view.add("human_gap", gap.estimate(), part.name(judge), REFERENCE)

"""The parts on which a judge can be vetoed: each tag of a set, or each criterion of a sheet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reliability.commands.study.gates import has_floor
from reliability.commands.study.options import StudyEvaluation
from reliability.core.ratings import Group, Ratings
from reliability.core.tags import TICKED, TagScale
from reliability.evaluation.vetoes import Vetoes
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
    if not isinstance(scale, TagScale) or not whole.definitions:
        return {}
    # A whole set that stands in for an unusable answer is no label of a single tag.
    policies: dict[str, Any] = {
        name: "drop" for name in ("invalid", "missing") if getattr(options, name).startswith("as:")
    }
    options = replace(options, weights=None, **policies)
    return {
        tag: StudyEvaluation(ratings.recoded(scale.has_tag(position), TICKED), options)
        for position, tag in enumerate(scale.tags)
    }


def vetoes_of(parts: Mapping[str, StudyEvaluation], whole: StudyEvaluation, judge: int) -> Vetoes:
    """A part vetoes by its human gap, or by a kappa that is shown to be below its bar, or 0."""
    options, gaps, too_low = whole.options, {}, []
    for name, part in parts.items():
        for own in (j for j in part.judges if part.name(j) == whole.name(judge)):
            if has_floor(part) and (gap := part.human_gap(own)) is not None:
                gaps[name] = gap
            bar = (options.min_kappa or 0) if whole.definitions else options.bar
            bar = 0 if isinstance(whole.scale, TagScale) else bar
            if part.reference_varies and part.kappa(own).estimate().high < bar:
                too_low.append(name)
    vetoes = Vetoes.of(gaps, options.margin, options.confidence)
    return vetoes._replace(failed=tuple(dict.fromkeys([*vetoes.failed, *too_low])))


def add_tag_gaps(figures: Figures, parts: Mapping[str, StudyEvaluation]) -> None:
    """Each judge's human gap on each tag, as a label of yes or no."""
    for tag, part in parts.items():
        view = figures.within(group=Group("tag", tag))
        for judge in part.judges:
            if (gap := part.human_gap(judge)) is not None:
                view.add("human_gap", gap.estimate(), part.name(judge), REFERENCE)

"""What a comparison adds where the answers are sets of tags."""

from reliability.commands.compare.options import CompareOptions
from reliability.commands.compare.result import TagRow
from reliability.core.arrays import Array
from reliability.core.errors import option_name
from reliability.core.estimate import whole
from reliability.core.ratings import Group, Ratings
from reliability.core.tags import TICKED, TagScale
from reliability.counts.matrices import dense, gather
from reliability.estimators.agreement.category import per_category
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.percent import percent
from reliability.estimators.agreement.set_alpha import exact_match, set_alpha
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.agreement import build_panel
from reliability.pipeline.figures import Figures, finite
from reliability.pipeline.protocol import Protocol

ALPHA = "krippendorff_alpha"


def tag_group(tag: str) -> str:
    """What `group` calls a tag in the table of figures."""
    return Group("tag", tag)


def require_suited(ratings: Ratings, options: CompareOptions) -> None:
    """Refuse the options that mean nothing on sets."""
    if not isinstance(scale := ratings.scale, TagScale):
        return
    for keyword, given in (("weights", options.weights), ("rater_group", ratings.rater_groups)):
        if given is not None and len(given):
            raise scale.unsuited(f"to which {option_name(keyword)} does not apply")
    if "tag" in ratings.by:
        raise scale.unsuited('whose figures are grouped by "tag". Rename the column of that name')


def add_set_figures(figures: Figures, panel: Panel, name: str) -> None:
    """Add what stands beside alpha with MASI: alpha with Jaccard, and on exact matches."""
    if isinstance(panel.scale, TagScale):
        figures.add(ALPHA, set_alpha(panel, "jaccard").estimate(), None, name, "jaccard")
        figures.add(ALPHA, set_alpha(panel, "nominal").estimate(), None, name, "nominal")
        figures.add("percent_agreement", exact_match(panel), None, name)


def with_counts_by_tag(record: Protocol, ratings: Ratings, panel: Panel) -> Protocol:
    """If the answers are sets, a protocol counts the tags and not the sets."""
    if not isinstance(scale := ratings.scale, TagScale):
        return record
    record["counts"] = _by_tag(scale, panel.sample.weight @ panel.votes @ scale.membership)
    cells = panel.cells
    shape = (cells.shape[1], len(scale))
    uses = gather(cells.rater, cells.code, panel.sample.weight[cells.item], shape)
    by_rater = dict(zip(ratings.raters, dense(uses @ scale.membership), strict=False))
    for account in record["raters"]:
        counts = by_rater.get(account["name"])
        account["counts"] = None if counts is None else _by_tag(scale, counts)
    return record


def _by_tag(scale: TagScale, counts: Array) -> dict[str, float]:
    return dict(zip(scale.tags, map(whole, counts), strict=True))


def add_tags(figures: Figures, ratings: Ratings, like: Panel, name: str) -> list[TagRow] | None:
    """Add each tag's figures as a label of yes or no, if the answers are sets."""
    if not isinstance(scale := ratings.scale, TagScale):
        return None
    rows = []
    for position, tag in enumerate(scale.tags):
        ticked = ratings.recoded(scale.has_tag(position), TICKED)
        panel = build_panel(ticked, like.sample.method, named=False)
        sample, votes, group = panel.sample, panel.votes, figures.within(group=tag_group(tag))
        alpha = krippendorff(sample, votes, TICKED).estimate()
        group.add(ALPHA, alpha, None, name, "nominal")
        group.add("percent_agreement", percent(sample, votes, panel.weights).estimate(), None, name)
        _, (yes, seconded, _) = per_category(panel)
        group.add("specific_agreement", seconded, None, name, class_variant(yes))
        rows.append(
            TagRow(
                tag=tag,
                uses=whole(sample.weight @ votes[:, 1]),
                alpha=finite(alpha.value),
                low=finite(alpha.low),
                high=finite(alpha.high),
                undefined=alpha.undefined,
            )
        )
    return rows

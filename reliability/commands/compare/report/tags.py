"""The parts of a comparison's report that are about sets of tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reliability.commands.compare.result import CompareFindings, TagRow
from reliability.commands.compare.tags import ALPHA, tag_group
from reliability.core.errors import listing, plural, quote
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.report import words
from reliability.evaluation.report.common import as_range, confidence, likely_range, meaning
from reliability.pipeline.figures import Figure
from reliability.render.charts.kinds import Forest
from reliability.render.document import Chart, Document, Section, TextTable

_TERMINAL_ROWS, _CHART_ROWS, _NAMED = 25, 40, 3


def with_tags(report: Document, result: CompareFindings) -> Document:
    """The report with the tags in its opening and as its first table, if the answers are sets."""
    if not result.tags:
        return report
    tags = sorted(result.tags, key=lambda row: (row["alpha"] is None, row["alpha"] or 0))
    masi, jaccard, exact = (
        result.find(ALPHA, None, result.panel, variant)
        for variant in ("masi", "jaccard", "nominal")
    )
    assert masi is not None
    alphas = [row["alpha"] for row in tags if row["alpha"] is not None]
    spread = f"; per tag, {alphas[0]:z.2f} to {alphas[-1]:z.2f}" if len(set(alphas)) > 1 else ""
    same = words.point(result.find("percent_agreement", None, result.panel), share=True)
    opening = [
        " ".join(_in_plain_words(result, masi, same)),
        " ".join(_weakest(tags)),
        f"MASI gives part credit where two sets overlap. Jaccard gives more, and alpha is then "
        f"{words.point(jaccard)}. With no part credit it is {words.point(exact)}.",
        f"Next: report alpha for each tag with its count, and alpha with MASI over the "
        f"{plural(masi.n, 'item')}. Read the disputed items of the weakest tags.",
    ]
    protocol, *rest = report.sections
    per_tag = [
        Section("Agreement per tag", [_table(result, tags, _TERMINAL_ROWS)], "terminal"),
        Section(
            "Agreement per tag", [_chart(result, tags), _table(result, tags, len(tags))], "report"
        ),
    ]
    return replace(
        report,
        headline=f"Report Krippendorff's alpha (MASI): {words.ranged(masi)}{spread}",
        answer=[text for text in opening if text],
        sections=[protocol, *per_tag, *rest],
    )


def _in_plain_words(result: CompareFindings, masi: Figure, same: str) -> Iterator[str]:
    yield f"Each answer is a set of tags, out of {len(result.tags or ()):,}, in any order."
    yield f"Two raters gave an item the very same set {same} of the time."
    yield "An answer of no tag counts, and a blank does not."
    yield meaning("Alpha")
    if masi.low is not None:
        yield f"Over whole sets it is likely {likely_range(result, masi)}."


def _weakest(tags: Sequence[TagRow]) -> Iterator[str]:
    known = [row for row in tags if row["alpha"] is not None]
    if len({row["alpha"] for row in known}) > 1:
        weakest = (
            f"{quote(row['tag'], 30)} (alpha {words.number(row['alpha'], 2)}, "
            f"{plural(row['uses'], 'use')})"
            for row in known[: min(_NAMED, len(known) // 2)]
        )
        yield f"The raters agree least on {words.joined(list(weakest))}."
    if constant := [quote(row["tag"], 30) for row in tags if row["alpha"] is None]:
        yield f"There is no alpha for {listing(constant, _NAMED)}, given always or never."


def _table(result: CompareFindings, tags: Sequence[TagRow], most: int) -> TextTable:
    def share(statistic: str, row: TagRow, variant: str | None = None) -> str:
        figure = result.find(statistic, None, result.panel, variant, group=tag_group(row["tag"]))
        return words.point(figure, share=True)

    rows = [
        [
            row["tag"],
            words.count(row["uses"]),
            words.interval(row["alpha"], row["low"], row["high"]),
            share("percent_agreement", row),
            share("specific_agreement", row, class_variant("yes")),
        ]
        for row in tags[:most]
    ]
    note = "Lowest alpha first. Two raters agree on a tag if both give it, or neither does. "
    return TextTable(
        ["tag", "uses", "alpha", "agree", "a second rater gives it too"],
        rows,
        (note + words.more_rows(len(tags), most, "tags")).strip(),
    )


def _chart(result: CompareFindings, tags: Sequence[TagRow]) -> Chart:
    rows = [
        as_range(row["tag"], result.find(ALPHA, None, result.panel, "nominal", group=group))
        for row in tags[:_CHART_ROWS]
        for group in [tag_group(row["tag"])]
    ]
    shown = f"The {_CHART_ROWS} lowest are shown. " if len(tags) > _CHART_ROWS else ""
    return Chart(
        "tags",
        "On which tags do the raters agree?",
        f"{' '.join(_weakest(tags))} {shown}Lines are {confidence(result)} intervals.".strip(),
        Forest(rows, "alpha"),
    )

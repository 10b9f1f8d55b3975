"""A study's findings on position bias, and on bias by a column."""

from collections.abc import Iterator, Sequence

from reliability.commands.study.preferences import BALANCED, ORDERS_AVERAGED
from reliability.commands.study.report.view import StudyView
from reliability.commands.study.result import BiasRow, OrderRow, StudyFindings
from reliability.core.errors import listing, plural, quote
from reliability.evaluation.report import words
from reliability.evaluation.report.common import as_range, confidence
from reliability.pipeline.figures import REFERENCE, Figure
from reliability.render.charts.kinds import Forest, Range
from reliability.render.document import Block, Chart, Section, TextTable

_CHART_ROWS = 40
# From the weightiest finding to the lightest.
_OUTCOMES = {
    "found": "found",
    "unclear": "unclear",
    "slight": "slight",
    "not_found": "not found",
    "untested": "not tested",
}


def qualifiers(view: StudyView) -> Iterator[str]:
    """What the first line says of the pick, or of the judge that came closest."""
    result = view.result
    if not (result.orders or result.bias):
        return
    judge = view.judges[0]
    who = "it" if result.pick else judge
    for order in (row for row in result.orders if row["rater"] == judge):
        if order["outcome"] == "found":
            yield f"{who} favours the answer shown {order['favours']}"
        elif order["outcome"] == "untested":
            yield "position bias not tested"
    for outcome, phrase in (
        ("found", f"{who} is biased by"),
        ("unclear", f"{who} may be biased by"),
        ("untested", "bias not tested by"),
    ):
        if columns := [r["column"] for r in _weightiest(result, judge) if r["outcome"] == outcome]:
            yield f"{phrase} {listing(columns, 3)}"


def paragraphs(view: StudyView, judge: str) -> Iterator[str]:
    """The opening's paragraphs on one judge."""
    result = view.result
    for order in (row for row in result.orders if row["rater"] == judge):
        yield "Order: " + " ".join(_order_sentences(result, order))
    for row in _weightiest(result, judge):
        yield "Bias: " + " ".join(_bias_sentences(result, row))


def bias_steps(result: StudyFindings, judge: str) -> Iterator[str]:
    """What must be done before the pick is used."""
    order = next((row["outcome"] for row in result.orders if row["rater"] == judge), None)
    rows = _weightiest(result, judge)
    if columns := [row["column"] for row in rows if row["outcome"] == "found"]:
        yield f"do not use {judge} alone to compare answers that differ in {listing(columns, 3)}."
    elif any(row["outcome"] == "unclear" for row in rows):
        yield "have a second human label the same items, to tell bias from noise."
    elif order in ("found", "untested"):
        yield f"ask {judge} about every pair in both orders."


def _weightiest(result: StudyFindings, judge: str) -> list[BiasRow]:
    """For each column, the judge's weightiest finding."""
    rows = [row for row in result.bias if row["judge"] == judge]
    return [
        min(
            (row for row in rows if row["column"] == column),
            key=lambda row: (list(_OUTCOMES).index(row["outcome"]), row["p_adjusted"] or 0),
        )
        for column in dict.fromkeys(row["column"] for row in rows)
    ]


def _order_sentences(result: StudyFindings, row: OrderRow) -> Iterator[str]:
    judge = row["rater"]
    rate = result.find("first_position_rate", judge)
    balanced = result.find("first_position_rate", judge, variant=BALANCED)
    assert rate is not None and balanced is not None
    if rate.estimate is None:
        yield f"{judge} never preferred either answer."
        return
    yield f"{judge} picked the answer shown first {words.percent(rate.estimate)} of the time."
    if row["outcome"] == "untested":
        yield f"That is no test of bias, as {balanced.undefined or 'the pairs are too few'}."
    else:
        lead = "Its true rate is"
        if words.percent(balanced.estimate) != words.percent(rate.estimate):
            lead = f"With the orders in balance that is {words.percent(balanced.estimate)},"
        yield f"{lead} likely {words.span(balanced, share=True)}; a fair judge's is 50%."
    if row["outcome"] == "slight":
        yield "That lean is real, but slight."
    if row["outcome"] == "not_found" and row["detectable"] is not None:
        yield f"A lean of {100 * row['detectable']:.0f} points would probably have been found."
    if row["contradictions"]:
        yield (
            f"Its verdict changed with the order on {row['contradictions']:,} of "
            f"{plural(row['both_orders'], 'pair')}."
        )
        if any(note.code == ORDERS_AVERAGED for note in result.remarks):
            yield "Its kappa and its gap are the means over the two orders."
        else:
            yield "Each such pair counts as a tie, a miss unless the reference is a tie too."


def _bias_sentences(result: StudyFindings, row: BiasRow) -> Iterator[str]:
    judge, column, effect = row["judge"], row["column"], row["effect"]
    others = [r for r in result.bias if (r["judge"], r["column"]) == (judge, column)]
    if effect is None or row["low"] is None or row["high"] is None:
        why = _figure(result, row).undefined or "the items are too few"
        yield f"{judge} was not tested by {column}, as {why}."
        return
    if row["outcome"] == "not_found":
        limit = _amount(row, max(other["detectable"] or 0 for other in others))
        between = "its upper and lower half" if row["category"] is None else "its values"
        yield f"{judge}'s errors are not shown to move with {column}."
        yield f"A difference of {limit} between {between} would probably have been found."
        yield "A smaller one could have been missed."
    else:
        where = f"in the upper half of {column} than in the lower"
        if row["category"] is not None:
            where = f"where {column} is {quote(row['category'])} than elsewhere"
        size = _amount(row, abs(effect))
        does = f"scores {size} {'higher' if effect > 0 else 'lower'}"
        if row["label"] is not None:
            does = f"says {quote(row['label'])} {size} {'more' if effect > 0 else 'less'} often"
        low, high = sorted(abs(limit) for limit in (row["low"], row["high"]))
        yield (
            f"on items that the reference rates alike, {judge} {does} {where} (likely "
            f"{_number(row, low)} to {_number(row, high)})."
        )
        if row["outcome"] == "slight":
            yield "That is real, but slight."
        elif row["outcome"] == "unclear":
            yield "With one human to an item, that human's own slips could explain it."
    if row["left_out"]:
        yield f"That leaves out {plural(row['left_out'], 'item')} with no value or usable answer."
    if left := [str(other["category"]) for other in others if other["outcome"] == "untested"]:
        yield f"Not tested: {listing(left, 4)}."


def _figure(result: StudyFindings, row: BiasRow) -> Figure:
    figure = result.find("bias_effect", row["judge"], REFERENCE, _part(row))
    assert figure is not None
    return figure


def _part(row: BiasRow) -> str:
    return row["column"] + ("" if row["category"] is None else f"={row['category']}")


def _number(row: BiasRow, value: float) -> str:
    return f"{value:.3g}" if row["label"] is None else f"{100 * value:.0f}"


def _amount(row: BiasRow, value: float) -> str:
    return f"{_number(row, value)} {'' if row['label'] is None else 'percentage '}points"


def sections(view: StudyView) -> list[Section]:
    place = {judge: i for i, judge in enumerate(view.judges)}
    orders = sorted(view.result.orders, key=lambda row: place.get(row["rater"], len(place)))
    bias = sorted(view.result.bias, key=lambda row: place[row["judge"]])
    return [
        Section("The order of the two answers", [*_orders(view.result, orders)] if orders else []),
        Section("Bias", [*_bias(view.result, bias)] if bias else []),
    ]


def _orders(result: StudyFindings, rows: Sequence[OrderRow]) -> Iterator[Block]:
    def share(statistic: str, row: OrderRow, versus: str | None = None) -> str:
        figure = result.find(statistic, row["rater"], versus)
        return words.NONE if figure is None or figure.undefined else words.ranged(figure, True)

    if tested := [row for row in rows if row["outcome"] != "untested"][:_CHART_ROWS]:
        leaning = [row["rater"] for row in rows if row["outcome"] == "found"]
        ranges = [
            as_range(
                row["rater"],
                result.find("first_position_rate", row["rater"], variant=BALANCED),
                strong=row["outcome"] == "found",
                bar=0.5,
            )
            for row in tested
        ]
        yield Chart(
            "positions",
            "Does the answer shown first win more often?",
            f"With the orders in balance, and {confidence(result)} intervals. Favouring a "
            f"position: {listing(leaning, 6) or 'nobody'}.",
            Forest(ranges, "picks the answer shown first", "no lean", share=True),
        )
    yield TextTable(
        [
            "rater",
            "picks the first",
            "lean",
            "same in both orders",
            "right in both",
            "right in one",
        ],
        [
            [
                row["rater"],
                share("first_position_rate", row),
                str(row["favours"]) if row["outcome"] == "found" else _OUTCOMES[row["outcome"]],
                share("order_consistency", row),
                share("both_orders_accuracy", row, REFERENCE),
                share("single_order_accuracy", row, REFERENCE),
            ]
            for row in rows
        ],
        "Right means matching the reference; right in one is the mean over the orders. A tie picks "
        "neither answer. In every other table, a verdict that changes with the order is a tie.",
    ).without_empty_columns()


def _bias(result: StudyFindings, rows: Sequence[BiasRow]) -> Iterator[Block]:
    label = rows[0]["label"]
    unit = "the score" if label is None else f"the share of {quote(label)}"
    if tested := [row for row in rows if row["outcome"] != "untested"][:_CHART_ROWS]:
        found = [f"{r['judge']} by {_part(r)}" for r in rows if r["outcome"] == "found"]
        ranges = [
            Range(
                f"{r['judge']}: {_part(r)}",
                r["effect"],
                r["low"],
                r["high"],
                r["outcome"] == "found",
            )
            for r in tested
        ]
        yield Chart(
            "bias",
            "Does a judge treat equal items differently?",
            f"With {confidence(result)} intervals. Bias found: {listing(found, 6) or 'none'}.",
            Forest(ranges, f"difference in {unit}", share=label is not None, zero="no bias"),
        )
    yield TextTable(
        ["judge", "by", "effect", "adjusted p", "bias", "could find", "items"],
        [
            [
                row["judge"],
                _part(row),
                words.ranged(_figure(result, row), share=label is not None, sign=True),
                words.p_value(row["p_adjusted"]),
                _OUTCOMES[row["outcome"]],
                words.NONE if row["detectable"] is None else _number(row, row["detectable"]),
                words.count(row["items"]),
            ]
            for row in rows
        ],
        f"The effect is the difference in {unit} on items that the reference rates alike: a "
        "number's upper half less its lower, or a category less the rest. Could find is the effect "
        "that had an 80% chance to be found. Blanks and unusable answers are left out.",
        left=(0, 1),
    )

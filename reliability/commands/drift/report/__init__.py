"""The report of a drift check."""

from collections.abc import Iterator, Sequence

from reliability.commands.drift.report.answer import (
    answer,
    deciding_change,
    finding,
    headline,
    kappa,
    outcome,
)
from reliability.commands.drift.result import DriftFindings, DriftRow, GroupChangeRow
from reliability.commands.drift.verdicts import EXIT_STATUS
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.report import words
from reliability.evaluation.report.closing import closing, interval_method
from reliability.evaluation.report.common import (
    as_range,
    interval_note,
    undefined_figures,
    weights_variant,
)
from reliability.evaluation.report.listings import IN_JSON, rows_of
from reliability.evaluation.report.words import point, ranged
from reliability.pipeline.figures import HUMANS, REFERENCE
from reliability.render.charts.kinds import Forest
from reliability.render.document import (
    Block,
    Chart,
    Document,
    Listing,
    ListingColumn,
    ListingRows,
    Section,
    TextTable,
)

_RATES = {
    "percent_agreement": "agreement",
    "false_pass_rate": "false-pass rate",
    "false_fail_rate": "false-fail rate",
    "pass_rate": "the judge's pass rate",
}
_BESIDE_HUMANS = ("human_gap", "signal_ratio")
_ROWS = 40


def build(result: DriftFindings) -> Document:
    verdicts = sorted(
        result.verdicts,
        key=lambda row: (list(EXIT_STATUS).index(row["verdict"]), not row["improved"]),
    )
    margin, lead = result.protocol["settings"]["margin"], verdicts[0]
    first_line, sentences = headline(verdicts), [*answer(result, lead, margin)]
    rows = [as_range(row["judge"], deciding_change(result, row), True, -margin) for row in verdicts]
    groups = [row for row in result.groups if row["judge"] == lead["judge"]]
    rows += [
        as_range(row["group"], deciding_change(result, row, row["group"]), False, -margin)
        for row in groups
    ]
    chart = Chart(
        "drift",
        "Has kappa fallen by more than the margin?",
        f"The {_heading([*verdicts, *groups])}, with its interval. {first_line}.",
        Forest(rows[:_ROWS], "change in kappa", "the largest fall allowed", zero="no change"),
    )
    methods = (
        f"We compared {result.protocol['old']} with {result.protocol['new']}, pairing shared items "
        "and reweighting the new ones to the old mix of reference labels. A judge was stable if "
        f"the interval of its change in kappa lay above {-margin:g}, and regressed if kappa fell "
        f"by more than {margin:g} with the interval below 0. Error rates and groups were held to "
        "the same margin, with Holm's correction. Where the mix had changed, we used gold labels, "
        "the shared items or the human gap, or else drew no conclusion. "
        f"{finding(result, lead, margin)} {interval_method(result)}"
    )
    sections = [
        Section("Verdicts", [chart, *([_verdicts(result, verdicts)] if len(verdicts) > 1 else [])]),
        *(
            Section(
                f"Old and new: {row['judge']}",
                [_changes(result, row["judge"])],
                "all" if row is lead else "report",
            )
            for row in verdicts
        ),
        Section(f"By group: {lead['judge']}", [*_groups(result, groups)]),
        Section("Answers that flipped", [*_flips(result)], "terminal"),
        Section("Answers that flipped", [flip_listing(result)], "report"),
        undefined_figures(
            f for f in result.figure_table if f.statistic == "kappa_change_from_judge"
        ),
        *closing(result, methods),
    ]
    return Document("Judge drift", first_line, sentences, result.caveats, sections)


def _heading(rows: Sequence[DriftRow | GroupChangeRow]) -> str:
    """What the deciding changes of these rows are."""
    names = {"human_gap": "in the human gap", "shared_items": "on the shared items"}
    kinds = dict.fromkeys(names.get(row["basis"] or "", "at the old mix") for row in rows)
    return f"change {' or '.join(kinds)}"


def _verdicts(result: DriftFindings, verdicts: list[DriftRow]) -> TextTable:
    rows = [
        [
            row["judge"],
            outcome(row),
            *(point(kappa(result, f"{side}_kappa", row["judge"])) for side in ("old", "new")),
            ranged(deciding_change(result, row), sign=True),
            words.count(row["flipped"]),
        ]
        for row in verdicts
    ]
    return TextTable(
        ["judge", "verdict", "old kappa", "new kappa", _heading(verdicts), "answers flipped"],
        rows,
        left=(0, 1),
    )


def _changes(result: DriftFindings, judge: str) -> TextTable:
    scale = result.protocol["scale"]
    shown = [
        ("kappa", "kappa", weights_variant(result)),
        ("mean score less the reference's", "mean_bias", None),
        ("human gap", "human_gap", weights_variant(result)),
        ("signal ratio", "signal_ratio", weights_variant(result)),
        *((name, key, None) for key, name in _RATES.items()),
    ]
    classes = (f.variant for f in result.figure_table if f.statistic == "old_reference_share")
    labels = [scale["positive"]] if scale["positive"] else (scale["labels"] or [])[:12]
    if result.find("old_mean_bias", judge, REFERENCE):  # scores may come in bands
        labels = (
            [scale["positive"]] if scale["positive"] else [*dict.fromkeys(map(str, classes))][:12]
        )
    shown += [(f'miss rate on "{label}"', "miss_rate", class_variant(label)) for label in labels]
    shown += [
        (f'the reference\'s share of "{label}"', "reference_share", class_variant(label))
        for label in labels
    ]
    rows = []
    for name, key, variant in shown:
        versus = HUMANS if key in _BESIDE_HUMANS else REFERENCE
        old, new, change = (
            result.find(statistic, judge, versus, variant)
            for statistic in (f"old_{key}", f"new_{key}", f"{key}_change")
        )
        if old and new and (old.n or new.n):
            share = key not in ("kappa", "mean_bias", *_BESIDE_HUMANS)
            rows.append(
                [name, point(old, share), point(new, share), ranged(change, share, sign=True)]
            )
    return TextTable(["figure", "old", "new", "change"], rows, interval_note(result))


def _groups(result: DriftFindings, groups: list[GroupChangeRow]) -> Iterator[Block]:
    rows = [
        [
            row["group"],
            *(
                point(kappa(result, f"{side}_kappa", row["judge"], row["group"]))
                for side in ("old", "new")
            ),
            ranged(deciding_change(result, row, row["group"]), sign=True),
            words.yes_no(row["moved"]),
            words.yes_no(row["regressed"]),
        ]
        for row in sorted(groups, key=lambda row: row["p_adjusted"])[:_ROWS]
    ]
    if rows:
        note = (
            "Moved and regressed allow for the number of groups tested (Holm). "
            + words.more_rows(len(groups), _ROWS, "groups")
        )
        yield TextTable(
            ["group", "old kappa", "new kappa", _heading(groups), "moved", "regressed"],
            rows,
            note.strip(),
        )


def _flips(result: DriftFindings) -> Iterator[Block]:
    flips = result.flip_summary
    rows = [
        [
            f["item"],
            f["judge"],
            f["old"] or "(invalid)",
            f["new"] or "(invalid)",
            " or ".join(f["reference"]) or words.NONE,
        ]
        for f in flips.first
    ]
    if rows:
        note = words.more_rows(flips.total, len(rows), "flips")
        yield TextTable(
            ["item", "judge", "old", "new", "reference"], rows, note, range(5)
        ).without_empty_columns()


def flip_listing(result: DriftFindings) -> Listing:
    def load() -> ListingRows:
        flips = sorted(result.flips, key=lambda flip: flip["effect"] != "worse")
        groups = flips[0].get("groups", {}) if flips else {}
        names = ("judge", *groups, "old", "new", "reference", "effect")
        cells = (
            [
                flip["item"],
                flip["judge"],
                *flip.get("groups", {}).values(),
                flip["old"] or "(invalid)",
                flip["new"] or "(invalid)",
                " or ".join(flip["reference"]) or None,
                flip["effect"],
            ]
            for flip in flips
        )
        columns = [ListingColumn("item"), *(ListingColumn(name, "category") for name in names)]
        return rows_of(columns, cells, len(flips))

    return Listing(
        "flips",
        load,
        export=IN_JSON,
        note="Those that got worse come first.",
        empty="No judge changed its answer on an item that both versions answered.",
    )

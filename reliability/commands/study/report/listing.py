"""Every judge's disagreements, as one table."""

from collections.abc import Sequence

from reliability.commands.study.result import DisagreementRow, StudyFindings
from reliability.evaluation.report import words
from reliability.evaluation.report.listings import IN_JSON, rows_of
from reliability.pipeline.findings import SHEET
from reliability.render.document import Cell, Listing, ListingColumn, ListingRows


def disagreement_listing(result: StudyFindings, judges: Sequence[str]) -> Listing:
    """The rows come in the order of `judges`."""

    def load() -> ListingRows:
        place = {judge: i for i, judge in enumerate(judges)}
        entries = sorted(result.disagreements, key=lambda entry: place[entry["judge"]])
        groups = entries[0].get("groups", {}) if entries else {}
        columns = [
            ListingColumn("item"),
            ListingColumn("judge", "category"),
            *(ListingColumn(name, "category") for name in groups),
            ListingColumn("error", "category"),
            ListingColumn("said", "category"),
            ListingColumn("reference", "category"),
            ListingColumn("human votes"),
            ListingColumn("unanimous", "category", detail=True),
            ListingColumn("text", "prose"),
        ]
        return rows_of(columns, (_row(result, entry) for entry in entries), len(entries))

    return Listing(
        "disagreements",
        load,
        export=IN_JSON,
        note="A row per item and judge. Within a judge, items with unanimous humans come first.",
        empty="No judge differs from the reference on any item that it was scored on."
        if SHEET in result.exports
        else "The labels were read as counts, so there are no items to list.",
    )


def _row(result: StudyFindings, entry: DisagreementRow) -> list[Cell]:
    return [
        entry["item"],
        entry["judge"],
        *entry.get("groups", {}).values(),
        _direction(result, entry),
        entry["label"] or f"({entry['status']})",
        " or ".join(entry["reference"]),
        words.counts(entry["votes"]) or None,
        words.yes_no(entry["unanimous"]) if entry["votes"] else None,
        entry.get("text"),
    ]


def _direction(result: StudyFindings, entry: DisagreementRow) -> str:
    scale, label = result.protocol["scale"], entry["label"]
    if label is None:
        return "no usable answer"
    if label == scale["positive"]:
        return "false pass"
    if entry["reference"] == [scale["positive"]]:
        return "false fail"
    if scale["level"] == "nominal":
        return "another label"
    position = scale["labels"].index if scale["labels"] else float
    above = [position(label) > position(other) for other in entry["reference"]]
    return "too high" if all(above) else "between the tied labels" if any(above) else "too low"

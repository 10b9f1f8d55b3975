"""Every answer that flipped, as one table."""

from reliability.commands.drift.result import DriftResult
from reliability.evaluation.report.listings import IN_JSON, rows_of
from reliability.render.document import Column, Listing, Rows


def flip_listing(result: DriftResult) -> Listing:
    def load() -> Rows:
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
        columns = [Column("item"), *(Column(name, "category") for name in names)]
        return rows_of(columns, cells, len(flips))

    return Listing(
        "flips",
        load,
        export=IN_JSON,
        note="Those that got worse come first.",
        empty="No judge changed its answer on an item that both versions answered.",
    )

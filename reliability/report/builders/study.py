"""The report of a study."""

from reliability.analyses.findings import Findings
from reliability.report import words
from reliability.report.builders import study_tables as tables
from reliability.report.builders.common import label_account, undefined_figures
from reliability.report.builders.study_answer import answer, headline
from reliability.report.builders.study_view import StudyView
from reliability.report.document import Document, Section


def build(found: Findings) -> Document:
    view, reference = StudyView(found), found.protocol["reference"]
    lead = view.judges[0]
    own = [entry for entry in found["disagreements"] if entry["judge"] == lead]
    unreferenced = words.count(found.protocol["items"] - reference["items"])
    account = ["reference", reference["kind"], words.count(reference["items"]), unreferenced]
    sections = [
        Section("Judges against the reference", [tables.judges(view), tables.errors(view)]),
        Section("The humans", [*tables.humans(view)]),
        Section("Each definition of the floor", [*tables.floors(view)]),
        Section("Per response (all items must pass)", [*tables.responses(found)]),
        Section("By group", [*tables.groups(view)]),
        Section("Where each judge is weakest", [tables.weakest(view)]),
        Section("If unusable answers were treated the other way", [*tables.other_policies(view)]),
        label_account(found, [[*account, words.NONE, words.counts(reference["counts"])]]),
        undefined_figures(f for f in found.figures if view.tabulated(f)),
        Section(f"Disagreements to review: {lead}", [*tables.disagreements(own, 5, 60)]),
        Section("Cross-check", [*tables.cross_check(found)]),
    ]
    return Document("Judge study", headline(found), answer(found), found.caveats, sections)

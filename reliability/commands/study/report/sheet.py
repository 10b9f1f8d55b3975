"""The report of a study on a coding sheet: each judge and human on each variable."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reliability.commands.study.report import build as build_pooled
from reliability.commands.study.report.answer import headline
from reliability.commands.study.result import JudgeOnVariable, StudiedVariable, StudyFindings
from reliability.core.errors import listing, plural
from reliability.evaluation.report import words
from reliability.evaluation.report.common import interval_method, interval_note, meaning
from reliability.evaluation.report.variables import drill_down, is_pooled, last_sections, named
from reliability.pipeline.findings import INCONCLUSIVE
from reliability.render.document import VARIABLES, Block, Bullets, Document, Section, TextTable

_ROWS, _HUMANS = 200, 10


def build(result: StudyFindings) -> Document:
    rows = result.variables or []
    lead = result.pick or _closest(result, rows)
    sections = [
        Section(VARIABLES, [_judges(result, rows, lead)]),
        Section(f"Where {lead} is not admitted", [*_reasons(rows, lead)]),
        Section("Each human on each variable", [*_humans(rows)]),
    ]
    first = _headline(result, rows, lead)
    answer = [*_per_variable(result, rows, lead)]
    if not is_pooled(result):
        answer += [_next_step(result, rows, lead)]
        sections += last_sections(result, None, _methods(result, rows))
        return Document("Judge study", first, answer, result.caveats, sections)
    pooled = build_pooled(result)
    *opening, next_step = pooled.answer
    if _held_back(rows) or (result.pick is None and _admitted_on(rows, lead)):
        next_step = _next_step(result, rows, lead)
    answer += [f"With the variables pooled: {opening[0]}", *opening[1:], next_step]
    return replace(pooled, headline=first, answer=answer, sections=[*sections, *pooled.sections])


def _on(row: StudiedVariable, judge: str) -> JudgeOnVariable:
    return next(entry for entry in row["judges"] if entry["rater"] == judge)


def _admitted_on(rows: Sequence[StudiedVariable], judge: str, admitted: bool = True) -> list[str]:
    return [row["variable"] for row in rows if _on(row, judge)["admitted"] == admitted]


def _held_back(rows: Sequence[StudiedVariable]) -> list[str]:
    return [row["variable"] for row in rows if row["pick_holds"] is False]


def _closest(result: StudyFindings, rows: Sequence[StudiedVariable]) -> str:
    def merit(judge: str) -> tuple[int, float]:
        return len(_admitted_on(rows, judge)), min(_on(r, judge)["kappa"] or 0 for r in rows)

    return max((verdict["judge"] for verdict in result.verdicts), key=merit)


def _headline(result: StudyFindings, rows: Sequence[StudiedVariable], lead: str) -> str:
    failed = _admitted_on(rows, lead, admitted=False)
    if result.pick is None and not is_pooled(result):
        why = "the evidence is inconclusive" if result.exit_status == INCONCLUSIVE else None
        why = why or "no judge is admitted on every variable"
        return headline(result, f"{lead} is not admitted on {named(failed)}", why_none=why)
    failed = [name for name in _held_back(rows) if name in failed]
    more = [f"not admitted on {named(failed)}"] if failed else []
    if doubtful := [name for name in _held_back(rows) if name not in failed]:
        more.append(f"in doubt on {named(doubtful)}")
    return headline(result, *more)


def _per_variable(
    result: StudyFindings, rows: Sequence[StudiedVariable], lead: str
) -> Iterator[str]:
    admitted, failed = _admitted_on(rows, lead), _admitted_on(rows, lead, admitted=False)
    total = plural(len(rows), "variable")
    text = f"{lead} is admitted on {len(admitted):,} of {total}, each studied by itself"
    yield text + (f": {listing(admitted)}." if admitted and failed else ".")
    picks = [
        f"{row['pick']} for {row['variable']}"
        for row in rows
        if row["variable"] in failed and row["pick"]
    ]
    if picks:
        yield f"Another judge is admitted where it is not: {listing(picks)}."
    if is_pooled(result):
        if result.pick and (unsettled := [n for n in failed if n not in _held_back(rows)]):
            yield f"It is not shown to fall short on {listing(unsettled)}, so the pick stands."
        return
    yield f"{meaning('Kappa')} The human floor is the humans' own kappa."
    if len(scores := result.decision["scores"]) > 1:
        yield (
            f"Of the {len(scores)} judges that are admitted on every variable, it is the best on "
            f"most ({scores[lead]:g}). A tie goes to the judge whose lowest kappa is highest."
        )
    for verdict in result.verdicts:
        if verdict["judge"] == result.pick:
            yield f"{str(verdict['standing']).capitalize()}: {verdict['standing_reason']}."


def _next_step(result: StudyFindings, rows: Sequence[StudiedVariable], lead: str) -> str:
    if failed := _held_back(rows) or _admitted_on(rows, lead, admitted=False):
        step = f"do not rely on {lead} for {named(failed)}, and read why below"
    elif result.standing == "confirmed":
        step = f"use {lead} on items like these, and check it again when it changes"
    else:
        step = f"have the humans label more items, before relying on {lead}"
    return f"Next: {step}. {drill_down(result)}"


def _judges(result: StudyFindings, rows: Sequence[StudiedVariable], lead: str) -> TextTable:
    pairs = [(row, entry) for row in rows for entry in row["judges"]]
    pairs.sort(key=lambda pair: (pair[1]["rater"] != lead, pair[1]["rater"], pair[1]["admitted"]))
    cells = [
        [
            row["variable"],
            entry["rater"],
            words.interval(entry["kappa"], entry["low"], entry["high"]),
            words.number(row["floor"]),
            entry["standing"] or "not admitted",
            words.count(row["n"]),
            row["level"],
        ]
        for row, entry in pairs[:_ROWS]
    ]
    note = f"{interval_note(result)} {words.more_rows(len(pairs), _ROWS, 'rows')}"
    header = ["variable", "judge", "kappa", "human floor", "verdict", "items", "level"]
    return TextTable(header, cells, note.strip(), left=(0, 1, 4, 6))


def _reasons(rows: Sequence[StudiedVariable], judge: str) -> Iterator[Block]:
    verdicts = ((row["variable"], _on(row, judge)) for row in rows)
    if lines := [
        f"{name}: {entry['reason']}." for name, entry in verdicts if not entry["admitted"]
    ]:
        yield Bullets(lines)


def _humans(rows: Sequence[StudiedVariable]) -> Iterator[Block]:
    scored = (
        entry["rater"] for row in rows for entry in row["humans"] if entry["kappa"] is not None
    )
    names = list(dict.fromkeys(scored))
    cells = []
    for row in rows:
        shown = {
            entry["rater"]: words.number(entry["kappa"], 2)
            + (" !" if entry["rater"] in row["suspect_humans"] else "")
            for entry in row["humans"]
        }
        cells.append([row["variable"], *(shown.get(name, words.NONE) for name in names[:_HUMANS])])
    if names:
        note = "Each human's kappa, as it counts in the floor. ! marks a suspect. "
        note += words.more_rows(len(names), _HUMANS, "humans")
        yield TextTable(["variable", *names[:_HUMANS]], cells, note.strip())


def _methods(result: StudyFindings, rows: Sequence[StudiedVariable]) -> str:
    return (
        f"We scored {plural(len(result.verdicts), 'judge')} with Cohen's kappa on each of "
        f"{plural(len(rows), 'variable')} separately, each on its own scale and against its own "
        f"reference. A judge had to pass the gate ({result.protocol['settings']['gate']}) on every "
        f"variable. {interval_method(result)}"
    )

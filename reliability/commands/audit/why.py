"""Why each annotator is flagged, or is not."""

from collections.abc import Iterator

from reliability.commands.audit.durations import Pace
from reliability.commands.audit.findings import Findings
from reliability.commands.audit.flags import CONSTANT_SHARE, REASONS
from reliability.commands.audit.screening import Pool
from reliability.commands.audit.signals import Signals
from reliability.commands.audit.verdicts import Excuse
from reliability.core.errors import listing, plural, quote

_EXCUSES: dict[Excuse, str] = {
    "luck": "with {labels} in a pool of this size, that could be luck",
    "gold": "they beat the others on gold",
    "colleague": "that rests on one colleague who is in doubt too",
    "no_gold": "without gold nothing shows that the consensus is right there",
}


def why(pool: Pool, findings: Findings, rater: int, *, labels: int, pace: Pace | None) -> str:
    """A few sentences: the ground for the annotator's status, and then any other evidence."""
    name = pool.ratings.raters[rater]
    sentences = [*_grounds(pool, findings, rater, labels)]
    for number, camp in enumerate(findings.camps, 1):
        if camp[rater]:
            sentences.append(f"Compared only with camp {number}.")
    for alike in findings.alike:
        if name in alike["raters"]:
            others = listing((other for other in alike["raters"] if other != name), 3)
            sentences.append(
                f"Answers nearly as {others} did: one account, copying, or all of them right."
            )
    if pace is not None and pace.fast:
        sentences.append(f"Takes {pace.relative:.0%} of the others' time on the same items.")
    return " ".join(sentences)


def _grounds(pool: Pool, findings: Findings, rater: int, labels: int) -> Iterator[str]:
    name, screening = pool.ratings.raters[rater], findings.screening
    flags = [flag for flag in findings.flags if flag["rater"] == name]
    if flags:
        yield from (f"{flag['reason'].capitalize()}: {flag['evidence']}." for flag in flags)
    elif labels < pool.min_labels:
        yield f"Gave {plural(labels, 'label')}, and a test needs {pool.min_labels}."
    elif rater not in screening.compared and rater not in screening.gold:
        yield (
            f"Gave {plural(labels, 'label')}, but a test needs {pool.min_labels} on items that "
            "others labelled too, and a clear majority of those others on half that many."
        )
    elif findings.at_chance:
        yield "The whole pool agrees no better than chance, so it is no yardstick for anyone."
    elif spared := findings.spared.get(rater):
        excuse = _EXCUSES[spared.excuse].format(labels=plural(labels, "label"))
        candidate = spared.candidate
        yield f'Not flagged as "{REASONS[candidate.reason]}": {candidate.evidence}. But {excuse}.'
        if candidate.reason != "constant" and (signals := screening.compared.get(rater)):
            yield from _sameness(pool, signals)
    else:
        yield "No difference from the others is large enough for a flag."
        if signals := screening.compared.get(rater):
            yield from _measured(pool, signals)
        if gold := screening.gold.get(rater):
            yield f"Right on {gold.annotator:.0%} of gold items; the others, on {gold.other:.0%}."


def _measured(pool: Pool, signals: Signals) -> Iterator[str]:
    if signals.skill.known:
        yield f"Skill {signals.skill.value:z.2f} (0 is guessing, 1 is always with the others)."
    yield from _sameness(pool, signals)


def _sameness(pool: Pool, signals: Signals) -> Iterator[str]:
    if (constant := signals.constant).annotator >= CONSTANT_SHARE:
        label = quote(pool.ratings.scale.labels[constant.codes[0]])
        yield (
            f"Gave {label} to {constant.annotator:.0%} of items, but the others gave it to "
            f"{constant.other:.0%} of the same items."
        )

"""What must be read with an audit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reliability.commands.audit.conclusions import Conclusions
from reliability.commands.audit.durations import Pace
from reliability.commands.audit.flags import DRIFT
from reliability.commands.audit.result import PoolSummary
from reliability.commands.audit.screening import Pool, Screening
from reliability.core.errors import listing, plural
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.evaluation.agreement import SINGLE_LABELS
from reliability.evaluation.consistency import ConsistencyRow

NEAR_IDENTICAL = NoteKind("near_identical", "Some annotators give nearly the same answers.")
FAR_FASTER = NoteKind("far_faster", "Some annotators are far faster than the rest.")
DISPUTED_PAIRS = NoteKind("disputed_pairs", "Two annotators differ, and either may be wrong.")
ONE_CLASS_QUEUE = NoteKind("one_class_queue", "An annotator's items nearly all have one label.")
ISLANDS_NOTE = NoteKind("islands", "Parts of the pool share no items.")
NO_THIRD_LABEL = NoteKind("no_third_label", "No item has three labels.")
FEW_ANNOTATORS = NoteKind("few_annotators", "Under three annotators have enough labels.")
FIRST_ANSWER_STANDS = NoteKind("first_answer_stands", "Repeats count only for consistency.")
ALPHA_WITHOUT_SKIPPED = NoteKind(
    "alpha_without_skipped", "Not every annotator was left out in turn."
)
SCORES_IN_BANDS = NoteKind("scores_in_bands", "Continuous scores were cut into bands.")
POOL_DECLINES = NoteKind("pool_declines", "Most annotators agree less in their later half.")

# A queue of one class: the others' share of one label, and how far it is above the pool's.
_QUEUE, _QUEUE_EXCESS, _QUEUE_ITEMS = 0.8, 0.2, 100


def finding_caveats(pool: Pool, findings: Conclusions, paces: Mapping[int, Pace]) -> Iterator[Note]:
    screening, names = findings.screening, pool.ratings.raters
    for alike in findings.alike:
        yield Note(
            NEAR_IDENTICAL,
            f"{listing(alike['raters'], 6)} give near-identical answers: {alike['agreement']:.0%} "
            f"the same, on {plural(alike['items'], 'shared item')} or more. That may be one "
            "account, copying, or all of them being right. Gold would tell whether they are right.",
        )
    if fast := [
        f"{names[i]} ({pace.relative:.0%})" for i, pace in sorted(paces.items()) if pace.fast
    ]:
        yield Note(
            FAR_FASTER,
            f"Far faster than the others on the same items, by share of their time: "
            f"{listing(fast, 8)}. Speed alone flags nobody, since experts are fast too.",
        )
    if disputes := findings.disputes:
        yield Note(
            DISPUTED_PAIRS,
            "These pairs differ enough for a flag, but nothing shows which of the two is wrong: "
            f"{listing(f'{a} and {b}' for a, b in disputes)}. Have a third annotator label "
            "some of their items.",
        )
    if timed := [signals.decline for signals in screening.compared.values() if signals.decline.n]:
        late, early, se = np.median(
            [(decline.annotator, decline.other, decline.se) for decline in timed], axis=0
        )
        if early - late >= max(DRIFT, 2 * se):
            yield Note(
                POOL_DECLINES,
                f"Most annotators agree less in their later half: typically {late:.0%}, down from "
                f"{early:.0%}. "
                "The items, the instructions or an annotator may have changed.",
            )
    yield from _queue_caveats(pool, screening)


def _queue_caveats(pool: Pool, screening: Screening) -> Iterator[Note]:
    """Dawid-Skene takes annotators who share items to have drawn the same mix of them."""
    usual = pool.votes.sum(axis=0) / pool.votes.sum()
    volume = np.bincount(pool.labels.rater)
    queued = [
        pool.ratings.raters[rater]
        for rater, signals in screening.compared.items()
        if volume[rater] >= _QUEUE_ITEMS
        and signals.constant.other >= max(_QUEUE, usual[signals.constant.codes[0]] + _QUEUE_EXCESS)
    ]
    if queued:
        yield Note(
            ONE_CLASS_QUEUE,
            f"The items of {listing(queued, 4)} nearly all have one label, unlike the pool's. That "
            "shows little of their skill, and there the majority is safer than the consensus.",
        )


def design_caveats(pool: Pool, summary: PoolSummary, screening: Screening) -> Iterator[Note]:
    sizes, parts = summary["labels_per_item"], pool.islands
    if len(parts) > 1:
        yield Note(
            ISLANDS_NOTE,
            f"The annotators form {len(parts):,} islands that share no items (sizes "
            f"{listing(map(len, parts), 6)}; the smallest holds {listing(parts[-1], 3)}). Nothing "
            "shows whether they use the labels alike. Give them some items in common.",
        )
    if once := sizes.get("1"):
        yield Note(
            SINGLE_LABELS,
            f"Of {summary['items']:,} items, {once:,} have one label, which nobody can check.",
        )
    if max(map(int, sizes)) < 3:
        yield Note(
            NO_THIRD_LABEL,
            "No item has three labels, so hard items cannot be told from a weak annotator. Check "
            "what a flagged annotator was given.",
        )
    if 0 < len(screening.compared) < 3:
        yield Note(
            FEW_ANNOTATORS,
            "Fewer than three annotators have enough labels, so nobody is compared with the pool.",
        )


def audit_notes(repeats: Sequence[ConsistencyRow], screening: Screening) -> Iterator[Note]:
    if repeats:
        yield Note(
            FIRST_ANSWER_STANDS,
            f"{plural(sum(row['repeats'] for row in repeats), 'repeated answer')} count towards "
            "consistency only. Elsewhere an annotator's first answer stands.",
        )
    if screening.without_alpha:
        yield Note(
            ALPHA_WITHOUT_SKIPPED,
            f"Alpha without the annotator is left out for the {screening.without_alpha:,} with the "
            "fewest labels, since it would take too long on a pool this varied.",
        )


def band_notes(given: Scale, tested: Scale) -> Iterator[Note]:
    if given is not tested:
        yield Note(
            SCORES_IN_BANDS,
            f"The {len(given):,} different scores were cut into {len(tested)} bands for the flags, "
            "the camps and each annotator's figures. The pool's alpha uses the scores themselves.",
        )

"""Whether the evidence confirms a judge, or merely does not rule it out."""

from reliability.commands.study.gates import weak_floor
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.suspects import chance_at_most
from reliability.core.errors import listing, quote
from reliability.core.notes import Note, NoteKind
from reliability.estimators.judge.human_gap import recall_gaps
from reliability.inference.multiple import adjust_p_values

NOT_SHOWN = NoteKind("not_shown", "The judge is not shown to be at the humans' level.")
MANY_TRIED = NoteKind("many_tried", "It is not shown so, given how many judges were tried.")
CONFIRMED = NoteKind("confirmed", "The judge is shown to be at the humans' level.")
WEAK_CLASS = NoteKind("weak_class", "The judge finds one class less often than a human.")

# How far below the humans' a judge's recall of one class may be.
RECALL_SHORTFALL = 0.1


def standings(evaluation: StudyEvaluation, answered: StudyEvaluation) -> dict[int, Note]:
    """For each judge, why it is or is not confirmed. The code is `CONFIRMED` if it is.

    `evaluation` scores unanswered items as guesses, and `answered` leaves them out. Every judge
    tried counts in Holm's correction: among twenty poor ones, some would pass by luck.
    """
    options, level = evaluation.options, (1 - evaluation.options.confidence) / 2
    # Humans who barely agree are no standard, so only a fixed bar can confirm a judge.
    has_floor = (
        bool(evaluation.definitions) and weak_floor(evaluation, evaluation.definition) is None
    )
    claim = f"less than {options.margin:g} below a human in kappa"
    if not has_floor:
        claim = f"above the bar of kappa {options.bar:g}"
    p = []
    for judge in evaluation.judges:
        if has_floor and (gap := evaluation.human_gap(judge)) is not None:
            p.append(chance_at_most(gap, -options.margin))
        else:
            p.append(chance_at_most(evaluation.kappa(judge), options.bar))
    tried = f", allowing for the {len(p)} judges tried" if len(p) > 1 else ""
    reasons = {}
    for judge, alone, among_all in zip(
        evaluation.judges, p, adjust_p_values(p, "holm"), strict=True
    ):
        if not alone < level:
            reasons[judge] = Note(NOT_SHOWN, f"it is not shown to be {claim}")
        elif not among_all < level:
            reasons[judge] = Note(MANY_TRIED, f"it is not shown to be {claim}{tried}")
        elif has_floor and (weak := weak_classes(answered, judge)):
            text = f"it misses {listing(map(quote, weak), 3)} clearly more often than the humans do"
            reasons[judge] = Note(WEAK_CLASS, text)
        else:
            reasons[judge] = Note(CONFIRMED, f"it is shown to be {claim}{tried}")
    return reasons


def weak_classes(evaluation: StudyEvaluation, judge: int) -> list[str]:
    """The classes whose recall is significantly below the humans', and by over `RECALL_SHORTFALL`.

    Scores have none, since a near miss is no missed class.
    """
    if evaluation.scale.graded:
        return []
    answers = evaluation.answers(judge)
    gaps = recall_gaps(evaluation.humans_on(answers >= 0), answers)
    if not any(gap.value < -RECALL_SHORTFALL for gap in gaps.values()):
        return []
    p = adjust_p_values([1 - chance_at_most(gap, -1e-9) for gap in gaps.values()], "holm")
    return [
        evaluation.scale.labels[code]
        for (code, gap), chance in zip(gaps.items(), p, strict=True)
        if chance < (1 - evaluation.options.confidence) / 2 and gap.value < -RECALL_SHORTFALL
    ]

"""A study's answer in plain words: which judge, why, how sure, and what to do next."""

from collections.abc import Iterator

from reliability.commands.study.figures import WITHOUT_SUSPECTS
from reliability.commands.study.gates import margin_test
from reliability.commands.study.report import closeness
from reliability.commands.study.report.juries import cheapest_sentences
from reliability.commands.study.report.outcome import next_steps, standing
from reliability.commands.study.report.view import StudyView
from reliability.commands.study.result import StudyFindings
from reliability.core.errors import listing, plural, quote
from reliability.core.estimate import Estimate
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.design import HOLDOUT, TUNING
from reliability.evaluation.judge_evaluation import WEAK_HUMANS
from reliability.evaluation.report import words
from reliability.evaluation.report.common import likely_range, meaning, weighting, weights_variant
from reliability.evaluation.report.words import ranged
from reliability.pipeline.figures import REFERENCE, Figure

# Whom a human matched, under the definitions of the floor that do not take all the others.
_MATCHED = {
    "loo-drop": "the other humans, where those did not tie,",
    "pairwise": "another human",
    "inclusive": "a consensus that includes their own vote",
    "gold": "them",
}
_LEVELS = {
    "pass": "That passes the human-level test, which allows {:g} below.",
    "fail": "That fails the human-level test, which allows {:g} below.",
    "inconclusive": "The human-level test is inconclusive: it may be more than {:g} below.",
}
# Kappas are shown to three decimals, so their difference can be this far out by rounding alone.
_ROUNDING = 0.0015
# A smaller adjustment for the choice is not worth a sentence.
_LUCK = 0.02


def answer(result: StudyFindings) -> list[str]:
    view, pick = StudyView(result), result.pick
    judge = pick or view.judges[0]
    verdict = view.verdict(judge)
    if pick is not None:
        why = " ".join([f"Why: {verdict['reason']}.", *_choice(view, pick), *_lead(view)])
    elif len(view.judges) > 1:
        why = f"Why: {judge} comes closest, but {verdict['reason']}."
    else:
        why = f"Why: {verdict['reason']}."
    # Next to humans who barely agree, any judge has a good gap.
    weak = any(verdict["reason_code"] == WEAK_HUMANS for verdict in result.verdicts)
    gap = [] if weak else [*filter(None, [" ".join(human_gap(view, judge))])]
    return [
        *_rates(view, judge),
        " ".join(_agreement(view, judge)),
        why,
        *view.of_topics("paragraphs", judge),
        "How sure: " + " ".join(certainty(view, judge)),
        *gap,
        *standing(view),
        *study_design(result, judge),
        "Next: " + " ".join([*next_steps(view, judge), *view.of_topics("steps", judge)]),
    ]


def _rates(view: StudyView, judge: str) -> Iterator[str]:
    """How often the judge finds each of two classes, where no floor says more than that."""
    if view.definition and not view.result.protocol["settings"]["min_recall"]:
        return
    whose = "gold" if view.result.protocol["reference"]["kind"] == "gold" else "the human"
    whose = "the humans" if whose != "gold" and len(view.humans) > 1 else whose
    if view.pass_fail:
        found, refused = view.get("recall", judge), view.get("specificity", judge)
        if found and refused and found.estimate is not None and refused.estimate is not None:
            yield (
                f"TPR {ranged(found, share=True)} and TNR {ranged(refused, share=True)}: {judge} "
                f"fails {words.percent(1 - found.estimate)} of the {plural(found.n, 'item')} that "
                f"{whose} passed, and passes {words.percent(1 - refused.estimate)} of the "
                f"{words.count(refused.n)} that {whose} failed."
            )
    elif len(view.labels) == 2:
        each = {k: view.get("recall", judge, variant=class_variant(k)) for k in view.labels}
        rates = [f"{ranged(recall, share=True)} for {quote(k)}" for k, recall in each.items()]
        yield f"The recall (TPR) of {judge} is {words.joined(rates)}."


def _agreement(view: StudyView, judge: str) -> Iterator[str]:
    """How often the judge matched the reference, beside how often a human does."""
    record, matched = view.result.protocol, view.get("percent_agreement", judge)
    reference = "the humans' consensus" if len(view.humans) > 1 else "the human"
    if record["reference"]["kind"] == "gold":
        reference = "the gold labels"
    exactly = " exactly" if view.weights else ""
    yield from closeness.distance(view, judge)
    if matched is not None and matched.estimate is not None:
        dropped = record["settings"]["ties"] == "drop" and record["reference"]["tied"]
        yield (
            f"{judge} matched {reference}{exactly} on {words.percent(matched.estimate)} of "
            f"{plural(matched.n, 'untied item' if dropped else 'item')}."
        )
        if (humans := view.floor_agreement(judge)) and humans.estimate is not None:
            per_human = any(f.statistic == "held_out_kappa" for f in view.result.figure_table.ready)
            weakest = record["settings"]["floor_summary"] == "weakest" and per_human
            others = "the other humans" if len(view.humans) > 2 else "the other human"
            base = "" if humans.n == matched.n else f" of {plural(humans.n, 'item')}"
            yield (
                f"{'The weakest' if weakest else 'On average, a'} human matched "
                f"{_MATCHED.get(view.definition or '', others)} on "
                f"{words.percent(humans.estimate)}{base}."
            )
    yield meaning("Kappa")
    if view.weights:
        yield "Here a near miss earns part credit."
    if view.definition:
        yield "The human floor is the humans' own kappa."


def _choice(view: StudyView, pick: str) -> Iterator[str]:
    result, decision = view.result, view.result.decision
    admitted = len(decision["scores"])
    among = "confirmed" if result.on_evidence and result.standing == "confirmed" else "admitted"
    if admitted == 1:
        if len(view.judges) > 1:
            yield f"No other judge is {among}."
        return
    if aside := decision["set_aside"]:
        who = words.joined(aside) if len(aside) <= 3 else plural(len(aside), "judge")
        yield f"Set aside as clearly lower in kappa: {who}."
    if admitted - len(aside) == 1:
        return
    unusable = {
        table["judge"]: sum(table["unusable"])
        for table in result.confusion
        if table["unit"] == "item"
    }
    # Only then is the distance between label shares the imbalance of the two errors.
    balanced = (
        view.pass_fail
        and len(view.labels) == 2
        and not any(unusable[judge] for judge in decision["scores"])
    )
    field = f"Of the {admitted - len(aside)} {'remaining' if aside else among} judges"
    if decision["rule"] == "cheapest":
        yield f"{field} it is the cheapest, at {words.price(result.prices[pick])}."
        yield from cheapest_sentences(view, pick)
        return
    if decision["rule"] == "kappa":
        yield f"{field} it has the highest kappa."
    elif decision["rule"] == "cost":
        ratio = result.protocol["settings"]["cost_ratio"]
        yield f"{field} its errors cost least, with a false pass costing {ratio:g} false fails."
    elif balanced:
        yield f"{field} its errors are the most balanced ({_errors(view, pick)})."
    else:
        yield f"{field} its mix of labels is closest to the reference's."
    scores, second = decision["scores"], decision["runner_up"]
    if second and second not in aside and abs((scores[pick] or 0) - (scores[second] or 0)) < 1e-12:
        yield f"{second} ties on that, and has no higher kappa."
    if (top := decision["highest_kappa"]) is not None and top != pick:
        errors = f" ({_errors(view, top)})" if view.pass_fail else ""
        fault = "costlier errors" if decision["rule"] == "cost" else "mix of labels"
        if decision["rule"] == "balanced" and balanced:
            fault = "lopsided errors"
        elif decision["rule"] == "balanced" and unusable[top]:
            errors = f", counting {plural(unusable[top], 'answer')} with no label"
        yield (
            f"{top} has the highest kappa, {words.point(view.kappa(top))}, and is passed over for "
            f"its {fault}{errors}."
        )


def _errors(view: StudyView, judge: str) -> str:
    passes, fails = (view.get(f"false_{kind}_share", judge) for kind in ("pass", "fail"))
    counts = [0 if f is None else round((f.estimate or 0) * f.n, 1) for f in (passes, fails)]
    return f"{plural(counts[0], 'false pass', 'false passes')}, {plural(counts[1], 'false fail')}"


def _lead(view: StudyView) -> Iterator[str]:
    """Whether the data tell the pick from the runner-up."""
    decision = view.result.decision
    if not (other := decision["runner_up"]):
        return
    clearly = "clearly" if decision["separated"] else "not clearly"
    if decision["rule"] == "kappa" or other in decision["set_aside"]:
        yield f"The pick's kappa is {clearly} higher than that of the runner-up, {other}."
    elif decision["rule"] == "cheapest":
        return
    elif decision["rule"] == "cost":
        yield f"The pick's cost is {clearly} lower than that of the runner-up, {other}."
    else:
        shares = "pass rate" if view.pass_fail and len(view.labels) == 2 else "mix of labels"
        yield (
            f"The pick's {shares} is {clearly} closer to the reference's than that of the "
            f"runner-up, {other}."
        )


def certainty(view: StudyView, judge: str) -> Iterator[str]:
    result, kappa = view.result, view.kappa(judge)
    if kappa is not None and kappa.low is not None:
        dropped = (
            result.protocol["settings"]["ties"] == "drop" and result.protocol["reference"]["tied"]
        )
        where = "on the untied items " if dropped else ""
        yield f"its true kappa {where}is likely {likely_range(result, kappa)}."
    else:
        yield f"there is no interval, as {(kappa and kappa.undefined) or 'the data are too few'}."
    adjusted = view.get("adjusted_kappa", judge, variant=view.weights)
    if kappa and adjusted and (kappa.estimate or 0) - (adjusted.estimate or 0) >= _LUCK:
        yield (
            f"The best of {len(view.judges)} judges is partly the luckiest, so on new items expect "
            f"about {words.number(adjusted.estimate, 2)}."
        )


def human_gap(view: StudyView, judge: str) -> Iterator[str]:
    """The human gap, its test, and why it is not the difference of the two kappas above it."""
    result, level = view.result, view.verdicts()[judge]["human_level"]
    trusted = view.get("human_gap", judge, variant=WITHOUT_SUSPECTS)
    gap = trusted or view.get("human_gap", judge)
    if not level or gap is None or gap.estimate is None:
        return
    gold = view.definition == "gold"
    basis = "against gold" if gold else "against one human at a time"
    if trusted:
        basis += f", without {listing(result.suspect_humans, 3)}"
    limits = "" if gap.low is None else f" (likely {words.span(gap, sign=True)})"
    yield (
        f"Human gap: {basis}, its kappa is {abs(gap.estimate):.3f} "
        f"{'below' if gap.estimate < 0 else 'above'} a human's{limits}."
    )
    margin = result.protocol["settings"]["margin"]
    if trusted and gap.low is not None and gap.high is not None:
        level = margin_test(Estimate(gap.estimate, low=gap.low, high=gap.high), margin)
    yield _LEVELS[level].format(margin)
    if not trusted:
        yield from _not_the_difference(gap, view.kappa(judge), view.floor(judge), gold=gold)


def _not_the_difference(
    gap: Figure, kappa: Figure | None, floor: Figure | None, *, gold: bool
) -> Iterator[str]:
    if not (kappa and floor) or kappa.estimate is None or floor.estimate is None:
        return
    if abs(kappa.estimate - floor.estimate - (gap.estimate or 0)) <= _ROUNDING:
        return
    causes = [] if gold else ["matching one person is not the same as matching a consensus"]
    if gap.n != kappa.n:
        causes.append(f"it rests on the {plural(gap.n, 'item')} on which humans can be scored")
    if causes:
        yield (
            f"The gap is not {words.point(kappa)} less {words.point(floor)}, because "
            f"{words.joined(causes)}."
        )


def study_design(result: StudyFindings, judge: str) -> Iterator[str]:
    """The weighting, and a judge's kappa on each part."""
    if result.design is None:
        return
    yield f"{weighting(result.design)} So it does in the counts of errors."
    held_out, tuning = (
        result.find("cohen_kappa", judge, REFERENCE, weights_variant(result), group=part)
        for part in (HOLDOUT, TUNING)
    )
    if held_out is not None:
        rest = "" if tuning is None else f", against {ranged(tuning)} on the rest"
        yield (
            f"Held out: on {plural(result.design['held_out'], 'item')} the kappa of {judge} is "
            f"{ranged(held_out)}{rest}. If its prompt was tuned, report the held-out figure. Those "
            "items' disagreements are not listed."
        )

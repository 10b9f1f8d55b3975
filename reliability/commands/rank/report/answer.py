"""The opening of a ranking: who leads, how sure that is, and what to do next."""

from collections.abc import Iterator

from reliability.commands.rank.result import PairRow, RankFindings
from reliability.core.errors import listing, plural
from reliability.core.notes import headline_phrases
from reliability.evaluation.report.common import weighting
from reliability.evaluation.report.scores import ScoreWords
from reliability.evaluation.score_checks import JUDGE_GAPS, SETS_DIFFER

_HOPELESS_GROWTH = 20


def headline(result: RankFindings) -> str:
    codes = {note.code for note in result.caveats}
    doubts = headline_phrases(result.caveats, "rank")
    if not result.corrected and JUDGE_GAPS in codes:
        doubts.append("the judge left gaps")
    unscored = [row["system"] for row in result.systems if row["estimate"] is None]
    if unscored and result.leader is not None:
        doubts.insert(0, f"too few labels to rank {listing(unscored, 3)}")
    text = _finding(result) + (f" ({'; '.join(doubts)})" if doubts else "")
    return text if result.corrected else f"Uncorrected, by the judge alone: {text}"


def answer(result: RankFindings) -> list[str]:
    paragraphs = (_lead(result), _judges(result), rank_design(result), _next_step(result))
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _finding(result: RankFindings) -> str:
    scored = [row for row in result.systems if row["estimate"] is not None]
    style = ScoreWords(result.score)
    if not scored:
        return "there are too few labels to score any system"
    top = scored[0]
    if len(scored) == 1:
        of = f" of {top['system']}" if result.protocol["settings"]["system"] else ""
        score = style.level(top["estimate"], top["low"], top["high"])
        if result.corrected:
            return f"The humans' {style.name}{of} would be {score}"
        return f"the {style.name}{of} is {score}"
    if result.winner is not None:
        if len(scored) == 2:
            (loser,) = (row["system"] for row in scored if row["system"] != result.winner)
            return f"{result.winner} is better than {loser}"
        return f"{result.winner} is the best of {len(scored)} systems"
    pairs = _leaders_pairs(result)
    if stronger := [pair["second"] for pair in pairs if pair["better"] == pair["second"]]:
        return (
            f"{top['system']} has the highest score, but loses to {listing(stronger, 3)} on the "
            "prompts that they share"
        )
    if not (close := [pair["second"] for pair in pairs if pair["better"] is None]):
        return f"{top['system']} is the best of the {len(scored)} systems that can be ranked"
    if top["estimate"] == scored[1]["estimate"]:
        return f"{top['system']} is level with {scored[1]['system']}, so there is no winner"
    return f"{top['system']} leads, but it is too close to call against {listing(close, 3)}"


def _leaders_pairs(result: RankFindings) -> list[PairRow]:
    return [p for p in result.pairs if p["first"] == result.leader and p["difference"] is not None]


def _lead(result: RankFindings) -> Iterator[str]:
    style, top = ScoreWords(result.score), result.systems[0]
    if not (pairs := _leaders_pairs(result)):
        if result.corrected and top["judge_score"] is not None:
            yield f"The judge's own figure is {style.level(top['judge_score'])}."
        return
    pair, second = pairs[0], result.systems[1]
    gap, low, high = pair["difference"], pair["low"], pair["high"]
    assert gap is not None and low is not None and high is not None
    who = "The humans would give" if result.corrected else "The judge gives"
    yield (
        f"{who} {top['system']} {'an' if result.score == 'all-pass' else 'a'} {style.name} of "
        f"{style.level(top['estimate'])}, and {second['system']} {style.level(second['estimate'])}."
    )

    def placed(value: float) -> str:
        return f"{style.amount(value)} {'behind' if value < 0 else 'ahead'}"

    yield (
        f"Head to head, {top['system']} is {placed(gap)}; allowing for chance, anywhere from "
        f"{placed(low)} to {placed(high)}."
    )
    if pair["better"] is None and low > 0:
        yield f"Among {len(result.pairs):,} comparisons, one such lead can still be luck."


def _judges(result: RankFindings) -> Iterator[str]:
    style = ScoreWords(result.score)
    if unfair := [row for row in result.favouritism if row["differs"]]:
        row = min(unfair, key=lambda row: row["p_adjusted"])
        yield (
            f"Compared with the humans, {row['judge']} favours {row['favoured']} over "
            f"{row['disfavoured']} by {style.amount(row['gap'])}. The scores here correct for that."
        )
    if settled := [row for row in result.reversals if row["settled"]]:
        reversal = settled[0]
        yield (
            f"On its own, {reversal['judge']} would put {reversal['judge_prefers']} above "
            f"{reversal['humans_prefer']}; the humans clearly would not."
        )
    if (worth := result.worth) is None:
        return
    labelled, equivalent = worth["labelled_items"], worth["equivalent_items"]
    helpers = "judge" if len(result.judges) == 1 else "judges"
    if all(row["labelled"] == row["units"] for row in result.systems):
        yield f"The humans labelled everything, so the scores owe nothing to the {helpers}."
    elif equivalent < 1.05 * labelled:
        yield f"Humans labelled {plural(labelled, 'item')}, and the {helpers} added little."
    else:
        yield (
            f"Humans labelled {plural(labelled, 'item')}. With the {helpers}, that is worth about "
            f"{_rounded(equivalent)}."
        )


def _next_step(result: RankFindings) -> Iterator[str]:
    codes = {note.code for note in result.caveats}
    unscored = [row["system"] for row in result.systems if row["estimate"] is None]
    if not result.corrected:
        yield "Next: have humans label 30 or more random prompts, for every system, and rank again."
    elif SETS_DIFFER in codes:
        yield "Next: check how the humans' sample was drawn, before you act on these scores."
    elif unscored:
        yield f"Next: have humans label a random sample of {listing(unscored, 3)}."
    elif (needs := result.to_settle) is not None:
        both = f"{needs['first']} and {needs['second']}"
        if (more := needs["more_labels"]) is not None:
            yield (
                f"Next: have humans label about {_rounded(more)} more items of {both}. If the gap "
                "is as it seems, that would probably settle it."
            )
        elif needs["growth"] is None or needs["growth"] > _HOPELESS_GROWTH:
            yield (
                f"Next: choose between {both} on other grounds. To part them would take over "
                f"{_HOPELESS_GROWTH} times the prompts and the labels."
            )
        else:
            yield (
                "Next: add prompts, since human labels on these ones are unlikely to settle it. To "
                f"part {both} takes about {needs['growth']:.2g} times the prompts and the labels."
            )
    elif result.winner is not None and not headline_phrases(result.caveats, "rank"):
        yield f"Next: report {result.winner} as first. Its lead needs no more labels."
    else:
        yield "Next: report the scores with their ranges, and with any warning below."


def _rounded(count: int) -> str:
    """A rough count, to two significant figures."""
    return f"{float(f'{count:.2g}'):,.0f}"


def rank_design(result: RankFindings) -> Iterator[str]:
    """The weighting, and who leads on the held-out labels alone."""
    if result.design is None:
        return
    yield weighting(result.design)
    items = plural(result.design["held_out"], "held-out item")
    if (part := result.held_out) is not None:
        lead = f"{part['winner']} wins" if part["winner"] else f"{part['leader']} leads, unsettled"
        yield f"On the {items} alone, {lead}. If the judge's prompt was tuned, report that table."
    elif result.design["held_out"]:
        yield f"The {items} are too few for a ranking of their own."

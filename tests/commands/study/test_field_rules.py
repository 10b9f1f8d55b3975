"""The checks that a verdict must survive beyond the gate, each on labels either side of it."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from helpers import figure, noisy, study_of, value
from patterns import mirrored, one_human, studied, three_humans, two_humans, verdict
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel


def codes(result):
    return {note["code"] for note in result.notes}


def cloned(patterns, judges):
    return {f"{pattern[:-1]}{pattern[-1] * judges}": n for pattern, n in patterns.items()}


# Standing


@pytest.mark.parametrize(("beyond", "standing"), [(0.003, "confirmed"), (-0.003, "provisional")])
def test_a_pick_is_confirmed_if_it_passes_the_human_level_test(beyond, standing):
    labels = three_humans(10, 12)
    margin = beyond - figure(studied(labels), "human_gap", "J1")["low"]
    result, strict = (
        studied(labels, margin=margin, gate="floor"),
        studied(labels, margin=margin, gate="confirmed"),
    )
    assert (result.standing, result.exit_status) == (standing, 0)
    assert result.verdicts[0]["standing_code"] == ("confirmed" if beyond > 0 else "not_shown")
    assert (strict.standing, strict.exit_status) == ((standing, 0) if beyond > 0 else (None, 3))
    assert str(result).startswith(f"Pick: J1 ({standing}")
    default = studied(labels, margin=margin)
    assert (default.pick, default.outcome) == ("J1", "pass" if beyond > 0 else "undecided")


@pytest.mark.parametrize(("beyond", "code"), [(0.003, "confirmed"), (-0.003, "many_tried")])
def test_five_judges_must_each_pass_at_a_fifth_of_the_level(beyond, code):
    labels = three_humans(10, 12)
    margin = beyond - figure(studied(labels, confidence=0.99), "human_gap", "J1")["low"]
    row = verdict(cloned(labels, 5), margin=margin)
    assert (row["human_level"], row["standing_code"]) == ("pass", code)


@pytest.mark.parametrize(("beyond", "standing"), [(0.003, "confirmed"), (-0.003, "provisional")])
def test_without_a_floor_the_lower_limit_must_reach_the_bar(beyond, standing):
    low = figure(studied(one_human(10)), "cohen_kappa", "J1")["low"]
    assert studied(one_human(10), min_kappa=low - beyond).standing == standing


def test_the_default_bar_holds_under_the_confirmed_gate():
    assert verdict(one_human(25), gate="confirmed")["reason_code"] == "below_bar"
    assert verdict(one_human(5), gate="confirmed")["reason_code"] == "confirmed"
    assert verdict(one_human(25))["standing"] is None


def test_humans_who_barely_agree_confirm_nobody():
    row = verdict(two_humans(45, 0), min_kappa=0.54)
    assert (row["human_level"], row["standing"]) == ("pass", "provisional")


def test_a_confirmed_judge_does_not_need_the_floor():
    labels = two_humans(200, 105, 1000)
    picks = [studied(labels, gate=gate).pick for gate in ("floor", "confirmed", "evidence")]
    assert picks == [None, "J1", "J1"]


def missing_a_class(items, missed, **options):
    """Three unanimous humans. The judge's only errors are on `missed` of a rare class's items."""
    truth = np.append(np.arange(2000) % 2, np.full(items, 2))
    judge = np.append(np.arange(2000) % 2, np.where(np.arange(items) < missed, 0, 2))
    return study_of(np.tile(truth[:, None], 3), judge, **{"gate": "human-level"} | options)


@pytest.mark.parametrize(
    ("items", "missed", "code"),
    [
        (200, 22, "weak_class"),
        (200, 18, "confirmed"),
        (10, 2, "confirmed"),
        (6, 6, "weak_class"),
        (4, 4, "confirmed"),
    ],
)
def test_recall_of_one_class_may_not_be_clearly_over_0_1_below_the_humans(items, missed, code):
    assert missing_a_class(items, missed).verdicts[0]["standing_code"] == code


def test_recall_is_corrected_for_the_number_of_classes():
    # 4 of 12 has t = 2.3 on 11 degrees of freedom, so p is 0.02 alone and 0.06 among three classes.
    assert missing_a_class(12, 4, confidence=0.9).standing == "confirmed"
    assert missing_a_class(12, 4, confidence=0.8).standing == "provisional"


def test_a_missed_class_fails_the_confirmed_gate_but_scores_have_no_classes():
    assert missing_a_class(200, 60, gate="confirmed").exit_status == 1
    scores = missing_a_class(
        200, 22, scale={"level": "interval"}, weights="identity", gate="confirmed"
    )
    assert scores.standing == "confirmed"


def test_a_missed_class_is_not_held_against_humans_who_barely_agree():
    rng = np.random.default_rng(0)
    humans = rng.integers(0, 2, (3000, 2))
    humans[:150] = 2
    result = study_of(
        humans, np.where(humans[:, 0] == 2, 0, humans[:, 0]), min_kappa=0.2, skip_check="careless"
    )
    assert result.verdicts[0]["standing_code"] == "confirmed"


# A careless human


def careless(slips, errors=0, n=500, splits=20):
    """H1 and H2 have kappa 1 - 2 * splits / n. H3's gap to them is -(2 * slips - splits) / n."""
    half = splits // 2
    return {
        "100 0": half,
        "010 0": half,
        "001 0": slips,
        "000 1": errors,
        "000 0": n - splits - slips - errors,
    }


def test_a_humans_gap_is_their_kappa_with_the_others_less_the_others():
    assert value(studied(careless(100)), "peer_gap", "H3") == approx(-0.36)


@pytest.mark.parametrize("slips", [35, 46, 48, 52, 100])
def test_a_human_is_suspect_if_the_corrected_upper_limit_lies_below_minus_0_1(slips):
    corrected = figure(studied(careless(slips), confidence=1 - 0.05 / 3), "peer_gap", "H3")
    assert studied(careless(slips)).suspect_humans == (["H3"] if corrected["high"] < -0.1 else [])


@pytest.mark.parametrize("in_turns", [False, True])
def test_a_humans_gap_sets_their_pairs_against_the_others_on_the_items_they_labelled(in_turns):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 200)
    humans = noisy(rng, truth, 0.8, 5)
    if in_turns:
        humans[:100, 3] = humans[100:, 4] = np.nan
    panel = rel.HumanAdapter(humans, raters=list("ABCDE"))
    result = rel.study(rel.combine(panel, rel.JudgeAdapter(truth)))
    for human in (3, 4) if in_turns else range(5):
        shared = humans[~np.isnan(humans[:, human])]
        pairs = combinations(np.flatnonzero(~np.isnan(shared[0])), 2)
        kappas = {pair: cohen_kappa_score(*shared[:, pair].T) for pair in pairs}
        theirs = np.mean([kappa for pair, kappa in kappas.items() if human in pair])
        others = np.mean([kappa for pair, kappa in kappas.items() if human not in pair])
        assert value(result, "peer_gap", "ABCDE"[human]) == approx(theirs - others)


def test_a_suspect_is_named_in_the_first_line():
    assert "suspect human: H3" in str(studied(careless(100))).splitlines()[0]


@pytest.mark.parametrize(("errors", "admitted"), [(22, True), (23, False)])
def test_beside_two_sound_humans_the_gap_must_be_above_half_the_margin(errors, admitted):
    # Without H3 the gap is (20 - 2 * errors) / 500, and the judge is below the floor either way.
    result = studied(careless(150, errors), gate="floor")
    assert value(result, "human_gap", "J1", variant="without_suspects") == approx(
        (20 - 2 * errors) / 500
    )
    assert value(result, "human_gap", "J1") > 0.1
    assert result.verdicts[0]["admitted"] == admitted == result.verdicts[0]["clears_floor"]


@pytest.mark.parametrize(("errors", "admitted"), [(19, True), (21, False)])
def test_beside_three_sound_humans_the_floor_holds(errors, admitted):
    labels = {
        f"{pattern[:3]}0{pattern[3:]}": n for pattern, n in three_humans(10, errors, 500).items()
    }
    labels["0000 0"] -= 150
    result = studied(labels | {"0001 0": 150}, gate="floor")
    assert (result.suspect_humans, result.verdicts[0]["admitted"]) == (["H4"], admitted)


def test_a_judge_must_hold_with_the_suspect_too():
    labels = {"001 0": 150, "101 0": 20, "000 0": 330}
    assert verdict(labels, min_kappa=0.93)["reason_code"] == "below_bar"


def test_a_suspect_does_not_make_sound_humans_barely_agree():
    result = studied(careless(330))
    assert value(result, "floor_kappa", variant="loo-split") < 0.2
    assert result.pick == "J1" and "weak_floor" not in codes(result)


def test_against_gold_one_other_human_is_enough_and_alone_nobody_is_suspect():
    table = mirrored({"001 0": 60, "010 0": 5, "000 0": 135})
    assert rel.study(table, gold="H1", humans="H2,H3", judges="J1").suspect_humans == ["H3"]
    for roles in ({"gold": "H1", "humans": "H3"}, {"humans": "H2,H3"}):
        result = rel.study(table, judges="J1", **roles)
        assert not [f for f in result.figures if f["statistic"] == "peer_gap"]


def test_against_gold_a_human_is_compared_on_their_own_items():
    # H3 has only the ten items on which H2 is wrong too.
    table = mirrored({"011 0": 2, "000 0": 3, "00. 0": 100})
    assert value(
        rel.study(table, gold="H1", humans="H2,H3", judges="J1", skip_check="selective_rater"),
        "peer_gap",
        "H3",
    ) == approx(0)


@pytest.mark.parametrize(("together", "gap"), [(0, -0.8), (14, -0.8 + 0.8 * 28 / 228), (15, 0)])
def test_with_few_shared_items_a_human_is_set_against_the_other_pairs(together, gap):
    labels = {"00. 0": 100, "0.1 0": 20, "0.0 0": 30, ".01 0": 20, ".00 0": 30, "000 0": together}
    assert value(studied(labels), "peer_gap", "H3") == approx(gap)


def test_a_small_complete_panel_is_compared_in_pairs():
    rng = np.random.default_rng(0)
    a, b, c, judge = noisy(rng, rng.integers(0, 2, 20), 0.8, 4).T
    expected = (cohen_kappa_score(a, c) + cohen_kappa_score(b, c)) / 2 - cohen_kappa_score(a, b)
    assert value(study_of(np.column_stack([a, b, c]), judge), "peer_gap", "human3") == approx(
        expected
    )


def test_nobody_is_tested_in_a_large_pool():
    rng = np.random.default_rng(0)
    labels = noisy(rng, rng.integers(0, 2, 40), 0.9, 32)
    labels[:, :31][rng.random((40, 31)) < 0.5] = np.nan
    result = study_of(labels[:, :31], labels[:, 31])
    assert not [f for f in result.figures if f["statistic"] == "peer_gap"]


# Unanswered items


@pytest.mark.parametrize(("skipped", "code"), [(10, "meets_bar"), (11, "answers_too_few")])
def test_a_judge_must_answer_nine_items_in_ten(skipped, code):
    result = studied({"0 0": 100 - skipped, "0 .": skipped})
    assert (result.verdicts[0]["reason_code"], result.exit_status) == (
        code,
        0 if skipped == 10 else 3,
    )
    assert result.verdicts[0]["answered"] == approx(1 - skipped / 100)


def test_dropped_invalid_answers_count_as_unanswered():
    assert verdict({"0 0": 80, "0 ?": 20}, invalid="drop")["reason_code"] == "answers_too_few"


@pytest.mark.parametrize(("errors", "code"), [(15, "meets_bar"), (16, "rests_on_skipping")])
def test_the_verdict_must_hold_with_unanswered_items_as_guesses(errors, code):
    # Half of ten guesses are wrong, so kappa is 1 - 2 * (errors + 5) / 100.
    labels = {"0 1": errors, "0 .": 10, "0 0": 90 - errors}
    result = studied(labels, gate="floor")
    assert (result.verdicts[0]["reason_code"], result.exit_status) == (
        code,
        0 if errors == 15 else 3,
    )
    assert verdict(labels, min_answered=0)["admitted"]


def test_guesses_count_in_the_floor_gate_and_in_the_standing():
    labels = two_humans(20, 6, 90) | {"00 .": 10}
    assert verdict(labels)["reason_code"] == "rests_on_skipping"
    labels = two_humans(200, 40, 900) | {"00 .": 100}
    assert studied(labels, margin=0).standing == "provisional"
    assert studied(labels, margin=0, min_answered=0).standing == "confirmed"


def test_one_judges_skipping_is_found_beside_a_complete_one():
    rows = studied({"0 10": 16, "0 .0": 10, "0 00": 74}).verdicts
    assert [row["admitted"] for row in rows] == [False, True]


# Base rates


def by_criteria(unusual, found=0, size=100, panel=1, splits=0, steady=0, **options):
    """Two criteria with opposite usual labels, and perhaps a `steady` third with one label.

    Of each one's `unusual` items the judge gets `found` right. The last human differs on `splits`.
    """
    usual, place = np.repeat([0, 1], size), np.tile(np.arange(size), 2)
    truth = usual ^ (place < unusual)
    table = {f"H{i}": truth for i in range(panel)}
    table[f"H{panel - 1}"] = truth ^ (place >= size - splits)
    table |= {"J": usual ^ (place < found), "criterion": usual}
    frame = pl.DataFrame(table)
    extra = pl.DataFrame(
        {name: [2 if name == "criterion" else 1] * steady for name in table}, frame.schema
    )
    options.setdefault("min_kappa", 0.5)
    return rel.study(pl.concat([frame, extra]), **{"humans": "H*", "judges": "J"} | options)


def test_kappa_within_criteria_by_its_definition():
    result = by_criteria(20, 10, steady=50)
    kappa = figure(result, "cohen_kappa", "J", variant="within")
    assert (kappa["estimate"], kappa["n"]) == (approx(1 - 0.1 / (0.2 * 0.9 + 0.8 * 0.1)), 200)


@pytest.mark.parametrize(("found", "admitted"), [(0, False), (1, False), (6, True)])
def test_without_a_floor_a_judge_must_beat_chance_within_criteria(found, admitted):
    result = by_criteria(10, found)
    assert (result.verdicts[0]["admitted"], result.exit_status) == (admitted, 0 if admitted else 1)
    assert value(result, "cohen_kappa", "J") >= 0.8


@pytest.mark.parametrize(("beyond", "admitted"), [(0.005, True), (-0.005, False)])
@pytest.mark.parametrize("roles", [{}, {"gold": "H0", "humans": "H1"}])
def test_a_judge_may_not_fail_the_human_level_test_within_criteria(beyond, admitted, roles):
    study = {"unusual": 50, "found": 25, "size": 1000, "panel": 2, "splits": 12, **roles}
    margin = beyond - figure(by_criteria(**study), "human_gap", "J", variant="within")["high"]
    row = by_criteria(**study, margin=margin, gate="human-level").verdicts[0]
    assert (row["human_level"], row["admitted"]) == ("pass", admitted)


def test_against_gold_the_gap_within_criteria_is_taken_on_gold():
    result = by_criteria(20, 10, panel=2, splits=5, gold="H0", humans="H1")
    judge, human = 1 - 0.1 / (0.2 * 0.9 + 0.8 * 0.1), 1 - 0.05 / (0.2 * 0.75 + 0.8 * 0.25)
    assert value(result, "human_gap", "J", variant="within") == approx(judge - human)


def test_a_judge_at_chance_within_criteria_fails_only_if_the_humans_do_better():
    strict = {"panel": 2, "margin": 1, "gate": "human-level"}
    assert by_criteria(5, splits=3, **strict).verdicts[0]["reason_code"] == "base_rates_only"
    rng = np.random.default_rng(0)
    usual = np.arange(400) % 2
    result = study_of(
        noisy(rng, usual, 0.9, 3), usual, scale={"groups": {"criterion": usual}}, gate="floor"
    )
    assert result.pick == "judge1" and value(
        result, "cohen_kappa", "judge1", variant="within"
    ) == approx(0)


@pytest.mark.parametrize(
    ("unusual", "size", "tested"),
    [(3, 100, True), (2, 100, False), (3, 150, True), (3, 160, False), (0, 100, False)],
)
def test_criteria_that_barely_vary_are_not_tested_and_it_says_so(unusual, size, tested):
    result = by_criteria(unusual, size=size)
    assert (result.pick is None, "criteria_untested" not in codes(result)) == (tested, tested)


@pytest.mark.parametrize(("size", "tested"), [(5, True), (4, False)])
def test_a_criterion_needs_five_items(size, tested):
    criterion = np.arange(20 * size) // size
    truth = (criterion % 2) ^ (np.arange(20 * size) % size == 0)
    result = study_of(
        truth, criterion % 2, scale={"groups": {"criterion": criterion}}, min_kappa=0.1
    )
    assert (result.pick is None) == tested


def test_one_criterion_is_no_set_of_criteria():
    result = study_of([0, 1] * 20, [0, 1] * 20, scale={"groups": {"criterion": ["a"] * 40}})
    assert not [f for f in result.figures if f["variant"] == "within"]


def test_other_groups_give_only_a_caveat():
    topic = np.arange(200) // 100
    result = study_of(topic ^ (np.arange(200) % 10 == 0), topic, scale={"groups": {"topic": topic}})
    assert result.pick == "judge1" and "weak within groups" in str(result).splitlines()[0]


def test_an_engine_tests_within_criteria_too():
    rows = [
        (i, who, i // 100 ^ (who == "H" and i % 10 == 0), i // 100)
        for i in range(200)
        for who in "HJ"
    ]
    table = pl.DataFrame(rows, ["item", "rater", "label", "criterion"], orient="row")
    result = rel.study(table.lazy(), humans="H", gate="floor")
    assert result.verdicts[0]["reason_code"] == "base_rates_only"


# Adjudication


def adjudicated(patterns, **options):
    """The last human is the adjudicator."""
    table = mirrored(patterns)
    *humans, last = [name for name in table.columns if name[0] == "H"]
    return rel.study(table, humans=humans, adjudicator=last, judges="J*", **options)


@pytest.mark.parametrize(
    ("patterns", "selective"),
    [
        ({"010 0": 10, "00. 0": 80, "00. 1": 10}, False),
        ({"010 0": 10, "00. 0": 80, "110 0": 10}, True),
        ({"010 0": 10, "00. 0": 80, "000 1": 10}, False),
        ({"010 0": 10, "000 0": 80, "000 1": 10}, False),
        ({"010 0": 10, "000 0": 80, "110 0": 10}, True),
        ({"010 0": 10, "000 0": 80, "110 0": 9, "110 1": 1}, False),
        ({"100 0": 10, "010 1": 10, "000 0": 80, "110 0": 10}, True),
        ({"010 00": 10, "000 00": 80, "110 01": 10}, True),
    ],
    ids=[
        "disputes",
        "challenged",
        "upheld",
        "all",
        "all, challenged",
        "all, blind",
        "ties",
        "either judge",
    ],
)
def test_adjudication_counts_unless_a_judge_may_have_chosen_the_items(patterns, selective):
    assert ("selective_adjudication" in codes(adjudicated(patterns))) == selective


def test_after_selective_adjudication_the_verdict_uses_the_first_labels():
    result = adjudicated({"0. 0": 70, "10 0": 25, "00 1": 5})
    assert value(result, "cohen_kappa", "J1", variant="adjudicated") == approx(0.9)
    assert value(result, "cohen_kappa", "J1") == approx(0.4)
    assert result.pick is None and "adjudication set aside" in str(result).splitlines()[0]


@pytest.mark.parametrize(
    ("patterns", "warned"),
    [
        ({"000 0": 15, "001 0": 3}, True),
        ({"000 0": 14, "001 0": 3}, False),
        ({"000 0": 15, "001 0": 2}, False),
        ({"000 0": 15, "001 0": 3, "011 0": 1}, False),
        ({"000 0": 15, "001 0": 3, ".00 0": 5, "01. 0": 1}, True),
        ({"000 0": 14, "001 0": 3, "00. 0": 5}, False),
        ({"000 0": 15, "001 0": 2, ".01 0": 5}, False),
    ],
)
def test_gold_that_never_overrules_the_humans_gets_a_caveat(patterns, warned):
    result = rel.study(mirrored(patterns), gold="H1", humans="H2,H3", judges="J1")
    assert ("gold_from_humans" in codes(result)) == warned


@pytest.mark.parametrize(
    ("more", "warned"),
    [
        ({}, True),
        ({"00. 0": 4}, False),
        ({"001 0": 0}, False),
        ({"000 0": 1}, False),
        ({"01. 0": 1}, False),
    ],
)
def test_humans_who_take_turns_to_break_ties_get_a_caveat(more, warned):
    pairs = dict.fromkeys(("00. 0", "0.0 0", ".00 0"), 5)
    disputes = dict.fromkeys(("100 0", "010 0", "001 0"), 1)
    assert ("third_label_on_disputes" in codes(studied(pairs | disputes | more))) == warned


@pytest.mark.parametrize(
    ("more", "recognised"),
    [({}, True), ({"000 0": 1}, True), ({"000 0": 20}, False), ({"010 0": 1}, False)],
)
def test_a_tie_breaker_is_someone_who_met_mostly_disputes_and_too_many_for_chance(more, recognised):
    result = studied({"00. 0": 40, "010 0": 10, "01. 0": 5} | more)
    assert ("tie_breaker" in codes(result)) == recognised


def test_someone_who_drew_a_hard_batch_is_no_tie_breaker():
    result = studied({"000. 0": 40, "111. 1": 40, "01.0 0": 10, "010. 0": 5})
    assert "tie_breaker" not in codes(result)


# The choice among many, and the order of groups


def test_the_best_of_equal_judges_is_adjusted_down_to_their_true_kappa():
    rng, truth = np.random.default_rng(0), np.arange(100) % 2
    results = [study_of(truth, noisy(rng, truth, 0.85, 5), pick="kappa") for _ in range(12)]
    raw, adjusted = (
        np.mean([value(result, name, result.pick) for result in results])
        for name in ("cohen_kappa", "adjusted_kappa")
    )
    assert raw > 0.76 and adjusted == approx(0.7, abs=0.04)


def test_the_adjustment_does_not_depend_on_the_order_of_the_items():
    rng, truth = np.random.default_rng(0), np.arange(60) % 2
    judges, order = noisy(rng, truth, 0.9, 26), rng.permutation(60)
    first, second = study_of(truth, judges), study_of(truth[order], judges[order])
    assert value(first, "adjusted_kappa", first.pick) == approx(
        value(second, "adjusted_kappa", first.pick)
    )


def test_a_clear_winner_keeps_its_kappa():
    result = studied({"0 10": 50, "0 01": 200, "0 00": 750})
    assert value(result, "adjusted_kappa", "J1") == approx(0.9, abs=0.005)


def grouped(*groups, size=100, **scale):
    """In each group, the numbers of passes from the human and from the judge."""
    human, judge = (
        np.concatenate([np.arange(size) < group[i] for group in groups]) * 1 for i in (0, 1)
    )
    scale["groups"] = np.arange(size * len(groups)) // size
    if "level" in scale:
        human, judge = 4 * human + 1, 3 * judge + 2
    return study_of(human, judge, scale=scale, min_kappa=0.1)


@pytest.mark.parametrize(
    ("groups", "warned"),
    [
        ([(50, 62), (60, 48)], True),
        ([(50, 62), (90, 78)], False),
        ([(50, 52), (52, 51)], False),
        ([(50, 62), (50, 38)], False),
        ([(50, 53), (53, 50)], True),
        ([(50, 53), (53, 50), *[(90, 90)] * 3], False),
        ([(50, 62)], False),
    ],
    ids=["reversed", "same order", "noise", "tied", "just", "one of many pairs", "one group"],
)
def test_a_reversed_order_needs_a_significant_difference_in_error(groups, warned):
    assert ("reverses_groups" in codes(grouped(*groups))) == warned


def test_the_clearest_reversal_is_shown_and_scores_are_compared_by_their_means():
    text = " ".join(grouped((50, 62), (55, 55), (60, 48), level="interval").warnings)
    assert "group=0 3.00 and group=2 3.40, but it gives 3.86 and 3.44" in text


def test_unordered_labels_give_groups_no_order():
    human = np.arange(60) % 3
    assert "reverses_groups" not in codes(
        study_of(human, human, scale={"groups": np.arange(60) // 30})
    )


def test_a_near_miss_is_not_called_worse():
    near = studied(two_humans(20, 11), gate="floor")
    far = studied(two_humans(200, 130, 1000), gate="floor")
    assert str(near).startswith("No pick: no judge is shown to be as good") and "worse" not in str(
        near
    )
    assert (near.exit_status, far.verdicts[0]["reason_code"]) == (1, "below_floor")


def test_a_small_shortfall_is_not_named_beside_a_large_one():
    truth = np.repeat([0, 1, 2], [2000, 1000, 200])
    missed = np.isin(np.arange(3200), [*range(2000, 2050), *range(3000, 3040)])
    result = study_of(np.tile(truth[:, None], 3), truth * ~missed, gate="human-level")
    assert result.verdicts[0]["standing_reason"].startswith('it misses "2" clearly')

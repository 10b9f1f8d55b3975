"""The signals behind a flag, the examples of one, and the findings about pairs and camps."""

from math import sqrt
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import reliability as rel
from reliability.commands.audit import camps, signals
from reliability.commands.audit.annotator_labels import AnnotatorLabels
from reliability.commands.audit.conclusions import with_examples
from reliability.commands.audit.durations import Pace, paces
from reliability.commands.audit.shared_mistakes import shared_mistakes
from reliability.core.cells import Details, Sparse
from reliability.core.scale import Scale
from reliability.evaluation.alike import alike_annotators

TWO, THREE = Scale(("fail", "pass"), positive=1), Scale(("a", "b", "c"))
FIVE = Scale(tuple("12345"), (1.0, 2.0, 3.0, 4.0, 5.0), "interval")


def annotator(code, truth, size=2, peers=3, **fields):
    """Beside some peers who all give the truth."""
    return AnnotatorLabels(0, np.array(code), peers * np.eye(size)[truth], **fields)


def measured(code, truth, scale=TWO, lopsided=False, **fields):
    own = annotator(code, truth, len(scale), **fields)
    return signals.signals(own, own.shares, own.others, scale, lopsided=lopsided)


def answers(counts):
    """The annotator's labels and the truth, from counts of such pairs."""
    return np.repeat(list(counts), list(counts.values()), axis=0).T


def test_on_two_labels_skill_is_youdens_j_and_accuracy_is_rescaled():
    code, truth = answers({(0, 0): 15, (1, 0): 5, (0, 1): 8, (1, 1): 72})
    found = measured(code, truth, lopsided=True)
    assert (found.skill.value, found.accuracy.value) == approx((0.75 + 0.9 - 1, 2 * 0.87 - 1))
    assert (found.leniency.value, found.leniency_on_verdict) == approx((-0.03, -0.03))
    assert not measured(code, truth).accuracy.known
    assert not measured(code, np.ones(100, int)).skill.known


def test_the_noise_of_a_guess_is_that_of_the_noisier_kind():
    """Guesses in the verdict's shares have a variance of 0.16, and a slope that over n var(x)."""
    truth = (np.arange(100) >= 20).astype(int)
    assert measured(truth, truth).skill.noise[0] == approx(0.16 / (100 * 0.16))


@pytest.mark.parametrize(("paired", "known"), [(10, True), (9, False)])
def test_the_peers_agreement_needs_ten_items_with_two_of_them(paired, known):
    truth = np.arange(40) % 2
    found = measured(truth, truth, peers=np.where(np.arange(40) < paired, 2, 1)[:, None]).skill
    assert found.peers.n == known * paired


def test_the_peers_agreement_is_corrected_for_the_chance_of_each_kind_of_skill():
    """They agree on four fifths of the items, and give 0 to three tenths."""
    others = np.repeat([[2.0, 0], [1, 1], [0, 2]], [20, 20, 60], axis=0)
    own = AnnotatorLabels(0, others.argmax(axis=1), others)
    found = signals.signals(own, own.shares, others, TWO, lopsided=True)
    assert found.skill.peers.value == approx((0.8 - 0.58) / (1 - 0.58))
    assert found.accuracy.peers.value == approx((0.8 - 0.5) / (1 - 0.5))


def test_a_near_miss_counts_in_part_on_a_graded_scale():
    truth = np.arange(100) % 5
    near, far = np.array([1, 0, 1, 4, 3])[truth], np.array([2, 3, 4, 0, 1])[truth]
    assert (
        measured(near, truth, FIVE).skill.value > 0.3 > 0 > measured(far, truth, FIVE).skill.value
    )
    assert measured(np.minimum(truth + 1, 4), truth, FIVE).leniency.value == approx(0.8 / 4)
    others = np.eye(5)[truth] + np.eye(5)[near]
    own = AnnotatorLabels(0, truth, others)
    assert signals.signals(own, own.shares, others, FIVE, lopsided=False).skill.peers.value > 0


def test_a_graded_scale_runs_from_0_to_1():
    assert signals.points_of(FIVE) == approx([0, 0.25, 0.5, 0.75, 1])


def test_unordered_labels_have_no_leniency():
    truth = np.arange(60) % 3
    found = measured(truth, truth, THREE, time=np.arange(60.0))
    assert (found.leniency.n, found.shift.n, np.isnan(found.leniency_on_verdict)) == (0, 0, True)


@pytest.mark.parametrize(
    ("values", "cluster", "effect"),
    [
        ([1, 1, 0, 0], None, 1),
        ([1, 1, 0, 0], [0, 0, 1, 1], 4),
        ([1, 0, 1, 0], [0, 0, 1, 1], 1),
        ([1, 0, 1, 0, 1], [0] * 5, 5),
        ([1, 1, 1], [0] * 3, 1),
    ],
)
def test_the_design_effect_follows_its_definition(values, cluster, effect):
    found = signals.design_effect(np.array(values, float), cluster and np.array(cluster))
    assert found == approx(effect)


def test_a_mean_difference_has_one_items_worth_of_variance_more():
    gaps = np.arange(10) % 2 * 1.0
    assert signals.paired_difference(gaps, 0 * gaps, None).se == approx(sqrt((0.25 + 0.1) / 9))


@pytest.mark.parametrize("count", [3, 10, 11])
def test_the_binomial_tail_is_scipys(count):
    assert signals.at_most(count, 10, 0.4) == approx(stats.binom.cdf(count, 10, 0.4))


def test_gold_needs_ten_items_and_the_pool_stands_in_for_absent_peers():
    def on_gold(items, **fields):
        gold, code = np.where(np.arange(20) < items, 1, -1), (np.arange(20) >= 5).astype(int)
        peers = (np.arange(20) % 2)[:, None]
        own = annotator(code, np.ones(20, int), peers=peers, gold=gold, **fields)
        return signals.against_gold(own, 0.6)

    assert on_gold(9).n == signals.against_gold(annotator([0], [0]), 0.6).n == 0
    assert (on_gold(10).n, on_gold(10).annotator, on_gold(10).other) == approx((10, 0.5, 0.8))
    assert on_gold(10, cluster=np.arange(20) // 5).se > on_gold(10).se


@pytest.mark.parametrize(("strays", "effect"), [(9, 0.91), (11, 0)])
def test_a_constant_annotator_strays_under_a_third_as_often_as_expected(strays, effect):
    """The others give the rarer label to 40% of the items, and their verdict to 30%."""
    items = np.arange(100)
    own = annotator((items >= strays) * 1, (items >= 40) * 1)
    truth = np.eye(2)[(items >= 30) * 1]
    test = signals.signals(own, truth, own.others, TWO, lopsided=False).constant
    assert (test.effect, test.p) == approx((effect, stats.binom.cdf(strays, 100, 0.6 * 0.3)))


def test_a_swap_is_a_one_sided_test_of_the_correlation():
    code, truth = answers({(0, 1): 14, (1, 0): 12, (0, 0): 6, (1, 1): 8, (2, 2): 20})
    expected = stats.pearsonr(code[:40], truth[:40], alternative="less")
    test = measured(code, truth, THREE).swap
    assert (test.effect, test.p) == approx((-expected.statistic, 3 * expected.pvalue))
    assert test.codes == (0, 1)


@pytest.mark.parametrize(
    ("scale", "counts", "codes"),
    [
        (TWO, {(0, 1): 4, (1, 0): 4}, (0, 1)),
        (TWO, {(0, 1): 4, (1, 0): 3}, ()),  # under eight items
        (TWO, {(0, 1): 20, (0, 0): 5}, ()),  # one label throughout
        (TWO, {(0, 1): 20, (1, 1): 5}, ()),  # one verdict throughout
        (TWO, {(0, 1): 19, (1, 1): 1, (1, 0): 9, (0, 0): 11}, (0, 1)),
        (THREE, {(0, 1): 19, (1, 1): 1, (1, 0): 9, (0, 0): 11, (2, 2): 9}, ()),  # one way only
        (FIVE, {(0, 2): 9, (2, 0): 9, (4, 4): 9}, (0, 2)),
        (FIVE, {(0, 1): 9, (1, 0): 9, (4, 4): 9}, ()),  # neighbours
        (Scale(tuple("123"), (1.0, 2.0, 3.0), "interval"), {(0, 1): 9, (1, 0): 9}, ()),
        (Scale(tuple("1239"), (1.0, 2.0, 3.0, 9.0), "interval"), {(0, 2): 9, (2, 0): 9}, ()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_can_be_a_swap(scale, counts, codes):
    assert measured(*answers(counts), scale).swap.codes == codes


@pytest.mark.parametrize(("murky", "codes"), [(2, (0, 1)), (3, (2, 3))])
def test_the_clearest_of_the_three_most_crossed_pairs_is_the_swap(murky, codes):
    """Labels 0 and 1 are swapped throughout. Other pairs cross more often, but less clearly."""
    counts = {(0, 1): 15, (1, 0): 15}
    for a, n in zip((2, 4, 6), (62, 61, 60)[:murky], strict=False):
        counts |= {(a, a + 1): n, (a + 1, a): n, (a, a): 35, (a + 1, a + 1): 35}
    assert measured(*answers(counts), Scale(tuple("abcdefgh"))).swap.codes == codes


def test_the_work_is_cut_between_two_times_near_its_middle():
    """The last 25 items, from the third day on, are all failed."""
    time = np.repeat([1.0, 2, 3, 4, np.nan], [5, 10, 15, 10, 4])
    truth = np.ones(44, int)
    found = measured((time < 3) * 1, truth, time=time)
    assert (found.decline.value, found.shift.value, found.decline.n) == (-1, -1, 40)


@pytest.mark.parametrize(
    "time", [np.repeat([1.0, 2], [9, 31]), np.ones(40), np.full(40, np.nan), None]
)
def test_a_change_needs_ten_items_at_each_of_two_times(time):
    truth = np.arange(40) % 2
    found = measured(truth, truth, time=time)
    assert (found.decline.n, found.shift.n) == (0, 0)


def test_a_change_allows_for_clusters_and_for_items_with_one_peer():
    items, truth = np.arange(40), np.ones(40, int)
    code, fields = items // 5 % 2, {"time": items * 1.0}
    clustered = measured(code, truth, cluster=items // 5, **fields)
    assert clustered.decline.se > 2 * measured(code, truth, **fields).decline.se
    for paired in (0, 20):
        peers = np.where(items < paired, 2, 1)[:, None]
        assert measured(truth, truth, peers=peers, **fields).decline.value == 0


def sparse(matrix, **details):
    """From items x raters, with -1 for no label."""
    item, rater = np.nonzero(matrix >= 0)
    given = Details(**{name: values[item, rater] for name, values in details.items()})
    return Sparse(item, rater, matrix[item, rater], matrix.shape, given)


def pool_of(matrix, size=2):
    ratings = SimpleNamespace(scale=range(size), raters=list(range(matrix.shape[1])))
    votes = (matrix[:, :, None] == np.arange(size)).sum(axis=1) * 1.0
    return SimpleNamespace(ratings=ratings, labels=sparse(matrix), votes=votes)


def twins(items, differing=0, others=1):
    """Two who give the truth, beside others who give the opposite."""
    truth = np.arange(items) % 2
    return np.column_stack([truth, truth ^ (np.arange(items) < differing), *[1 - truth] * others])


def are_alike(matrix):
    pool = pool_of(matrix)
    found = alike_annotators(pool.labels, len(pool.ratings.scale), pool.ratings.raters)
    return any({0, 1} <= set(row["raters"]) for row in found)


@pytest.mark.parametrize(
    ("matrix", "alike"),
    [
        (twins(30), True),
        (twins(29), False),
        (twins(200, 4), True),  # kappa 0.96
        (twins(200, 6), False),  # kappa 0.94
        (twins(40, others=0), False),  # nobody differs, so it is no surprise
    ],
)
def test_a_pair_is_alike_with_a_kappa_of_95_on_30_items(matrix, alike):
    assert are_alike(matrix) == alike


@pytest.mark.parametrize(("disputed", "alike"), [(26, True), (24, False)])
def test_a_pair_is_alike_only_at_the_one_percent_level(disputed, alike):
    """A third annotator differs on some of 100 items. Three pairs are tested."""
    truth = np.arange(100) % 2
    p = 3 * (1 - disputed / 100 * 2 / 3 / 3) ** 100
    assert 0.005 < p < 0.02 and (p < 0.01) == alike
    assert are_alike(np.column_stack([truth, truth, truth ^ (np.arange(100) < disputed)])) == alike


@pytest.mark.parametrize(("panel", "alike"), [(100, True), (101, False)])
def test_items_that_over_a_hundred_saw_pair_nobody(panel, alike):
    matrix = np.random.default_rng(0).integers(0, 2, (100, panel))
    matrix[:, 1] = matrix[:, 0]
    assert are_alike(matrix) == alike


def copied(together, apart=0, panel=4, gold=None):
    """The pairs found where two annotators make some mistakes together, and each some alone."""
    matrix = np.zeros((100, panel), int)
    matrix[:together, :2] = matrix[50 : 50 + apart, 0] = matrix[70 : 70 + apart, 1] = 1
    return list(shared_mistakes(sparse(matrix), np.zeros(100, int), 2, gold))


@pytest.mark.parametrize(
    ("case", "pairs"),
    [
        ((8,), 2),
        ((7,), 0),
        ((15, 6), 2),
        ((15, 7), 0),
        ((8, 0, 3), 0),
        ((8, 0, 100), 2),
        ((8, 0, 101), 0),
    ],
)
def test_a_suspect_pair_shares_eight_mistakes_and_seven_tenths_of_its_own(case, pairs):
    assert len(copied(*case)) == pairs


@pytest.mark.parametrize(
    ("refuted", "upheld", "wrong"), [(4, 2, True), (3, 0, False), (5, 3, False)]
)
def test_gold_convicts_with_four_mistakes_and_twice_those_it_upholds(refuted, upheld, wrong):
    gold = np.repeat([0, 1, -1], [refuted, upheld, 100 - refuted - upheld])
    assert copied(10, gold=gold)[0].wrong_on_gold == wrong


@pytest.mark.parametrize(
    ("kappas", "p", "clear"),
    [
        ((0.5, 0.5, 0.39), 0.009, True),
        ((0.5, 0.5, 0.41), 0.009, False),
        ((0.5, 0.5, 0.39), 0.011, False),
        ((0.33, 0.8, 0.1), 0, True),
        ((0.31, 0.8, 0.1), 0, False),
        ((0.2, 0.96, 0.1), 0, True),
        ((0.2, 0.94, 0.1), 0, False),
    ],
)
def test_a_division_needs_two_coherent_sides_that_differ_significantly(kappas, p, clear):
    assert camps.Division(*kappas, p, 0).clear == clear


@pytest.mark.parametrize(
    ("between", "p", "related"), [(0.08, 0.009, True), (0.07, 0.009, False), (0.08, 0.011, False)]
)
def test_two_camps_agree_better_than_chance(between, p, related):
    assert camps.Division(0.5, 0.5, between, 0, p).related == related


@pytest.mark.parametrize(("within", "minority"), [((0.5, 0.5), 2), ((0.5, 0.96), 3)])
def test_annotators_who_are_alike_have_one_voice(within, minority):
    first = np.arange(5) < 2
    assert camps.minority_side(first, ~first, camps.Division(*within, 0, 0, 1)).sum() == minority


@pytest.mark.parametrize(
    ("relative", "items", "fast"),
    [(0.33, 10, True), (0.34, 10, False), (0.33, 9, False), (None, 10, False)],
)
def test_far_faster_is_a_third_of_the_time_on_ten_items(relative, items, fast):
    assert Pace(1, relative, items).fast == fast


def test_a_pace_is_set_against_the_median_of_the_others():
    labels = sparse(np.zeros((1, 3), int), duration=np.array([[1.0, 4, 12]]))
    assert [pace.relative for _, pace in sorted(paces(labels).items())] == approx(
        [1 / 8, 4 / 6.5, 4.8]
    )


def examples(reason, code, truth, scale=TWO, **fields):
    own = annotator(code, truth, len(scale), item=np.arange(len(code)), **fields)
    ratings = SimpleNamespace(raters=["a"], scale=scale, item_name=int)
    weights = SimpleNamespace(distance=1 - np.eye(len(scale)))
    pool = SimpleNamespace(
        ratings=ratings, each_annotator=lambda: [own], panel=SimpleNamespace(weights=weights)
    )
    (flag,) = with_examples(pool, [{"rater": "a", "reason_code": reason}], None)
    return [(example["item"], example["gold"]) for example in flag["examples"]]


@pytest.mark.parametrize(
    ("reason", "items"),
    [
        ("chance", [0, 1, 4, 5]),
        ("harsh", [0, 4]),
        ("lenient", [1, 5]),
        ("drift", [4, 5]),
        ("fails_gold", [4, 2]),
    ],
)
def test_the_examples_of_a_flag_show_its_reason(reason, items):
    """On item 2 gold overrules everyone, and on items 3 and 6 it upholds the annotator."""
    code, truth = [0, 1, 1, 0, 0, 1, 1, 1], [1, 0, 1, 1, 1, 0, 0, 1]
    gold = np.array([-1, -1, 0, 0, 1, -1, 1, -1])
    shown = examples(reason, code, truth, gold=gold, time=np.arange(8.0))
    assert shown == [(item, {2: "fail", 4: "pass"}.get(item)) for item in items]


@pytest.mark.parametrize("reason", ["drift", "harsh"])
def test_a_flag_has_five_examples(reason):
    assert examples(reason, [0] * 12, [1] * 12, THREE) == [(item, None) for item in range(5)]


def test_a_pool_at_chance_flags_nobody():
    matrix = np.random.default_rng(0).integers(0, 2, (100, 4))
    matrix[:, 0] = 1
    assert rel.audit(matrix).flags == []

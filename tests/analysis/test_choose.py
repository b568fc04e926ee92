"""Choosing a threshold, against trying every one."""

import numpy as np
import pytest
from scipy import stats

from cutline import Counts, Curve, InputError, Predictions, choose
from cutline.formulas.names import lookup, names
from cutline.summaries import ranking
from tests.examples import counts_of, scored_rows


@pytest.fixture(autouse=True, params=[16, 1 << 15], ids=["many pieces", "one piece"])
def piece_size(request, monkeypatch):
    monkeypatch.setattr(ranking, "_PIECE", request.param)


def every_cut(truth, score, weight=1):
    """The counts from flagging nothing down to flagging everything."""
    thresholds = [np.inf, *np.unique(score)[::-1]]
    return Counts(*np.array([counts_of(truth, score >= t, weight) for t in thresholds]).T)


@pytest.mark.parametrize("name", [x for x in names("binary") if lookup(x).family == "counts"])
@pytest.mark.parametrize("seed", range(3))
def test_the_optimum_of_every_metric_is_exact(name, seed):
    truth, score = scored_rows(90, seed, decimals=1)
    weight = np.random.default_rng(seed).integers(0, 4, 90) if seed else np.ones(90)
    cut = choose(
        Predictions(truth=truth, score=score, weight=weight if seed else None), name, beta=1
    )
    best = np.nanmax if lookup(name).higher_is_better else np.nanmin
    assert cut[name].value == pytest.approx(
        best(lookup(name).formula(every_cut(truth, score, weight)))
    )
    assert cut.counts == counts_of(truth, cut.apply(score), weight)


def test_f_beta_and_the_point_where_precision_equals_recall():
    truth, score = scored_rows()
    tp, fp, fn, _ = every_cut(truth, score)
    rows = Predictions(truth=truth, score=score)
    assert choose(rows, beta=2)["fbeta"].value == pytest.approx(
        max(5 * tp / (5 * tp + 4 * fn + fp))
    )
    even = choose(rows, "break_even")
    assert even["precision"].value == even["recall"].value > 0.5


def test_a_knee_is_reported_only_where_there_is_a_cliff():
    truth = np.r_[np.ones(60, bool), np.arange(2000) % 50 == 49]
    assert choose(Curve(truth=truth, score=-np.arange(2060)), "knee").counts[:2] == (60, 0)
    truth, score = scored_rows(3000, gap=0.5)
    smooth = choose(Curve(truth=truth, score=score), "knee")
    assert smooth.threshold is None
    assert "no sharp knee" in str(smooth)


@pytest.mark.parametrize("seed", range(4))
def test_requirements_taken_at_face_value(seed):
    truth, score = scored_rows(150, seed, decimals=1)
    tp, fp, fn, tn = every_cut(truth, score)

    def counts(require):
        return choose(Curve(truth=truth, score=score), require=require, confidence=None).counts

    assert counts("precision >= 0.8").tp == tp[tp >= 0.8 * (tp + fp) - 1e-9].max()
    assert counts("recall >= 90%").fp == fp[tp >= 0.9 * (tp + fn) - 1e-9].min()
    assert counts("fpr <= 0.1") == counts("specificity >= 0.9")
    assert counts("fpr <= 0.1").tp == tp[fp <= 0.1 * (fp + tn) + 1e-9].max()
    assert counts(["precision >= 0.99", "recall >= 0.99"]) is None


@pytest.mark.parametrize("confidence", [0.9, 0.99])
def test_recall_and_fpr_are_certified_by_order_statistics(confidence):
    truth, score = scored_rows(900)

    def errors_allowed(rows, rate):
        return (stats.binom.cdf(np.arange(rows), rows, rate) <= 1 - confidence).sum() - 1

    rows = Predictions(truth=truth, score=score)
    cut = choose(rows, require="recall >= 0.9", confidence=confidence)
    assert cut.certified
    assert cut.counts.fn == errors_allowed(truth.sum(), 0.1)
    assert choose(rows, require="fpr <= 0.05", confidence=confidence).counts.fp == errors_allowed(
        (~truth).sum(), 0.05
    )


@pytest.mark.parametrize("seed", range(6))
def test_precision_is_certified_by_fixed_sequences(seed):
    truth, score = scored_rows(500, seed, prevalence=0.5, gap=2, decimals=[None, 1][seed % 2])
    tp, fp, _, _ = (cell[1:] for cell in every_cut(truth, score))
    rank, p_value = tp + fp, stats.binom.sf(tp - 1, tp + fp, 0.9)
    deepest, level = None, 0
    for start, share in zip(38 * 2 ** np.arange(4), [0.4, 0.15, 0.15, 0.1], strict=True):
        level += 0.05 * share
        for block in np.flatnonzero((rank >= start) & (rank < 2 * start)):
            if p_value[block] > level:
                level = 0
                break
            deepest = (tp[block], fp[block])
    counts = choose(Curve(truth=truth, score=score), require="precision >= 0.9").counts
    assert (counts and counts[:2]) == deepest


@pytest.mark.parametrize(
    ("require", "positives", "negatives"),
    [("precision >= 0.9", 38, 50), ("recall >= 0.95", 59, 50), ("fpr <= 0.01", 50, 299)],
)
def test_the_fewest_rows_that_can_certify(require, positives, negatives):
    def cut(positives, negatives):
        truth = np.arange(positives + negatives) < positives
        return choose(Curve(truth=truth, score=-np.arange(len(truth))), require=require)

    assert cut(positives, negatives).certified
    assert not cut(positives - 1, negatives - 1).certified


def test_a_refusal_says_what_would_work():
    truth = np.arange(100) < 20
    rows = Predictions(truth=truth, score=-np.arange(100))
    cut = choose(rows, require="recall >= 0.95")
    certifiable, more_rows, guess, *_ = cut.shortfall
    assert (cut.threshold, cut.to_dict()["threshold"]) == (None, None)
    assert certifiable == ("recall >= 0.86",)
    assert choose(rows, require=certifiable).certified
    assert 5 * (59 - 20) < more_rows < 300
    assert (guess.certified, guess.counts.tp) == (False, 20)
    assert "Uncertified best guess" in str(cut)
    with pytest.raises(InputError, match="no threshold"):
        cut.apply([0.5])


@pytest.mark.parametrize("confidence", [0.95, None])
def test_conflicting_requirements_each_reach_as_far_as_the_other_lets_them(confidence):
    truth, score = scored_rows(3000, prevalence=0.4)
    rows = Predictions(truth=truth, score=score)
    cut = choose(rows, require=["precision >= 0.85", "recall >= 0.95"], confidence=confidence)
    *kept, precision, recall = cut.shortfall.certifiable or cut.shortfall.attainable
    assert (precision, recall) == ("precision >= 0.85", "recall >= 0.95")
    for goal, other in zip(kept, (recall, precision), strict=True):
        weakened, _, same = goal.partition(" and ")
        name, _, target = weakened.split()
        assert same == other
        assert choose(rows, require=goal, confidence=confidence)
        further = [f"{name} >= {float(target) + 0.001}", other]
        assert not choose(rows, require=further, confidence=confidence)
        assert f"Keeping {other}, these rows can" in str(cut)
    assert "One at a time" in str(cut)


def test_a_cost_is_given_with_its_prices_and_against_flagging_nothing():
    truth, score = scored_rows(300)
    rows, amounts = Predictions(truth=truth, score=score), np.arange(300)
    both = Predictions(truth=np.c_[truth, truth], score=np.c_[score, score], multilabel=True)

    def said(rows, cost_fn):
        return " ".join(str(choose(rows, cost_fp=2, cost_fn=cost_fn)).split())

    assert "2 for a false positive, and 7 for a false negative" in said(rows, 7)
    assert f"against {7 * truth.sum():,} for flagging nothing" in said(rows, 7)
    assert f"against {amounts[truth].sum():,} for flagging nothing" in said(rows, amounts)
    total = 2 * choose(rows, cost_fp=2, cost_fn=7).cost
    assert f"total cost of {total:,.0f}, against {14 * truth.sum():,} for" in said(both, 7)


def test_sampling_raises_the_bar_for_precision():
    truth, score = scored_rows(4000, prevalence=0.5, gap=3)
    sampled = choose(
        Predictions(truth=truth, score=score, negatives_kept=0.1), require="precision >= 0.5"
    )
    plain = choose(Predictions(truth=truth, score=score), require=f"precision >= {0.5 / 0.55}")
    assert sampled.threshold == plain.threshold is not None


def test_a_guarantee_ignores_the_scale_of_weights_and_can_use_a_summary():
    truth, score = scored_rows(2000)
    weight = np.random.default_rng(0).uniform(1, 2, 2000)
    cuts = [
        choose(Predictions(truth=truth, score=score, weight=weight * k), require="recall >= 0.8")
        for k in (1, 64)
    ]
    summary = choose(Curve(truth=truth, score=score, weight=weight), require="recall >= 0.8")
    assert cuts[0].threshold == cuts[1].threshold == summary.threshold is not None


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("budget", [None, 25])
def test_the_least_cost_with_an_amount_for_each_row(seed, budget):
    truth, score = scored_rows(120, seed, decimals=1)
    amount = np.random.default_rng(seed).choice([0.0, 3.0, 40.0], 120)
    rows = Predictions({"label": truth, "score": score, "amount": amount})
    cut = choose(rows, cost_fp=5, cost_fn="amount", budget=budget)
    tp, fp, _, _ = every_cut(truth, score)
    costs = 5 * fp + every_cut(truth, score, amount).fn
    assert cut.cost == pytest.approx(costs[tp + fp <= (budget or 120)].min())
    assert cut.cost == pytest.approx(5 * cut.counts.fp + amount[truth & ~cut.apply(score)].sum())


@pytest.mark.parametrize(
    ("budget", "flagged"), [(2, 0), (3, 3), (6, 3), (7, 7), (0.69, 3), ("70%", 7), (99, 10)]
)
def test_ties_never_push_a_budget_over(budget, flagged):
    score = [9] * 3 + [5] * 4 + [1] * 3
    cut = choose(Predictions(truth=[1, 0] * 5, score=score), budget=budget, confidence=None)
    assert cut.apply(score).sum() == flagged


def test_a_budget_counts_the_rows_of_the_population():
    truth, score = scored_rows()
    cut = choose(Predictions(truth=truth, score=score, negatives_kept=0.1), budget=100)
    flagged = cut.apply(score)
    assert 90 < (flagged & truth).sum() + 10 * (flagged & ~truth).sum() <= 100


@pytest.mark.parametrize("declared", [{}, {"unit": np.arange(300) // 3}])
def test_cross_fitting_sees_through_tuning_on_noise(declared):
    def youden(seed):
        truth, score = scored_rows(300, seed, gap=0)
        cut = choose(Predictions(truth=truth, score=score, **declared), "youden", confidence=None)
        return cut["youden"].value, cut.expected["youden"]

    tuned, expected = np.mean([*map(youden, range(30))], axis=0)
    assert tuned > 0.05
    assert abs(expected) < 0.03


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "roc_auc"}, "Use one of"),
        ({"cost_fp": 1}, "give both"),
        ({"cost_fp": -1, "cost_fn": 1}, "from 0 to"),
        ({"budget": 2.5}, "number of rows"),
        ({"require": "f1 >= 0.5"}, "cannot be certified"),
        ({"metric": "knee", "budget": 3}, "one fixed point"),
    ],
)
def test_bad_goals(options, message):
    with pytest.raises(InputError, match=message):
        choose(Predictions(truth=[0, 1], score=[0, 1]), **options)


def test_choosing_needs_scores_of_both_classes():
    with pytest.raises(InputError, match="needs scores"):
        choose(Predictions(truth=[0, 1], predicted=[0, 1]))
    with pytest.raises(InputError, match="all negative"):
        choose(Predictions(truth=[0, 0], score=[0, 1]))


@pytest.mark.parametrize("goal", [{}, {"require": "precision >= 0.7"}])
def test_row_order_is_irrelevant_with_units_weights_and_ties(goal):
    truth, score = scored_rows(2000, decimals=1)
    columns = {"truth": truth, "score": score, "unit": np.arange(2000) // 4, "weight": 1.0 + truth}
    orders = (np.random.default_rng(seed).permutation(2000) for seed in range(3))
    cuts = [
        choose(Predictions(**{k: c[order] for k, c in columns.items()}), **goal) for order in orders
    ]
    assert cuts[0].threshold is not None
    assert len({(cut.threshold, *cut.expected.values()) for cut in cuts}) == 1


def test_the_scale_of_weights_does_not_break_a_tie():
    truth, score = [1, 1, 0, 0, 0, 1, 0], np.arange(7.0)[::-1]
    cuts = [
        choose(
            Predictions(truth=truth, score=score, weight=np.array([1, 1, 1, 1, 1, 3, 1]) * k),
            "accuracy",
        )
        for k in (1, 0.1, 1e-6, 0.7)
    ]
    assert {cut.threshold for cut in cuts} == {5}


def test_a_budget_is_not_lost_among_normalised_weights():
    truth, score = scored_rows()
    with pytest.raises(InputError, match="as a share"):
        choose(Predictions(truth=truth, score=score, weight=np.full(200, 1 / 200)), budget=50)


def test_a_threshold_for_bfloat16_scores_works_in_bfloat16():
    cut = choose(Predictions(truth=[0, 1], score=np.float32([234 / 256, 235 / 256])))
    assert round(cut.threshold * 256) == 235


def test_precision_and_recall_do_not_break_even_at_zero():
    rows = Predictions(truth=[0, 0, 1, 1, 1, 0, 0, 0, 0, 0], score=[0.9] * 2 + [0.5] * 7 + [0.1])
    assert choose(rows, "break_even").counts.tp == 3


@pytest.mark.parametrize("name", ["precision", "specificity", "fpr"])
def test_of_equally_precise_thresholds_the_one_that_finds_more_wins(name):
    assert choose(Curve(truth=[1, 1, 1, 0, 1], score=[5, 4, 3, 2, 1]), name).counts[:2] == (3, 0)

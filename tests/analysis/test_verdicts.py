"""A pass means that everything asked for was checked."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cutline import Cut, InputError, Predictions, choose, compare, evaluate
from tests.examples import scored_rows

TRUTH, SCORE = scored_rows(4000, prevalence=0.3, gap=2.5)
NEW_TRUTH, NEW_SCORE = scored_rows(4000, seed=1, prevalence=0.3, gap=2.5)
GOOD, FRESH = Predictions(truth=TRUTH, score=SCORE), Predictions(truth=NEW_TRUTH, score=NEW_SCORE)
GATE = {"threshold": 1.2, "max_drop": 0.02}


def scored(score, truth=TRUTH, **declared):
    return Predictions(truth=truth, score=score, **declared)


def test_a_result_is_true_only_if_its_verdict_is_a_pass():
    assert evaluate(GOOD)
    assert evaluate(GOOD, threshold=1, require="recall >= 0.8")
    assert not evaluate(GOOD, threshold=1, require="recall >= 0.99")
    assert choose(GOOD)
    assert not choose(GOOD, require="recall >= 0.9999")
    assert compare(GOOD, scored(-SCORE))
    failed = compare(GOOD, scored(SCORE - 1), **GATE)
    unsure = compare(GOOD, scored(SCORE + 1e-3), threshold=1.2, max_drop=0)
    assert (failed.gate.status, unsure.gate.status) == ("fail", "inconclusive")
    assert not any([failed, failed.gate, unsure, unsure.gate])


@pytest.mark.parametrize("metric", [["precision", "recall"], ("recall", "precision")])
def test_every_metric_named_is_gated(metric):
    result = compare(GOOD, scored(SCORE + 1), metric=metric, **GATE)
    assert result.gate.metrics == tuple(metric)
    assert result.document().headline.startswith("The gate fails: precision dropped")
    assert compare(GOOD, scored(SCORE + 1), metric="recall", **GATE)


def test_the_gate_names_the_candidate_that_failed():
    result = compare(GOOD, scored(SCORE, name="same"), scored(SCORE - 1, name="shy"), **GATE)
    assert "with shy, F1 dropped" in result.document().headline
    assert [bool(candidate.gate) for candidate in result.candidates] == [True, False]


def test_identical_scores_pass_in_any_slice_but_identical_labels_prove_little():
    by = np.arange(4000) % 400
    assert compare(GOOD, scored(SCORE.copy()), by=by, **GATE)
    assert not compare(GOOD, GOOD, by=by, threshold=[1.2, 1.21], max_drop=0.02)
    labels = Predictions(truth=TRUTH, predicted=SCORE > 1)
    assert compare(labels, labels, by=by, max_drop=0.02).gate.status == "inconclusive"


def test_a_collapsed_candidate_fails_overall_or_in_a_large_slice():
    assert compare(GOOD, scored(np.full(4000, 9.0)), metric="recall", **GATE).gate.failed
    site = np.where(np.arange(4000) < 200, "north", "south")
    silent = scored(np.where(site == "north", -9, SCORE))
    result = compare(GOOD, silent, by={"site": site}, metric="precision", **GATE)
    assert result.gate.failed == (("site", "north"),)
    assert "collapsed" in result.document().headline


def test_a_gate_on_what_neither_model_has_is_refused():
    with pytest.raises(InputError, match="undefined for both"):
        compare(GOOD, GOOD, threshold=99, metric="precision", max_drop=0.02)


def test_rows_that_only_the_judged_model_lacks_count_against_it():
    gaps = scored(np.where(TRUTH & (SCORE < 1.2), np.nan, SCORE), drop_missing=True)
    assert evaluate(gaps, threshold=1.2)["recall"].value == 1
    assert not evaluate(gaps, threshold=1.2, require="recall >= 0.95")
    some = scored(np.where(np.arange(4000) < 400, np.nan, SCORE), drop_missing=True)
    assert compare(scored(SCORE, drop_missing=True), some, **GATE).gate.failed


@pytest.mark.parametrize(("positives", "drop"), [(340, 0.02), (80, 0.05), (1000, 0.01), (30, 0.2)])
def test_a_drop_just_too_large_passes_at_most_one_time_in_twenty(positives, drop):
    truth = np.arange(positives + 50) < positives

    def passes(broken):
        answers = (truth & (np.arange(len(truth)) >= count) for count in (0, broken))
        models = (Predictions(truth=truth, predicted=each) for each in answers)
        return bool(compare(*models, metric="recall", max_drop=drop))

    assert passes(0)
    assert stats.binom.pmf([n for n in range(15) if passes(n)], positives, drop).sum() <= 0.05


class TestRequirementsInSlices:
    def report(self, misses, positives=100, slices=1, **options):
        """One slice with that many misses, beside `slices` that have none."""
        site = np.repeat(np.arange(slices + 1), [positives] + [2000] * slices)
        rows = Predictions(truth=np.ones(len(site), int), predicted=np.arange(len(site)) >= misses)
        return evaluate(rows, by={"site": site}, require="recall >= 0.9", **options)

    def test_a_slice_shown_to_miss_fails_the_run(self):
        report = self.report(misses=30)
        assert (report.checks[0].status, report.passed) == ("pass", False)
        assert [part.passed for part in report.slices["site"].values()] == [False, True]
        assert "misses recall >= 0.9 for site = 0" in report.document().headline
        assert report.to_dict()["failed"][0]["slice"] == "0"

    def test_more_slices_take_more_evidence(self):
        assert 0.05 / 21 < stats.binom.sf(17, 100, 0.1) < 0.05 / 2
        assert not self.report(misses=18)
        assert self.report(misses=18, slices=20)

    def test_a_slice_too_small_to_tell_is_named_and_fails_only_if_strict(self):
        report = self.report(misses=0, positives=5)
        assert report
        assert not report.slices["site"][0]
        assert (
            "too few rows to tell whether recall >= 0.9 for site = 0" in report.document().headline
        )
        assert not self.report(misses=0, positives=5, strict=True)
        assert self.report(misses=0, strict=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"strict": True}, "no requirement"), ({"require": ""}, "Cannot read")],
)
def test_a_check_of_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(GOOD, **options)


@pytest.mark.parametrize(
    ("goal", "shift", "refuted"),
    [
        ({"require": "precision >= 0.9"}, 1, "precision >= 0.9"),
        ({"require": "recall >= 0.9", "confidence": None}, -1, "recall >= 0.9"),
        ({"budget": "10%"}, 0.5, "flagged <= 0.1"),
        ({"budget": 400}, 0.5, "at most 400 flagged in 4,000 rows"),
        ({"cost_fp": 1, "cost_fn": 5}, -1, "cost per row"),
        ({"require": "precision >= 0.9"}, -99, "finds some positives"),
        ({}, -99, "finds some positives"),
    ],
)
def test_a_recheck_tests_all_that_the_cut_promised(goal, shift, refuted, tmp_path):
    choose(GOOD, **goal).save(tmp_path / "cut.json")
    cut = Cut.load(tmp_path / "cut.json")
    assert evaluate(FRESH, threshold=cut)
    drifted = evaluate(scored(NEW_SCORE + shift, NEW_TRUTH), threshold=cut)
    assert not drifted
    assert refuted in drifted.document().headline
    moved = {"then": cut.apply(SCORE).mean(), "now": cut.apply(NEW_SCORE + shift).mean()}
    assert drifted.to_dict()["flagged"] == pytest.approx(moved)


@pytest.mark.parametrize("goal", [{"budget": 50}, {"cost_fp": 1, "cost_fn": 5}])
def test_a_recheck_seldom_blames_a_model_that_has_not_changed(goal):
    def passes(seed):
        old, new = (scored(*scored_rows(500, seed + n)[::-1]) for n in (0, 1000))
        return bool(evaluate(new, threshold=choose(old, **goal)))

    assert np.mean([passes(seed) for seed in range(60)]) >= 0.95


def test_a_recheck_needs_the_costs_of_each_row():
    frame = pd.DataFrame({"label": TRUTH, "score": SCORE, "amount": np.arange(4000) % 9})
    cut = choose(Predictions(frame), cost_fp=1, cost_fn="amount")
    assert evaluate(Predictions(frame), threshold=cut)
    assert not evaluate(Predictions(frame.assign(amount=frame.amount * 9)), threshold=cut)
    with pytest.raises(InputError, match="amount"):
        evaluate(Predictions(frame.drop(columns="amount")), threshold=cut)
    assert not evaluate(GOOD, threshold=choose(GOOD, cost_fp=1, cost_fn=frame.amount.to_numpy()))


def test_a_recheck_tests_each_label():
    def tags(second):
        return scored(np.c_[SCORE, second], np.c_[TRUTH, NEW_TRUTH], classes=["a", "b"])

    cut = choose(tags(NEW_SCORE), require="precision >= 0.9")
    assert evaluate(tags(NEW_SCORE), threshold=cut, strict=True)
    found = evaluate(tags(NEW_SCORE + 1), threshold=cut)
    assert {check.requirement: check.status for check in found.checks} == {
        "precision >= 0.9 for 'a'": "pass",
        "precision >= 0.9 for 'b'": "fail",
    }


def test_no_output_replaces_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("rows.csv", "rows.json", "rows.html", "rows.png"):
        Path(name).symlink_to("data.csv")
    Path("data.csv").write_text(text := "label,score\n0,0.1\n1,0.9\n")
    rows = Predictions("data.csv")
    for write in (
        lambda: evaluate(rows, table="rows.csv"),
        lambda: choose(rows, table="data.csv"),
        lambda: choose(rows).save("rows.json"),
        lambda: evaluate(rows).to_html("rows.html"),
        lambda: compare(rows, rows).save_plots("rows.png"),
    ):
        with pytest.raises(InputError, match="already an input"):
            write()
    assert Path("data.csv").read_text() == text


def test_a_slice_has_its_own_notes_and_is_found_by_its_number(tmp_path):
    rare = np.flatnonzero(TRUTH)[:4]
    group = np.where(np.isin(np.arange(4000), rare) | (~TRUTH & (np.arange(4000) < 900)), 1.0, 2.5)
    pd.DataFrame({"label": TRUTH, "score": SCORE, "g": group}).to_csv(tmp_path / "a.csv")
    slices = evaluate(Predictions(tmp_path / "a.csv"), by="g").slices["g"]
    assert "only 4 positive rows" in slices[1.0].notes[-1]
    assert not slices[2.5].notes
    assert "absent" not in slices


def test_equal_cuts_hash_alike():
    tags = scored(np.c_[SCORE, SCORE], np.c_[TRUTH, TRUTH], classes=["a", "b"])
    assert len({choose(GOOD), choose(GOOD), choose(tags), choose(tags)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        choose(GOOD).rule = None


def test_expected_costs_keep_their_heading_when_the_first_label_has_none():
    tags = scored(np.c_[SCORE, SCORE], np.c_[0 * TRUTH, TRUTH], classes=["a", "b"])
    assert "Expected cost" in str(choose(tags, cost_fp=1, cost_fn=2))


def test_a_candidate_with_one_answer_fails_whatever_is_gated():
    labels = (Predictions(truth=TRUTH, predicted=at < SCORE) for at in (1.2, -99))
    assert compare(*labels, metric="recall", max_drop=0.05).gate.failed
    half = np.arange(4000) < 2000
    stuck = compare(
        GOOD, scored(np.where(half, 9, SCORE)), by={"half": half}, metric="recall", **GATE
    )
    assert stuck.gate.failed == (("half", "True"),)
    assert compare(GOOD, scored(SCORE - 99), metric="roc_auc", **GATE)


def test_a_metric_that_any_model_would_pass_is_refused():
    everyone = np.ones(4000, bool)
    with pytest.raises(InputError, match="all of one class"):
        compare(scored(SCORE, everyone), scored(-SCORE, everyone), max_drop=0.02)
    three = scored(np.eye(3), [1, 2, 0], classes=range(3))
    with pytest.raises(InputError, match="1 for any model of 3 classes"):
        evaluate(three, require="top_3_accuracy >= 0.9")


def test_two_rows_with_no_answer_pass_nothing():
    tags = (scored(x, np.eye(2), classes=["a", "b"]) for x in (np.eye(2) / 9, np.eye(2) / 4))
    assert compare(*tags, metric="macro_precision", max_drop=0.01).gate.status == "inconclusive"


def test_log_loss_allows_for_a_confident_error_that_went_unseen():
    """One row in 250 with the probability 0 would add 0.14, and 300 rows may well hold none."""
    chance = np.where((np.arange(4000) % 10 > 0) == TRUTH, 0.9, 0.1)
    for rows, passes in ((300, False), (4000, True)):
        old, new = (scored(each[:rows], TRUTH[:rows]) for each in (chance, chance + 1e-9))
        assert evaluate(old, require="log_loss <= 0.45").passed == passes
        assert bool(compare(old, new, metric="log_loss", max_drop=0.1)) == passes
    alone = compare(scored([0.9], [1]), scored([0.8], [1]), metric="log_loss", max_drop=1.5)
    assert '"low": null' in alone.to_json()


def test_a_recheck_that_finds_nothing_allows_for_sampling_and_units():
    cut = choose(scored(SCORE, prevalence=0.001))
    assert not evaluate(scored(SCORE - 99, prevalence=0.001), threshold=cut)

    def units(count, positives):
        truth = np.repeat(np.arange(count) < positives, 20)
        return scored(truth * 1.0, truth, unit=np.arange(20 * count) // 20)

    assert evaluate(units(20, 0), threshold=choose(units(100, 5)))


def test_a_cut_covers_the_slices_only_if_strict():
    cut, dead = choose(GOOD, require="recall >= 0.8"), np.arange(4000) < 100
    rows = scored(np.where(dead, -9, SCORE + 0.5))
    assert "not for each slice" in str(evaluate(rows, threshold=cut, by=dead))
    assert not evaluate(rows, threshold=cut, by=dead, strict=True)


def test_a_guarantee_counts_unscored_rows_against_it():
    gaps = scored(np.where(TRUTH & (np.arange(4000) % 20 == 0), np.nan, SCORE), drop_missing=True)
    assert evaluate(gaps, threshold=choose(gaps, require="recall >= 0.8"), strict=True)


@pytest.mark.parametrize("seed", range(4))
def test_rounded_weights_leave_no_cell_below_zero(seed):
    rows = scored(SCORE[:300], TRUTH[:300], weight=np.random.default_rng(seed).random(300))
    assert 0 < choose(rows, "mcc").expected["mcc"] < 1


@pytest.mark.parametrize(
    "options",
    [{"beta": 1e200}, {"beta": "2"}, {"budget": "9" * 400}, {"cost_fp": 1e308, "cost_fn": 1}],
)
def test_extreme_options_are_refused(options):
    with pytest.raises(InputError):
        choose(GOOD, **options)


@pytest.mark.parametrize(
    "damage",
    [
        {"goal": {"objective": None}},
        {"goal": {"objective": "zzz"}},
        {"goal": {"cost_fp": None}},
        {"goal": {"confidence": 7}},
        {"goal": {"budget": -1}},
        {"counts": {"tp": 0, "fp": 0, "fn": 0, "tn": 0}},
    ],
)
def test_a_cut_file_with_an_impossible_promise_is_refused(damage, tmp_path):
    choose(GOOD, cost_fp=1, cost_fn=2).save(path := tmp_path / "cut.json")
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {key: stored[key] | edit for key, edit in damage.items()}))
    with pytest.raises(InputError, match="damaged"):
        Cut.load(path)


def test_scores_that_drifted_above_a_half_fail_a_recheck_and_are_not_taken_for_confidences():
    chance = 1 / (1 + np.exp(-SCORE))
    cut = choose(Predictions({"label": TRUTH, "score": chance}), budget="5%")
    assert not evaluate(Predictions({"label": TRUTH, "score": chance**0.1}), threshold=cut)


def test_a_value_is_not_rounded_up_to_its_target():
    rows = Predictions(truth=np.arange(1267) < 1140, predicted=np.ones(1267, bool))
    table = evaluate(rows, require="precision >= 0.9").document().blocks[0]
    assert table.rows[0][:2] == ["precision >= 0.9", "0.8998"]
    assert "one-sided" in table.caption

"""The labelling file, as written and as people and spreadsheets hand it back."""

import csv
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutline import InputError, Predictions, choose, compare, evaluate, sample

_RNG = np.random.default_rng(0)
TRUTH = _RNG.random(20_000) < 0.05
POOL = pd.DataFrame({"id": [f"{n:05}" for n in range(len(TRUTH))], "text": "=1+1", "label": 7})
POOL["p"] = (1 / (1 + np.exp(2 - _RNG.normal(size=len(TRUTH)) - 3 * TRUTH))).astype(np.float32)
POOL["q"] = POOL["p"].round(1)


@pytest.fixture(scope="module")
def plan():
    return sample(POOL, score="p", size=400, threshold=0.6, show=["text", "p", "label"])


@pytest.fixture
def sheet(plan, tmp_path):
    plan.save(tmp_path / "blank.csv")
    cells = pd.read_csv(tmp_path / "blank.csv", dtype=str)
    return cells.assign(label=TRUTH[plan.index] * 1, p=cells["p"].astype(float))


@pytest.fixture
def saved(tmp_path):
    def saved(frame, **options):
        frame.to_csv(tmp_path / "back.csv", index=False, **options)
        return tmp_path / "back.csv"

    return saved


def numbers(predictions):
    report = evaluate(predictions, threshold=0.6)
    return pytest.approx((report["f1"].value, report["f1"].low, report["f1"].high))


def by_hand(plan, rows=slice(None)):
    index = plan.index[rows]
    design = {"stratum": plan.stratum[rows], "stratum_rows": plan.stratum_rows[rows]}
    found = evaluate(
        Predictions(truth=TRUTH[index], score=POOL["p"].to_numpy()[index], **design), threshold=0.6
    )
    return found["f1"].value, found["f1"].low, found["f1"].high


def test_version_1_opens_for_ever():
    report = evaluate(Predictions(Path(__file__).parent / "fixtures/labelling-v1.csv"))
    assert report.rows == 7
    assert report.counts == pytest.approx((20, 10, 250, 750))


def test_it_is_still_written_as_version_1(plan, tmp_path):
    plan.save(tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open() as file:
        first = next(csv.DictReader(file))
    row, stratum, strata = plan.index[0], plan.stratum[0], plan.stratum.max()
    scores = POOL["p"].to_numpy()[plan.index[plan.stratum == stratum]]
    assert first == {
        "id": f"'{row:05}" if row < 10_000 else str(row),
        "text": "'=1+1",
        "p": str(scores[0]),
        "source_label": "7",
        "label": "",
        "cutline_check_id": f"check {zlib.crc32(b'%05d' % row)}",
        "cutline_score_p": f"score {scores[0]!s}",
        "cutline_stratum": f"stratum {stratum} of {strata}",
        "cutline_stratum_rows": f"{plan.stratum_rows[0]} rows",
        "cutline_rank": f"rank {(scores <= scores[0]).sum()} of {len(scores)}",
        "cutline_sample_v1": "draw 1 of 400",
    }


def test_ids_that_a_spreadsheet_would_change_stay_text(tmp_path):
    kept, marked = (
        ["0", "42", "a007", "3fa8-11"],
        ["007", "123456789012345678", "1e5", "3-4", "1.10"],
    )
    sample(score=np.arange(9), id=kept + marked, size=20).save(tmp_path / "rows.csv")
    found = pd.read_csv(tmp_path / "rows.csv", dtype=str)["id"]
    assert {*found} == {*kept, *(f"'{each}" for each in marked)}


def test_the_design_is_found_unasked_and_said(plan, sheet, saved, tmp_path):
    sheet.to_parquet(tmp_path / "back.parquet")
    for source in (saved(sheet), sheet, tmp_path / "back.parquet"):
        assert numbers(Predictions(source)) == by_hand(plan)
    cut = choose(Predictions(saved(sheet)), require="precision >= 0.6")
    assert "400 labelled rows in" in " ".join(cut.document().notes)


def test_a_spreadsheet_changes_nothing(plan, sheet, saved):
    spellings = np.array([["no", "No ", "FALSE", "0", "n"], ["Yes", "yes", "TRUE", "1", "Y"]])
    sheet["label"] = spellings[sheet["label"], np.arange(400) % 5]
    sheet = sheet.sort_values("p").assign(p=sheet["p"].round(1), remark="ok; sure")
    path = saved(
        sheet[sheet.columns[::-1]].rename(columns=str.upper),
        sep=";",
        decimal=",",
        lineterminator="\r\n",
    )
    for options in ({}, {"score": "p"}, {"positive": "yes"}, {"positive": True}, {"id": "id"}):
        assert numbers(Predictions(path, **options)) == by_hand(plan)


def test_a_float32_at_the_threshold_stays_flagged(tmp_path):
    score = np.repeat(np.float32([0.1, 0.8, 0.9]), 10)
    sample(score=score, size=30, threshold=float(score[10])).save(tmp_path / "rows.csv")
    sheet = pd.read_csv(tmp_path / "rows.csv").assign(label=[0, 1] * 15)
    counts = evaluate(Predictions(sheet), threshold=float(score[10])).counts
    assert counts.tp + counts.fp == 20


def test_stopping_early_is_fair_and_skipping_is_noted(plan, sheet, saved):
    early, skipping = np.arange(400) < 150, np.random.default_rng(0).random(400) < 0.6
    for done, note in [(early, "The first 150 of 400"), (skipping, "passed over at random")]:
        for partial in (sheet.assign(label=sheet["label"].where(done)), sheet[done]):
            rows = Predictions(saved(partial))
            assert numbers(rows) == by_hand(plan, done)
            notes = " ".join(evaluate(rows).document().notes)
            assert note in notes
            assert "Dropped" not in notes


def test_some_strata_may_be_labelled_further_than_others(plan, sheet):
    done = (np.arange(400) < 100) | (plan.stratum > plan.stratum.max() - 3)
    assert numbers(Predictions(sheet[done])) == by_hand(plan, done)


def test_ids_may_be_rewritten_or_lost(plan, sheet):
    for ids in (1.2e17, None, pd.Timestamp("2020-03-04")):
        assert numbers(Predictions(sheet.assign(id=ids))) == by_hand(plan)
    assert numbers(Predictions(sheet.drop(columns="id"))) == by_hand(plan)


def test_rows_of_another_draw_are_refused(sheet, tmp_path):
    sample(POOL, score="p", size=400, threshold=0.6, seed=1).save(tmp_path / "other.csv")
    other = pd.read_csv(tmp_path / "other.csv", dtype=str).assign(label=sheet["label"])
    with pytest.raises(InputError, match="of different samples"):
        evaluate(Predictions(pd.concat([sheet[:200], other[200:]])[other.columns]))


def test_the_design_in_a_plans_table_is_found_unasked(plan):
    rows = pd.DataFrame(plan.table()).assign(label=TRUTH[plan.index])
    assert numbers(Predictions(rows, score="score")) == by_hand(plan)
    with pytest.raises(InputError, match="the weights of the other rows depend on it"):
        evaluate(Predictions(rows.assign(stratum=rows["stratum"][1:]), drop_missing=True))
    names = np.where(rows.index % 2, "s", "S") + rows["stratum"].astype(str)
    with pytest.raises(InputError, match="several letter cases"):
        evaluate(Predictions(rows.assign(stratum=names)))


def test_another_model_is_judged_with_the_file_as_its_truth(plan, sheet, saved):
    rescored = POOL.iloc[np.sort(plan.index)][["id", "p"]]
    rows = Predictions(rescored, score="p", truth_file=saved(sheet), id="id")
    assert numbers(rows) == by_hand(plan)


def test_two_models(tmp_path, saved):
    plan = sample(POOL, score=["p", "q"], size=300, threshold=0.6)
    plan.save(tmp_path / "two.csv")
    sheet = pd.read_csv(tmp_path / "two.csv").assign(label=TRUTH[plan.index])[:250]
    path = saved(sheet.assign(label=sheet["label"].where(sheet.index < 200)))
    result = compare(Predictions(path, score="p"), Predictions(path, score="q"), threshold=0.6)
    notes = " ".join(result.document().notes)
    assert "The first 200 of 300" in notes
    assert "flatters" not in notes
    with pytest.raises(InputError, match="holds the scores of 'p', 'q'"):
        evaluate(Predictions(path))


def _not_in(sheet, stratum):
    return ~sheet["cutline_stratum"].str.startswith(f"stratum {stratum} ")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.assign(label=None), "No row has a label yet"),
        (lambda x: x.assign(label=x["label"].where(_not_in(x, 2))), "label in the stratum '2'"),
        (lambda x: x[_not_in(x, 1)], "label in the stratum '1'"),
        (lambda x: x.nlargest(387, "p"), "as if the file was sorted first"),
        (lambda x: x.assign(label=np.where(x.index % 2, "yes", "")), "write the other class too"),
        (lambda x: x[(x["label"] == 1) | (x.index < 120)], "one class has been filled in far more"),
        (lambda x: x.assign(id=np.sort(x["id"])), "only a part of the columns was sorted"),
        (lambda x: pd.concat([x, x[4:5]]), "Draw 5 is labelled more than once"),
        (lambda x: x.drop(columns="cutline_stratum_rows"), "has lost 'cutline_stratum_rows'"),
        (lambda x: x.rename(columns=lambda name: name.replace("_", " ")), "under its name"),
        (lambda x: x.drop(columns="cutline_sample_v1"), "has lost 'cutline_sample_v1'"),
        (lambda x: x.rename(columns={"cutline_sample_v1": "cutline_sample_v2"}), "version 2"),
        (lambda x: x.assign(cutline_score_p=x["p"]), "which cutline sample did not write"),
        (lambda x: pd.concat([x, x[["id", "label"]][:1]]), "an empty cell"),
        (lambda x: x.assign(label=x["label"].where(x.index > 0, "yse")), "yse"),
    ],
)
def test_a_file_that_is_no_longer_a_fair_sample_is_refused(sheet, saved, change, message):
    with pytest.raises(InputError, match=message):
        evaluate(Predictions(saved(change(sheet.astype({"label": object})))))


def test_a_file_with_a_label_is_never_replaced(plan, sheet, saved, tmp_path):
    plan.save(tmp_path / "blank.csv")
    one_label = sheet.assign(label=sheet["label"].where(sheet.index == 399))
    for frame, options in [
        (one_label, {}),
        (one_label, {"sep": ";"}),
        (one_label, {"encoding": "utf-16"}),
        (sheet.assign(label=None, mine="yes"), {}),
        (pd.concat([sheet["label"].rename("mine"), sheet.assign(label=None)], axis=1), {}),
        (POOL, {}),
    ]:
        before = saved(frame, **options).read_bytes()
        with pytest.raises(InputError, match="Write to another file"):
            plan.save(tmp_path / "back.csv")
        assert (tmp_path / "back.csv").read_bytes() == before

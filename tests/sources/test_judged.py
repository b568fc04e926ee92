"""A model that a verdict is passed on gains nothing by leaving cells empty."""

import numpy as np
import pytest

from cutline import InputError, Predictions

INF = np.inf


def dropping(source=None, **roles):
    return Predictions(source, drop_missing=True, **roles)


@pytest.mark.parametrize("dtype", [np.float32, object])
def test_missing_scores_and_labels_are_the_worst_there_are(load, dtype):
    truth = ["yes", "no", "yes", "no", "no"]
    old = dropping(truth=truth, score=[1, 2, 3, 4, None])
    scores = np.array([np.nan, np.nan, 5, 6, np.nan], dtype)
    new = dropping(truth=truth, score=scores, predicted=["yes", None, "yes", "no", "no"])
    layout, rows = load(old, new, judged=[1])
    assert rows.outputs[1].score.tolist() == [-INF, INF, 5, 6]
    assert rows.outputs[1].predicted.tolist() == [False, True, True, False]
    assert (layout.rows, layout.dropped) == (4, 1)
    assert [model.unanswered for model in layout.models] == [0, 2]
    assert layout.models[1].score_range == (5, 6)
    assert "candidate has no output for 2 of 4 rows. They count as wrong" in layout.notes[-1]
    assert load(old, new)[0].rows == 2


def test_many_classes(load):
    scores = {"a": [np.nan, 0.2, 0.1], "b": [0.3, np.nan, 0.2], "c": [0.1, 0.1, 0.7]}
    model = dropping(truth=list("abc"), score=scores, predicted=[None, None, "c"])
    _, rows = load(model, judged=[0])
    score, predicted, *_ = rows.outputs[0]
    assert score.T.tolist() == [[-INF, INF, INF], [INF, -INF, INF], [0.1, 0.2, 0.7]]
    assert (predicted == rows.truth).tolist() == [False, False, True]


def test_many_labels(load):
    _, rows = load(dropping(truth=[["a"], ["b"]], predicted=[None, ["b"]]), judged=[0])
    assert rows.outputs[0].predicted.T.tolist() == [[False, True], [False, True]]


def test_no_output_at_all_is_refused(load):
    with pytest.raises(InputError, match="missing in all 2 rows"):
        load(dropping(truth=[0, 1], score=[None, None]), judged=[0])


def test_a_gap_in_the_candidates_copy_of_a_shared_column_drops_nothing(load, write):
    old = write("old.csv", "label,score,w,u", "1,.9,2,a", "0,.1,3,b", "1,.8,4,c", ",.5,1,d")
    new = write("new.csv", "label,score,w,u", ",.1,2,a", "0,.2,,b", "1,.7,4,", "1,.5,1,d")
    layout, rows = load(*(dropping(file, weight="w", unit="u") for file in (old, new)), judged=[1])
    assert (rows.truth.tolist(), rows.weight.tolist()) == ([True, False, True], [2, 3, 4])
    assert (layout.units, layout.dropped) == (3, 1)


def test_the_truth_file_outranks_a_gap_beside_the_predictions(load, write):
    truth = write("truth.csv", "id,label", "b,0", "a,1")
    scored = write("scored.csv", "id,label,score", "a,,.1", "b,0,.2")
    _, rows = load(dropping(scored, id="id", truth_file=truth), judged=[0])
    assert rows.truth.tolist() == [True, False]

import numpy as np
import pandas as pd
import pytest

from cutline.errors import InputError
from cutline.sources.dataset import open_dataset
from cutline.sources.joining import ids as matching
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request

OLD = ("id,label,score,country", "007,1,0.1,DE", "7,0,0.2,FR", "x,1,0.3,DE")


def scores(rows):
    return [output.score.tolist() for output in rows.outputs]


def test_files_are_joined_by_an_id_that_one_model_names(load, write):
    old = Predictions(write("old.csv", *OLD))
    write("new.csv", "ID,label,score,w", "x,TRUE,3,30", "007,1.0,1,10", "7,0,2,20")
    layout, rows = load(old, Predictions("new.csv", id="id", weight="w"), by="country")
    assert [model.name for model in layout.models] == ["old.csv", "new.csv"]
    assert scores(rows) == [[0.1, 0.2, 0.3], [1, 2, 3]]
    assert rows.weight.tolist() == [10, 20, 30]
    assert rows.groups["country"].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            ["007,1,1,DE", "x,1,1,DE"],
            "in old.csv that are missing from new.csv: 1 in all, such as '7'",
        ),
        ([*OLD[1:], "y,1,1,DE", "z,1,1,DE"], "missing from old.csv: 2 in all, such as 'y', 'z'"),
        ([*OLD[1:3], "7,0,1,FR"], "repeated ids in new.csv: 1 in all, such as '7'"),
        ([*OLD[1:3], "x,0,1,DE"], "disagree on the truth: 1 in all, such as ids 'x'"),
        ([*OLD[1:3], "x,1,1,FR"], "disagree on the country"),
        ([*OLD[1:3], ",1,1,DE"], "id column 'id' is empty.* line 4 of new.csv"),
    ],
)
def test_a_join_never_guesses(load, write, lines, message):
    old = Predictions(write("old.csv", *OLD), id="id")
    with pytest.raises(InputError, match=message):
        load(old, Predictions(write("new.csv", OLD[0], *lines)), by="country")


def test_numbers_as_ids_are_their_text(load):
    old = Predictions(truth=[0, 1], score=[1, 2], id=np.array([5, 7]))
    for ids in (np.array([7, 5], np.uint8), ["7", "5"], [7.0, 5.0]):
        _, rows = load(old, Predictions(truth=[1, 0], score=[4, 3], id=ids))
        assert scores(rows) == [[1, 2], [3, 4]]


def test_colliding_hashes_only_cost_time(load, monkeypatch):
    monkeypatch.setattr(matching, "_keys", lambda ids: np.zeros(len(ids), np.uint64))
    old = Predictions(truth=[0, 1], score=[1, 2], id=["a", "b"])
    _, rows = load(old, Predictions(truth=[1, 0], score=[4, 3], id=["b", "a"]))
    assert scores(rows) == [[1, 2], [3, 4]]


def test_without_ids_the_truths_must_be_identical(load):
    old = Predictions(truth=[0, 1, 1], score=[1, 2, 3])
    layout, rows = load(old, Predictions(truth=[False, True, True], predicted=[1, 1, 0]), old)
    assert [model.name for model in layout.models] == ["baseline", "candidate", "candidate 2"]
    assert rows.outputs[1].predicted.tolist() == [True, True, False]
    with pytest.raises(InputError, match=r"truth: 2 in all, such as row 0 .*--id"):
        load(old, Predictions(truth=[1, 0, 1], score=[1, 2, 3]))
    with pytest.raises(InputError, match="baseline has 3, candidate has 2"):
        load(old, Predictions(truth=[0, 1], score=[1, 2]))


def test_frames_in_different_orders_are_not_paired_by_position(load):
    frame = pd.DataFrame({"label": [1, 1], "score": [1, 2]})
    with pytest.raises(InputError, match="different orders"):
        load(Predictions(frame), Predictions(frame[::-1]))


def test_a_row_dropped_for_one_model_is_dropped_for_all(load):
    old = Predictions(truth=[0, None, 1, 1], score=[1, 2, 3, 4], drop_missing=True)
    new = Predictions(truth=[0, 0, 1, 1], score=[5, 6, None, 8], drop_missing=True)
    layout, rows = load(old, new)
    assert (layout.dropped, scores(rows)) == (2, [[1, 4], [5, 8]])


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("positive", (0, 1), "disagree on the positive class"),
        ("negatives_kept", (0.5, 0.1), "disagree on the sampling"),
        ("weight", ([1, 2], [1, 3]), "disagree on the weight"),
        ("unit", ([1, 2], [1, 1]), "disagree on the unit"),
        ("id", ([1, 2], None), "Only some of the models have ids"),
        ("name", ("a", "a"), "different names"),
    ],
)
def test_models_must_agree(load, option, values, message):
    models = [Predictions(truth=[0, 1], score=[1, 2], **{option: value}) for value in values]
    with pytest.raises(InputError, match=message):
        load(*models)


def test_the_truth_in_a_file_of_its_own(load, write):
    truths = write("truth.csv", "id,label,w,country", "b,1,2,FR", "a,0,1,DE")
    guesses = write("guesses.csv", "id,label", "a,1", "b,0")
    frame = pd.DataFrame({"id": ["a", "b"], "label": [1, 0]})
    for source in (guesses, frame):
        model = Predictions(source, predicted="label", id="id", weight="w", truth_file=truths)
        _, rows = load(model, by="country")
        assert rows.truth.tolist() == [False, True]
        assert rows.outputs[0].predicted.tolist() == [True, False]
        assert (rows.weight.tolist(), rows.groups["country"].tolist()) == ([1, 2], [0, 1])


def test_a_truth_beside_the_predictions_must_match_the_truth_file(load, write):
    truths = write("truth.csv", "id,label", "7,1", "007,1", "x,1")
    with pytest.raises(InputError, match=r"old\.csv and truth\.csv disagree on the truth"):
        load(Predictions(write("old.csv", *OLD), id="id", truth_file=truths))


def test_a_column_called_id_checks_rows_paired_by_position(load, write):
    old = Predictions(write("old.csv", "id,label,score", "1,0,1", "2,1,2", "3,1,3", ",1,4"))
    same = write("same.csv", "ID,label,score", "1,0,1", "2,1,2", "3,1,3", ",1,4")
    layout, _ = load(old, Predictions(same))
    assert "old.csv and same.csv were paired by position" in layout.notes[0]
    frame = pd.DataFrame({"Id": [1, 3, 2, None], "label": [0, 1, 1, 1], "score": 1})
    with pytest.raises(InputError, match=r"2 in all, such as line 3 of old\.csv.*--id id"):
        load(old, Predictions(frame))
    with pytest.raises(InputError, match="--id Id"):
        load(Predictions(frame[:3]), Predictions(frame[:3].assign(Id=[1, 2, 3])))


def test_a_note_says_whose_values_were_missing(load, write):
    path = write("a.csv", "label,old,new", "0,1,1", "1,2,", "1,3,", ",4,4", "1,5,5")
    layout, _ = load(*(Predictions(path, score=name, drop_missing=True) for name in ("old", "new")))
    assert layout.dropped == 3
    assert "1 in the truth, 2 in the output of new." in layout.notes[0]


@pytest.mark.parametrize("limit", [None, "1MB"])
@pytest.mark.parametrize("last", ["9999", " 9999", "é", "x" * 60])
def test_ids_pair_whatever_form_each_file_has(tmp_path, last, limit):
    """Integers, short plain texts and other texts are held in three ways."""
    numbers = np.arange(10_000)
    texts = np.array([*map(str, numbers[:-1]), last], object)
    order = np.random.default_rng(0).permutation(numbers)
    files = {
        "scores/1": {"id": numbers[:5000], "score": numbers[:5000]},
        "scores/2": {"id": [*map(str.strip, texts[5000:])], "score": numbers[5000:]},
        "truth": {"id": texts[order], "label": order % 2, "weight": order},
    }
    (tmp_path / "scores").mkdir()
    for name, columns in files.items():
        pd.DataFrame(columns).to_parquet(tmp_path / name)
    model = Predictions(
        tmp_path / "scores", truth_file=tmp_path / "truth", id="id", weight="weight"
    )
    with open_dataset([model], Request(memory_limit=limit)) as dataset:
        right = dataset.parts.map(lambda rows: (rows.weight == rows.outputs[0].score).sum())
        assert right.total() == len(numbers)


def test_keys_pair_only_one_to_one():
    random = np.random.default_rng(0)
    for size in [1, 2, 3, 4, 300] * 40:
        keys, others = random.integers(size + 1, size=(2, size), dtype=np.uint64)
        if random.random() < 0.5:
            keys, others = (random.permutation(size).astype(np.uint64) for _ in "ab")
        rows = matching._paired(keys, others)
        assert (rows is not None) == (sorted(set(keys)) == sorted(others))
        assert rows is None or (others[rows] == keys).all()

import dataclasses
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutline.errors import InputError
from cutline.sources.predictions import Predictions

TRUTH, SCORE = [0, 1, 1, 0], [0.25, 0.5, 0.75, 0.125]
COLUMNS = {"Label": TRUTH, "score": SCORE, "country": ["NA", None, "DE", ""]}


def tensor(values):
    return pytest.importorskip("torch").tensor(values)


@pytest.mark.parametrize("wrap", [list, tuple, np.array, pd.Series, pl.Series, pa.array, tensor])
def test_every_kind_of_array(load, wrap):
    layout, rows = load(Predictions(truth=wrap(TRUTH), score=wrap(SCORE)))
    assert (layout.task, layout.classes) == ("binary", (0, 1))
    assert layout.rows == 4
    assert layout.models[0].score_range == (0.125, 0.75)
    assert rows.truth.tolist() == [False, True, True, False]
    assert rows.outputs[0].score.tolist() == SCORE


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_every_kind_of_frame_with_usual_names(load, wrap):
    layout, rows = load(Predictions(wrap(COLUMNS)), by="country")
    assert layout.slices == {"country": ["DE", "NA", "(missing)"]}
    assert rows.groups["country"].tolist() == [1, 2, 0, 2]
    assert rows.outputs[0].score.tolist() == SCORE


def test_a_frame_and_arrays_mix(load):
    model = Predictions(pd.DataFrame(COLUMNS), predicted=[1, 1, 0, 0], weight=np.arange(4))
    _, rows = load(model, amounts={"cost_fp": "score"})
    assert rows.outputs[0].score is None
    assert rows.outputs[0].predicted.tolist() == [True, True, False, False]
    assert rows.weight.tolist() == [0, 1, 2, 3]
    assert rows.amounts["cost_fp"].tolist() == SCORE


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u1"])
def test_scores_keep_their_type(load, dtype):
    _, rows = load(Predictions(truth=TRUTH, score=np.arange(4, dtype=dtype)))
    assert rows.outputs[0].score.dtype == dtype


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": [0, 1], "score": [0.5]}, "truth has 2, score has 1"),
        ({"truth": [], "score": []}, "no rows"),
        ({"truth": [0, None], "score": [1, 2]}, "truth has a missing value at row 1.*--drop-miss"),
        ({"truth": [0, 1], "score": [np.nan, 2]}, "score has a missing value .* row 0"),
        ({"truth": [0, 1], "predicted": [0, 0.73]}, "has 0.73 at row 1.*--score"),
        ({"truth": [0, 1], "score": [1, 2], "weight": [1, -1]}, "weight is negative at row 1"),
        ({"truth": [0, 1]}, "needs the model's output"),
        ({"score": [0, 1]}, "needs the truth"),
        ({"truth": "label", "score": [1]}, "no data frame or file"),
        ({"truth": [0, 1], "score": np.eye(2), "classes": [0, 1, 2]}, "2 columns but classes"),
        ({"truth": [0], "score": [1], "prevalence": 0.1, "negatives_kept": 0.1}, "not both"),
        ({"truth": [0], "score": [1], "negatives_kept": 20}, "above 0 and at most 1"),
        ({"truth": [0], "score": [1], "prevalence": 1}, "between 0 and 1"),
        ({"truth": [0], "score": [1], "positive": [0, 1]}, "Name a single class"),
        ({"score": [1], "truth_file": "truth.csv"}, "joined by id"),
        ({"source": [0, 1], "score": [1, 2]}, "Pass arrays by name"),
        ({"source": COLUMNS, "predicted": "label"}, "Which column .* the truth"),
        ({"source": COLUMNS, "score": "p"}, "no column 'p'.*'Label', 'score', 'country'"),
        ({"source": {"label": [1], "target": [1], "score": [1]}}, "Which column .* the truth"),
        (
            {"truth": pd.Series([0, 1]), "score": pd.Series([1, 2], index=[1, 0])},
            "same index in different orders",
        ),
    ],
)
def test_bad_input_in_memory_is_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        Predictions(**options)


def test_drop_missing_counts_rows_and_ignores_slices(load):
    model = Predictions(
        truth=["no", None, "yes", "yes", "maybe"],
        score=pd.Series([1, 2, 3, 4, None], dtype="Int64"),
        weight=[1, 1, 1, np.nan, 1],
        drop_missing=True,
    )
    layout, rows = load(model, by=[None, "a", "b", "c", "d"])
    assert (layout.rows, layout.dropped, layout.classes) == (2, 3, ("no", "yes"))
    assert layout.slices == {"slice": ["b", "(missing)"]}
    assert rows.outputs[0].score.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": [None, None], "drop_missing": True}, "all 2 have a missing value"),
        ({"truth": [0, 1], "weight": [0, 0]}, "weight is 0 in every row"),
        ({"truth": [0, 0], "prevalence": 0.1}, "no positives"),
    ],
)
def test_nothing_to_evaluate(load, options, message):
    with pytest.raises(InputError, match=message):
        load(Predictions(score=[1, 2], **options))


def test_sampling_is_multiplied_into_the_weights(load):
    layout, rows = load(Predictions(truth=TRUTH, score=SCORE, negatives_kept=0.05))
    assert rows.weight.tolist() == [20, 1, 1, 20]
    assert layout.negatives_kept == 0.05

    _, rows = load(Predictions(truth=TRUTH, score=SCORE, weight=[1, 2, 3, 4], prevalence=0.01))
    assert rows.weight[rows.truth].tolist() == [2, 3]
    assert rows.weight[rows.truth].sum() / rows.weight.sum() == pytest.approx(0.01)


def test_units_are_numbered_without_gaps(load):
    layout, rows = load(Predictions(truth=TRUTH, score=SCORE, unit=[90, 5, 90, 7]))
    assert (layout.units, sorted(rows.unit[1:]), rows.unit[0]) == (3, [0, 1, 2], rows.unit[2])


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([10, 9, 10, -1], ["-1", "9", "10"]),
        ([0.5, np.nan, 2.0, 0.5], ["0.5", "2", "(missing)"]),
        (["(missing)", None, "a", "a"], ["(missing)", "a", "((missing))"]),
        (pd.Categorical(list("bbaa"), categories=list("cba")), ["a", "b"]),
        (pd.Series(pd.to_datetime(["2024-05-01"] * 3 + [None])), ["2024-05-01", "(missing)"]),
        (pd.cut([1, 1, 7, 7], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    ],
)
def test_slice_names(load, values, names):
    layout, _ = load(Predictions(truth=TRUTH, score=SCORE), by={"x": values})
    assert layout.slices == {"x": names}


def test_bad_slices(load):
    with pytest.raises(InputError, match="score has 4, by has 2"):
        load(Predictions(truth=TRUTH, score=SCORE), by=[1, 2])
    many = np.arange(100_001)
    with pytest.raises(InputError, match="more than 100,000"):
        load(Predictions(truth=many % 2, score=many), by=many)


def test_immutable_with_a_short_repr():
    model = Predictions(truth=np.zeros(1000), score=np.ones(1000), positive=1)
    assert repr(model) == "Predictions(truth=<ndarray>, score=<ndarray>, positive=1)"
    assert repr(Predictions("a.csv", score="p")) == "Predictions('a.csv', score='p')"
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.positive = 0


def test_arrays_need_no_heavy_import():
    code = """
import sys
from cutline.sources.dataset import Predictions, open_dataset
from cutline.sources.request import Request
with open_dataset([Predictions(truth=[0, 1], score=[1, 2])], Request(by=["a", "b"], progress=True)):
    print({"duckdb", "narwhals", "psutil", "rich", "dask", "pandas"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_with_labels_in_several_spellings(load, write):
    path = write("a.csv", "Y_TRUE,p,country", "1,0.5,NA", "0.0,0.25,", "TRUE,1,NO")
    layout, rows = load(Predictions(path, score="P"), by="country")
    assert (layout.classes, layout.source) == ((0, 1), "a.csv")
    assert rows.truth.tolist() == [True, False, True]
    assert layout.slices == {"country": ["NA", "NO", "(missing)"]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("NA,1", "truth column 'label' has a missing value at line 3 of a.csv"),
        ("1,?", "predicted column 'y_pred' has a missing value at line 3 of a.csv"),
        ("1,0.73", "has 0.73 at line 3 of a.csv. Scores go in score="),
        ("1,1e-05", "has 1e-05 at line 3"),
    ],
)
def test_bad_cells_name_the_line(load, write, row, message):
    with pytest.raises(InputError, match=message):
        load(Predictions(write("a.csv", "label,y_pred", "0,0", row)))


def test_a_named_class_is_never_missing(load, write):
    path = write("a.csv", "label,score", "NA,1", "EU,2", "?,3")
    layout, _ = load(Predictions(path, positive="NA", drop_missing=True))
    assert (layout.classes, layout.dropped) == (("EU", "NA"), 1)


def test_several_files_are_one_table(load, write):
    write("a.csv", "label,score", "b,1")
    pl.DataFrame({"SCORE": pl.Series([0.5], dtype=pl.Float32), "label": ["a"]}).write_parquet(
        "b.pq"
    )
    _, rows = load(Predictions(["a.csv", "b.pq"], positive="a"))
    assert (rows.truth.tolist(), rows.outputs[0].score.tolist()) == ([False, True], [1, 0.5])
    with pytest.raises(InputError, match=r"no column 'score' in c\.csv"):
        load(Predictions(["a.csv", write("c.csv", "label,p", "a,1")], positive="a"))


def test_a_header_alone_has_no_rows(load, write):
    with pytest.raises(InputError, match=r"no rows in a\.csv"):
        load(Predictions(write("a.csv", "label,score")))


def test_standard_input_is_read_once_for_two_models(load, monkeypatch, temporary):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"label,a,b\n0,1,2\n1,3,4\n")))
    layout, rows = load(Predictions("-", score="a"), Predictions("-", score="b"))
    assert [model.name for model in layout.models] == ["a", "b"]
    assert [output.score.tolist() for output in rows.outputs] == [[1, 3], [2, 4]]


def test_which_values_are_one_slice(load, write):
    values = ["1.0", "1", "007", "7", "3.1", "3.10", "US", "\xa0US\xa0", "us"]
    path = write("a.csv", "label,score,g", *(f"1,1,{value}" for value in values))
    for source in (path, {"label": [1] * 9, "score": [1] * 9, "g": values}):
        layout, rows = load(Predictions(source), by="g")
        assert layout.slices == {"g": ["1", "3.1", "3.10", "007", "7", "US", "us"]}
        assert rows.groups["g"].tolist() == [0, 0, 3, 4, 1, 2, 5, 5, 6]
        assert "g slices 'US', 'us' differ only in case" in layout.notes[0]


def test_a_sheet_needs_a_workbook(load, write):
    with pytest.raises(InputError, match=r"a\.csv is not a workbook"):
        load(Predictions(write("a.csv", "label,score", "1,1"), sheet="x"))


def test_a_name_is_the_title_of_one_model(load, write):
    path = write("a.csv", "label,score", "1,1")
    assert load(Predictions(path))[0].source == "a.csv"
    assert load(Predictions(path, name="forest"))[0].source == "forest"


@pytest.mark.skipif(sys.platform == "win32", reason="no /dev/fd")
@pytest.mark.usefixtures("temporary")
def test_a_named_pipe(load):
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write("label,score\n1,0.5\n")
    with os.fdopen(reader):
        layout, _ = load(Predictions(f"/dev/fd/{reader}"))
    assert (layout.rows, layout.source) == (1, f"/dev/fd/{reader}")

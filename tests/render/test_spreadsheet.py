import csv

import numpy as np
import pytest

from cutline.render.spreadsheet import write_csv


@pytest.fixture
def round_trip(tmp_path):
    def write_and_read(*tables):
        write_csv(tmp_path / "out.csv", iter(tables))
        with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    return write_and_read


def test_chunks_follow_one_header(round_trip):
    assert round_trip(
        {"tp": np.array([1, 2**60 + 1]), "f1": np.array([np.nan, 0.5])},
        {"tp": np.array([], int), "f1": np.array([])},
        {"tp": np.array([3]), "f1": np.array([-np.inf])},
    ) == [["tp", "f1"], ["1", ""], [str(2**60 + 1), "0.5"], ["3", "-inf"]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_come_back_exactly_and_in_order(round_trip, dtype):
    values = np.frombuffer(np.random.default_rng(0).bytes(400_000), dtype)
    values = values[np.isfinite(values)]
    _, *rows = round_trip({"threshold": values})
    assert [float(cell) for (cell,) in rows] == values.tolist()


def test_a_failing_source_leaves_no_file(tmp_path):
    chunks = ({"n": np.array([1 // n])} for n in (1, 0))
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "out.csv", chunks)
    assert not list(tmp_path.iterdir())

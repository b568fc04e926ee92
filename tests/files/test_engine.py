import signal
import threading
from contextlib import closing
from unittest.mock import Mock

import duckdb
import polars as pl
import pytest

from cutline import Predictions, evaluate
from cutline.sources.files import Kind, engine
from cutline.sources.files.reader import FileField
from cutline.sources.storage.database import Database


def test_ctrl_c_stops_a_long_scan(write, request):
    path = engine.path_literal(write("0.123456\n" * 100_000))
    source = f"""read_csv([{", ".join([path] * 5000)}], columns = {{c0: 'VARCHAR'}},
        auto_detect = false, header = false)"""
    batches = engine.scan(
        source, [engine.select_number("c0", FileField("score", 0, Kind.NUMBER))], Database()
    )
    next(batches)
    # A process that was started in the background ignores Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    rows = []
    with closing(batches), pytest.raises(KeyboardInterrupt):
        rows.extend(len(batch[0]) for batch in batches)
    assert sum(rows) < 100_000 * 5000 / 2


@pytest.mark.filterwarnings("error")
def test_narwhals_is_new_enough_for_this_duckdb():
    rows = duckdb.sql("FROM (VALUES (1, 0.9::DOUBLE), (0, 0.1)) AS rows(label, score)")
    assert evaluate(Predictions(rows)).rows == 2


def test_many_parquet_files_start_one_database(tmp_path, monkeypatch):
    for number in range(5):
        pl.DataFrame({"label": [0, 1], "score": [0.1, 0.9]}).write_parquet(tmp_path / str(number))
    monkeypatch.setattr(duckdb, "connect", connect := Mock(wraps=duckdb.connect))
    assert (evaluate(Predictions(tmp_path)).rows, connect.call_count) == (10, 1)

import errno
import io
import itertools
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from cutline import evaluate
from cutline.errors import InputError
from cutline.sources.dataset import open_dataset
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request
from cutline.sources.storage import budget, progress
from cutline.summaries.parts import InMemory
from tests.sources.samples import (
    SCORES,
    SMALL_LIMIT,
    as_columns,
    assert_orders_exactly,
    for_ordering,
    records,
)

pytestmark = pytest.mark.usefixtures("temporary")


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save_csv(frame, name):
        frame.to_csv(name, index=False)
        return name

    return save_csv


def assert_same_on_disk(load, *models, **options):
    layout, whole = load(*models, **options)
    with open_dataset(models, Request(memory_limit=SMALL_LIMIT, **options)) as dataset:
        assert not isinstance(dataset.parts, InMemory)
        assert dataset.layout.slices == layout.slices
        assert replace(dataset.layout, slicings=layout.slicings) == layout
        tables = dataset.parts.map(as_columns).collect()
    assert len(tables) > 2
    assert records(tables) == records([as_columns(whole)])


def test_files_give_the_same_rows_on_disk(load, table, save):
    files = [save(table[:9000], "a.csv"), save(table[9000:].assign(w=np.nan), "b.csv")]
    files.append(save(table, "c.csv"))
    model = Predictions(files, weight="w", prevalence=0.01, drop_missing=True)
    assert_same_on_disk(load, model, by="country", amounts={"cost": "w"})


def test_arrays_are_cut_into_batches(load, table):
    assert_same_on_disk(load, Predictions(table), Predictions(table, score="rounded"))


def test_joins_on_disk(load, table, save):
    old = Predictions(save(table, "old.csv"), id="id")
    shuffled = table[["id", "rounded"]].sample(frac=1, random_state=0)
    new = Predictions(save(shuffled, "new.csv"), score="rounded", id="id", truth_file="old.csv")
    assert_same_on_disk(load, old, new, by="country")
    assert_same_on_disk(load, Predictions("old.csv"), Predictions(table, score="rounded"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[100:], "missing from new.csv: 100 in all"),
        (lambda table: table.assign(label="no"), "disagree on the truth: 5,9.. in all"),
        (lambda table: table.assign(id="x"), "repeated ids in new.csv, such as 'x'"),
    ],
)
def test_a_bad_join_is_counted_over_all_batches(load, table, save, spoil, message):
    old, new = save(table, "old.csv"), save(spoil(table), "new.csv")
    with pytest.raises(InputError, match=message):
        load(Predictions(old, id="id"), Predictions(new), memory_limit=SMALL_LIMIT)


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("sliced", [False, True])
def test_scores_come_back_from_the_sort_exactly(kind, sliced):
    rows = np.arange(len(SCORES[kind]))
    model = Predictions(truth=rows % 2, score=SCORES[kind])
    with open_dataset(
        [model], Request(by=rows % 3 if sliced else None, memory_limit=SMALL_LIMIT)
    ) as data:
        assert_orders_exactly(data.parts)


def test_small_tables_are_ordered_in_memory(table):
    def distinct(rows):
        return {"score": np.unique(rows.outputs[0].score)}

    with open_dataset(
        [Predictions(table, score="rounded")], Request(memory_limit=SMALL_LIMIT)
    ) as dataset:
        [ordered] = dataset.parts.map(distinct).ordered()
    assert set(ordered["score"]) == set(table.rounded)


def test_map_is_lazy_and_takes_an_argument_for_each_part(table):
    with open_dataset([Predictions(table)], Request(memory_limit=SMALL_LIMIT)) as dataset:
        dataset.parts.map(lambda rows: 1 / 0)
        sizes = dataset.parts.map(lambda rows: len(rows.truth)).collect()
        assert dataset.parts.map(lambda rows, size: len(rows.truth) + size, sizes).total() == 60_000


def test_a_wide_parquet_file_is_read_in_spans(tmp_path):
    names = [f"c{number:03}" for number in range(200)]
    rows = np.arange(50_000)
    frame = pd.DataFrame(dict.fromkeys(names, rows / 2)).assign(label="c000")
    frame.to_parquet(path := tmp_path / "wide.parquet")
    with open_dataset(
        [Predictions(path, score=names, logits=False)], Request(memory_limit="50MB")
    ) as dataset:
        scores = dataset.parts.map(lambda rows: rows.outputs[0].score[-1].copy()).collect()
    assert np.array_equal(np.concatenate(scores), rows / 2)


@pytest.mark.parametrize("save", ["write_csv", "write_ndjson"])
def test_a_wide_text_file_is_kept_from_duckdb(tmp_path, monkeypatch, save):
    names, rows = [f"c{number:03}" for number in range(200)], np.arange(1000) / 1000
    getattr(pl.DataFrame({"label": "c000"} | dict.fromkeys(names, rows)), save)(tmp_path / "wide")
    monkeypatch.setattr("cutline.sources.files.text._SMALL_FILE_BYTES", 0)
    monkeypatch.setattr("cutline.sources.files.table._LEAST_MEMORY", 0)
    monkeypatch.delattr("cutline.sources.files.engine.scan")
    with open_dataset([Predictions(tmp_path, score=names)], Request(memory_limit="2MB")) as dataset:
        scores = dataset.parts.map(lambda rows: rows.outputs[0].score[-1].copy()).collect()
    assert np.array_equal(np.concatenate(scores), rows)


def test_a_bad_row_in_the_last_file_is_named(load, table, save):
    files = [save(table, "a.csv"), save(table.assign(score=table.score.shift(-1)), "b.csv")]
    with pytest.raises(InputError, match=r"line 30001 of b\.csv"):
        load(Predictions(files), memory_limit=SMALL_LIMIT)


@pytest.mark.parametrize("good_writes", [0, 10])
def test_a_full_disk_is_explained(table, save, monkeypatch, good_writes):
    model, real_open, writes = Predictions(save(table, "a.csv")), Path.open, itertools.count()

    def open_on_filling_disk(path, mode="r", *args, **options):
        if mode == "ab" and next(writes) >= good_writes:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", open_on_filling_disk)
    with (
        pytest.raises(InputError, match=r"for a\.csv in .*No space left.*TMPDIR"),
        open_dataset([model], Request(memory_limit=SMALL_LIMIT)) as dataset,
    ):
        dataset.parts.map(for_ordering).ordered()


SORT = """
import signal, threading, time
import numpy as np
from cutline.sources.dataset import Predictions, open_dataset
from cutline.sources.request import Request
from cutline.sources.storage import sort

def endless(connection, query, run=sort._interruptibly):
    threading.Thread(target=signal_once_it_runs, args=[time.process_time()]).start()
    return run(connection, "SELECT sum(hash(range)) FROM range(1000000000000000)")

def signal_once_it_runs(start):
    while time.process_time() < start + 0.3:
        time.sleep(0.05)
    signal.pthread_kill(threading.main_thread().ident, signal.{name})

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
sort._interruptibly = endless
score = np.arange(50_000)
with open_dataset([Predictions(truth=score % 2, score=score)], Request(memory_limit="1MB")) as data:
    data.parts.map(lambda rows: dict(score=rows.outputs[0].score)).ordered()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_stops_the_sort_and_leaves_no_file(temporary, monkeypatch, name):
    monkeypatch.setenv("TMPDIR", str(temporary))
    run = subprocess.run([sys.executable, "-c", SORT.format(name=name)], timeout=60)
    assert run.returncode == -getattr(signal, name)


def test_signal_handlers_are_set_only_while_there_are_temporary_files(table):
    usual = signal.getsignal(signal.SIGTERM)
    for limit in (None, SMALL_LIMIT):
        with open_dataset([Predictions(table)], Request(memory_limit=limit)):
            assert (signal.getsignal(signal.SIGTERM) == usual) == (limit is None)
        assert signal.getsignal(signal.SIGTERM) == usual


def test_two_probabilities_are_a_binary_job_at_any_size(table):
    chance = table.score.rank(pct=True)
    model = Predictions(truth=table.label, score={"no": 1 - chance, "yes": chance})
    found = evaluate(model, memory_limit=SMALL_LIMIT)["roc_auc"].value
    assert found == pytest.approx(roc_auc_score(table.label, chance))


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(load, table, save, monkeypatch, terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    load(Predictions(save(table, "a[b].csv")), progress=True)
    assert ("Reading a[b].csv" in stderr.getvalue()) == terminal


@pytest.mark.parametrize(
    ("limit", "size"),
    [("500MB", 500_000_000), ("2GiB", 2 << 30), ("1.5 g", 1_500_000_000), ("99", 99), (1e9, 10**9)],
)
def test_memory_limits(limit, size):
    assert budget.limit_in_bytes(limit) == size


@pytest.mark.parametrize("limit", ["lots", "", "-1GB", 0, float("nan")])
def test_bad_memory_limits(limit):
    with pytest.raises(InputError, match="such as '500MB'"):
        budget.limit_in_bytes(limit)


def test_a_parent_container_limits_memory(tmp_path, monkeypatch):
    (tmp_path / "pod/job").mkdir(parents=True)
    (tmp_path / "pod/memory.max").write_text("1000\n")
    (tmp_path / "pod/job/memory.max").write_text("max\n")
    (tmp_path / "membership").write_text("0::/pod/job\n")
    monkeypatch.setattr(budget, "_CGROUPS", tmp_path)
    assert list(budget._container_limits(tmp_path / "membership")) == [1000]

import os

import numpy as np
import pytest

from cutline.errors import InputError
from cutline.sources.dataset import open_dataset
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request
from cutline.summaries.parts import InMemory
from tests.sources.samples import (
    SCORES,
    SMALL_LIMIT,
    as_columns,
    assert_orders_exactly,
    records,
)

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture(scope="module")
def frame(table):
    """With an empty partition, and one that holds a single class."""
    first = table[:10_000]
    parts = [first[first.label == "no"], table[:0], first[first.label == "yes"], table[10_000:]]
    return dd.from_map(lambda part: part, parts, meta=table[:0])


def assert_same_rows(load, local, remote, scheduler=None, **options):
    layout, whole = load(*local, **options)
    with open_dataset(remote, Request(scheduler=scheduler, **options)) as dataset:
        assert not isinstance(dataset.parts, InMemory)
        assert (dataset.layout.slices, dataset.layout.rows) == (layout.slices, layout.rows)
        assert records(dataset.parts.map(as_columns).collect()) == records([as_columns(whole)])


def test_a_dask_frame(load, table, frame):
    local, remote = (
        [Predictions(source, weight="w"), Predictions(source, score="rounded")]
        for source in (table, frame)
    )
    assert_same_rows(load, local, remote, by="country")


def test_dask_series_and_arrays(load, table, frame):
    truth, score = (table.label == "yes").to_numpy(), table.score.to_numpy()
    for roles in (
        {"truth": frame.label, "score": frame.score},
        {"truth": frame.label, "score": frame.score.values},
        {"truth": da.from_array(truth, 7000), "score": da.from_array(score, 11_000)},
        {"truth": truth, "score": da.from_array(score, 11_000)},
    ):
        assert_same_rows(load, [Predictions(table)], [Predictions(**roles)])


def test_a_dask_frame_is_joined_to_a_truth_in_memory(load, table, frame):
    remote = Predictions(frame[["id", "score"]], id="id", truth_file=table[::-1])
    assert_same_rows(load, [Predictions(table)], [remote], by="country")


def test_files_on_the_workers_joined_by_id(load, client, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table[:9000].to_csv("old1.csv")
    table[9000:].to_parquet("old2.parquet")
    table[::-1].to_csv("new.csv")
    models = [Predictions("old*", id="id"), Predictions("new.csv", score="rounded")]
    assert_same_rows(load, models, models, client.scheduler.address, by="country")
    assert distributed.default_client() is client


@pytest.mark.parametrize(("kind", "sliced"), [("float32", 1), ("uint64", 0), ("constant", 0)])
def test_scores_are_ordered_across_workers(kind, sliced):
    score = da.from_array(SCORES[kind], 6000)
    rows = np.arange(len(score))
    model = Predictions(truth=rows % 2, score=score)
    with open_dataset(
        [model], Request(by=rows % 3 if sliced else None, memory_limit=SMALL_LIMIT)
    ) as data:
        assert_orders_exactly(data.parts)


def test_functions_run_on_the_workers(frame):
    with open_dataset([Predictions(frame)], Request(memory_limit=SMALL_LIMIT)) as dataset:
        processes = dataset.parts.map(lambda rows: os.getpid()).collect()
        assert os.getpid() not in processes
        numbered = dataset.parts.map(lambda rows, number: [number], range(len(processes)))
        assert numbered.total() == list(range(len(processes)))


def test_a_worker_dies_mid_job(client, frame, tmp_path):
    def die_once(rows):
        try:
            (tmp_path / "died").touch(exist_ok=False)
        except FileExistsError:
            return {"score": rows.outputs[0].score}
        os._exit(1)

    with open_dataset([Predictions(frame)], Request(memory_limit=SMALL_LIMIT)) as dataset:
        ordered = dataset.parts.map(die_once).ordered()
        scores = np.concatenate([part["score"] for part in ordered])
    assert (tmp_path / "died").exists()
    assert scores.tolist() == sorted(frame.score.compute(), reverse=True)
    client.wait_for_workers(2)


def test_refusals(load, table, frame):
    gap = dd.from_pandas(table.assign(score=table.score.shift(-1)), npartitions=3)
    for models, message in (
        ([Predictions(gap)], "partition 2: score column 'score' has a missing value .* row 9999"),
        ([Predictions(truth=frame.label, score=gap.rounded)], "same partitions"),
        ([Predictions(frame[frame.w < 0])], "no rows"),
        ([Predictions(frame), Predictions(frame.assign(label="no"))], "truth: 5,9.. in all"),
    ):
        with pytest.raises(InputError, match=message):
            load(*models)

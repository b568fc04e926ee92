"""Rows are paired, and known by their position and id, wherever they are kept."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from cutline import InputError, Predictions
from cutline.sources.dataset import open_dataset
from cutline.sources.request import Request

ROWS = np.arange(9000)
FRAME = pd.DataFrame(
    {"key": ROWS * 3, "label": ROWS % 2, "score": np.where(ROWS % 7, ROWS, np.nan)}
)
KEPT = ROWS[ROWS % 7 > 0].tolist()


@pytest.fixture(params=["memory", "files", "disk", "dask"])
def read(request, tmp_path, temporary):
    """A function from frames to all their batches of rows."""

    def placed(frame, number):
        if request.param == "dask":
            return dd.from_pandas(frame.reset_index(drop=True), npartitions=3 + number)
        if request.param == "memory":
            return frame
        frame[:1000].to_csv(first := tmp_path / f"{number}.csv", index=False)
        frame[1000:].to_parquet(second := tmp_path / f"{number}.parquet")
        return [first, second]

    def batches(*frames, identify=True, **roles):
        models = [
            Predictions(placed(f, n), drop_missing=True, **roles) for n, f in enumerate(frames)
        ]
        limit = "100kB" if request.param in ("disk", "dask") else None
        with open_dataset(models, Request(identify=identify, memory_limit=limit)) as dataset:
            return dataset.parts.collect()

    return batches


@pytest.mark.parametrize(
    ("frames", "key"),
    [([FRAME], None), ([FRAME], "key"), ([FRAME, FRAME], None), ([FRAME, FRAME[::-1]], "key")],
)
def test_rows_keep_their_place_through_joins_and_drops(read, frames, key):
    batches = read(*frames, id=key)
    assert sorted(np.concatenate([rows.position for rows in batches])) == KEPT
    for rows in batches:
        assert all((output.score == rows.position).all() for output in rows.outputs)
        ids = rows.id if rows.id is None else rows.id.tolist()
        assert ids == (key and [str(3 * row) for row in rows.position])


def test_identity_is_carried_only_on_request(read):
    assert all(r.position is None and r.id is None for r in read(FRAME, id="key", identify=False))


def test_repeated_ids_in_one_table_are_refused(read):
    with pytest.raises(InputError, match=r"repeated ids in .*: 2 in all, such as '[03]'"):
        read(pd.concat([FRAME, FRAME[:2]]), id="key", identify=False)


def test_a_disagreement_is_found_by_its_position(read):
    other = FRAME.assign(label=np.where(ROWS < 8000, FRAME.label, 1 - FRAME.label))
    count = np.count_nonzero(ROWS[8000:] % 7)
    with pytest.raises(InputError, match=f"truth: {count} in all, such as row 8000 "):
        read(FRAME, other)

"""Parts behave alike in memory, on disk and on a cluster."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from cutline import Predictions
from cutline.sources.dataset import open_dataset
from cutline.sources.request import Request

ROWS = 20_000


@pytest.fixture(params=["memory", "disk", "dask"])
def numbers(request, temporary):
    """The numbers from 0 up, in parts."""
    score = da.arange(ROWS, chunks=1500) if request.param == "dask" else np.arange(ROWS)
    limit = "100kB" if request.param == "disk" else None
    with open_dataset(
        [Predictions(truth=score % 2, score=score)], Request(memory_limit=limit)
    ) as dataset:
        yield dataset.parts.map(lambda rows: rows.outputs[0].score)


def test_exchange_gives_each_key_its_pieces_in_order(numbers):
    def split(part):
        return {key: part[part % 20 == key] for key in (17, 3, 4)}

    found = [part.tolist() for part in numbers.exchange(split, np.concatenate)]
    assert found == [list(range(key, ROWS, 20)) for key in (3, 4, 17)]
    assert numbers.exchange(lambda part: {}, np.concatenate).collect() == []


def test_persisted_parts_are_computed_once(numbers):
    drawn = numbers.map(lambda part: np.random.default_rng().random()).persist()
    assert drawn.collect() == drawn.collect()


def test_chained_parts_follow_one_another(numbers):
    chained = numbers.chain([numbers.map(np.negative), numbers.persist()])
    expected = np.arange(ROWS)
    assert np.array_equal(np.concatenate(chained.collect()), np.r_[expected, -expected, expected])
    ordered = chained.map(lambda part: {"score": part}).ordered()
    assert sum(len(part["score"]) for part in ordered) == 3 * ROWS


@pytest.fixture(params=["disk", "dask"])
def spread(request, temporary):
    """A function that opens a frame in many parts."""

    def open_spread(frame, **roles):
        source = dd.from_pandas(frame, npartitions=3) if request.param == "dask" else frame
        return open_dataset([Predictions(source, **roles)], Request(memory_limit="100kB"))

    return open_spread


def test_unit_codes_hold_across_parts(spread):
    patient = np.random.default_rng(0).integers(0, 3000, ROWS) * 7
    frame = pd.DataFrame({"label": patient % 2, "score": patient, "patient": patient})
    with spread(frame, unit="patient") as dataset:
        codes = dataset.parts.map(lambda rows: rows.unit).collect()
    assert len(codes) > 2
    assert np.array_equal(pd.factorize(np.concatenate(codes))[0], pd.factorize(patient)[0])
    assert set(np.concatenate(codes)) == set(range(dataset.layout.units))
    assert dataset.layout.units == len(set(patient))


def test_batches_are_sized_by_their_width_and_ordered_parts_by_theirs(spread):
    names = [f"c{number:03}" for number in range(100)]
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 100)), columns=names)
    with spread(frame.assign(label=names * 5), score=names) as dataset:
        scores = dataset.parts.map(lambda rows: rows.outputs[0].score)
        # The smallest batch has 500 kB, and a score is allowed 40 bytes.
        assert all(part.size <= 12_500 for part in scores)
        assert np.array_equal(np.concatenate(scores.collect(), axis=1), frame.T)
        ordered = scores.map(lambda part: {"score": part.ravel()}).ordered().collect()
    assert 5 < len(ordered) < 25


def test_tags_are_cut_into_batches_by_the_number_of_labels(spread):
    tags = [f"t{row % 500:03}|t{row % 7:03}" for row in range(2000)]
    with spread(pd.DataFrame({"label": tags, "y_pred": "t000"}), tag_separator="|") as dataset:
        truths = dataset.parts.map(lambda rows: rows.truth).collect()
    assert max(truth.size for truth in truths) < 100_000
    assert np.array_equal(np.concatenate(truths, axis=1).T, pd.Series(tags).str.get_dummies())

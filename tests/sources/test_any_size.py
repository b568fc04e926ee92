"""Class scores, many labels, units and weighted guarantees, on disk and on a cluster."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from cutline import Predictions, choose, compare, evaluate
from cutline.analysis.deciding import decide
from cutline.analysis.rows.subjects import open_data
from cutline.sources.request import Request
from tests.sources.test_every_source import assert_same, models_of

ROWS, KINDS = 6000, list("abcdefgh")
OLD, NEW = ({kind: f"{model}_{kind}" for kind in KINDS} for model in ("old", "new"))
CLASSES = {"truth": "kind", "score": OLD}
TAGS = {"truth": {kind: f"is_{kind}" for kind in KINDS[:3]}, "score": dict([*OLD.items()][:3])}
BINARY = {"truth": "is_a", "score": "old_a"}
SAMPLED = {"weight": "w", "unit": "customer"}


def pair(model, roles, **declared):
    score = roles["score"]
    other = "new_a" if isinstance(score, str) else {kind: NEW[kind] for kind in score}
    return model(**roles, **declared), model(**roles | {"score": other}, **declared)


JOBS = {
    "class scores": lambda m, **o: evaluate(m(**CLASSES), by="site", metric="top_2_accuracy", **o),
    "classes with units": lambda m, **o: evaluate(m(**CLASSES, **SAMPLED), by="site", **o),
    "classes compared": lambda m, **o: compare(*pair(m, CLASSES, weight="w"), by="site", **o),
    "many labels": lambda m, **o: evaluate(m(**TAGS), **o),
    "labels compared": lambda m, **o: compare(
        *pair(m, TAGS, **SAMPLED), threshold=1, by="site", **o
    ),
    "a cut for each label": lambda m, **o: choose(m(**TAGS, **SAMPLED), **o),
    "units": lambda m, **o: evaluate(
        m(**BINARY, **SAMPLED), threshold=1, by="site", require="precision >= 0.4", **o
    ),
    "crossed bins": lambda m, **o: evaluate(m(**BINARY), by=["new_b", "site+old_b:3"], **o),
    "units compared": lambda m, **o: compare(*pair(m, BINARY, **SAMPLED), by="site", **o),
    "operating points": lambda m, **o: compare(
        *pair(m, BINARY, **SAMPLED), by="site", metric=["recall@fpr=0.1", "auc@fpr=0.2"], **o
    ),
    "a certified NPV": lambda m, **o: choose(m(**BINARY, **SAMPLED), require="npv >= 0.9", **o),
    "a weighted guarantee": lambda m, **o: choose(
        m(**BINARY, weight="w"), require="precision >= 0.7", **o
    ),
    "guarantees with units": lambda m, **o: choose(
        m(**BINARY, **SAMPLED), require=["precision >= 0.5", "recall >= 0.6"], **o
    ),
    "probabilities": lambda m, **o: evaluate(
        m(**BINARY, logits=True, weight="w"), by="site", metric="miscalibration", **o
    ),
    "probabilities compared": lambda m, **o: compare(
        *pair(m, BINARY, logits=True, **SAMPLED), by="site", metric="miscalibration", **o
    ),
    "in every group": lambda m, **o: choose(
        m(**BINARY, **SAMPLED), require="recall >= 0.6", by="site", **o
    ),
    "for each group": lambda m, **o: choose(
        m(**BINARY, **SAMPLED), "f1", require="recall >= 0.2", budget="15%", per="site", **o
    ),
    "a review band": lambda m, **o: choose(m(**BINARY, weight="w"), review=True, budget="9%", **o),
    "abstention": lambda m, **o: choose(
        m(**CLASSES, **SAMPLED), require="accuracy >= 0.7", review=True, **o
    ),
    "a scan": lambda m, **o: evaluate(m(**BINARY), threshold=1, scan=["site", "new_a"], **o),
    "a scan with units": lambda m, **o: evaluate(
        m(**BINARY, **SAMPLED), threshold=1, scan=["new_a:2", "site"], **o
    ),
    "an empty scan": lambda m, **o: compare(*pair(m, BINARY, **SAMPLED), scan="site", **o),
    "a refusal with units": lambda m, **o: choose(m(**BINARY, **SAMPLED), require="fpr<=1e-3", **o),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rng = np.random.default_rng(0)
    kind = rng.integers(len(KINDS), size=ROWS)
    columns = {"kind": np.array(KINDS)[kind], "w": rng.integers(0, 4, ROWS) / 2}
    columns |= {"customer": rng.integers(1500, size=ROWS), "site": rng.integers(3, size=ROWS)}
    for code, name in enumerate(KINDS):
        columns[f"is_{name}"] = (kind == code) | (rng.random(ROWS) < 0.1)
        columns[OLD[name]] = (2 * columns[f"is_{name}"] + rng.normal(size=ROWS)).round(2)
        columns[NEW[name]] = columns[OLD[name]] + rng.normal(size=ROWS)
    path = tmp_path_factory.mktemp("wide") / "rows.parquet"
    pd.DataFrame(columns).to_parquet(path, row_group_size=1500)
    return path


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_answers_on_disk_are_those_in_memory(path, job):
    assert_same(job(models_of(path), memory_limit="300kB"), job(models_of(path)))


@pytest.mark.parametrize(
    "name",
    [
        "many labels",
        "crossed bins",
        "a scan with units",
        "operating points",
        "guarantees with units",
        "abstention",
        "probabilities",
    ],
)
def test_so_are_those_on_a_cluster(path, client, name):
    running = {"memory_limit": "8MB", "scheduler": client.scheduler.address}
    assert_same(JOBS[name](models_of(path), **running), JOBS[name](models_of(path)))


def test_json_in_pieces_is_the_whole_json(path):
    models = pair(models_of(path), BINARY)
    for result in evaluate(models[0], by="site"), compare(*models, models[0], by="site"):
        assert "".join(result.json_pieces()) == result.to_json()
        assert len(json.loads(result.to_json())["slices"]["site"]) == 3


def test_cells_past_the_range_of_a_cell_number():
    truth, site = np.arange(100_000), np.arange(100_000) % 10_000
    answers = truth, np.where(truth < 7, 0, truth)
    result = compare(*(Predictions(truth=truth, predicted=x) for x in answers), by={"site": site})
    assert (result.broken, result.slices["site"][3].broken) == (6, 1)


@pytest.fixture
def no_room_for_cells(monkeypatch):
    monkeypatch.setattr("cutline.analysis.rows.data._FEW_CELLS", 0)


@pytest.mark.parametrize("name", ["classes with units", "units", "units compared", "abstention"])
def test_the_answers_are_the_same_from_cells_on_disk(path, no_room_for_cells, name):
    assert_same(JOBS[name](models_of(path), memory_limit="300kB"), JOBS[name](models_of(path)))


def test_many_cells_stay_on_disk_with_each_unit_in_one_part(path, no_room_for_cells):
    model = models_of(path)(**CLASSES, unit="customer")
    with open_data([model], Request(memory_limit="300kB", by="site")) as data:
        parts = [cells.rows for cells in data.answers([decide(data, None)], "site")]
    assert sum(part.rows.sum() for part in parts) == ROWS
    assert max(len(part.rows) for part in parts) < ROWS / 4
    assert sum(len(set(part.unit)) for part in parts) == data.layout.units


@pytest.mark.parametrize("unit", [None, "customer"])
@pytest.mark.parametrize("roles", [BINARY, CLASSES], ids=["binary", "classes"])
def test_sliced_rows_that_are_kept_in_memory_fit_in_the_limit(path, roles, unit):
    frame, rng = pd.concat([pd.read_parquet(path)] * 5), np.random.default_rng(1)
    frame["customer"] = rng.integers(len(frame) // 5, size=len(frame))
    by = {name: rng.integers(20, size=len(frame)) for name in "xyz"}
    model = Predictions(frame, **roles, unit=unit)
    evaluate(model, by=by, threshold=1 if roles is BINARY else None)  # Imports take memory too.
    tracemalloc.start()
    evaluate(model, by=by, threshold=1 if roles is BINARY else None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with open_data([model], Request(memory_limit=peak, by=by)) as data:
        assert not data.in_memory

import tempfile

import numpy as np
import pandas as pd
import pytest

from cutline.sources.dataset import open_dataset
from cutline.sources.request import Request


@pytest.fixture
def load():
    """A function from models to their layout and rows, for inputs that fit in memory."""

    def layout_and_rows(*models, **options):
        with open_dataset(models, Request(**options)) as dataset:
            return dataset.layout, *dataset.parts

    return layout_and_rows


@pytest.fixture
def write(tmp_path, monkeypatch):
    """A function that writes lines to a file in the working folder and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write_lines(name, *lines):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return name

    return write_lines


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files. The test fails if any is left in it."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture(scope="session")
def table():
    """Enough rows for several batches, with ties, weights, slices and a second model."""
    random = np.random.default_rng(0)
    rows = 30_000
    truth = random.random(rows) < 0.2
    return pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(rows)],
            "label": np.where(truth, "yes", "no"),
            "score": truth + random.normal(size=rows),
            "rounded": (truth + random.normal(size=rows)).round(1),
            "w": random.integers(0, 4, rows),
            # Sorted, so that each batch sees only some of the slices.
            "country": np.sort(random.choice(["DE", "FR", "NO", "US"], rows)),
            "guess": random.choice(["DE", "FR", "NO", "US"], rows),
        }
    )


@pytest.fixture(scope="module")
def client():
    """Two worker processes. Workers in threads would probe an outside address."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, the scheduler serves HTTP, on a fixed port unless told otherwise.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client

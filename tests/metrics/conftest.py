import os

import numpy as np
import pytest


@pytest.fixture
def seeds():
    """Seeded generators. CUTLINE_TEST_EFFORT=20 runs twenty times as many."""

    def generators(count):
        for seed in range(count * int(os.environ.get("CUTLINE_TEST_EFFORT", "1"))):
            print("seed", seed)
            yield np.random.default_rng(seed)

    return generators

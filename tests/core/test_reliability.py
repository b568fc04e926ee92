import numpy as np
import pytest

from cutline.summaries.tally import Tally
from cutline.uncertainty.reliability import Reliability


@pytest.mark.parametrize("rows", [5, 60, 5000])
@pytest.mark.parametrize("kept", [1, 0.1])
@pytest.mark.parametrize("power", [1, 1.3, 3])
def test_the_ceiling_on_chance_gives_the_verdict_that_the_draws_would(rows, kept, power):
    rng = np.random.default_rng(rows)
    chance = rng.beta(0.3, 1, rows)
    truth = rng.random(rows) < chance**power
    found = Reliability(Tally.of(truth, chance, np.where(truth, 1, 1 / kept)), kept, 1.0)
    by_chance = found.by_chance[1]
    assert by_chance.max() < found._ceiling()
    assert found.is_beyond_chance(0.99) == (found.miscalibration > np.quantile(by_chance, 0.99))

import numpy as np
import pytest
from scipy import stats

from cutline.uncertainty.distributions import rough_beta_quantile


@pytest.mark.parametrize("tail", [0.1, 0.05, 0.005, 0.0025])
def test_a_rough_limit_is_within_a_fiftieth_of_its_reach(tail):
    a, b = np.meshgrid(*[np.array([1, 2, 3, 5, 10, 100, 1e4, 1e6])] * 2)
    exact = stats.beta.ppf(tail, a, b)
    reach = a / (a + b - 1) - exact
    assert (np.abs(rough_beta_quantile(a, b, tail) - exact) < reach / 50).all()

"""The few distributions that intervals and tests need. SciPy is imported on first use."""

from typing import Any

import numpy as np

from cutline.types import Array, Values

_WORTH_DEDUPLICATING = 2000


def special() -> Any:
    import scipy.special

    return scipy.special


def normal_above(tail: float) -> float:
    """The value that a standard normal exceeds with probability `tail`."""
    return -float(special().ndtri(tail))


def t_above(tail: float, freedom: Values) -> Values:
    return -_once_each(lambda distinct: special().stdtrit(distinct, tail), freedom)


def t_tail(statistic: Values, freedom: Values) -> Values:
    """The probability that Student's t exceeds `statistic`."""
    return special().stdtr(freedom, -statistic)


def gamma_quantile(shape: Array, probability: float) -> Values:
    return _once_each(lambda distinct: special().gammaincinv(distinct, probability), shape)


def beta_quantile(a: Array, b: Array, probability: float) -> Values:
    return _once_each(lambda ab: special().betaincinv(ab.real, ab.imag, probability), a + 1j * b)


def beta_cdf(x: Values, a: Values, b: Values) -> Values:
    return special().betainc(a, b, x)


def binomial_at_least(successes: Values, trials: Values, chance: float) -> Values:
    """P(Binomial(trials, chance) >= successes), for 1 <= successes <= trials."""
    return beta_cdf(chance, successes, trials - successes + 1)


def _once_each(function: Any, arguments: Array) -> Values:
    """Quantiles are slow, and thousands of small slices share few distinct counts."""
    if arguments.size < _WORTH_DEDUPLICATING:
        return function(arguments)
    distinct, inverse = np.unique(arguments, return_inverse=True)
    return function(distinct)[inverse].reshape(arguments.shape)

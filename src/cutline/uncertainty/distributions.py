"""The few distributions that intervals and tests need. SciPy is imported on first use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cutline.types import Array, Bools, Floats, Values

_WORTH_DEDUPLICATING = 2000
_HALVINGS = 60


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
    return _once_each(lambda ab: _checked_beta_quantile(ab.real, ab.imag, probability), a + 1j * b)


def rough_beta_quantile(a: Array, b: Array, probability: float) -> Values:
    """Paulson's approximation, for the lower tail. It is a hundred times quicker.

    It takes the cube root of each gamma variable behind a beta for normal.
    """
    z, first, second = normal_above(probability), 1 / (9 * a), 1 / (9 * b)
    top, bottom = 1 - first, 1 - second
    spread = np.sqrt(np.maximum(top**2 * second + bottom**2 * first - z * z * first * second, 0))
    root = np.maximum(top**2 - z * z * first, 0) / (top * bottom + z * spread)
    odds = root * root * root * a
    return np.where((top > 0) & (odds > 0), odds / (odds + b), 0.0)


def beta_cdf(x: Values, a: Values, b: Values) -> Values:
    return special().betainc(a, b, x)


def largest_share(holds: Callable[[Floats], Bools], count: int, halvings: int) -> Floats:
    """By bisection, where each of `count` conditions stops holding between 0 and 1."""
    found = np.zeros(count)
    for step in 0.5 ** np.arange(1, halvings + 1):
        found += step * holds(found + step)
    return found


def _checked_beta_quantile(a: Array, b: Array, probability: float) -> Values:
    """SciPy's inverse is far off at some arguments, such as (9090, 1000), so it is not trusted."""
    x = special().betaincinv(a, b, probability)
    wrong = ~(np.abs(beta_cdf(x, a, b) / probability - 1) < 1e-6) & (a > 0) & (b > 0)
    if wrong.any():
        a, b = a[wrong], b[wrong]
        x[wrong] = largest_share(lambda at: beta_cdf(at, a, b) <= probability, len(a), _HALVINGS)
    return x


def _once_each(function: Any, arguments: Array) -> Values:
    """Quantiles are slow, and thousands of small slices share few distinct counts."""
    if arguments.size < _WORTH_DEDUPLICATING:
        return function(arguments)
    distinct, inverse = np.unique(arguments, return_inverse=True)
    return function(distinct)[inverse].reshape(arguments.shape)

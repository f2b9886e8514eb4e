"""The rate net's curves, exp() and log(), on eight values at once."""

import math

from spiking_ccon.model.ccon import activation
from spiking_ccon.reference.jit import inner
from spiking_ccon.reference.lanes import ROUNDER, Lanes, exponent, larger, smaller, times_power_of_two

_tanh_within_limit = inner(activation.tanh_within_limit)
_softplus_root = inner(activation.softplus_root)
_LOG_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH = tuple(2 / power for power in range(17, 0, -2))


@inner
def tanh(x: Lanes) -> Lanes:
    x = smaller(larger(x, -activation.TANH_LIMIT), activation.TANH_LIMIT)
    return _tanh_within_limit(x, x * x)


@inner
def softplus(x: Lanes) -> Lanes:
    root = _softplus_root(larger(x, 0.0 - x))
    square = root * root
    return larger(x, 0.0) + _LOG_2 / (square * square)


@inner
def exp(x: Lanes) -> Lanes:
    """To about 13 digits, for x below 700; what would underflow comes out as exp(-700)."""
    x = larger(x, -700.0)
    shifted = x * (1 / _LOG_2) + ROUNDER
    rest = x - (shifted - ROUNDER) * _LOG_2
    series = rest * (1 / 479001600) + _TAYLOR[0]
    for coefficient in _TAYLOR[1:]:
        series = series * rest + coefficient
    return times_power_of_two(series, shifted)


@inner
def log(x: Lanes) -> Lanes:
    """To about 15 digits, for positive x above 1e-300."""
    power = exponent(x, math.sqrt(0.5))
    mantissa = times_power_of_two(x, ROUNDER - power)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = square * (2 / 19) + _ATANH[0]
    for coefficient in _ATANH[1:]:
        series = series * square + coefficient
    return power * _LOG_2 + ratio * series

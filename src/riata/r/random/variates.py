"""One variate at a time, by the published methods that R's help pages name.

Each is a rejection method, so the uniforms that it uses up are part of its result. That is why
NumPy's generators cannot stand in. Shortcuts that only save a logarithm are left out.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from math import copysign, e, exp, expm1, floor, lgamma, log, log1p, pi, sqrt
from statistics import NormalDist

from scipy.special import ndtr

Uniform = Callable[[], float]

LOG_2 = log(2)
#: P(K ≤ k) for k = 1, 2, …, where K is Poisson with mean log 2, given that it is positive.
_COUNT_CDF = tuple(accumulate(exp(k * log(LOG_2) - lgamma(k + 1)) for k in range(1, 17)))
_NORMAL_QUANTILE = NormalDist().inv_cdf


def normal(uniform: Uniform) -> float:
    """By inversion, with two uniforms for enough bits."""
    return _NORMAL_QUANTILE((floor(uniform() * 2**27) + uniform()) * 2.0**-27)


def exponential(uniform: Uniform) -> float:
    """Ahrens and Dieter (1972): log 2 times a geometric number plus the least of K uniforms."""
    u, halvings = 2 * uniform(), 0
    while u <= 1:
        u, halvings = 2 * u, halvings + 1
    u -= 1
    if u <= LOG_2:
        return halvings * LOG_2 + u
    count = 1 + sum(u > share for share in _COUNT_CDF)
    return (halvings + min(uniform() for _ in range(count))) * LOG_2


def _laplace(uniform: Uniform, centre: float, scale: float) -> tuple[float, float]:
    """A Laplace proposal, and the log of a uniform height under its density, whose peak is 1."""
    distance, side = exponential(uniform), 2 * uniform() - 1
    return centre + copysign(scale * distance, side), log(abs(side) or 1e-300) - distance


def gamma(uniform: Uniform, shape: float) -> float:
    """Ahrens and Dieter (1982): (s + t/2)² for a nearly normal t, where s² = shape − ½."""
    if shape < 1:
        return _small_gamma(uniform, shape) if shape else 0.0
    s = sqrt(shape - 0.5)
    at_zero = log(2 * pi) / 2 - lgamma(shape) + s**2 * (2 * log(s) - 1)

    def log_ratio(t: float) -> float:
        """Of t's density to the normal one."""
        return at_zero - s * t + t**2 / 4 + 2 * s**2 * log1p(t / (2 * s))

    t = normal(uniform)
    if t >= 0:
        return (s + t / 2) ** 2
    u = uniform()
    if t > -2 * s and log1p(-u) <= log_ratio(t):
        return (s + t / 2) ** 2
    centre, scale, height = _gamma_hat(shape, s)
    while True:  # draw from the excess of t's density over the normal one
        t, log_u = _laplace(uniform, centre, scale)
        if t >= -0.71874483771719 and height * exp(log_u + t**2 / 2) <= expm1(log_ratio(t)):
            return (s + t / 2) ** 2


def _gamma_hat(shape: float, s: float) -> tuple[float, float, float]:
    """The paper's centre, scale and height of the Laplace hat."""
    if shape <= 3.686:
        return 0.463 + s + 0.178 * s**2, 1.235, 0.195 / s - 0.079 + 0.16 * s
    if shape <= 13.022:
        return 1.654 + 0.0076 * s**2, 1.68 / s + 0.275, 0.062 / s + 0.024
    return 1.77, 0.75, 0.1515 / s


def _small_gamma(uniform: Uniform, shape: float) -> float:
    """Ahrens and Dieter (1974): the hat is x^(shape − 1) up to 1, and exp(−x) beyond."""
    area = 1 + shape / e
    while True:
        u = area * uniform()
        x = u ** (1 / shape) if u < 1 else -log((area - u) / shape)
        if exponential(uniform) >= (x if u < 1 else (1 - shape) * log(x)):
            return x


def student(uniform: Uniform, df: float) -> float:
    """A normal over the root of an independent χ²/df."""
    return normal(uniform) / (sqrt(2 * gamma(uniform, df / 2) / df) or 1e-300)


def _inverted(u: float, mass: float, a: float, b: float) -> int:
    """The u-quantile of a law with P(0) = mass and P(k)/P(k − 1) = a + b/k."""
    k = 0
    while u >= mass > 0:
        u, k = u - mass, k + 1
        mass *= a + b / k
    return k


def poisson(uniform: Uniform, mean: float) -> int:
    """Ahrens and Dieter (1982): a rounded normal, corrected towards the Poisson law."""
    if mean < 10:
        return _inverted(uniform(), exp(-mean), 0.0, mean) if mean else 0
    s = sqrt(mean)
    k = floor(mean + s * normal(uniform))
    if k >= floor(mean - 1.1484):  # from here up, the Poisson mass is the larger
        return k
    if k >= 0:
        wanted, proposed = _poisson_masses(k, mean)
        if (1 - uniform()) * proposed <= wanted:
            return k
    while True:  # draw from the excess of the Poisson masses over the normal ones
        t, log_u = _laplace(uniform, 1.8, 1.0)
        if t > -0.6744:
            wanted, proposed = _poisson_masses(k := floor(mean + s * t), mean)
            if 0.1069 / mean * exp(log_u) <= wanted - proposed:
                return k


def _poisson_masses(k: int, mean: float) -> tuple[float, float]:
    """The chance of k under the Poisson law, and of [k, k + 1) under the normal one."""
    s, gap = sqrt(mean), k - mean
    if k < 1000:
        log_mass = k * log(mean) - mean - lgamma(k + 1)
    else:  # Stirling's series, since the terms above cancel
        log_mass = gap - k * log1p(gap / mean) - log(2 * pi * k) / 2 - _stirling(k)
    return exp(log_mass), ndtr(-gap / s) - ndtr(-(gap + 1) / s)


def _stirling(x: float) -> float:
    """log Γ(x) less Stirling's approximation."""
    return 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5)


def binomial(uniform: Uniform, size: float, p: float) -> int:
    """By inversion up to a mean of 30, and then by Kachitvichyanukul and Schmeiser (1988)."""
    n = int(size)
    if p > 0.5:
        return n - binomial(uniform, n, 1 - p)
    if n * p < 30:
        odds = p / (1 - p)
        return min(_inverted(uniform(), (1 - p) ** n, -odds, (n + 1) * odds), n) if n * p else 0
    while True:
        k, height = _binomial_proposal(uniform, n, p)
        if 0 <= k <= n and (height <= 0 or log(height) <= _binomial_log_ratio(k, n, p, height)):
            return k


def _binomial_proposal(uniform: Uniform, n: int, p: float) -> tuple[int, float]:
    """A point under the hat: a triangle, parallelograms over it, and two exponential tails."""
    q, peak = 1 - p, n * p + p
    middle = floor(peak) + 0.5
    half = floor(2.195 * sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = middle - half, middle + half
    c = 0.134 + 20.5 / (15.3 + middle - 0.5)
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    rate_left, rate_right = (a * (1 + a / 2) for a in slopes)
    body = half * (1 + 2 * c)
    u, v = uniform() * (body + c / rate_left + c / rate_right), uniform()
    if u <= half:  # the triangle lies under the law
        return floor(middle - half * v + u), 0.0
    if u <= body:
        x = left + (u - half) / c
        return floor(x), v * c + 1 - abs(middle - x) / half
    if (u := u - body) <= c / rate_left:
        return int(left + log(v) / rate_left), v * u * rate_left
    return int(right - log(v) / rate_right), v * (u - c / rate_left) * rate_right


def _binomial_log_ratio(k: int, n: int, p: float, height: float) -> float:
    """log P(k)/P(mode), as the paper works it out for a point at this height."""
    mode, variance = floor(n * p + p), n * p * (1 - p)
    exact = lgamma(mode + 1) + lgamma(n - mode + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    exact += (k - mode) * log(p / (1 - p))
    far = abs(k - mode)
    if not 20 < far < variance / 2 - 1:
        return exact
    normal_value = -(far**2) / (2 * variance)
    bound = far / variance * ((far * (far / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(log(height) - normal_value) > bound:
        return normal_value
    # The paper adds two of Stirling's corrections that it should subtract, and R's draws follow.
    return exact + 2 * (_stirling(k + 1) + _stirling(n - k + 1))

"""R's default random stream: Mersenne Twister, normals by inversion, sampling by rejection."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.r.random import variates, weighted
from riata.support.checks import as_floats

_STATE_WORDS = 624
_DEFAULT_KINDS = 10403  # R's code for the three methods above
_WARM_UP = 51  # outputs of the seeding generator that R passes over
_LEAST_UNIFORM = 0.5 / (2**32 - 1)  # stands for an output of 0
_ALIAS_FROM = 201  # likely items from which R draws by an alias table
_BLOCK = 1 << 14  # normals made at a time, so that the steps stay in the cache
# The seed's words follow x → 69069x + 1 modulo 2³², whose k-th step is aᵏx + aᵏ⁻¹ + … + 1.
_POWERS = np.cumprod(np.full(_WARM_UP + _STATE_WORDS, 69069), dtype=np.uint32)
_SUMS = np.cumsum(_POWERS, dtype=np.uint32) - _POWERS + 1


class Stream:
    """The numbers that R draws after ``set.seed(seed)``. Without a seed, fresh ones."""

    def __init__(self, seed: float | None = None) -> None:
        self._bits = np.random.MT19937()
        if seed is not None:
            self.set_seed(seed)

    def set_seed(self, seed: float) -> None:
        """Restart the stream, as ``set.seed`` does."""
        if not isinstance(seed, Real) or not abs(seed) < 2**31:
            raise InputError(f"seed must be an integer between -2**31 and 2**31, not {seed!r}.")
        words = _POWERS * np.uint32(int(seed) % 2**32) + _SUMS
        state: Any = {"key": words[_WARM_UP:].tolist(), "pos": _STATE_WORDS}
        self._bits.state = {"bit_generator": "MT19937", "state": state}

    @property
    def random_seed(self) -> Indices:
        """The state as R's ``.Random.seed``: the kinds of generator, the position, the words."""
        state = self._bits.state["state"]
        return np.append([_DEFAULT_KINDS, state["pos"]], state["key"].view(np.int32))

    @contextmanager
    def seeded(self, seed: float | None) -> Iterator[Stream]:
        """Draw from ``seed``, if there is one. As in R, this stream then goes on from there.

        The draws come from a stream of their own, so other threads cannot disturb them.
        """
        own = self if seed is None else Stream(seed)
        yield own
        if own is not self:
            self._bits.state = own._bits.state

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """n uniform numbers. Vectors of bounds are recycled."""
        low, high = _recycled(min, n, "min"), _recycled(max, n, "max")
        if (low > high).any():
            raise InputError("min must not exceed max.")
        uniform = np.zeros(_count(n, "n"))
        drawn = np.broadcast_to(low < high, uniform.shape)  # R draws nothing for a fixed value
        uniform[drawn] = self._uniform(int(drawn.sum()))
        return low + (high - low) * uniform

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """n normal numbers. R's ``matrix(rnorm(n * p), n)`` is ``.reshape(n, p, order="F")``."""
        centre, spread = _recycled(mean, n, "mean"), _recycled(sd, n, "sd")
        if (spread < 0).any():
            raise InputError("sd must not be negative.")
        if spread.all():
            normal = self._normal(_count(n, "n"))
        else:
            normal = np.zeros(_count(n, "n"))
            drawn = np.broadcast_to(spread > 0, normal.shape)
            normal[drawn] = self._normal(int(drawn.sum()))
        normal *= spread
        normal += centre
        return normal

    def rexp(self, n: int, rate: ArrayLike = 1.0) -> Floats:
        """n exponential numbers with mean 1/rate."""
        rates = _positive(rate, n, "rate")
        return self._each(variates.exponential, n) / rates

    def rgamma(
        self, n: int, shape: ArrayLike, rate: ArrayLike = 1.0, scale: ArrayLike = 1.0
    ) -> Floats:
        """n gamma numbers with mean shape·scale/rate."""
        unit = _positive(scale, n, "scale") / _positive(rate, n, "rate")
        return self._each(variates.gamma, n, _within(shape, n, "shape", np.inf)) * unit

    def rchisq(self, n: int, df: ArrayLike) -> Floats:
        """n χ² numbers with df degrees of freedom."""
        return 2 * self._each(variates.gamma, n, _within(df, n, "df", np.inf) / 2)

    def rt(self, n: int, df: ArrayLike) -> Floats:
        """n numbers from Student's t with df degrees of freedom."""
        return self._each(variates.student, n, _positive(df, n, "df"))

    def rcauchy(self, n: int, location: ArrayLike = 0.0, scale: ArrayLike = 1.0) -> Floats:
        """n Cauchy numbers."""
        centre, spread = _recycled(location, n, "location"), _positive(scale, n, "scale")
        return centre + spread * np.tan(np.pi * self._uniform(_count(n, "n")))

    def rweibull(self, n: int, shape: ArrayLike, scale: ArrayLike = 1.0) -> Floats:
        """n Weibull numbers."""
        power, unit = 1 / _positive(shape, n, "shape"), _positive(scale, n, "scale")
        return unit * (-np.log(self._uniform(_count(n, "n")))) ** power

    def rmvnorm(self, n: int, mean: ArrayLike = 0.0, sigma: ArrayLike | None = None) -> Floats:
        """mvtnorm's n rows with the covariance ``sigma``, by default the identity."""
        given = np.eye(np.size(mean)) if sigma is None else as_floats(sigma, "sigma")
        if given.ndim != 2 or given.shape != given.T.shape or not np.allclose(given, given.T):
            raise InputError("sigma must be a symmetric matrix of finite numbers.")
        if np.size(mean) not in (1, p := len(given)):
            raise InputError(f"mean has {np.size(mean)} values, but sigma has {p} columns.")
        values, vectors = np.linalg.eigh(given)
        if values[0] < -1e-8 * values[-1]:
            raise InputError("sigma must be positive semi-definite.")
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        return _recycled(mean, p, "mean") + self._normal(_count(n, "n") * p).reshape(-1, p) @ root

    def rpois(self, n: int, lambda_: ArrayLike) -> Indices:
        """n Poisson counts with mean ``lambda_``."""
        return self._each(variates.poisson, n, _within(lambda_, n, "lambda_", 1e15)).astype(int)

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> Indices:
        """n counts of successes in ``size`` trials."""
        sizes = _within(size, n, "size", 2**31 - 2)
        if (sizes % 1).any():
            raise InputError("size must hold whole numbers.")
        return self._each(variates.binomial, n, sizes, _within(prob, n, "prob", 1)).astype(int)

    def rmultinom(self, n: int, size: int, prob: ArrayLike) -> Indices:
        """n ways to deal ``size`` items into classes: a row a class, and a column a way."""
        chances, size = _chances(prob), _count(size, "size")
        # Of each class and those after it. R sums in extended precision too.
        shares = np.cumsum(chances[::-1], dtype=np.longdouble)[::-1]
        given_the_rest = np.divide(chances, shares, out=np.zeros_like(shares), where=shares > 0)
        counts = np.zeros((len(chances), _count(n, "n")), dtype=int)
        for way in counts.T:
            left = size
            for k, chance in enumerate(given_the_rest.astype(float).tolist()):
                way[k] = variates.binomial(self._next, left, chance)
                left -= way[k]
        return counts

    def sample(
        self,
        x: int | ArrayLike,
        size: int | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Any:
        """A random draw from x, with chances in proportion to ``prob``.

        An integer x stands for the positions 0 to x − 1.
        """
        items = None if np.ndim(x) == 0 else np.asarray(x)
        n = _count(x, "x") if items is None else len(items)
        size = n if size is None else _count(size, "size")
        if size > n and not (replace and n):
            raise InputError(f"Cannot draw size={size} from {n} items with replace={replace}.")
        if prob is None:
            positions = self._positions(n, size, replace)
        elif len(chances := _chances(prob)) != n:
            raise InputError(f"prob has {len(chances)} values, but there are {n} items.")
        else:
            positions = self._weighted_positions(chances, size, replace)
        return positions if items is None else items[positions]

    def _next(self) -> float:
        return self._bits.random_raw() * 2.0**-32 or _LEAST_UNIFORM

    def _each(self, variate: Callable[..., float], n: int, *parameters: Floats) -> Floats:
        count, uniform = _count(n, "n"), self._next
        columns = [np.broadcast_to(values, count).tolist() for values in parameters]
        return np.fromiter(map(variate, [uniform] * count, *columns), float, count)

    def _weighted_positions(self, chances: Floats, size: int, replace: bool) -> Indices:
        n = len(chances)
        if not replace:
            if size > (possible := np.count_nonzero(chances)):
                raise InputError(f"Cannot draw size={size}: only {possible} of prob are positive.")
            return weighted.without_replacement(chances, self._uniform(size))
        if np.count_nonzero(n * chances > 0.1) < _ALIAS_FROM:
            return weighted.with_replacement(chances, self._uniform(size))
        keep, alias = weighted.alias_table(chances)
        slots = (self._positions(n, 1, True)[0] for _ in range(size))
        return np.array([k if self._next() < keep[k] else alias[k] for k in slots], dtype=np.intp)

    def _uniform(self, n: int) -> Floats:
        uniform = self._bits.random_raw(n).view(np.int64) * 2.0**-32
        return np.maximum(uniform, _LEAST_UNIFORM, out=uniform)

    def _normal(self, n: int) -> Floats:
        normal = np.empty(n)
        for start in range(0, n, _BLOCK):
            block = normal[start : start + _BLOCK]
            uniform = self._uniform(2 * len(block))
            ndtri((np.floor(uniform[::2] * 2**27) + uniform[1::2]) * 2.0**-27, out=block)
        return normal

    def _positions(self, n: int, size: int, replace: bool) -> Indices:
        # For a small draw from a huge pool R redraws repeats instead of shrinking the pool.
        redraw = not replace and n > 10**7 and size <= n / 2
        chosen: list[int] = []
        moved: dict[int, int] = {}  # the slots of the pool that no longer hold their own number
        digits: list[int] = []
        while len(chosen) < size:
            bits, slot = (n - 1).bit_length(), 0
            for _ in range(bits // 16 + 1):
                if not digits:  # every draw to come needs at least one, so none is wasted
                    digits = (self._bits.random_raw(size - len(chosen)) >> 16)[::-1].tolist()
                slot = slot << 16 | digits.pop()
            slot &= (1 << bits) - 1
            if slot >= n or (redraw and slot in moved):
                continue
            chosen.append(moved.get(slot, slot))
            if redraw:
                moved[slot] = slot
            elif not replace:
                n -= 1
                moved[slot] = moved.get(n, n)
        return np.array(chosen, dtype=np.intp)


def _count(value: Any, name: str) -> int:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a count, not {value!r}.")
    return int(float(value))


def _recycled(value: ArrayLike, n: int, name: str) -> Floats:
    values = as_floats(value, name).astype(float).ravel("F")
    if not (values.size and np.isfinite(values).all()):
        raise InputError(f"{name} must be finite, not {value!r}.")
    return values.reshape(()) if values.size == 1 else np.resize(values, _count(n, "n"))


def _within(value: ArrayLike, n: int, name: str, high: float) -> Floats:
    values = _recycled(value, n, name)
    if (values < 0).any() or (values > high).any():
        raise InputError(f"{name} must lie from 0 to {high:g}.")
    return values


def _positive(value: ArrayLike, n: int, name: str) -> Floats:
    if ((values := _recycled(value, n, name)) <= 0).any():
        raise InputError(f"{name} must be positive.")
    return values


def _chances(prob: ArrayLike) -> Floats:
    weights = np.atleast_1d(_within(prob, np.size(prob), "prob", np.inf))
    if not weights.any():
        raise InputError("prob must have a positive entry.")
    return weights / weights.sum()

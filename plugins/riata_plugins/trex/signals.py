"""From the winners of the race, the leads, to small sets of columns that each hold a signal.

Dummies show how often a column wins that is unrelated to y. They cannot show how often one wins in
place of a correlated column that carries the signal. The posterior over models does, so each lead
with a correlated rival is replaced by the set of columns that its signal may be on.
"""

from typing import NamedTuple, Self

import numpy as np

from riata.arrays import Floats, Indices, Mask, dense
from riata_plugins.protection import refit
from riata_plugins.protection.checks import Protected
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.trex.posterior import DEPENDENT, EXACT, sample_models

#: A set's doubt is its chance of holding no signal. As multiples of the target: the doubt at which
#: a set stops growing, and the most that any set may have.
SETTLED, DOUBTFUL = 0.25, 2.5
#: A column joins a set only if it takes this much off the doubt.
LEAST_GAIN = 0.02
#: The members of a set are at least this correlated with its likeliest one, and at most this many.
PURITY, LARGEST = 0.5, 50
#: How many columns the sampler sees for each lead: as its rivals, and on top of the leads.
RIVALS, ADDITIONS = 150, 5


class Signals(NamedTuple):
    """Sets of column positions, in order of their first member."""

    sets: list[list[int]]
    #: The posterior chance that each set holds a signal, or NaN where none was needed.
    coverages: Floats
    #: The FDP estimates of all the sets, and of the sets of one.
    fdp: float
    selected_fdp: float
    inclusion: dict[int, float]
    #: The leads that were not selected, each with the column that most often takes its place.
    withheld: dict[int, int]

    @classmethod
    def single(cls, leads: Indices, fdp: float) -> Self:
        """Each lead as a set of its own."""
        return cls([[j] for j in leads.tolist()], np.full(len(leads), np.nan), fdp, fdp, {}, {})

    @property
    def selected(self) -> Indices:
        """The sets of one."""
        return np.array([each[0] for each in self.sets if len(each) == 1], np.intp)


def locate(
    data: Protected, leads: Indices, chance: float, fdr: float, rng: np.random.Generator
) -> Signals | None:
    """The sets near some leads, whose FDP estimate is ``chance``. None if no lead has a rival."""
    columns, y = data.columns, data.y
    # A correlation that independent columns rarely reach, or else one that matters anyway.
    related = min(PURITY, np.sqrt(2 * np.log(1000 * columns.varying) / columns.n))
    pool = _pool(columns, unit_response(columns.rows, y), leads, related)
    if pool is None:
        return None
    start, gram = pool.searchsorted(leads), _gram(data, pool, leads)
    free = columns.n - len(columns.rows.axes)
    draws = sample_models(
        gram, start, free, columns.varying, _typical_effect(gram, start, free), rng
    )
    present = np.zeros((len(pool) + 1, len(draws)), bool)
    present[draws, np.arange(len(draws))[:, None]] = True
    correlations = np.abs(gram[:-1, :-1])
    near = correlations[start] > related
    alone = start[near.sum(1) <= 1]
    present[alone] = True  # the dummies have judged these, and they need no second opinion
    posterior = Posterior(present[:-1], correlations)
    # The doubts already count some of the leads that won by chance.
    chance /= 2
    sets, doubts = posterior.choose(near.sum(0) > 0, chance, fdr)
    single = np.array([len(each) == 1 for each in sets], bool)
    unselected = np.setdiff1d(start, [*alone, *(each[0] for each in sets if len(each) == 1)])
    members = [sorted(pool[each].tolist()) for each in sets]
    coverages = np.where([each[0] in alone for each in sets], np.nan, 1 - doubts)
    order = sorted(range(len(sets)), key=members.__getitem__)
    return Signals(
        sets=[members[i] for i in order],
        coverages=coverages[order],
        fdp=chance + float(doubts.mean()) if len(sets) else 0.0,
        selected_fdp=chance + float(doubts[single].mean()) if single.any() else 0.0,
        inclusion={
            int(pool[j]): float(share)
            for j, share in enumerate(posterior.inclusion)
            if share and j not in alone
        },
        withheld={int(pool[j]): int(pool[posterior.rival(j, related)]) for j in unselected},
    )


def _pool(columns: Columns, y: Floats, leads: Indices, related: float) -> Indices | None:
    """The leads, the columns that could best take their places, and those that could join them."""
    basis, factor = np.linalg.qr(columns.take(leads).T)
    # Row j is, in that basis, the direction that lead j alone adds.
    own = np.linalg.pinv(factor)
    own /= np.linalg.norm(own, axis=1, keepdims=True)
    effects, residual = (own @ (y @ basis))[:, None], y - basis @ (y @ basis)
    variance = max(residual @ residual, EXACT) / columns.n

    def merits(block: slice, products: Floats) -> Floats:
        """Of each column: its largest correlation with another lead, and two gains in χ²."""
        correlations, shared = np.abs(factor.T @ products[1:]), own @ products[1:]
        correlations[np.arange(block.start, block.stop) == leads[:, None]] = 0
        unexplained = np.maximum(1 - (products[1:] ** 2).sum(0), DEPENDENT)
        swapped = (products[0] + effects * shared) ** 2 / (unexplained + shared**2) - effects**2
        swapped = np.where(correlations > related, swapped, -np.inf).max(0)
        return np.array([correlations.max(0), swapped, products[0] ** 2 / unexplained])

    nearness, swapped, added = np.hstack(columns.scan(np.vstack([residual, basis.T]), merits))
    rivals = np.flatnonzero(nearness > related)
    if not len(rivals):
        return None
    # A rival matters if it fits nearly as well as a lead, or if a lead may stand in for it.
    plausible = rivals[(swapped[rivals] > -25 * variance) | (nearness[rivals] > PURITY)]
    ranked = [
        (plausible, swapped, RIVALS),
        (rivals, nearness, ADDITIONS),
        (np.flatnonzero(~columns.constant), added, ADDITIONS),
    ]
    best = [
        some[np.argsort(-merit[some])[: each * (len(leads) + 4)]] for some, merit, each in ranked
    ]
    return np.unique(np.concatenate([leads, *best]))


def _gram(data: Protected, pool: Indices, leads: Indices) -> Floats:
    """The products of the pool's columns and then y, each of length 1.

    Classes and counts are not linear in their signals, so neighbours would seem to add to those.
    They are replaced by the working response of the leads' fit, with its weights.
    """
    columns, rows, y, family = data.columns, data.columns.rows, data.y, data.family
    if family is not None:
        model = refit.likeliest(columns, y, leads, family, firth=True)
        eta = np.clip(model.intercept + dense(columns.X[:, leads]) @ model.coef, -300, 300)
        variances = np.maximum(family.variance(eta), 1e-6)
        weights = rows.scattered(np.sqrt(variances[rows.kept]), len(y))
        rows = Rows.weighted(weights, len(rows.axes) > 0, rows.whitening)
        y = eta + (y - family.mean(eta)) / variances
    some, response = Columns(columns.X[:, pool], rows, columns.context), unit_response(rows, y)
    products = some.products(response[None])
    return np.block([[some.gram(), products.T], [products, 1.0]])


def _typical_effect(gram: Floats, terms: Indices, free: int) -> float:
    """The median squared t statistic of some terms, if each had the others' help."""
    inverse, products = np.linalg.pinv(gram[np.ix_(terms, terms)], hermitian=True), gram[-1, terms]
    coef = inverse @ products
    return float(np.median(coef**2) * free / max(1 - coef @ products, EXACT))


class Posterior:
    """Draws of models: ``present[j, d]`` says whether column j is in draw d."""

    def __init__(self, present: Mask, correlations: Floats) -> None:
        self.present, self.correlations = present, correlations
        self.inclusion = np.count_nonzero(present, axis=1) / present.shape[1]

    def choose(self, eligible: Mask, chance: float, fdr: float) -> tuple[list[list[int]], Floats]:
        """Disjoint sets around the eligible columns, and the chance that each holds no signal.

        The likeliest columns stand alone, and the others gather sets. Both the sets of one and all
        the sets keep their mean doubt, plus ``chance``, within the target.
        """
        order = np.argsort(-self.inclusion, kind="stable")
        order = order[eligible[order] & (self.inclusion[order] > 1 / LARGEST)]
        doubts = 1 - self.inclusion[order]
        count = _affordable(doubts[doubts <= min(DOUBTFUL * fdr, 0.5)], fdr - chance)
        singles, unused = (
            [([j], doubts[i]) for i, j in enumerate(order[:count])],
            self.inclusion > 0,
        )
        unused[order[:count]] = False
        groups = []
        for anchor in order[count:]:
            if unused[anchor]:
                members, doubt = self._gather(anchor, unused, SETTLED * fdr)
                if len(members) > 1 and doubt <= min(DOUBTFUL * fdr, 0.5):
                    groups.append((members, doubt))
                    unused[members] = False
        found = singles + sorted(groups, key=lambda group: group[1])
        doubts = np.array([doubt for _, doubt in found])
        count = max(count, _affordable(doubts, fdr - chance))
        return [members for members, _ in found[:count]], doubts[:count]

    def _gather(self, anchor: int, unused: Mask, doubt: float) -> tuple[list[int], float]:
        """Add the columns that most often stand in for the set, until its doubt is small enough."""
        candidates = np.flatnonzero(unused & (self.correlations[anchor] >= PURITY))
        members, total = [anchor], self.present.shape[1]
        missed = self.present[candidates][:, ~self.present[anchor]]
        while missed.shape[1] > doubt * total and len(members) < LARGEST:
            gains, left = np.count_nonzero(missed, axis=1) / total, missed.shape[1] / total
            # A column of another signal is there as often with the set as without it.
            gains[gains < (1 + left) / 2 * self.inclusion[candidates]] = 0
            if gains.max(initial=0) < LEAST_GAIN:
                break
            members.append(candidates[gains.argmax()])
            missed = missed[:, ~missed[gains.argmax()]]
        return members, missed.shape[1] / total

    def rival(self, j: int, related: float) -> int:
        """The correlated column that is most often in the models without column j."""
        counts = np.count_nonzero(self.present[:, ~self.present[j]], axis=1) + self.correlations[j]
        counts[j] = -1
        return int(np.where(self.correlations[j] > related, counts, -1).argmax())


def _affordable(doubts: Floats, budget: float) -> int:
    """The longest run of doubts, from the first, whose mean is within a budget."""
    means = np.cumsum(doubts) / np.arange(1, len(doubts) + 1)
    return int(np.max(np.flatnonzero(means <= budget) + 1, initial=0))

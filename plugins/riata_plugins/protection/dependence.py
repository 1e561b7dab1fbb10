"""Finding dependent rows, such as repeated measures, and whitening them.

Dependence matters only if X and the noise share it. The variance of a null score is then larger
than a dummy's by the factor 1 + Σ ρₓ(i, k)·ρᵣ(i, k) / n, over the pairs of different rows.
"""

import numpy as np

import riata
from riata.arrays import MOST_COPIED, Floats, Indices
from riata_plugins.protection import whitening
from riata_plugins.protection.columns import Columns, sampled
from riata_plugins.protection.factors import FEWEST_COLUMNS
from riata_plugins.protection.pilot import Pilot
from riata_plugins.protection.scores import SIGNIFICANT, TOLERATED, background, indicators

#: Whitening costs little power where it was not needed, so it takes less evidence than a refusal.
SUSPICIOUS = 2.0
#: The largest matrix whose eigenvectors are computed.
MOST_DECOMPOSED = 4000
#: The median of a squared standard normal.
MEDIAN_SQUARE = 0.4549
ADVICE = "If rows belong together, as repeated measures do, say which with clusters="


def independent(pilot: Pilot, y: Floats, clusters: Indices | None) -> tuple[Pilot, list[str]]:
    """The pilot on rows that are independent, and what was done to get them.

    Raises ``InputError`` if the rows depend on one another in a way that needs ``clusters``.
    """
    columns, none = pilot.columns, pilot.terms[:0]
    if clusters is not None:
        spectrum = whitening.of_clusters(clusters)
        count = len(spectrum.values)
        if count == columns.n or not pilot.response.any():
            return pilot, []
        note = f"Dependence protection: the rows of each of {count} clusters may share their noise."
        return whitening.whitened(pilot, y, [spectrum], none), [note]
    if columns.varying >= FEWEST_COLUMNS and pilot.absorbed > 0.5 and _has_near_copies(columns):
        raise _refusal("Most rows of X are near copies of other rows")
    if _follows_similarity(pilot):
        found = _whitened_by_similarity(pilot, y)
        pattern = "rows that are alike in X have like residuals"
    elif _follows_order(pilot, y):
        found = whitening.whitened(pilot, y, whitening.of_order(columns.n), none)
        pattern = "neighbouring rows are alike, both in X and in their residuals"
    else:
        return pilot, []
    note = f"Dependence protection: {pattern}, which was allowed for. {ADVICE}."
    return found, [] if found is pilot else [note]


def cluster_means(data: riata.Data) -> tuple[riata.Data, Indices] | None:
    """One row for each cluster, and each row's place there, if y is constant within clusters.

    Whitening would leave nothing of such a y.
    """
    if data.clusters is None:
        return None
    _, first, places = np.unique(data.clusters, return_index=True, return_inverse=True)
    if len(first) == len(places) or (data.y != data.y[first][places]).any():
        return None
    if len(first) < 3:
        raise riata.InputError("y is constant within clusters, of which there must be 3 or more.")
    means = (indicators(places) / np.bincount(places)[:, None]).tocsr() @ data.X
    return riata.Data.of(means, data.y[first], intercept=data.intercept), places


def _refusal(finding: str) -> riata.InputError:
    return riata.InputError(
        f"{finding}, so the false discovery rate would not hold. {ADVICE}. If they are "
        "independent, give each row a cluster of its own."
    )


def _follows_order(pilot: Pilot, y: Floats) -> bool:
    """Whether the noise and the columns are both correlated from one row to the next."""
    columns, noise = pilot.columns, pilot.noise
    in_noise = (noise[:, 1:] * noise[:, :-1]).sum(1).max()
    steps = np.diff(y[columns.rows.kept])
    # In a table that is sorted by y, the order says nothing about dependence.
    if in_noise * np.sqrt(columns.n) < SIGNIFICANT or steps.min() >= 0 or steps.max() <= 0:
        return False
    some = columns.some(sampled(columns.n, columns.p))

    def lagged(block: slice) -> float:
        values = some.take(block)
        values -= np.outer(values @ pilot.response, pilot.response)
        return float(np.vdot(values[:, 1:], values[:, :-1]))

    in_columns = sum(some.map(lagged, taken=True)) / some.varying
    # The factor for two AR(1) processes is (1 + ab) / (1 − ab), and longer memory adds to it.
    return bool(2 * in_noise * in_columns > TOLERATED / 4)


def _follows_similarity(pilot: Pilot) -> bool:
    """Whether the residual follows XXᵀ, and rows that are alike in some columns are in the rest.

    Many small effects also make the residual follow XXᵀ, but they do not make rows alike.
    """
    columns = pilot.columns
    if columns.varying < FEWEST_COLUMNS:
        return False
    if background(columns, pilot.residual, pilot.terms)[1] < SUSPICIOUS:
        return False
    some = columns.some(sampled(columns.n, columns.p))
    gram = some.gram()[np.ix_(~some.constant, ~some.constant)]
    between_halves = gram[: len(gram) // 2, len(gram) // 2 :]
    # Dependent rows correlate all pairs of columns, where blocks of columns affect only a few.
    return bool(columns.n * np.median(between_halves**2) / MEDIAN_SQUARE > 1 + TOLERATED / 2)


def _whitened_by_similarity(pilot: Pilot, y: Floats) -> Pilot:
    columns, finding = pilot.columns, "Rows that are alike in X have like residuals"
    rank = min(columns.n, columns.p)
    if rank > MOST_DECOMPOSED or rank * columns.n > MOST_COPIED:
        ratio, evidence = background(columns, pilot.residual, pilot.terms)
        if evidence > SIGNIFICANT and ratio > 1 + TOLERATED:
            raise _refusal(f"{finding}, and X is too large to allow for that")
        return pilot
    found = whitening.whitened(pilot, y, [whitening.of_similarity(columns)], pilot.terms)
    if found.criterion >= pilot.criterion:  # a few strong signals explain y better
        return pilot
    ratio, evidence = background(found.columns, found.residual, found.terms)
    if evidence > SIGNIFICANT and ratio > 1 + TOLERATED:
        raise _refusal(finding)
    return found


def _has_near_copies(columns: Columns) -> bool:
    """Whether most rows fall into small, tight groups, whose noise a pilot can fit entirely."""
    from scipy.sparse.csgraph import connected_components

    values = columns.some(sampled(columns.n, columns.p)).take(slice(None))[:, :2000]
    similarity = values.T @ values
    sizes = np.diag(similarity)
    distances = sizes + sizes[:, None] - 2 * similarity
    members = np.bincount(connected_components(distances < distances.mean() / 3)[1])
    return bool(members[members > 1].sum() > len(sizes) / 2 and members.max() < len(sizes) / 4)

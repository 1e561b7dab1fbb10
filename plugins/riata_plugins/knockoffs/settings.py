"""The settings of the knockoff filter."""

from numbers import Real

import numpy as np

import riata
from riata.arrays import Floats

CHOICES: dict[str, tuple[object, ...]] = {
    "protection": ("auto", "always", "none"),
    "construction": ("auto", "fixed", "gaussian"),
    "separation": ("entropy", "equal"),
    "statistic": ("posterior", "lasso"),
    "offset": (0, 1),
}


class Filter(riata.Selector):
    """What knockoffs are made, and how many false discoveries are allowed."""

    fdr: float = 0.1
    #: As for T-Rex: "auto" guards against whatever the data show, and "none" against nothing.
    protection: str = "auto"
    #: "fixed" needs over twice as many rows as columns. "auto" takes it if it can, unless a
    #: ``covariance`` is given, and else "gaussian", the model-X knockoffs.
    construction: str = "auto"
    #: For model-X knockoffs: the covariance of a row of X, which is estimated if left out.
    covariance: Floats | None = None
    #: How far each knockoff is from its column: by maximum "entropy", or all "equal".
    separation: str = "entropy"
    #: What a column and its knockoff are compared by: their "posterior" chances of an effect, or
    #: their "lasso" coefficients.
    statistic: str = "posterior"
    #: 1 is knockoff+, which controls the FDR. 0 controls only a modified FDR, and selects more.
    offset: int = 1

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            self.require(getattr(self, name) in choices, name, f"one of {choices}")
        inside = isinstance(self.fdr, Real) and 0 < self.fdr < 1
        self.require(inside, "fdr", "a number between 0 and 1")
        if self.covariance is not None:
            self.require(self.construction != "fixed", "construction", "'gaussian' with covariance")

    def checked_covariance(self, p: int) -> Floats | None:
        """``covariance`` as an array, once it has proved to be that of p columns."""
        if self.covariance is None:
            return None
        matrix = np.asarray(self.covariance)
        if matrix.dtype.kind in "iuf" and matrix.shape == (p, p) and np.isfinite(matrix).all():
            spreads = np.sqrt(np.maximum(np.diag(matrix), 0))
            scaled = matrix / np.outer(spreads, spreads) if spreads.all() else -np.eye(p)
            if np.allclose(scaled, scaled.T) and np.linalg.eigvalsh(scaled)[0] > -1e-8:
                return matrix.astype(float)
        raise riata.InputError(
            f"covariance must be a symmetric, positive semi-definite {p} × {p} matrix of numbers, "
            "with a positive variance for each column of X."
        )

"""Real tables, split into folds whose training rows are clean or spoilt."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

FOLDS = 5
SPOILS = {"gaussian": ("clean", "response", "leverage"), "binomial": ("clean", "leverage")}


class Table(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    family: str

    @classmethod
    def read(cls, file: Path) -> "Table":
        """A CSV file whose first column is the response."""
        frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
        y, X = frame.iloc[:, 0], pd.get_dummies(frame.iloc[:, 1:]).to_numpy(float)
        if y.nunique() == 2:
            return cls(file.stem, X, (y == y.max()).to_numpy(float), "binomial")
        return cls(file.stem, X, y.to_numpy(float), "gaussian")

    def folds(self, seed: int) -> Iterator[np.ndarray]:
        """The masks of the held-out rows."""
        fold = np.random.default_rng(seed).permutation(len(self.y)) % FOLDS
        return (fold == k for k in range(FOLDS))

    def loss(self, held: np.ndarray, predicted: np.ndarray) -> float:
        """The summed squared error, or log loss, of some rows."""
        y = self.y[held]
        if self.family == "gaussian":
            return float(np.sum((y - predicted) ** 2))
        return float(-np.log(np.maximum(np.where(y == 1, predicted, 1 - predicted), 1e-4)).sum())


def spoil(
    X: np.ndarray, y: np.ndarray, how: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copies with errors in y or bad leverage points, and the rows that were changed."""
    binary = len(np.unique(y)) == 2
    count = 0 if how == "clean" else round(len(y) * (0.05 if binary else 0.1))
    rows, X, y = rng.choice(len(y), count, replace=False), X.copy(), y.copy()
    if how == "response":
        y[rows] += 10 * y.std() * np.where(rng.random(count) < 0.75, 1, -1)
    elif how == "leverage":
        varied = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
        side = np.sign((y - y.mean()) @ X) if binary else 1
        X[rows] += side * varied * X.std(axis=0) * rng.normal(6, 1, (count, X.shape[1]))
        y[rows] = 0 if binary else y.mean() - y.std() * rng.normal(4, 0.5, count)
    return X, y, rows

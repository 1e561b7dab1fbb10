"""The τ-scale, for the selector concentration."""

from riata.tuning import CRITERIA

tau = CRITERIA["tau"]

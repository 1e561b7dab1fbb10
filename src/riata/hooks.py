"""The contract between riata and its plugins.

Each hook returns components with their default parameters. The registry calls every hook once,
and files the results under their ``name``.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("riata")
_hookspec = pluggy.HookspecMarker("riata")


@_hookspec
def riata_losses() -> Iterable[Any] | None:
    """Losses: how a linear predictor is scored against the response."""


@_hookspec
def riata_penalties() -> Iterable[Any] | None:
    """Penalties: what a coefficient costs."""


@_hookspec
def riata_weightings() -> Iterable[Any] | None:
    """Weightings: penalty factors and observation weights drawn from the data."""


@_hookspec
def riata_selectors() -> Iterable[Any] | None:
    """Selectors: which variables stay."""


@_hookspec
def riata_methods() -> Iterable[Any] | None:
    """Methods: named compositions of the four kinds above."""


@_hookspec
def riata_inferences() -> Iterable[Any] | None:
    """Ways to infer: intervals and p-values for a fit."""


@_hookspec
def riata_parity_cases() -> Iterable[Any] | None:
    """Parity cases: calls that should give the same numbers in riata and in R."""

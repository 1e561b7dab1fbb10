"""A context from the user's arguments."""

from typing import Any

import numpy as np

from riata.errors import InputError
from riata.model.method import Context
from riata.support.checks import require_whole


def as_context(random_state: Any, threads: int | None, progress: bool) -> Context:
    """The context of one call."""
    if threads is not None:
        require_whole("threads", threads, 1)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        rng = None if random_state is None else np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"The seed must be a whole number, 0 or more, or a generator, not {random_state!r}."
        ) from None
    return Context(rng, threads, progress)

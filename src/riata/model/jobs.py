"""The jobs that users have, by which lists of methods are grouped."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from riata.errors import RiataError

if TYPE_CHECKING:
    from riata.model.method import Method

#: Each value of ``Method.job``, and its heading.
JOBS = {
    "default": "Start here",
    "clean": "Predict or select on clean data",
    "outliers": "Resist outliers in y, or estimate a quantile",
    "leverage": "Resist outliers in X and y",
    "families": "Model classes, counts, positive amounts, survival or several responses",
    "groups": "Select whole groups of columns",
    "fdr": "Limit false discoveries",
    "replay": "Reproduce a published study",
}


def job_of(method: Method) -> str:
    """The job that a method states, or else the one that its parts imply."""
    if method.job:
        return method.job
    try:
        loss, penalty = method.part("loss"), method.part("penalty")
    except RiataError:  # a list must show a broken method too
        return "clean"
    if method.name in ("default", f"default_{loss.family}", f"default_{loss.name}"):
        return "default"
    if loss.family != "gaussian":
        return "families"
    if penalty.acts_on == "groups":
        return "groups"
    if loss.quadratic:
        return "clean"
    return "outliers" if loss.convex else "leverage"


def by_job(methods: Iterable[Method]) -> dict[str, list[Method]]:
    """Methods under the heading of their job. An adaptive form follows its plain one."""
    groups: dict[str, list[Method]] = {job: [] for job in JOBS}
    for method in sorted(methods, key=lambda m: (m.name.replace("adaptive_", ""), len(m.name))):
        groups[job_of(method)].append(method)
    return {JOBS[job]: members for job, members in groups.items() if members}

"""Simulation studies: scenarios with a known truth, run for many methods and replicates."""

from typing import TYPE_CHECKING

from riata.support.lazy import lazy_names

__all__ = [
    "METRICS",
    "Comparison",
    "RCall",
    "Results",
    "Sample",
    "Scenario",
    "Study",
    "Verdict",
    "built_in",
    "load",
    "read",
]

if TYPE_CHECKING:
    from riata.study.comparison_results import Comparison
    from riata.study.definition import Study
    from riata.study.metrics import METRICS
    from riata.study.r_call import RCall
    from riata.study.reading import read
    from riata.study.results import Results
    from riata.study.sample import Sample
    from riata.study.scenario import Scenario
    from riata.study.study_file import built_in, load
    from riata.study.verdict import Verdict
else:  # a worker needs neither pandas nor Arrow
    __getattr__ = lazy_names(
        __name__,
        {
            "comparison_results": ["Comparison"],
            "definition": ["Study"],
            "metrics": ["METRICS"],
            "r_call": ["RCall"],
            "reading": ["read"],
            "results": ["Results"],
            "sample": ["Sample"],
            "scenario": ["Scenario"],
            "study_file": ["built_in", "load"],
            "verdict": ["Verdict"],
        },
    )

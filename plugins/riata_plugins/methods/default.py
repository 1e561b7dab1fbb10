"""The methods that ``riata.fit(X, y)`` uses for a continuous, a binary and a count response.

1. The loss sets gross errors aside, and keeps the tails (``riata_plugins.screening``).
2. On the rows that stay, the selector takes the best subset of columns, or the lasso if the signal
   is spread over many (``riata_plugins.subsets``).

The composition is riata's own. ``python -m parity.default`` measures it.
"""

import riata

OWN = "riata's own"
METHODS = [
    riata.Method(
        name=name,
        loss=f"screened_{loss}",
        selector="subset_or_lasso",
        summary=f"{model} without gross errors, on the best subset or else the lasso",
        source=OWN,
    )
    for name, loss, model in [
        ("default", "squared", "Least squares"),
        ("default_binomial", "binomial", "Logistic regression"),
        ("default_poisson", "poisson", "Quasi-Poisson regression"),
    ]
] + [
    riata.Method(
        name="mm_subset",
        loss="bisquare",
        selector="subset_or_lasso",
        standardize="robust",
        summary="The fit to the majority of the rows: an MM-estimate on the best subset or lasso",
        source=f"{OWN}, after Yohai (1987)",
    ),
    riata.Method(
        name="robust_subset",
        selector="concentration",
        job="leverage",
        standardize="robust",
        summary="Least squares on the best subset of columns and rows; a high-breakdown pilot",
        source=f"{OWN}, after Rousseeuw and Van Driessen (2006)",
    ),
]


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    return METHODS

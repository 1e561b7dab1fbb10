"""The procedures of Multach (2018) and Multach (2021), in his units and on his grids.

They are for reproducing the two studies: unlike riata's own methods, they depend on the units of y
and of the columns. They keep his non-robust pilot and squared-error tuning. They differ from his
code where it departs from his text or its sources:

- All exponents share one set of folds, and folds are shuffled.
- Negative LAD slopes are kept. The LAD lasso is exact, and the LAD elastic net is smoothed over a
  fixed width, where hqreg smooths both over one that depends on the λs before.
- Winsorising and shifting start from y in every round, and residuals include the intercept.
- The shifted Huber lasso counts its outliers among the residuals.
"""

import numpy as np

import riata
from riata import Method, stats
from riata_plugins.losses.huber import Huber
from riata_plugins.losses.quantile import Quantile, SmoothedQuantile
from riata_plugins.penalties.elastic_net import ElasticNet, Lasso
from riata_plugins.selectors._refolded_steps import RefoldedSteps
from riata_plugins.selectors._refolding import RefoldedCV
from riata_plugins.selectors.full_model import KnotBIC, LogBIC, Unpenalised
from riata_plugins.selectors.shifting import Shifted, Winsorised
from riata_plugins.weightings._raw import RawAdaptive, raw_factors
from riata_plugins.weightings.adaptive import Adaptive

#: His λ grids, in the scaling of the R package that he gives them to.
GRID = np.geomspace(0.01, 1400, 100)
GRID_2018 = np.linspace(0.01, 0.6, 100)
GAMMA = 1.345
#: hqreg rounds off |r| up to the first decile of the residuals, about 0.13 in his designs.
SMOOTHING = 0.05


class ThroughOrigin(riata.Weighting):
    """The 2018 LAD-lasso's problem: Σ|r| + λ·Σ|βⱼ|/|bⱼ| with no intercept, b being its fit at 0."""

    name = "through_origin"

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        data = problem.data.replace(intercept=False)
        problem = riata.Problem.of(data, problem.loss, problem.penalty, problem.standardize)
        factors = raw_factors(problem, Unpenalised().select([problem], context).coef, 1.0)
        return [problem.with_data(factors=factors / (2 * stats.effective_rows(data.weights)))]


def _named(year: int, methods: dict[str, Method]) -> list[Method]:
    return [
        method.replace(
            name=f"multach{year}_{name}",
            summary=f"{name} under the protocol of the {year} study",
            source=f"Multach ({year})",
            job="replay",
        )
        for name, method in methods.items()
    ]


def _shifting(tuner: riata.Selector, shifted: Shifted) -> dict[str, Method]:
    return {
        "outlier_shifted_lasso": Method(selector=shifted.replace(tuner=tuner)),
        "outlier_shifted_huber_lasso": Method(selector=Winsorised(tuner=tuner, shift=True)),
    }


def study_2018() -> list[Method]:
    """The six methods of the 2018 study that riata's study file runs."""
    tuner = RefoldedCV(lambdas=GRID_2018.tolist())
    methods = {
        "lasso": Method(selector=tuner),
        "adaptive_lasso": Method(
            weighting=Adaptive(pilot=Method(selector=Unpenalised())), selector=KnotBIC()
        ),
        "lad_lasso": Method(
            loss="quantile",
            weighting=ThroughOrigin(),
            selector=LogBIC(lambdas=GRID.tolist()),
            standardize="none",
        ),
        "huber_lasso": Method(selector=Winsorised(tuner=tuner)),
    }
    return _named(2018, methods | _shifting(tuner, Shifted()))


def study_2021(exponents: int = 10) -> list[Method]:
    """The 11 methods of the 2021 study, with this many exponents from 0.01 to 10. He has 100."""
    tuner = RefoldedCV(lambdas=GRID.tolist())
    adaptive = RawAdaptive(pilot=Method(penalty="ridge", selector=tuner), exponents=exponents)
    # hqreg divides Huber's loss by γ, and unlike glmnet it rescales neither w nor the ridge term.
    huber = Method(loss=Huber(delta=GAMMA), selector=RefoldedCV(lambdas=(GAMMA * GRID).tolist()))
    methods: dict[str, Method] = {}
    for net, in_hqreg, absolute in (
        ("lasso", Lasso(), Quantile()),
        ("elastic_net", ElasticNet(y_scale=1.0), SmoothedQuantile(delta=SMOOTHING)),
    ):
        lad = Method(loss=absolute, selector=tuner)
        plain = Method(penalty=net, selector=tuner)
        methods |= {
            net: plain,
            f"adaptive_{net}": plain.replace(weighting=adaptive.replace(rescale=True)),
            f"adaptive_huber_{net}": huber.replace(penalty=in_hqreg, weighting=adaptive),
            f"adaptive_lad_{net}": lad.replace(penalty=in_hqreg, weighting=adaptive),
        }
    methods["multistep_adaptive_elastic_net"] = Method(
        penalty="elastic_net", selector=RefoldedSteps(exponents=exponents)
    )
    shifted = Shifted(multipliers=np.geomspace(1, 1400, 100).tolist())
    return _named(2021, methods | _shifting(tuner, shifted))


@riata.hookimpl
def riata_methods() -> list[Method]:
    return [*study_2018(), *study_2021()]

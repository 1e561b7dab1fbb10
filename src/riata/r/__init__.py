"""R's calls, with R's numbers.

Function names, argument names, defaults and result fields are R's, with underscores for dots and
``lambda_`` for ``lambda``. Positions count from 0. Names load on first use.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_HOMES = {
    "case": ["ParityCase", "Tolerance"],
    "check.running": ["check"],
    "generics": ["coef", "deviance", "plot", "predict", "residuals", "summary"],
    "glmnet.assess": ["assess_glmnet", "confusion_glmnet", "roc_glmnet"],
    "glmnet.control": ["glmnet_control"],
    "glmnet.cox": ["Cindex", "Surv", "coxgrad", "coxnet_deviance", "stratifySurv"],
    "glmnet.cv": ["cv_glmnet"],
    "glmnet.cv_result": ["print_cv_glmnet"],
    "glmnet.design": ["makeX", "na_replace", "rmult"],
    "glmnet.families": [
        *("Gamma", "binomial", "gaussian", "inverse_gaussian", "negative_binomial", "poisson"),
        *("quasi", "quasibinomial", "quasipoisson"),
    ],
    "glmnet.fit": ["bigGlm", "glmnet", "relax_glmnet"],
    "glmnet.measures": ["glmnet_measures"],
    "glmnet.survfit": ["survfit"],
    "hqreg.cv": ["cv_hqreg"],
    "hqreg.fit": ["hqreg", "hqreg_raw"],
    "msaenet.calls": ["aenet", "amnet", "asnet", "msaenet", "msamnet", "msasnet"],
    "msaenet.measures": [
        f"msaenet_{name}"
        for name in ("fn", "fp", "mae", "mse", "nzv", "nzv_all", "rmse", "rmsle", "tp")
    ],
    "msaenet.simulation": [
        f"msaenet_sim_{name}" for name in ("binomial", "cox", "gaussian", "poisson")
    ],
    "ncvreg.cv": ["assign_fold", "cv_ncvreg", "cv_ncvsurv"],
    "ncvreg.fit": ["ncvreg", "ncvsurv"],
    "pense.cv": ["adapense_cv", "pense_cv", "prediction_performance"],
    "pense.fit": ["pense"],
    "pense.scales": ["tau_size"],
    "robusthd.fit": ["sparseLTS"],
    "robusthd.winsorizing": ["lambda0"],
    "random": [
        *("rbinom", "rchisq", "rexp", "rgamma", "rmultinom", "rnorm", "rpois", "rt", "runif"),
        *("rcauchy", "rmvnorm", "rweibull", "sample", "set_seed"),
    ],
    "trex": ["FDP", "TPP", "screen_trex", "trex", "trex_fdp", "trex_tpp"],
    "trex_experiments": ["add_dummies", "add_dummies_GVS", "lm_dummy", "random_experiments"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"riata.r has no function {name!r}. It has: {', '.join(__all__)}.")
    globals()[name] = getattr(import_module(f"riata.r.{_HOME_OF[name]}"), name)
    return globals()[name]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a package such as riata.r.hqreg must not hide the function of that name.
        if not (name in _HOME_OF and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package

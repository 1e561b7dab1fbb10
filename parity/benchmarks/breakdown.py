"""PENSE and sparse LTS against pense and robustHD.

``python -m parity.benchmarks breakdown`` gives the speed ratios. ``python -m
parity.benchmarks.breakdown [REPLICATES]`` gives the share of fits whose objective is no worse.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import riata
from parity import rsession
from parity.benchmarks.harness import Options, seconds, seconds_in_r
from parity.benchmarks.inputs import SHAPES, regression
from parity.benchmarks.tables import Row
from parity.cases.breakdown import BDP, lts_objective, lts_path, pense_objective, pense_path
from riata.study.scenario import Scenario

DEFAULT = "The default method"
ALPHA = 0.75
#: The number of λs and their range. On the wide shape R's own grid takes many minutes.
GRID = {SHAPES[0]: {"count": 50, "ratio": 1e-3 * ALPHA}, SHAPES[1]: {"count": 3, "ratio": 0.3}}
LTS = "robustHD::sparseLTS(x, y, lambda = level, normalize = FALSE)"
ARGUMENTS = f"x, y, alpha = {ALPHA}, nlambda = count, lambda_min_ratio = ratio"
PENSE = f"pense::pense({ARGUMENTS}, bdp = {BDP}, standardize = FALSE)"


def once_in_r(package: str, code: str, **inputs: object) -> float:
    """The seconds of one run, for calls that take far longer than warming up."""
    rsession.prepare(f'loadNamespace("{package}")', {})()
    return rsession.prepare(code, inputs)()


def lts_level(x: np.ndarray, y: np.ndarray) -> float:
    """sparseLTS's default λ: a twentieth of its estimate of the largest."""
    code = "list(level = 0.05 * robustHD::lambda0(x, y, normalize = FALSE))"
    return rsession.evaluate(code, {"x": x, "y": y})["level"].item()


def pense_in_r(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    code = f"""fit <- {PENSE}
        part <- function(f) sapply(fit$estimates, f)
        list(lambda = part(function(e) e$lambda), intercept = part(function(e) e$intercept),
             beta = part(function(e) as.numeric(e$beta)))"""
    return rsession.evaluate(code, {"x": x, "y": y, **GRID[x.shape]})


def lts_fit(x: np.ndarray, y: np.ndarray, level: float) -> riata.Fit:
    """Sparse LTS at sparseLTS's λ, with its reweighting step."""
    selector = riata.selector("reweighted", lambdas=[level / 2])
    return riata.fit(x, y, "sparse_lts", selector=selector, standardize=False, progress=False)


def run(options: Options) -> Iterator[Row]:
    for shape in GRID:
        yield from _rows(options, shape)
    if options.shapes(DEFAULT, [(100_000, 50)]):
        fits = (partial(riata.fit, *regression(n, 50), progress=False) for n in (25_000, 100_000))
        small, large = map(seconds, fits)
        yield Row(DEFAULT, (100_000, 50), "4 × itself at n/4", 4 * small, large, target=0.7)


def _rows(options: Options, shape: tuple[int, int]) -> Iterator[Row]:
    (x, y), grid = regression(*shape), GRID[shape]
    count = int(grid["count"])
    if options.shapes(DEFAULT, [shape]):
        theirs = seconds_in_r("glmnet", "glmnet::cv.glmnet(x, y)", x=x, y=y)
        ours = seconds(lambda: riata.fit(x, y, threads=1))
        yield Row(DEFAULT, shape, "3 × cv.glmnet", theirs and 3 * theirs, ours, target=1)

    if options.shapes(work := "Sparse LTS at one λ", [shape]) and rsession.version("robustHD"):
        level = lts_level(x, y)
        theirs = once_in_r("robustHD", LTS, x=x, y=y, level=level)
        yield Row(work, shape, "sparseLTS", theirs, seconds(lambda: lts_fit(x, y, level)), target=5)

    if options.shapes(work := f"PENSE path, {count} λ", [shape]) and rsession.version("pense"):
        lambdas = pense_in_r(x, y)["lambda"]
        theirs = once_in_r("pense", PENSE, x=x, y=y, **grid)
        ours = seconds(lambda: pense_path(x, y, ALPHA, lambdas))
        yield Row(work, shape, "pense", theirs, ours, target=20)

    if options.shapes(work := f"Adaptive PENSE, {count} λ", [shape]) and rsession.version("pense"):
        code = f"pense::adapense_cv({ARGUMENTS}, cv_k = 5)"
        theirs = once_in_r("pense", code, x=x, y=y, **grid)
        ridge, method = riata.method("s_ridge"), riata.method("adaptive_pense")
        ridge = ridge.replace(selector=ridge.selector.replace(count=count))
        method = method.replace(
            weighting=method.weighting.replace(pilot=ridge),
            selector=method.selector.replace(**grid),
        )
        ours = seconds(lambda: riata.fit(x, y, method, threads=1, progress=False))
        yield Row(work, shape, "adapense_cv", theirs, ours, target=20)


def samples(shape: tuple[int, int], replicates: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Clean data, response outliers and bad leverage points in turn."""
    kinds = [{}, {"response_outliers": 0.2}, {"bad_leverage": 0.1}]
    for seed in range(replicates):
        sample = Scenario(n=shape[0], p=shape[1], **kinds[seed % 3]).draw(seed)
        yield np.asfortranarray(sample.X), sample.y


def lts_ratio(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """riata's objective over R's."""
    level = lts_level(x, y)
    code = f"set.seed(1); list(coef = {LTS}$raw.coefficients)"
    coef = rsession.evaluate(code, {"x": x, "y": y, "level": level})["coef"].ravel()
    path = lts_path(x, y, level)
    ours = lts_objective(x, y, level, path.intercept[0], path.coef[:, 0])
    return np.array([ours / lts_objective(x, y, level, coef[0], coef[1:])])


def pense_ratios(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same at each λ of R's grid."""
    fit = pense_in_r(x, y)
    path = pense_path(x, y, ALPHA, fit["lambda"])
    ours = pense_objective(x, y, ALPHA, path.lambdas, path.intercept, path.coef)
    return ours / pense_objective(x, y, ALPHA, fit["lambda"], fit["intercept"], fit["beta"])


def main(replicates: int) -> None:
    print("| Peer | n × p | Fits | No worse | Better | Median ratio | Worst ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for shape, count in zip(GRID, (replicates, max(replicates // 10, 1)), strict=True):
        for peer, ratios in (("sparseLTS", lts_ratio), ("pense", pense_ratios)):
            found = np.concatenate([ratios(x, y) for x, y in samples(shape, count)])
            print(
                f"| {peer} | {shape[0]} × {shape[1]} | {len(found)} | "
                f"{np.mean(found <= 1 + 1e-6):.1%} | {np.mean(found < 1 - 1e-6):.1%} | "
                f"{np.median(found):.4f} | {found.max():.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)

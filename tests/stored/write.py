"""Store models and folders with the installed release, beside what it said of them.

Run once for each release: ``python tests/stored/write.py``. What it wrote never changes after that.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import riata
from riata.study import Scenario, Study

NUMBERS = ["age", "dose", "noise"]


def table():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"age": rng.integers(18, 70, 60), "dose": rng.uniform(1, 3, 60).round(2)})
    d["noise"], d["exposure"] = rng.normal(size=60).round(2), rng.uniform(0, 1, 60).round(2)
    d["site"], d["smoker"] = ["Nord", "Ost", "Süd"] * 20, rng.random(60) < 0.4
    signal = 0.05 * d.age + 2 * d.dose + 3 * (d.site == "Süd") - 2 * d.smoker
    d["score"] = (signal + rng.normal(0, 0.3, 60) + 25 * np.isin(range(60), [6, 22])).round(2)
    d["visits"] = rng.poisson(np.exp(0.8 * d.dose + d.exposure))
    d["cured"] = (rng.random(60) < 1 / (1 + np.exp(6 - 3 * d.dose))).astype(int)
    return d.set_axis([f"row {i}" for i in range(60)]).rename_axis("id")


def models(d):
    """Each fit, with the arguments of ``predict``."""
    array, frame = d[NUMBERS].to_numpy(), d[[*NUMBERS, "site", "smoker"]]
    formula = "score ~ np.log(age) + bs(dose, df=4) + poly(noise, 2) + C(smoker) + scale(dose):site"
    counts = riata.fit(frame, d.visits, loss="poisson", offset=d.exposure)
    return {
        "array": (riata.fit(array, d.score.to_numpy(), "lasso"), [array]),
        "frame": (riata.fit(frame, d.score), [d]),
        "formula": (riata.fit_formula(formula, d, "huber_lasso"), [d]),
        "poisson": (counts, [d, d.exposure]),
        "binomial": (riata.fit(frame, d.cured, loss="binomial"), [d]),
    }


def said_of_model(fit, arguments):
    return {
        "predictions": fit.predict(*arguments).tolist(),
        "intercept": fit.intercept,
        "coef": list(fit.coef.items()),
        "selected": fit.selected,
        "outliers": fit.outliers,
        "scale": fit.scale,
        "tuning": fit.tuning,
        "summary": str(fit.summary()),
    }


def said_of_results(results, *more):
    tables = {"fits": results.fits, "ranking": results.ranking("test_rmse")}
    for name in ("summary", "differences", "failures", "frequencies", *more):
        tables[name] = getattr(results, name)()
    return {
        name: json.loads(each.to_json(orient="split", double_precision=15))
        for name, each in tables.items()
    }


def main():
    folder = Path(__file__).parent / riata.__version__
    folder.mkdir()
    d, said = table(), {}
    d.to_csv(folder / "table.csv")
    for name, (fit, arguments) in models(d).items():
        fit.save(folder / f"{name}.json")
        said[name] = said_of_model(riata.load(folder / f"{name}.json"), arguments)

    # The binomial loss fails on these data, so the folder holds failures too.
    methods = {"lasso": "lasso", "huber": "huber_lasso", "fails": riata.Method(loss="binomial")}
    cells = [Scenario(n=n, p=6, response_outliers=0.1) for n in (30, 40)]
    study = Study(name="stored", cells=cells, methods=methods, replicates=3)
    said["study"] = said_of_results(study.run(folder / "study", jobs=1))

    X = d[[*NUMBERS, "site", "smoker"]]
    options = {"splits": 4, "perturbed": (X, d.score.clip(upper=15)), "jobs": 1}
    comparison = riata.compare(
        X, d.score, ["lasso", "huber_lasso"], out=folder / "comparison", **options
    )
    said["comparison"] = said_of_results(comparison, "shifts", "top_predictors")

    for name, facts in said.items():
        text = json.dumps(facts, ensure_ascii=False)
        (folder / f"{name}.expected.json").write_text(text + "\n", encoding="utf-8")
    for lock in folder.glob("*/.lock"):
        lock.unlink()


if __name__ == "__main__":
    main()

"""``Fit.stability``, the plot, the command line, and the kit's checks."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import riata
from riata.cli import main
from riata.kit import findings


@pytest.fixture
def twins():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 5)), columns=["a", "b", "=c$x$", "d", "e"])
    frame["y"] = frame["a"] + frame["=c$x$"] + rng.normal(size=100)
    frame["a"], frame["b"] = (frame["a"] + rng.normal(size=100) / 10 for _ in range(2))
    return frame


class Spy(riata.Selector):
    """Selects nothing, and keeps the weights that it was given."""

    name = "spy"
    seen: list

    def select(self, problems, context):
        self.seen.append(problems[0].data.weights)
        return riata.Estimate(intercept=0.0, coef=0 * problems[0].scales, problem=problems[0])


def test_a_twin_takes_a_columns_place(twins):
    fit = riata.fit(twins, "y", "adaptive_lasso", selector="bic")
    frequency = fit.stability(30)
    ((twin, others),) = frequency.attrs["substitutes"].items()
    assert {twin, *others} == {"a", "b"}
    assert list(others.values()) == [1.0]
    assert frequency["=c$x$"] == 1 > frequency[twin]
    assert frequency["d"] < 0.3
    assert frequency.equals(fit.stability(30, threads=2))


def test_clusters_are_resampled_whole(twins):
    spy = Spy(seen=[])
    riata.fit(twins, "y", selector=spy, clusters=np.arange(100) // 5).stability(4)
    by_cluster = np.reshape(spy.seen[1:], (4, 20, 5)).sum(axis=2)
    assert (np.sort(by_cluster) == [0] * 10 + [5] * 10).all()


def test_bad_arguments(twins):
    fit = riata.fit(twins, "y", "lasso")
    for given in ({"resamples": 1}, {"share": 1}):
        with pytest.raises(riata.InputError, match=f"{next(iter(given))} must be"):
            fit.stability(**given)


def test_plot(twins):
    fit = riata.fit(twins, "y", "lasso", selector="bic")
    ax = fit.plot("inference", Figure().add_subplot())
    assert {label.get_text() for label in ax.get_yticklabels()} == set(fit.selected)


def test_command_line(twins, tmp_path, capsys):
    data, out, image = (tmp_path / name for name in ("data.csv", "out.csv", "fit.png"))
    twins.to_csv(data, index=False)
    command = ["fit", str(data), "--target", "y", "--method", "lasso", "--resamples", "4"]
    assert main([*command, "--infer", "--level", "0.9", "--json", "--out", str(out)]) == 0
    printed, written = json.loads(capsys.readouterr().out), pd.read_csv(out, index_col=0)
    expected = riata.fit(twins, "y", "lasso").infer(0.9).lower["=c$x$"]
    assert printed["inference"]["=c$x$"]["lower"] == pytest.approx(expected)
    assert written.loc["'=c$x$", ["lower", "stability"]].tolist() == pytest.approx([expected, 1])
    assert printed["stability"]["=c$x$"] == 1
    assert main([*command, "--infer-all", "--plot", str(image)]) == 0
    assert "95% intervals" in capsys.readouterr().out
    assert image.stat().st_size
    assert main(command) == 1
    assert "--resamples needs --infer" in capsys.readouterr().err


def test_the_built_in_way_passes_the_checks():
    assert {finding.outcome for finding in findings("debiased")} == {"ok"}


def test_the_checks_catch_a_naive_refit():
    class Naive(riata.Inference):
        name = "naive"

        def intervals(self, question, context):
            data, used = question.data, question.estimate.coef != 0
            X = np.column_stack([data.X[:, used], np.ones(len(data.y))])
            coef, (rss,) = np.linalg.lstsq(X, data.y)[:2]
            estimate, error = np.zeros(len(used)), np.full(len(used), 1e-9)
            estimate[used] = coef[:-1]
            error[used] = np.sqrt(rss / len(X) * np.linalg.inv(X.T @ X).diagonal()[:-1])
            return riata.Intervals.wald(estimate, error, question.level)

    failed = {finding.check for finding in findings(Naive) if finding.outcome == "FAILED"}
    assert failed == {"rows set aside", "coverage", "clusters"}

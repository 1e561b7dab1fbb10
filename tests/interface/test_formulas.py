import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import riata
from riata import InputError


def test_a_formula_is_its_design_matrix(table, ols):
    fit = riata.fit_formula("np.log(score) ~ . - noise + age:dose", table, ols)
    design = [np.ones(60), table.age, table.dose, table.site == "Nord", table.site == "Süd"]
    design = np.column_stack([*design, table.age * table.dose])
    assert list(fit.coef.index) == ["age", "dose", "site[T.Nord]", "site[T.Süd]", "age:dose"]
    assert_allclose([fit.intercept, *fit.coef], np.linalg.lstsq(design, np.log(table.score))[0])


@pytest.mark.parametrize("left", ["y.net", "`y.net`", "np.log(`y.net`)", "Q('y.net')"])
def test_the_response_is_never_among_the_dots(table, ols, left):
    frame = table[["score", "age"]].set_axis(["y.net", "y"], axis=1)
    assert riata.fit_formula(f"{left} ~ .", frame, ols).selected == ["y"]


def test_weights_by_name_and_no_intercept(table, ols):
    frame = table[["score", "dose", "age"]]
    fit = riata.fit_formula("score ~ . - 1", frame, ols, sample_weight="age")
    slope = (frame.age * frame.dose) @ frame.score / (frame.age @ frame.dose**2)
    assert (fit.intercept, fit.coef.to_dict()) == (0, {"dose": pytest.approx(slope)})


@pytest.mark.parametrize(
    "terms",
    [
        "site * dose + {age ** 2}",
        "scale(age) + poly(dose, 3) + center(noise):site - 1",
        "bs(age, df=5) + cr(dose, df=4, constraints='center') + cc(noise, df=3)",
        "C(age > 40) + C(site, contr.sum) + C(np.floor(dose))",
    ],
)
def test_transforms_keep_their_state_through_saving(table, ols, tmp_path, terms):
    fit = riata.fit_formula(f"score ~ {terms}", table, ols)
    new = table.iloc[[5, 2], :0:-1]
    assert_allclose(fit.predict(new), (table.score - fit.residuals)[[5, 2]])
    fit.save(tmp_path / "model.json")
    assert_array_equal(riata.load(tmp_path / "model.json").predict(new), fit.predict(new))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("score ~ . - noize", "no column 'noize'. Did you mean 'noise'"),
        ("score ~ np.log(doze)", "doze"),
        ("score ~ np.log(noise)", r"column np.log\(noise\), at rows"),
        ("age + dose", "response ~ terms"),
        ("score ~ (age", "Cannot use the formula"),
        ("score ~ age + strata(site)", r"Surv\(time, event\)"),
        ("score + age ~ dose", "must be one column"),
        ("np.log(noise) ~ age", "response np.log.noise. is NaN in rows"),
        ("score ~ I(site == 'Sud')", "'Sud', which is not among its levels"),
        ("score ~ I(age == '40')", "compares the numbers 'age'"),
        ("score ~ offset(age):dose", "is an interaction"),
    ],
)
def test_bad_formulas_are_explained(table, ols, formula, message):
    with pytest.raises(InputError, match=message):
        riata.fit_formula(formula, table, ols)


def test_missing_cells_matter_only_in_the_columns_used(table, ols):
    table.loc[4, "noise"] = np.nan
    assert riata.fit_formula("score ~ . - noise", table, ols).record.rows == 60
    with pytest.raises(InputError, match=r"'noise' \(row 4\)"):
        riata.fit_formula("score ~ .", table, ols)


@pytest.mark.parametrize(("change", "level"), [({"site": "Ost"}, "Ost"), ({"dose": 7.0}, "7")])
def test_an_unseen_level_is_named(table, ols, change, level):
    fit = riata.fit_formula("score ~ site + C(np.floor(dose))", table, ols)
    with pytest.raises(InputError, match=f"never saw.*{level}"):
        fit.predict(table.assign(**change))


def test_a_model_file_holds_no_code(table, ols, tmp_path):
    file = tmp_path / "model.json"
    with pytest.raises(InputError, match="cannot hold"):
        riata.fit_formula("score ~ {age.cumsum()}", table, ols).save(file)
    riata.fit_formula("score ~ np.log(age)", table, ols).save(file)
    stored = json.loads(file.read_text())
    stored["coding"]["terms"][1][0][0] = "print(age)"
    file.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="cannot hold"):
        riata.load(file)


@pytest.mark.parametrize("term", ["C(id)", "a:b"])
def test_too_many_indicators_are_refused(term):
    rows = np.arange(30_000)
    frame = pd.DataFrame({"y": rows, "id": rows, "a": rows % 200, "b": rows // 200})
    with pytest.raises(riata.InputError, match="has 30,000 levels"):
        riata.fit_formula(f"y ~ {term}", frame.astype({"a": "category", "b": "category"}))

import csv
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from pandas.testing import assert_frame_equal

import riata
from riata import InputError
from riata.support.files import atomic_path
from riata.tables import read_table, write_table

FILES = Path(__file__).parent / "files"
QUOTED = {"quoting": csv.QUOTE_NONNUMERIC}
TEXTS = {
    "plain": lambda t: t.to_csv(index=False),
    "pandas index": lambda t: t.to_csv(),
    "write.csv": lambda t: t.to_csv(**QUOTED),
    "write.csv2": lambda t: t.to_csv(sep=";", decimal=","),
    "write.table": lambda t: t.to_csv(sep=" ", index_label=False, **QUOTED),
    "tabs": lambda t: t.to_csv(sep="\t", index=False),
    "tabs and decimal commas": lambda t: t.to_csv(sep="\t", decimal=",", index=False),
    "Excel UTF-8": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "Excel's hint": lambda t: "sep=;\n" + t.to_csv(sep=";", index=False),
    "a true minus": lambda t: t.to_csv(index=False).replace("-", "−"),
    "padded": lambda t: t.to_csv(index=False).replace(",", " , "),
    "empty margins": lambda t: "\n" + t.to_csv(index=False).replace("\n", ",,\n") + ",,,,,,\n",
    "trailing commas": lambda t: t.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1),
}
WRITERS = {
    "t.xlsx": lambda t, file: t.to_excel(file, index=False),
    "t.csv.gz": lambda t, file: t.to_csv(file, index=False),
    "t.csv.xz": lambda t, file: t.to_csv(file, index=False),
    "t.dta": lambda t, file: t.astype({"site": "category"}).to_stata(
        file, write_index=False, version=118
    ),
    "t.parquet": lambda t, file: t.to_parquet(file),
    "t.sav": lambda t, file: pyreadstat.write_sav(t, str(file)),
    "t.rds": lambda t, file: rdata.write_rds(file, t.astype({"site": "category"})),
}


def assert_same(read, table):
    expected = table.set_axis(range(1, len(table) + 1))
    assert_frame_equal(read.astype(table.dtypes), expected, check_exact=True)


@pytest.mark.parametrize("form", TEXTS)
def test_text_as_people_save_it(table, tmp_path, form):
    (tmp_path / "t.csv").write_bytes(TEXTS[form](table).encode())
    assert_same(read_table(tmp_path / "t.csv"), table)


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(table, tmp_path, name):
    WRITERS[name](table, tmp_path / name)
    assert_same(read_table(tmp_path / name), table)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("not that format")
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("separator", ";\t")
def test_decimal_commas_may_outnumber_the_separators(table, tmp_path, separator):
    decimals = table[["score", "dose"]]
    decimals.to_csv(tmp_path / "t.csv", sep=separator, decimal=",", index=False)
    assert_same(read_table(tmp_path / "t.csv"), decimals)


@pytest.mark.parametrize("index", [[5, 5, 6] * 20, pd.RangeIndex(7, 67, name="id") ** 2])
def test_a_stored_index_is_no_predictor(table, tmp_path, index):
    table.set_axis(index).to_parquet(tmp_path / "t.parquet")
    assert_same(read_table(tmp_path / "t.parquet"), table)


def test_an_error_cell_of_a_workbook_is_missing(tmp_path):
    pd.DataFrame({"a": [1, "#DIV/0!"], "b": [3, 4]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx", needed=["a"])["a"].isna().tolist() == [False, True]


def test_spss_value_labels_become_levels(table, tmp_path):
    names = {1: "Nord", 2: "None", 3: "Süd"}
    coded = table.assign(site=[1.0, 2.0, 3.0] * 20)
    pyreadstat.write_sav(coded, str(tmp_path / "t.sav"), variable_value_labels={"site": names})
    assert_same(read_table(tmp_path / "t.sav"), table)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_title_is_pointed_out_and_can_be_skipped(table, tmp_path, name):
    file = tmp_path / name
    sheet = pd.DataFrame(
        [["Study export"] + [""] * 4, [""] * 5, list(table), *table.to_numpy().tolist()]
    )
    (sheet.to_csv if name == "t.csv" else sheet.to_excel)(file, header=False, index=False)
    with pytest.raises(InputError, match=r"line 3.*skip=2"):
        read_table(file, needed=["score"])
    assert_same(read_table(file, needed=["score"], skip=2), table)


def test_one_of_several_sheets_must_be_chosen(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.head(3).to_excel(book, sheet_name="draft", index=False)
        table.to_excel(book, sheet_name="final", index=False)
    with pytest.raises(InputError, match="'draft', 'final'"):
        read_table(tmp_path / "t.xlsx")
    assert_same(read_table(tmp_path / "t.xlsx", sheet="final"), table)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("level", ["Süd", "€", "très élevé", "Ærø"])
def test_the_usual_encodings_need_no_option(table, tmp_path, encoding, level):
    table = table.replace("Süd", level)
    table.to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    assert_same(read_table(tmp_path / "t.csv"), table)


def test_another_encoding_is_asked_for(table, tmp_path):
    table = table.replace("Süd", "南、")
    table.to_csv(tmp_path / "t.csv", index=False, encoding="shift_jis")
    with pytest.raises(InputError, match="encoding="):
        read_table(tmp_path / "t.csv")
    assert_same(read_table(tmp_path / "t.csv", encoding="shift_jis"), table)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8", newline="")
        return read_table(tmp_path / "t.csv", **options).to_dict("list")

    return read_text


def test_floats_survive_a_round_trip(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)) ** 9, columns=["a", "b"])
    write_table(table, tmp_path / "t.csv")
    assert_same(read_table(tmp_path / "t.csv"), table)


def test_percentages_are_shares(read):
    assert read("a,b\n51%,1\n-5.7 %,2\n")["a"] == [0.51, -0.057]
    assert read("a;b\n5,7%;1\n7%;2\n")["a"] == [0.057, 0.07]
    assert read("a,b\n5%,1\n7%,2\n", categorical=["a"])["a"] == ["5%", "7%"]
    assert read("a,b\n5%,1\n7,2\n")["a"] == ["5%", "7"]


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("above", [1, 150])
def test_a_mark_that_may_be_for_thousands_is_asked_about(read, mark, above):
    text = "y;income\n" + "1;800\n" * above + f"2;1{mark}750\n"
    with pytest.raises(InputError, match=f"'income' has 1{mark}750.*thousands="):
        read(text)
    assert read(text, thousands=mark)["income"][-2:] == [800, 1750]
    assert read(text, decimal=mark)["income"][-2:] == [800, 1.75]


def test_decimals_that_cannot_be_thousands_pass(read):
    assert read("a,b,c\n1.125,1.125,0\n800,2.250,1.125\n2.5,3.000,2.375\n") == {
        "a": [1.125, 800, 2.5],
        "b": [1.125, 2.25, 3],
        "c": [0, 1.125, 2.375],
    }


def test_points_among_decimal_commas_are_no_decimals(read):
    with pytest.raises(InputError, match=r"'b' has 1\.200"):
        read("a;b\n0,5;1.200\n1;3.400\n")


@pytest.mark.parametrize(
    "rows",
    [
        '1,"u,2\n3,v,4\n5,"w,6\n',
        '1,"u,2\n3,v,4\n',
        '1,",2\n3,",4\n',
        '1,"u,2\n3,v,4"\n',
        '1,u,"2\n3",v,4\n',
    ],
)
def test_a_stray_quote_is_named_by_its_line(read, rows):
    with pytest.raises(InputError, match=r"quote .* on line 4 "):
        read("title\na,b,c\n0,t,0\n" + rows, skip=1)


def test_cells_may_have_several_lines_and_skip_counts_lines(read):
    text = '"A title\nof two lines",\ny,"long\nname"\n1,"first,\nsecond"\n2,x\n'
    with pytest.raises(InputError, match="skip=2"):
        read(text, needed=["y"])
    assert read(text, skip=2) == {"y": [1, 2], "long\nname": ["first,\nsecond", "x"]}
    assert read('A 5" disk, "unclosed\ny,x\n1,2\n', skip=1) == {"y": [1], "x": [2]}


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_descriptions_below_the_header_can_be_skipped(table, tmp_path, name):
    words = pd.DataFrame([["Total", "Age", "Dose", "Filler", "Site"], ["", "years", "mg", "", ""]])
    sheet, file = pd.concat([words.set_axis(table.columns, axis=1), table]), tmp_path / name
    (sheet.to_csv if name == "t.csv" else sheet.to_excel)(file, index=False)
    with pytest.raises(InputError, match=r"Row 1 .*line 2.*skip_below=2"):
        read_table(file)
    assert_same(read_table(file, skip_below=2), table)


@pytest.mark.parametrize("label", ["Mean", "Mittelwert"])
@pytest.mark.parametrize("statistics", [["mean"], ["mean", "std"], ["sum", "mean"]])
def test_rows_of_statistics_are_refused(read, table, label, statistics):
    foot = table.drop(columns="site").agg(statistics).round(2).assign(site=label)
    with pytest.raises(InputError, match=r"Row 61 .* (means|totals)"):
        read(pd.concat([table, foot]).to_csv(index=False))


def test_a_centre_point_is_no_row_of_means(read):
    corners = [(sum(x) + 0.25, *x) for x in product([-1.5, 1.5], repeat=6)]
    design = pd.DataFrame([*corners, (0.25, *[0] * 6)], columns=list("yabcdef"))
    assert len(read(design.to_csv(index=False))["y"]) == 65


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates_as_text_are_no_levels(X, y, ols, form):
    days = pd.date_range("2024-01-01", periods=4).repeat(15).strftime(form)
    with pytest.raises(InputError, match="'day' holds dates"):
        riata.fit(X.assign(day=days), y, ols)


def test_the_classes_of_r_keep_their_meaning(recwarn):
    table = read_table(FILES / "classes.rds")
    assert not recwarn.list
    assert list(table.index) == ["u", "v", "w"]
    assert list(table["site"].cat.categories) == ["Süd", "Nord"]
    assert table.astype(object).where(table.notna(), None).to_dict("list") == {
        "big": [2**32 + 7, -2, None],
        "age": [30, None, None],
        "answer": ["no (2)", "yes", "no (3)"],
        "day": [pd.Timestamp("2024-01-31"), None, pd.Timestamp("1960-01-01")],
        "time": list(pd.date_range("2024-01-31 12:00", periods=3, freq="s")),
        "scaled": [-1, 0, 1],
        "pair.1": [1, 2, 3],
        "pair.2": [4, 5, 6],
        "site": ["Süd", None, "Nord"],
        "note": ["a", None, "NA"],
        "flag": [True, None, False],
        "count": [1, None, 3],
    }
    assert read_table(FILES / "matrix.rds").to_dict("list") == {"a": [0.5, 1], "b": [1.5, 2]}
    with pytest.raises(InputError, match="More than one column is named 'x'"):
        read_table(FILES / "repeated.rds")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labelled_codes_keep_their_order_and_stay_apart(tmp_path, suffix):
    file, codes = tmp_path / f"t.{suffix}", pd.DataFrame({"a": [3, 1, 2], "b": [1, 0, 1]})
    labels = {"a": {1: "low", 2: "other", 3: "other"}, "b": {0: "well", 1: "ill"}}
    getattr(pyreadstat, f"write_{suffix}")(codes, str(file), variable_value_labels=labels)
    assert list(read_table(file)["a"].cat.categories) == ["low", "other (2)", "other (3)"]
    assert list(read_table(file, response="b")["b"].cat.categories) == ["well", "ill"]
    assert list(read_table(file, response="a")["a"]) == [3, 1, 2]


def test_labels_and_categories_stay_as_written(tmp_path):
    (tmp_path / "t.csv").write_text("id,zip,region\n007,01,NA\n008,1,EU\n")
    read = read_table(tmp_path / "t.csv", labels="id", categorical=["zip"], missing=[])
    assert read.to_dict() == {
        "zip": {"007": "01", "008": "1"},
        "region": {"007": "NA", "008": "EU"},
    }


def test_row_names_that_are_text_label_the_rows(tmp_path):
    (tmp_path / "t.csv").write_text('"","y"\n"Fiat",1\n"Volvo",2\n')
    assert read_table(tmp_path / "t.csv")["y"].to_dict() == {"Fiat": 1, "Volvo": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("a,b\n", "needs a header"),
        ("a,b,c\n1,2,u\n3,4,v\n5,6,u\n9,12,Total\n", "totals"),
        ("a,a\n1,2\n", "More than one column is named 'a'"),
        ("a,,b\n1,2,3\n", "Column 2 .* no name"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3"),
        ("a,b\n1,2,5\n3,4\n6,7\n", "line 2|Column 3"),
    ],
)
def test_malformed_text_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv")


def test_exported_text_is_no_formula(tmp_path):
    frame = pd.DataFrame({"=1+1": ["@SUM(A1)", "=2"], "coef": [-1.5, 0.1]})
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=1+1,coef\n'@SUM(A1),-1.5\n'=2,0.1\n"
    write_table(frame, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[::2]] == [("=1+1", "s"), ("=2", "s")]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def interrupted():
        with atomic_path(tmp_path / "t.txt") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "t.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("t.parquet", {"missing": ["-999"]}),
        ("t.rds", {"skip": 2}),
        ("t.xlsx", {"separator": ";"}),
        ("t.csv", {"sheet": "data"}),
    ],
)
def test_an_option_that_the_format_would_ignore_is_refused(tmp_path, name, option):
    with pytest.raises(InputError, match=f"no use for {next(iter(option))}"):
        read_table(tmp_path / name, **option)


def test_a_line_may_be_longer_than_any_cell_may_be(tmp_path):
    names = [f"gene number {j}" for j in range(12_000)]
    file = tmp_path / "wide.csv"
    file.write_text(",".join(f'"{name}"' for name in names) + ("\n" + ",".join("1" * 12_000)) * 3)
    assert list(read_table(file).columns) == names

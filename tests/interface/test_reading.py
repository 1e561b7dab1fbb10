import csv

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from pandas.testing import assert_frame_equal

from riata import InputError
from riata.support.files import atomic_path
from riata.tables import read_table, write_table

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
    "padded": lambda t: t.to_csv(index=False).replace(",", " , "),
    "empty margins": lambda t: "\n" + t.to_csv(index=False).replace("\n", ",,\n") + ",,,,,,\n",
    "trailing commas": lambda t: t.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1),
}
WRITERS = {
    "t.xlsx": lambda t, file: t.to_excel(file, index=False),
    "t.parquet": lambda t, file: t.to_parquet(file),
    "t.sav": lambda t, file: pyreadstat.write_sav(t, file),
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
    pyreadstat.write_sav(coded, tmp_path / "t.sav", variable_value_labels={"site": names})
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


def test_another_encoding_is_asked_for(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False, encoding="cp1252")
    with pytest.raises(InputError, match="encoding="):
        read_table(tmp_path / "t.csv")
    assert_same(read_table(tmp_path / "t.csv", encoding="cp1252"), table)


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

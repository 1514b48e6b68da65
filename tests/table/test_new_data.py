"""New data is read as the training table was, whatever its own cells look like."""

import numpy as np
import pandas as pd
import pytest

import fitgate
from fitgate import FitgateError
from fitgate.files import write_table
from fitgate.repair.storage import open_recipe, save_recipe
from tests.samples import fix

pytestmark = pytest.mark.filterwarnings("ignore::fitgate.NewDataWarning")

ROWS = 90
ROW = {
    "price": "3,5",
    "count": "7",
    "day": "23/07/2024",
    "seen": "07/23/2024",
    "share": "0,25",
    "rate": "45,0%",
    "length": "4,1 mm",
    "code": "3A",
    "zip": "02134",
    "member": "yes",
    "pdays": "4",
}


def training_text():
    rng = np.random.default_rng(0)

    def commas(low, high, unit=""):
        return [f"{n:.2f}{unit}".replace(".", ",") for n in rng.uniform(low, high, ROWS)]

    def days(spelled):
        return pd.to_datetime(19_800 + rng.integers(0, 300, ROWS), unit="D").strftime(spelled)

    cells = {
        "price": commas(1, 4000),
        "count": rng.integers(1, 3000, ROWS),
        "day": days("%d/%m/%Y"),
        "seen": days("%m/%d/%Y"),
        "share": commas(0, 1),
        "rate": commas(0, 100, "%"),
        "length": commas(1, 9, " mm"),
        "code": rng.choice(["1", "2", "3A"], ROWS),
        "zip": rng.choice(["02134", "94110", "10001"], ROWS),
        "member": rng.choice(["yes", "no"], ROWS, p=[0.8, 0.2]),
        "pdays": np.where(np.arange(ROWS) % 30, rng.integers(1, 30, ROWS), 999),
    }
    return pd.DataFrame(cells).astype("str")


@pytest.fixture(scope="module", params=["file", "frame"])
def recipe(request, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("trained"), training_text()
    table.to_csv(folder / "train.csv", sep=";", index=False)
    given = folder / "train.csv" if request.param == "file" else table
    save_recipe(fix(given, impute="mean", select=False, gaps=["pdays=999"]).recipe, folder)
    return open_recipe(folder)


@pytest.fixture(params=["file", "frame"])
def column(request, recipe, tmp_path):
    """What becomes of some cells of one column."""

    def transformed(name, cells):
        table = pd.DataFrame([ROW] * len(cells)).assign(**{name: cells})
        table.to_csv(path := tmp_path / "new.csv", sep=";", index=False)
        return recipe.transform(path if request.param == "file" else table)[name]

    return transformed


def test_an_empty_date_is_filled_with_a_date(column):
    days = pd.to_datetime(training_text()["day"], format="%d/%m/%Y")
    assert column("day", [np.nan]).tolist() == [days.mean().round("D")]


def test_a_point_after_training_on_commas_groups_thousands(column):
    for name in ("price", "count"):
        assert column(name, ["2.500"])[0] == column(name, ["2.500", "4,5"])[0] == 2500
    with pytest.raises(FitgateError, match=r"'price'.*decimal comma.*'2\.5'"):
        column("price", ["2.5"])


def test_each_date_keeps_its_own_format(column):
    assert column("day", ["03/07/2024", "2024-07-03"]).tolist() == [pd.Timestamp(2024, 7, 3)] * 2
    assert column("seen", ["03/07/2024"]).tolist() == [pd.Timestamp(2024, 3, 7)]
    with pytest.raises(FitgateError, match=r"'day'.*%d/%m/%Y.*'07/23/2024'"):
        column("day", ["07/23/2024", "03/07/2024"])


@pytest.mark.parametrize("cell", [999, "999"])
def test_a_declared_gap_is_one_everywhere(column, cell):
    days = training_text()["pdays"].astype(int)
    assert column("pdays", [cell]).tolist() == [round(days[days != 999].mean())]


def test_a_fill_is_not_rounded_beside_a_whole_number(column):
    mean = training_text()["share"].str.replace(",", ".").astype(float).mean()
    assert column("share", pd.array([1, None])).tolist() == pytest.approx([1, mean])


def test_levels_that_look_like_numbers_stay_the_same_levels(column, recwarn):
    assert column("code", pd.array([1, 2, None])).tolist() == ["1", "2", "missing"]
    assert not recwarn.list


def test_a_code_that_lost_its_zero_is_found_again(column):
    assert column("zip", pd.array([2134, None, 60601])).tolist() == ["02134", "missing", "60601"]
    assert column("zip", [2134, None]).tolist() == ["02134", "missing"]


@pytest.mark.parametrize("suffix", ["xlsx", "jsonl"])
def test_stored_numbers_beside_text_keep_their_values(recipe, suffix, tmp_path):
    def saved(table):
        path = tmp_path / f"mixed.{suffix}"
        if suffix == "xlsx":
            table.to_excel(path, index=False)
        else:
            table.to_json(path, orient="records", lines=True)
        return path

    new = pd.DataFrame([ROW] * 3).assign(price=["2.500", 1.234, 7])
    assert recipe.transform(saved(new))["price"].tolist() == [2500, 1.234, 7]
    train = pd.DataFrame({"price": [2.125, *(f"{n},5" for n in range(30))]})
    assert fix(saved(train)).data["price"].tolist()[:2] == [2.125, 0.5]


def test_a_flag_keeps_its_words(column):
    assert column("member", ["YES", None, "0"]).tolist() == ["yes", "yes", "no"]
    assert column("member", pd.array([False, None])).tolist() == ["no", "yes"]


def test_a_gap_among_yes_values_is_yes():
    table = pd.DataFrame({"member": ["yes", "yes", None]})
    imputer = fitgate.MeanImputer(kinds={"member": "flag"})
    assert imputer.fit_transform(table)["member"].tolist() == ["yes"] * 3


def test_another_unit_is_refused(column):
    assert column("length", ["4,1 mm", "4,1mm", "4,1"]).tolist() == [4.1] * 3
    assert column("rate", ["45,0%"]).tolist() == [45]
    with pytest.raises(FitgateError, match=r"'length' should hold numbers in mm.*'4,1 cm'"):
        column("length", ["4,1 cm"])


def test_an_absent_column_is_named_before_any_cell(recipe):
    with pytest.raises(FitgateError, match="lacks 'zip'"):
        recipe.transform(pd.DataFrame([ROW]).drop(columns="zip").assign(price="much"))


def test_a_file_may_be_said_to_be_spelled_another_way(recipe, tmp_path):
    cells = {name: cell.replace(",", ".") for name, cell in ROW.items()}
    pd.DataFrame([cells]).to_csv(path := tmp_path / "new.csv", index=False)
    assert recipe.transform(recipe.read(path, decimal=".").frame)["price"].tolist() == [3.5]


def test_untouched_cells_are_written_as_they_came(recipe, tmp_path):
    pd.DataFrame([ROW]).to_csv(path := tmp_path / "new.csv", sep=";", index=False)
    source = recipe.read(path)
    write_table(recipe.transform(source.frame), tmp_path / "out.csv", source=source)
    assert (tmp_path / "out.csv").read_text() == path.read_text()


def test_a_pooled_level_is_kept_and_not_called_unseen():
    table = pd.DataFrame({"town": ["Ayr", "Rye"] * 20 + ["Ely"] * 4})
    recipe = fix(table).recipe
    assert recipe.needed[0].levels == ("Ayr", "Rye")
    with pytest.warns(fitgate.NewDataWarning, match="a rare or unseen level in 4 rows"):
        assert recipe.transform(table.tail(4))["town"].tolist() == ["Ely"] * 4


def test_rare_levels_in_their_usual_share_bring_no_warning(recwarn, tmp_path):
    table = pd.DataFrame({"town": ["Ayr", "Rye"] * 20 + ["Ely"] * 4})
    fitgate.Repair().fit_transform(table)
    save_recipe(fix(table).recipe, tmp_path)
    for rows in (table, table.tail(1), table.tail(20)):
        open_recipe(tmp_path).transform(rows)
    assert not recwarn.list


@pytest.mark.parametrize(
    ("trained", "cell"),
    [
        (["yes", "no"], 2),
        (["yes", "no"], "x"),
        ([True, False], 2),
        ([True, False], "0.5"),
        (pd.to_timedelta([1, 2], "D").tolist(), 5),
    ],
)
def test_what_is_no_flag_or_duration_is_refused_alone_and_in_a_batch(trained, cell):
    recipe = fix(pd.DataFrame({"a": trained * 10})).recipe
    for cells in ([cell], [cell, trained[0]]):
        with pytest.raises(FitgateError, match=f"'a'.*row 0 has '{cell}'"):
            recipe.transform(pd.DataFrame({"a": cells}))


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_times_come_back_in_the_zone_of_the_training_table(zone):
    recipe = fix(pd.DataFrame({"at": pd.date_range("2024-01-01", periods=9, tz=zone)})).recipe
    moment = pd.Timestamp("2024-01-03", tz="Asia/Tokyo")
    for cells in ([moment], [moment, "2024-01-04"]):
        assert str(recipe.transform(pd.DataFrame({"at": cells}))["at"][0]) == str(
            moment.tz_convert(zone)
        )


def test_an_imputer_alone_fills_an_empty_date_with_a_date():
    days = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-03"], utc=True)})
    filled = fitgate.MeanImputer().fit(days).transform(pd.DataFrame({"day": [np.nan]}))
    assert filled["day"].tolist() == [pd.Timestamp("2024-01-02", tz="UTC")]


def test_an_imputer_alone_neither_rounds_a_share_nor_takes_a_level_for_a_number():
    train = pd.DataFrame({"share": [0.2, 0.4, 0.6] * 5, "code": ["1", "2", "3A"] * 5})
    new = pd.DataFrame({"share": pd.array([1, None]), "code": [2, None]})
    filled = fitgate.MeanImputer().fit(train).transform(new)
    assert filled.to_dict("list") == {"share": [1, pytest.approx(0.4)], "code": ["2", "missing"]}


@pytest.mark.parametrize("suffix", [None, "csv", "parquet"])
def test_a_batch_is_judged_as_its_reference_was_read_whatever_else_it_brings(suffix, tmp_path):
    table = training_text()[["day", "zip"]].assign(key=[f"1.{n}" for n in range(ROWS)])
    batch = table[table["day"].str[:2] <= "12"].assign(extra="01/02/2024")
    if suffix:
        write_table(batch, batch := tmp_path / f"batch.{suffix}")
    report = fitgate.check(batch, against=table, ids=["key"], track=False)
    assert report.passed and report.kinds["day"] == "date"
    assert any("(100.0%) have a 'key'" in finding.seen for finding in report.findings)

"""Tables as people keep them give the figures that a person would work out from them."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from jev_graph import JevGraphError
from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.support.graph_files import converted, loaded, refusal, saved
from tests.support.workbooks import open_document, workbook


def column(tmp_path, cells, heading="v", separator=";", **settings):
    text = f"k{separator}{heading}\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return [value for _, value in converted(tmp_path, {"t.csv": text}, **settings)["t"][1:]]


def rows_of(tmp_path, rows, **marks):
    return converted(tmp_path, {"t.xlsx": workbook(rows, **marks)})["t"][1:]


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["1250,5", "80,25", "1,500"], [1250.5, 80.25, 1.5]),
        (["1.250,50", "1.500", "12"], [1250.5, 1500, 12]),
        (["1\u00a0250,5", "1 000 000", "1'250.25"], [1250.5, 1000000, 1250.25]),
        (["1,250.5", "1,500", "1,23,456"], [1250.5, 1500, 123456]),
        (["(4.5)", "4.5-", "−4.5", "４.５", "1.25E+03", ".5"], [-4.5, -4.5, -4.5, 4.5, 1250, 0.5]),
        (["1.250,50 €", "(3,5 €)"], ["1250.50 €", "-3.5 €"]),
        (["$1,250.50", "($3.5)", "12.5%"], ["$1,250.50", "-$3.5", "12.5%"]),
        (["5", "NA", "n/a", "-", "#DIV/0!", "7"], [5, None, None, None, None, 7]),
        (["2024-01-02", "NA"], ["2024-01-02", None]),
        (["NA", "DE", "None", "NULL"], ["NA", "DE", "None", None]),
        (["1,2", "3", "1,2,3"], ["1,2", "3", "1,2,3"]),
        (["192.168.100.200", "192.168.100.201", "10.0.0.1"], ["192.168.100.200", "192.168.100.201", "10.0.0.1"]),
        (["9", "10.50", "about 3"], [9, 10.5, "about 3"]),
        (["Zoe\u0308", "Zoë"], ["Zoë", "Zoë"]),
    ],
)
def test_cells_are_read_as_they_are_meant(tmp_path, cells, stored):
    assert column(tmp_path, cells) == stored


@pytest.mark.parametrize("cells", [["555 123 456", "555 123 457"], ["1.10", "1.20"], ["12", "13", "A4"]])
def test_codes_stay_as_they_are_written(tmp_path, cells):
    assert column(tmp_path, cells, "part no") == cells


def test_a_value_far_below_the_others_is_kept_and_pointed_out(tmp_path, told):
    assert column(tmp_path, [*range(5_000), "ask"])[-2:] == [4_999, "ask"]
    assert "t.csv, line 5002: cells of 'v' that hold no number, and count in no sum or ranking: 1." in told[0]


def test_a_marker_among_numbers_is_one_in_text_too_but_not_among_codes(tmp_path):
    text = "town,country,rain\nAyr,GB,NA\nNA,NA,5\nEly,GB,6\n"
    assert converted(tmp_path, {"t.csv": text})["t"][1:] == [("Ayr", "GB", None), (None, "NA", 5), ("Ely", "GB", 6)]


@pytest.mark.parametrize(
    ("separator", "settings", "stored"),
    [(",", {}, 1.5), ("\t", {}, 1.5), (";", {"languages": ["en"]}, 1.5), (";", {"languages": ["de-AT"]}, 1500)],
)
def test_the_separator_or_the_language_settles_a_doubtful_mark(tmp_path, separator, settings, stored):
    assert column(tmp_path, ["1.500", "12"], separator=separator, **settings) == [stored, 12]


def test_a_doubtful_mark_is_pointed_out_unless_a_number_settles_it(tmp_path, tmp_path_factory, told):
    converted(tmp_path_factory.mktemp("plain"), {"t.csv": "k,mass,length\na,0.125,1.500\nb,12.345,2.250\n"})
    assert told == []
    assert column(tmp_path, ["12", "1.500"], separator=",") == [12, 1.5]
    assert "line 3: 1.500 in 'v' may be 1.500 or 1500. No other number settles it" in told[0]
    assert "set store.languages" in told[0]


def test_other_columns_settle_a_doubtful_mark(tmp_path):
    assert converted(tmp_path, {"t.csv": "n;price\n1.500;2,5\n3;4\n"})["t"][1:] == [(1500, 2.5), (3, 4)]


@pytest.mark.parametrize(("cells", "separator"), [(["12", "1.500"], ";"), (["2,5", "1.500", "2.5"], ",")])
def test_a_doubt_that_nothing_settles_names_the_setting(tmp_path, cells, separator):
    with pytest.raises(JevGraphError, match=r"line 3: 1.500 in 'v' may be 1.500 or 1500: set store.languages"):
        column(tmp_path, cells, separator=separator)


NORTH, SOUTH = [["North", "Mill", 10], ["North", "Quay", 25]], [["South", "Fort", 7], ["South", "Dock", 1]]


@pytest.mark.parametrize(
    "rows",
    [
        [*NORTH, ["North Total", None, 35], *SOUTH, ["South Total", None, 8], ["Grand Total", None, 43]],
        [*NORTH, ["North", "Subtotal", 35], *SOUTH, ["South", "Subtotal", 8]],
        [*NORTH, ["Total for North", None, 17.5], *SOUTH],
        [*NORTH, [None, None, 35], *SOUTH, [None, None, 8], [None, None, 43]],
        [["All", "Total", 43], *NORTH, *SOUTH],
        [*NORTH, ["Summe", None, "=SUM(C2:C3)"], *SOUTH, [None, None, "=SUM(C5:C6)"]],
        [*NORTH, *SOUTH, ["Total sales", None, 43], ["Average", None, 10.75]],
    ],
    ids=range(7),
)
def test_totals_are_no_rows(tmp_path, rows):
    assert rows_of(tmp_path, [["Region", "Store", "Sales"], *rows]) == [*map(tuple, NORTH + SOUTH)]


@pytest.mark.parametrize(
    "rows",
    [
        [("Film", "Year", "Gross"), ("Ghost", 1990, 505), ("Total Recall", 1990, 261), ("Heat", 1995, 187)],
        [("Firm", "Staff"), ("Aral", 5), ("Total", 90), ("Eni", 7)],
        [("Firm", "Land", "Staff"), ("Aral", "DE", 5), ("Total", "FR", 5), (None, None, 3), ("Eni", "IT", 7)],
        [("Guest", "Rating", "Nights"), ("Ada", "Good", 2), ("Bo", "Poor", 4), ("Cy", "Average", 3)],
        [("Product", "Price"), ("Soap", 5), ("Wax", 7), ("Result Oil", 12), ("Tea", 3)],
        [("Pump", "Cans"), *(("Total" if n % 3 == 0 else "Aral", n % 4 + 1) for n in range(41))],
    ],
    ids=range(6),
)
def test_a_row_that_is_only_called_so_stays(tmp_path, rows):
    assert rows_of(tmp_path, rows) == rows[1:]


def test_merged_labels_fill_their_rows_and_merged_amounts_count_once(tmp_path):
    rows = [
        ["Order", "Buyer", "Freight", "Item"],
        [7, "Ada", 30, "Rope"],
        [None, None, None, "Sail"],
        [8, None, 5, "Oar"],
    ]
    assert rows_of(tmp_path, rows, merges=["A2:A3", "B2:B3", "C2:C3"]) == [
        (7, "Ada", 30, "Rope"),
        (7, "Ada", None, "Sail"),
        (8, None, 5, "Oar"),
    ]


def test_a_percent_cell_is_the_text_that_it_shows(tmp_path):
    rows = [["Tax", "Rate", "Sum"], ["VAT", 0.07, 0.1 + 0.2], ["Duty", 0.125, 2], ["Toll", 1, 3]]
    formats = {"B2": "0%", "B3": "0.0%;[Red]-0.0%", "B4": "0.00%", "C3": '0"%"'}
    assert rows_of(tmp_path, rows, formats=formats) == [("VAT", "7%", 0.3), ("Duty", "12.5%", 2), ("Toll", "100%", 3)]


def test_an_open_document_sheet_has_merges_and_percents_too(tmp_path):
    def text(content, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{content}</text:p></table:table-cell>'

    rate = '<table:table-cell office:value-type="percentage" office:value="0.07"/>'
    rows = [text("Tax") + text("Rate"), text("VAT", 'table:number-rows-spanned="2"') + rate]
    sheet = "".join(
        f"<table:table-row>{row}</table:table-row>" for row in [*rows, f"<table:covered-table-cell/>{rate}"]
    )
    assert converted(tmp_path, {"t.ods": open_document(sheet)})["t"][1:] == [("VAT", "7%")] * 2


def test_an_old_excel_workbook_has_them_too_and_hidden_parts(tmp_path):
    """LibreOffice saved it, with a title, two rows of headings, a subtotal, and a hidden row, column and sheet."""
    tables = converted(tmp_path, {"staff.xls": Path(__file__).with_name("staff.xls").read_bytes()})
    assert ([*tables], [*tables["t"][0]]) == (["t"], ["Dept", "Name", "Pay base", "Pay bonus", "Rate", "Secret"])
    assert tables["t"][1:4] == [
        ("Fin", "Ada", 100, 10, "7%", None),
        ("Fin", "Bo", 200, 20, "12.5%", None),
        ("Law", "Cy", 0.1, 0.3, "100%", None),
    ]


@pytest.mark.parametrize("result", [b"<v />", b"<v>0</v>"])
def test_a_formula_with_no_saved_result_is_refused(tmp_path, result):
    made = saved(tmp_path, {"made.zip": workbook([["Item", "Sum"], ["Rope", 3], ["Sail", "=B2*2"]])}) / "made.zip"
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(made.with_name("t.xlsx"), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", result).replace(b"<v />", result))
    assert openpyxl.load_workbook(made.with_name("t.xlsx")).calculation.fullCalcOnLoad
    with pytest.raises(JevGraphError, match="sheet 't', row 3: 'Sum' holds a formula with no saved result"):
        converted(tmp_path, {})


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("Who,,Figures,\nname,town,low,high\n", ["name", "town", "low", "high"]),
        ("name,town,Price,\n,,low,high\n", ["name", "town", "Price low", "Price high"]),
        (",,Cost,Price\nname,town,EUR,EUR\n", ["name", "town", "Cost EUR", "Price EUR"]),
        ("name,town,Sales,Sales\n,,2023,2024\n", ["name", "town", "Sales 2023", "Sales 2024"]),
    ],
)
def test_two_rows_of_headings_are_one(tmp_path, text, headings):
    columns, *rows = converted(tmp_path, {"t.csv": text + "Ada,Ayr,1,2\nBo,Ely,3,4\n"})["t"]
    assert ([*columns], rows) == (headings, [("Ada", "Ayr", 1, 2), ("Bo", "Ely", 3, 4)])


def test_a_first_row_is_no_heading_because_a_heading_is_missing(tmp_path):
    with pytest.raises(JevGraphError, match="column 2 holds 'Lind', but has no heading"):
        converted(tmp_path, {"t.csv": "name,,born\nAda,Lind,1990\nBo,Roe,1991\n"})


def test_a_column_for_each_year_can_be_asked_by_year(tmp_path):
    folder = saved(tmp_path, {"town_population.csv": "town,area,2021,2022\nAyr,3,10,40\nEly,4,20,30\n"})
    town, row = node("town_population"), node("town_population_by_year")
    with Session(folder, decider="rules") as session:
        by_year = match(row).returns(row["year"], row["population"].sum()).order_by(row["year"])
        assert [*map(list, session.query(by_year).rows)] == [[2021, 30], [2022, 70]]
        largest = match(row.to([], town)).where(row["year"] == 2022).returns(town.name)
        assert session.query(largest.order_by(row["population"], descending=True)).rows[0][0] == "Ayr"
        assert [*session.query(match(town).returns(count(), town["area"].sum())).rows[0]] == [2, 7]


def test_years_of_several_measures_and_rows_with_no_key(tmp_path):
    text = "land,sex,born_2021,born_2022,FY2021 died,FY2022 died\nUK,f,1,2,3,4\nUK,m,5,6,7,\n"
    columns, *rows = converted(tmp_path, {"t.csv": text})["t_by_year"]
    assert [*columns] == ["land", "sex", "year", "born", "died"]
    assert rows == [
        ("UK", "f", 2021, 1, 3),
        ("UK", "m", 2021, 5, 7),
        ("UK", "f", 2022, 2, 4),
        ("UK", "m", 2022, 6, None),
    ]


def test_a_table_of_nodes_is_cleaned_too(tmp_path):
    nodes = loaded(tmp_path, {"n.csv": "id;name;price\n1;Rope;1.250,5\n2;Sail;NA\n3;Oar;2,5\nTotal;;1.253\n"}).nodes
    assert {id_: each.properties.get("price") for id_, each in nodes.items()} == {"1": "1250.5", "2": None, "3": "2.5"}
    edges = [["source", "target", "weight"], ["a", "b", 1], [None, "c", "=C2"]]
    assert "no saved result" in refusal(tmp_path / "edges", {"e.xlsx": workbook(edges, merges=["A2:A3"])})

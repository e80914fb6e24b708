import datetime
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from stylejax.data.corpus import Pairs, read_pairs
from stylejax.data.tables import read_table, rewrite_column

HEADER = ["casual", "formal"]


def workbook_of(*sheets):
    workbook = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = workbook.create_sheet() if number else workbook.active
        for row in rows:
            sheet.append(row)
    return workbook


@pytest.fixture
def save(tmp_path):
    def save(workbook):
        workbook.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return save


@pytest.mark.parametrize("names", [[], HEADER])
def test_the_sheet_with_the_pairs_is_read_and_named(save, names, caplog):
    notes = [["Author", "Version"], ["Ann", "draft"]]
    path = save(workbook_of(notes, [HEADER, ["a", "b"], ["c", "d"]]))
    assert read_pairs(path, *names)[2] == Pairs(["a", "c"], [["b", "d"]])
    assert "reading the sheet 'Sheet1', and not 'Sheet'" in caplog.text


def test_numbers_and_dates_become_text(save):
    workbook = workbook_of([[12, 0.1 + 0.2, 0.155, 7, True, datetime.date(2024, 3, 5), "#N/A"]] * 2)
    workbook.active["C1"].number_format, workbook.active["D1"].number_format = "0.0%", "000"
    expected = ["12", "0.3", "15.5%", "007", "TRUE", "2024-03-05", "#N/A"]
    assert read_table(save(workbook)).rows[0] == expected


def test_a_formula_gives_its_saved_value_or_a_warning(save, tmp_path, caplog):
    path = save(workbook_of([HEADER, *([text, f"={text}()"] for text in "ABCD")]))
    saved = {"B2": ("str", "Hello."), "B3": ("str", ""), "B4": ("e", "#REF!")}
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "excel.xlsx", "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            for cell, (kind, value) in saved.items():  # as Excel would after calculating
                xml = xml.replace(f'<c r="{cell}">', f'<c r="{cell}" t="{kind}"><v>{value}</v>')
            new.writestr(name, xml)
    assert read_pairs(tmp_path / "excel.xlsx")[2].references == [["Hello.", "", "", ""]]
    assert "(2, first in B4)" in caplog.text


def test_a_merged_source_belongs_to_each_of_its_rewrites(save):
    rows = [["Rewrites"], HEADER, [], ["hi", "Hello."], [None, "Good day."], ["bye", "Goodbye."]]
    workbook = workbook_of(rows)
    for area in ("A1:B1", "A2:A3", "B2:B3", "A4:A5", "A6:A7", "B6:B7"):
        workbook.active.merge_cells(area)
    expected = Pairs(["hi", "hi", "bye"], [["Hello.", "Good day.", "Goodbye."]])
    assert read_pairs(save(workbook))[2] == expected


def test_a_copy_keeps_formulas_and_puts_its_columns_in_the_first_free_place(save, tmp_path):
    workbook = workbook_of([["Title"], ["text", "n", "twice"], ["hi", 2, "=B3*2"], ["a note"]])
    for area in ("A1:H1", "A4:D4"):
        workbook.active.merge_cells(area)
    workbook.active["C2"].font = workbook.active["Z3"].font = Font(bold=True)
    out = tmp_path / "out.xlsx"
    rewrite_column(save(workbook), "text", out, lambda cells: [("a\vb", [])] * len(cells))
    sheet = openpyxl.load_workbook(out).active
    assert [cell.value for cell in sheet[3][:3]] == ["hi", 2, "=B3*2"]
    assert (sheet["E2"].value, sheet["E2"].font.bold) == ("output", True)
    assert read_table(out).cells(4, [2, 3]) == ["a\vb"] * 2

"""No value changes, and no row is lost or counted twice, in silence."""
import csv
import random
from datetime import date, datetime, timedelta

import openpyxl
import pytest
import xlsxwriter

from flows import block, run_flow
from sheets import workbook

pytest_plugins = ["sheets"]


@pytest.mark.parametrize("name, lines", [
    ("a.tsv", ["id\ttitle", '1\t"Weird', "2\tfoo", '3\tpipe 12"', "4\tbar"]),
    ("a.tsv", ["id\ttitle", '1\t"Weird', '2\tpipe 12"']),
    ("a.tsv", ["id\ttitle", '1\t"Weird', "2\tfoo"]),
    ("a.tsv", ["id\ttitle", '1\t"Big" Joe']),
    ("a.tsv", ["id\ttitle", '1\t"Heroes"', '2\tpipe 12"']),
    ("a.tsv", ["id\ttitle\tnote", '1\t"Weird', "2\tfoo", '3\tpipe 12"\tx']),
    ("a.tsv", ["id\ttitle\tnote", '1\t"Weird\tpipe 12"']),
    ("a.tsv", ["title", '"Weird', "foo", 'pipe 12"']),
    ("a.csv", ["id,title", '1,"Weird', "2,foo", '3,pipe 12"', "4,bar"]),
    ("a.csv", ["id;title;size", '1;"Weird;big', '2;pipe;12"']),
    ("a.csv", ["id,title,qty", '1,",5', '2,",6']),
])
def test_stray_quotes_merge_no_cells(read, name, lines):
    text = "\n".join(lines)
    assert "set quotes to false" in read(text, name).failure
    header, *rows = (line.replace("\t", ",").replace(";", ",").split(",") for line in lines)
    assert [row["title"] for row in read(text, name, quotes=False).body] == [
        row[header.index("title")] for row in rows]


@pytest.mark.parametrize("name, delimiter", [("a.csv", ","), ("a.tsv", "\t")])
def test_quoted_values_come_whole(read, tmp_path, name, delimiter):
    notes = ["12 Main St\nSpringfield, IL", "a,b\nc,d", "one\ntwo,three", 'say "hi"', "a\tb",
             "one\r\ntwo", "one\rtwo", "tab\tand\nline"]
    with open(tmp_path / name, "w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "note"), *enumerate(notes)])
    assert [row["note"] for row in read(None, name).body] == notes


def test_tsv_with_another_delimiter_is_not_one_column(read):
    assert "has no tab; set delimiter" in read("a;b\nx;y\n", "a.tsv").failure
    assert read("a;b\nx;y\n", "a.tsv", delimiter="tab").body == [{"a;b": "x;y"}]


def test_quotes_may_enclose_rows_if_the_flow_says_so(read):
    assert read('a,b\n1,"x\n2,y"\n', quotes=True).body == [{"a": 1, "b": "x\n2,y"}]


def test_text_is_written_as_it_is_where_that_is_safe_or_asked_for(write, tmp_path):
    row = {"name": "Lee, Ann", "id": "-89014103211118510720", "phone": "+4930123", "size": '5"'}
    write([row], "a.tsv").body
    write([row], "b.tsv", quotes=False, escapeFormulas=False).body
    assert [(tmp_path / name).read_text().splitlines()[1] for name in ("a.tsv", "b.tsv")] == [
        "Lee, Ann\t-89014103211118510720\t'+4930123\t\"5\"\"\"", "\t".join(row.values())]
    assert 'row 2, column "name"' in write([row], "a.csv", quotes=False).failure


@pytest.mark.parametrize("name", ['"a.csv"', '"a.xlsx"'])
def test_text_that_is_not_utf8_is_not_written(cronwright, tmp_path, name):
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9")
    result = run_flow(cronwright, block("file-read", path='"latin.txt"', resultVar="text"),
                      block("spreadsheet-write", path=name, rows='[{"a": vars.text}]'))
    assert 'row 2, column "a": the text is not UTF-8' in result.failure


@pytest.mark.parametrize("text, value", [
    ("0.30000000000000004", 0.1 + 0.2), ("1.000000000000000056e-01", 0.1),
    ("12.500000000000000000", 12.5), ("1234567890123.456789", None),
    ("99999999999999.99", None), ("0.12345678901234567890", None),
    ("89014103211118510720", None)])
def test_a_number_keeps_its_digits(read, text, value):
    assert read(f"a,b\nx,{text}\n").body == [{"a": "x", "b": value or text}]


def test_a_long_number_does_not_fit_the_type_number(read):
    assert "more digits than" in read("a\n89014103211118510720\n", types={"a": "number"}).failure


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_random_values_read_back(read, write, name):
    pick = random.Random(1)
    pieces = ["_x0041", "_", "\x01", "\r", "\n", "'", "=", '"', "&", "<", "☃", "\uffff", " ", "x"]
    rows = [{"text": "".join(pick.choices(pieces, k=4)) + "z",
             "number": pick.uniform(-1, 1) * 10 ** pick.randint(-20, 14)} for _ in range(400)]
    rows.append({"text": "last", "number": 1.7976931348623157e308})
    write(rows, name).body
    assert read(None, name).body == rows


def test_other_programs_see_every_digit(write, tmp_path):
    write([{"a": 0.1 + 0.2, "b": "my_xyzab_c"}], "a.xlsx").body
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1] == (
        0.1 + 0.2, "my_xyzab_c")


@pytest.mark.parametrize("value, code, expected", [
    (12.5, "0.00 USD", 12.5), (3, "#,##0 days", 3), (7, "General m", 7),
    (date(1850, 3, 4), "yyyy-mm-dd", "1850-03-04"), (60, "yyyy-mm-dd", 60),
    (datetime(2027, 1, 31, 8, 30), "hh:mm", "2027-01-31T08:30:00"),
    (0.25, "yyyy-mm-dd hh:mm", "06:00:00"), (timedelta(hours=-1.5), "[h]:mm", "-01:30:00"),
    (timedelta(days=20000), "[h]:mm", "480000:00:00"), (0.5 / 86400, "mm:ss.0", "00:00:00.5")])
def test_a_cell_is_read_by_its_format(read, value, code, expected):
    book = workbook(["a"], [value])
    book.active["A2"].number_format = code
    assert read(book).body == [{"a": expected}]


def test_date_order_decides_dotted_dates_too(read):
    assert read("a\n01.02.2027\n", dateOrder="mdy").body == [{"a": "2027-01-02"}]


@pytest.fixture
def with_formulas(tmp_path):
    """A tuple is a formula and the value that is saved with it."""
    def save(*rows):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write_formula(number, column, cell[0], None, cell[1])
                    else:
                        sheet.write(number, column, cell)
    return save


def test_a_formula_that_was_never_calculated(read, with_formulas):
    with_formulas(["qty", "amount"], [2, ("=A2*5", 10)], [3, "=A3*5"])
    assert "did not calculate B3" in read(None, "a.xlsx").failure
    assert [row["amount"] for row in read(None, "a.xlsx", trustFormulas=True).body] == [10, 0]
    with_formulas(["qty", '="amount"'], [2, 10])
    assert "did not calculate B1" in read(None, "a.xlsx").failure
    assert "did not calculate A2" in read(workbook(["a"], ["=1"]), trustFormulas=True).failure


def test_formulas_outside_the_table_need_no_result(read, with_formulas):
    with_formulas(["=TODAY()"], [], ["name", "amount"], ["Ann", ("=2*5", 10)],
                  ["Total", "=SUM(B4:B4)"])
    assert "set footerRows to 1" in read(None, "a.xlsx").failure
    assert read(None, "a.xlsx", footerRows=1).body == [{"name": "Ann", "amount": 10}]


def merged(ranges, *rows):
    book = workbook(*rows)
    for cells in ranges:
        book.active.merge_cells(cells)
    return book


def test_merged_text_belongs_to_each_of_its_rows(read):
    book = merged(["B1:D1", "B3:B5", "D3:D4"], [None, "Sales"], [None, "region", "item", "day"],
                  [None, "North", "a", date(2027, 1, 31)], [None, None, "b"], [None, None, "c"],
                  [None, None, "d"])
    assert [(row["region"], row["day"]) for row in read(book).body] == [
        ("North", "2027-01-31"), ("North", "2027-01-31"), ("North", None), (None, None)]


def test_a_merged_number_may_count_once_or_in_each_row(read):
    book = merged(["B2:B3"], ["item", "total"], ["a", 30], ["b"])
    assert "merged over rows 2 to 3; set mergedCells" in read(book).failure
    assert [row["total"] for row in read(book, mergedCells="fill").body] == [30, 30]
    assert [row["total"] for row in read(book, mergedCells="first").body] == [30, None]


def test_a_header_of_two_rows(read):
    book = merged(["A1:A2", "B1:C1", "D1:D2"], ["name", "Q1", None, "note"], [None, "Jan", "Feb"],
                  ["Ann", "yes", "no"])
    assert "row 2 shares a merged cell with the header; set headerRow to 2" in read(book).failure
    assert read(book, headerRow=2).body == [
        {"name": "Ann", "Jan": "yes", "Feb": "no", "note": None}]


@pytest.mark.parametrize("label", ["Subtotal,", "North Total,", "North,Total"])
def test_subtotals_are_not_counted_twice(read, label):
    text = (f"region,item,amount\nNorth,a,1\nNorth,b,2\n{label},3\nSouth,c,40\nSouth Total,,40\n"
            "Total Europe,,43\nWest,d,100\nWest Total,,100\nGrand Total,,143\n")
    assert "line 4 adds up rows above it" in read(text).failure
    assert [row["amount"] for row in read(text, subtotals="skip").body] == [1, 2, 40, 100]
    assert len(read(text, subtotals="keep", footerRows=0).body) == 9


def test_a_column_of_zeros_makes_no_row_a_total(read):
    text = "firm,discount,sales\nShell,0,5\nTotal Wine,0,7\nAral,0,9\nTotal Gym,0,11\n"
    assert len(read(text).body) == 4


def test_no_record_is_taken_for_the_header(read):
    assert read(",name\nx,Ann\ny,Bob\n").body == [{"column1": "x", "name": "Ann"},
                                                  {"column1": "y", "name": "Bob"}]
    assert "line 3 has several cells" in read("name\nAnn\nLee, Bob\nRoe\n").failure


@pytest.mark.parametrize("text, lines", [
    ("customer\nAcme\nBolt\nCorp, Inc.\n", "1 or to 4"),
    ("email\na@x\nb@x\nc@x,bounced\nd@x,moved\ne@x\n", "1 or to 4"),
    ("Sales, January 2027\n\nname,amount\nA,1\n", "1 or to 3"),
    ("name,,\nAnn,10,20\nBob,5,7\n", "1 or to 2"),
    ("Account,12345\nPeriod,January\n\nname,amount\nA,1\nB,5\n", "1 or to 4")])
def test_a_header_that_is_in_doubt_is_not_guessed(read, text, lines):
    assert f"set headerRow to {lines}" in read(text).failure


@pytest.mark.parametrize("text, body", [
    ("Acme Ltd\nOpen orders\nid,amount\n", []),
    ("Aged debtors\nname,30,60\nA,1,5\n", [{"name": "A", "30": 1, "60": 5}]),
    ("Sales\nsku,52,1,2\nA,7,5,3\n", [{"sku": "A", "52": 7, "1": 5, "2": 3}]),
    ("Region,Q1,Q2\n\nNorth,x,y\nSouth,5,6\n", [{"Region": "North", "Q1": "x", "Q2": "y"},
                                                {"Region": "South", "Q1": "5", "Q2": "6"}]),
    ("Sales\nname,2026,2027\nA,1,5\n", [{"name": "A", "2026": 1, "2027": 5}]),
    ("Weeks\nname,1,2\nA,7,5\n", [{"name": "A", "1": 7, "2": 5}]),
    ("Sales\nMade on 2027-01-04\nname,amount\n", []),
    ("Sales\nNorth\nname,note\nA,x\nB,y\nC\n",
     [{"name": "A", "note": "x"}, {"name": "B", "note": "y"}, {"name": "C", "note": None}]),
    ("q1,amount\n\nA,n/a\nB,5\n", [{"q1": "A", "amount": "n/a"}, {"q1": "B", "amount": 5}])])
def test_titles_that_leave_no_doubt(read, text, body):
    assert read(text).body == body

"""The spreadsheet blocks. openpyxl and Python's csv stand for other people's programs."""
import csv
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from flows import block, run_flow, set_body
from sheets import workbook

pytest_plugins = ["sheets"]

ROWS = [{"zip": "01067", "name": "Zoë, Inc.", "day": "2027-01-31", "total": 1234.5},
        {"zip": "10115", "name": None, "day": "2027-02-01", "total": -0.25}]
CLEAN = 'zip,name,day,total\n01067,"Zoë, Inc.",2027-01-31,1234.5\n10115,,2027-02-01,-0.25\n'
GERMAN = "zip;name;day;total\n01067;Zoë, Inc.;31.01.2027;1.234,50\n10115;;01.02.2027;-0,25\n"


def with_dates(first, second):
    return CLEAN.replace("2027-01-31", first).replace("2027-02-01", second)


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "bom-crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r").rstrip(),
    "german": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "sep": "sep=|\n" + GERMAN.replace(";", "|"),
    "empty-rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n") + " , ,,\n",
    "title": "Sales, March;;;\nExported:;2027-03-01\n\n" + GERMAN,
    "spaces": GERMAN.replace(";", " ; "),
    "trailing-delimiter": CLEAN.replace("\n", ",\n"),
    "excel-text": CLEAN.replace("01067", '="01067"'),
    "grouped": CLEAN.replace("1234.5", '"1,234.50"').replace("-0.25", "(0.25)"),
    "minus-last": GERMAN.replace("-0,25", "0,25-"),
    "us-dates": with_dates("1/31/2027", "2/1/2027"),
    "uk-dates": with_dates("31/01/27", "01/02/27"),
    "named-months": with_dates("31-Jan-27", '"Monday, February 1st, 2027"'),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_csv_as_people_save_it(read, name):
    result = read(SAME_AS_CLEAN[name])
    assert (result.body, result.err) == (ROWS, "")


@pytest.mark.parametrize("content, message, settings, values", [
    ("a;b\nx;1,234\n", 'line 2: "1,234" in the column "b" could be 1234 or 1.234; set decimal',
     {"decimal": ","}, [1.234]),
    ("a,b\n\nx,01/02/2027\n", 'line 3: "01/02/2027" in the column "b" could be 2027-02-01 or '
     "2027-01-02; set dateOrder", {"dateOrder": "mdy"}, ["2027-01-02"]),
    ("b\n10-11-12\n", "make the column text", {"types": {"b": "text"}}, ["10-11-12"]),
    ("b\nx\né\n".encode("cp1252"), "line 3 is not UTF-8 text; set encoding",
     {"encoding": "windows-1252"}, ["x", "é"]),
    ("b\né\n".encode("utf-16"), "set encoding", {"encoding": "UTF-16"}, ["é"]),
    ("b\n1,5\n2,5\n", 'line 2: "5" is in column 2, but the header in line 1 has 1 name',
     {"delimiter": ";"}, [1.5, 2.5]),
    ("1,2\n3,4\n", "line 1 has no names", {"columns": ["a", "b"]}, [2, 4]),
    ("x,y\na,b,c\n1,2,3\n", "set headerRow", {"headerRow": 2}, [2]),
    ("a,b\n,kg\nx,1\n", "line 2 has only text, above columns of numbers", {"firstRow": 3}, [1]),
    ("a,b\n,-\nx,1\n", "or to 2 if it is a record", {"firstRow": 2}, ["-", 1]),
    ("a,b\nShell,1\nTotal,5\n", 'line 3 says "Total", but does not add up', {"footerRows": 0},
     [1, 5]),
    ("a,b\nx,1\nSum:,5\n\nA note\n", "set footerRows to 2", {"footerRows": 2}, [1]),
])
def test_what_is_ambiguous_names_the_setting_that_decides(read, content, message, settings, values):
    assert message in read(content).failure
    assert [row["b"] for row in read(content, **settings).body] == values


@pytest.mark.parametrize("content", [
    CLEAN + "Total,,,1234.25\n",
    GERMAN + "\n;Summe:;;1.234,26\n\nAll amounts in euros\n",
    workbook(list(ROWS[0]), *(list(row.values()) for row in ROWS),
             ["Total (EUR)", None, None, 1234.25]),
], ids=["csv", "rounded, above a note", "xlsx"])
def test_a_row_of_totals_is_left_out(read, content):
    result = read(content)
    assert result.body == ROWS and "holds totals, so the table ends above it" in result.err
    assert len(read(content, footerRows=0).body) > 2


@pytest.mark.parametrize("content, warning, as_read, settings, meant", [
    (workbook(["b"], ["1,5"], ["20"]), 'row 2: "1,5" in the column "b" was saved as text',
     ["1,5", "20"], {"types": {"b": "number"}}, [1.5, 20]),
    (workbook(["b"], ["10115"]), "was saved as text", ["10115"], {"types": {"b": "text"}},
     ["10115"]),
    (workbook(["orderDate"], [46418], [46419.5]), "may be a date that has lost its format",
     [46418, 46419.5], {"types": {"orderDate": "date"}}, ["2027-01-31", "2027-02-01T12:00:00"]),
    (workbook(["b"], [date(2027, 2, 1)], [46418]), 'row 3: "46418" in the column "b" is read as a',
     ["2027-02-01", 46418], {"types": {"b": "date"}}, ["2027-02-01", "2027-01-31"]),
    ("Due date\n46418\n", "may be a date", [46418], {"types": {"Due date": "date"}},
     ["2027-01-31"]),
    ("b\n1\n2\nEnd of report\n", 'line 4: "End of report" in the column "b" is no number',
     ["1", "2", "End of report"], {"footerRows": 1}, [1, 2]),
    ("b\n31/01/2027\n01/31/2027\n", "not all spelled alike", ["31/01/2027", "01/31/2027"],
     {"types": {"b": "text"}}, ["31/01/2027", "01/31/2027"]),
    ("a,b\nx,1\ny,2\n,3\n", "line 4 is read as a record, but adds up", [1, 2, 3],
     {"footerRows": 1}, [1, 2]),
])
def test_what_is_doubtful_is_read_as_it_stands_with_a_warning(read, content, warning, as_read,
                                                              settings, meant):
    def last_column(result):
        return [[*row.values()][-1] for row in result.body]
    doubtful, settled = read(content), read(content, **settings)
    assert last_column(doubtful) == as_read and warning in doubtful.err
    assert (last_column(settled), settled.err) == (meant, "")


def test_records_that_only_look_odd_get_no_warning(read):
    result = read(workbook(["firm", "zip", "salary", "days"], ["Shell", "01067", 46418, 20000],
                           ["Total Wine", "10115", 50000, 30000]))
    assert (len(result.body), result.err) == (2, "")


def test_a_date_typed_as_a_number(read):
    book = workbook(["a"], [44956], [20270201])
    book.epoch = CALENDAR_MAC_1904
    assert read(book, types={"a": "date"}).body == [{"a": "2027-01-31"}, {"a": "2027-02-01"}]


def test_only_tabs_part_the_fields_of_tsv(read):
    assert read("a\nLee, Ann\nRoe, Bob\n", "a.tsv").body == [{"a": "Lee, Ann"}, {"a": "Roe, Bob"}]


def test_codes_and_mixed_columns_stay_text(read):
    row = {"phone": "+4930123", "id": "12345678901234567", "ip": "127.100.100.100", "lot": "12E3",
           "version": "1.2.3", "size": '5" pipe', "mixed": "7"}
    lines = [",".join(row), ",".join(row.values()), ",,,,,,7b"]
    assert read("\n".join(lines)).body[0] == row


def test_a_placeholder_does_not_make_its_column_text(read):
    assert read("a,b\n1,N/A\n#DIV/0!,31.01.2027\n").body == [{"a": 1, "b": "N/A"},
                                                             {"a": "#DIV/0!", "b": "2027-01-31"}]


def test_a_cover_sheet_is_not_taken_for_the_table(read):
    book = workbook(["Export"], ["of today"])
    data = book.create_sheet("Data")
    assert read(book).body == [{"Export": "of today"}]
    data.append(["a", "b"])
    data.append(["1,5", 2])
    assert 'has no table, but "Data" has; set sheet' in read(book).failure
    assert read(book, sheet="data", types={"a": "number", "b": "text"}).body == [
        {"a": 1.5, "b": "2"}]


def test_no_column_is_lost(read):
    assert read(",a,a\n1,2,TRUE\n4\n").body == [{"column1": 1, "a": 2, "a_2": True},
                                                {"column1": 4, "a": None, "a_2": None}]
    assert read("").body == read("a;b\n").body == []


@pytest.mark.parametrize("content, name, settings, message", [
    ('a,b\n1,"x\n2,y\n', "a.csv", {}, "line 2: a quote is opened and never closed"),
    ('a,b\n"x\ny",1\n"Big" Joe,2\n', "a.csv", {}, "line 4: text follows the closing quote"),
    ("a,b\n1,2\n1,n/a\n", "a.csv", {"types": {"b": "number"}}, 'line 3: "n/a"'),
    ("a,b\n1,2\n", "a.csv", {"types": {"c": "text"}}, "the columns are a and b"),
    ("a,b\n1,2\n", "a.xlsx", {}, "set format to csv"),
    ("a,b\n1,2\n", "a.dat", {}, "set format"),
    (b"\xd0\xcf\x11\xe0", "a.xlsx", {}, "old .xls workbook"),
    ("", "a.ods", {}, "not supported; use .xlsx or .csv"),
    ("", "a.xlsx", {}, "it is empty"),
    ("a\nx\0\n", "a.csv", {}, "line 2 holds a zero byte"),
    (b"PK\x03\x04cut", "a.xlsx", {}, "damaged or cut short"),
    (workbook(["a"], ["=1+1"]), "", {}, "row 2, column 1: the formula has no result"),
    (workbook(["a"], [2027]), "", {"types": {"a": "date"}}, 'row 2: "2027" in the column "a"'),
    (workbook(["a"]), "", {"sheet": "Data"}, 'no sheet "Data"; set sheet to "Sheet"'),
])
def test_bad_files(read, content, name, settings, message):
    assert message in read(content, name, **settings).failure


@pytest.mark.parametrize("variant", ["plain", "1904", "iso-dates"])
def test_xlsx_as_people_save_it(read, variant):
    book = workbook(["Sales"], [], [None, *ROWS[0]],
                    [None, 1067, "Zoë, Inc.", date(2027, 1, 31), 1234.5], [],
                    [None, "10115", " ", "01.02.2027", "-0.25"])
    book.active["B4"].number_format = "00000"
    book.active["D4"].number_format = "[$-407]d/\\ mmmm\\ yyyy;@"
    book.active["E4"].number_format = '#,##0.00\\ "days";[Red]-0.00'
    book.create_sheet("Notes", 0).sheet_state = "hidden"
    book.iso_dates = variant == "iso-dates"
    if variant == "1904":
        book.epoch = CALENDAR_MAC_1904
    assert read(book).body == ROWS


def test_xlsx_times(read):
    book = workbook(["at", "time", "old"],
                    [datetime(2027, 1, 31, 23, 59, 59), time(8, 30), date(1900, 2, 28)])
    assert read(book).body == [{"at": "2027-01-31T23:59:59", "time": "08:30:00",
                                "old": "1900-02-28"}]


def with_sheet(path, pieces):
    """Saves a workbook whose sheet is the given XML."""
    workbook().save(path.with_name("plain.xlsx"))
    with zipfile.ZipFile(path.with_name("plain.xlsx")) as plain, zipfile.ZipFile(
            path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as made:
        for name in plain.namelist():
            with made.open(name, "w") as part:
                for piece in pieces if name.endswith("sheet1.xml") else [plain.read(name)]:
                    part.write(piece)


def test_inline_rich_text_with_prefixes_and_no_references(read, tmp_path):
    with_sheet(tmp_path / "a.xlsx", [b"""<x:worksheet xmlns:x="urn:x"><x:sheetData>
        <x:row><x:c t="inlineStr"><x:is><x:t>a</x:t></x:is></x:c>
               <x:c t="str"><x:f>"b"</x:f><x:v>b</x:v></x:c></x:row>
        <x:row><x:c t="inlineStr"><x:is><x:r><x:t>one_x000A_</x:t></x:r><x:r><x:t>two</x:t></x:r>
               <x:rPh><x:t>guide</x:t></x:rPh></x:is></x:c><x:c t="e"><x:v>#N/A</x:v></x:c></x:row>
        </x:sheetData></x:worksheet>"""])
    assert read(None, "a.xlsx").body == [{"a": "one\ntwo", "b": "#N/A"}]


@pytest.mark.parametrize("pieces, message", [
    ([b" " * 2**20] * 513, "unzips to over 512 MiB"),
    ([b'<!DOCTYPE a [<!ENTITY b "c">]><a/>'], "DOCTYPE"),
    ([b"<a>" * 1000], "nested too deeply"),
    ([b"<a>", b'<row><c r="XFD1"><v>1</v></c></row>' * 700, b"</a>"], "over 10000000 cells"),
], ids=range(4))
def test_limits(read, tmp_path, pieces, message):
    with_sheet(tmp_path / "a.xlsx", pieces)
    assert message in read(None, "a.xlsx").failure


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.XLSX"])
def test_what_is_written_reads_back(read, write, name):
    texts = ["=1+1", "'=1", "-x", "@a", " padded ", 'say "hi"', "two\nlines", "a;b\tc", "_x0041_",
             "<r>&</r>", "\x01", "☃", "2027-01-31T08:00:00+01:00"]
    rows = [{"=text": text, "zip": "007", "n": index / 8 - 1, "ok": True, "day": "2027-01-31",
             "at": "2027-01-31T08:00:00.25Z", "none": None} for index, text in enumerate(texts)]
    write(rows, name).body
    assert read(None, name).body == rows


def test_one_column_keeps_its_rows(read, write, tmp_path):
    rows = [{"a": "x|y"}, {"a": "z|w"}]
    write([*rows, {"a": None}], "a.csv").body
    assert read(None).body == rows
    with open(tmp_path / "a.csv", newline="") as file:
        assert len(list(csv.DictReader(file))) == 3


def test_a_full_temporary_folder_leaves_no_broken_workbook(cronwright, tmp_path):
    step = block("spreadsheet-write", path='"a.xlsx"', rows='lists.range(20000).map(i, {"n": i})')
    small_files = ["env", "--ignore-signal=XFSZ", "prlimit", "--fsize=400000"]
    assert "TMPDIR" in run_flow(cronwright, step, prefix=small_files).failure
    assert not (tmp_path / "a.xlsx").exists()


def test_other_programs_see_text_dates_and_order(write, tmp_path):
    rows = [{"day": "2027-01-31", "zip": "007", "sum": "=SUM(A:A)", "n": -1, "skipped": 1,
             "id": 9007199254740993, "tags": ["a"]}]
    columns = ["sum", "zip", "day", "n", "id", "tags"]
    write(rows, "a.xlsx", columns=columns, sheet="Q1").body
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Q1"]
    assert list(sheet.values) == [tuple(columns), ("=SUM(A:A)", "007", datetime(2027, 1, 31), -1,
                                                   "9007199254740993", '["a"]')]
    assert sheet["A2"].data_type == "s"
    write(rows, "a.csv", columns=columns, delimiter=";", bom=True).body
    with open(tmp_path / "a.csv", newline="") as file:
        assert list(csv.reader(file, delimiter=";")) == [
            ["\ufeffsum", *columns[1:]],
            ["'=SUM(A:A)", "007", "2027-01-31", "-1", "9007199254740993", '["a"]']]


@pytest.mark.parametrize("rows, settings, message", [
    ({"a": 1}, {}, "rows must give a list of objects"),
    ([{"a": 1}, 2], {}, "item 1 is double"),
    ([{"a": 1}], {"columns": ["A"]}, "no row has any of the columns; they have a"),
    ([{"a": 1, "total": 2}], {"columns": ["a", "Total"]}, 'did you mean "total"'),
    ([{"a": "x" * 40000}], {}, 'row 2, column "a"'),
    ([{"a": 1}], {"sheet": "a/b"}, "a sheet's name"),
])
def test_bad_rows_leave_no_file(write, tmp_path, rows, settings, message):
    assert message in write(rows, "a.xlsx", **settings).failure
    assert not (tmp_path / "a.xlsx").exists()


@pytest.mark.parametrize("name", ['"a.csv"', '"a.xlsx"'])
def test_many_rows(cronwright, name):
    rows = 'lists.range(100000).map(i, {"n": i, "name": "row " + string(i)})'
    result = run_flow(cronwright, block("spreadsheet-write", path=name, rows=rows),
                      block("spreadsheet-read", path=name), set_body("[size(body), body[99999]]"))
    assert result.body == [100000, {"n": 99999, "name": "row 99999"}]


def test_a_dry_run_writes_nothing(cronwright, tmp_path):
    result = run_flow(cronwright, block("spreadsheet-write", path='"a.csv"', rows='[{"a": 1}]'),
                      arguments=["--dry-run"])
    assert 'write 1 row to "a.csv"' in result.out and not (tmp_path / "a.csv").exists()


def test_a_whole_number_in_brackets_is_negative_only_beside_other_numbers(cronwright):
    cronwright.write("total,note\n20.25,(1)\n(7),(2)\n", "a.csv")
    assert run_flow(cronwright, block("spreadsheet-read", path='"a.csv"')).body == [
        {"total": 20.25, "note": "(1)"}, {"total": -7, "note": "(2)"}]

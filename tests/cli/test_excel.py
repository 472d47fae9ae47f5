"""Workbooks as sources and targets. openpyxl writes the sources and reads the results."""

import csv
import datetime
import warnings
import zipfile

import openpyxl
from harness import Case, main
from openpyxl.worksheet.table import Table

HEADER = ("id", "name", "total", "day")
ROWS = [(1, "Ada", 10.5, datetime.date(2031, 4, 2)), (2, "Bo", 1.234, datetime.date(2031, 4, 3))]
LOADED = [(1, "Ada", 10.5, "2031-04-02"), (2, "Bo", 1.234, "2031-04-03")]


def plain(value):
    """A cell of openpyxl's, as SQLite holds it."""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return float(f"{value:.15g}") if isinstance(value, float) else value


class Excel(Case):
    def save(self, rows, name="in/book.xlsx", left=0, prepare=None):
        book = openpyxl.Workbook()
        book.active.title = "data"
        for row in rows:
            book.active.append([None] * left + list(row))
        if prepare:
            prepare(book)
        (self.folder / name).parent.mkdir(exist_ok=True)
        book.save(self.folder / name)

    def rewrite(self, part, change, name="in/book.xlsx"):
        with zipfile.ZipFile(self.folder / name) as archive:
            parts = {each: archive.read(each) for each in archive.namelist()}
        parts[part] = change(parts[part])
        with zipfile.ZipFile(self.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for each, content in parts.items():
                archive.writestr(each, content)

    def copy(self, source="book_data"):
        if not (self.folder / "w.millrace").exists():
            self.init(files="file:in")
        self.map("t", f'SELECT * FROM files."{source}"')
        self.load("t")
        return self.query("dw.db", "SELECT * FROM t")

    def test_public_workbooks(self):
        warnings.simplefilter("ignore")  # openpyxl tells of each feature that it lacks.
        folder = self.public_data("xlsx")
        self.init(files=f"file:{folder}")
        # The rows above the first one of the table, and the last row.
        spans = {"deaths": (5, 15), "geometry": (3, None), "datasets": (1, None), "iris-google-doc": (1, None),
                 "inlineStr": (1, None), "inlineStr2": (1, None), "richtext-coloured": (1, None),
                 "utf8-sheet-names": (1, None), "skipping": (3, None)}  # fmt: skip
        for name, (above, last) in spans.items():
            for sheet in openpyxl.load_workbook(folder / f"{name}.xlsx", data_only=True):
                rows = sheet.iter_rows(above + 1, last, sheet.min_column, values_only=True)
                expected = [tuple(map(plain, row)) for row in rows if any(v is not None for v in row)]
                if not expected:
                    continue
                with self.subTest(f"{name} {sheet.title}"):
                    self.map("t", f'SELECT * FROM files."{name}_{sheet.title}"')
                    found = [tuple(row.values()) for row in self.json("preview", "t", "--limit", "2000")]
                    self.assertEqual(len(found), len(expected))
                    for got, wanted in zip(found, expected):
                        got = [float(v) if isinstance(w, float) else v for v, w in zip(got, wanted)]
                        self.assertEqual([v or None for v in got], [w or None for w in wanted[: len(got)]])

    def test_the_same_rows_however_the_sheet_is_laid_out(self):
        table = [HEADER, *ROWS]
        layouts = {
            "clean": (table, 0),
            "title": ([("Orders",), (), *table], 0),
            "title, no gap": ([("Orders",), ("Made on", "Monday"), *table], 0),
            "wide title": ([("a", "b", "c"), *table], 0),
            "indented": ([(), (), *table], 2),
            "gaps": ([HEADER, (), ROWS[0], (" ",), ROWS[1], ()], 0),
            "notes": ([*table, (), ("Source: the shop",), ("Totals are net",)], 0),
            "upper case": ([[name.upper() for name in HEADER], *ROWS], 0),
        }
        self.save(table)
        self.assertEqual(self.copy(), LOADED)
        for name, (rows, left) in layouts.items():
            with self.subTest(name):
                self.save(rows, left=left)
                self.assertEqual(self.load("t"), (0, 0, 0))
                self.save(rows, f"in/{len(name)}{left}.xlsx", left)
                self.millrace("reverse", "files", f"{len(name)}{left}.xlsx")
                self.map("p", f'SELECT * FROM files."{len(name)}{left}_data"')
                self.assertEqual([list(row.values())[1] for row in self.json("preview", "p")], ["Ada", "Bo"])

    def test_a_header_of_values_is_told_of(self):
        self.save([(datetime.date(2031, 1, 2), 7)])
        self.init()
        self.millrace("connect", "files", "file:in")
        self.assertIn("looks like a row of values", self.millrace("reverse", "files").stderr)
        self.millrace("set", "files.book_data", "header", "false")
        self.millrace("reverse", "files")
        self.assertEqual(self.copy(), [("2031-01-02", 7)])

    def test_rows_that_may_be_data_are_never_taken_for_notes(self):
        table = [("name", "n", "m"), ("a", 1, 1), ("lacks values",)]
        self.save(table)
        self.assertEqual(len(self.copy()), 2)
        for below in [(), ("b",)], [(None, "Source:")], [(), ("b",), (None, "Source:")]:
            self.save(table + below)
            self.fails("run", "t", saying="may be notes, or data")
        self.save([*table, (), ("b",)])
        self.assertIn("book_data notes 1", self.millrace("reverse", "files").stderr)
        for notes, count in ("0", 3), ("1", 2):
            self.millrace("set", "files.book_data", "notes", notes)
            self.assertEqual(len(self.copy()), count)
        self.save([*table, ("c", 3, 3)])
        self.assertEqual(len(self.copy()), 3)

    def test_a_table_of_the_author_and_its_totals(self):
        def mark(book):
            book.active.add_table(Table(displayName="orders", ref="A2:D5", totalsRowCount=1))

        self.save([(2031, "was", "a", "year"), HEADER, *ROWS, (3, "Total", 11.734)], prepare=mark)
        self.assertEqual(self.copy(), LOADED)

    def test_both_date_systems(self):
        def as_dates(book):
            for cell in book.active["A"][1:]:
                cell.number_format = '[$-409]d" of "mmm\\ yyyy'

        self.save([("day",), (59,), (61,)], prepare=as_dates)
        self.assertEqual(self.copy(), [("1900-02-28",), ("1900-03-01",)])
        self.rewrite("xl/workbook.xml", lambda xml: xml.replace(b"<workbookPr", b'<workbookPr date1904="1"', 1))
        self.assertEqual(self.copy()[1], ("1904-03-02",))
        self.save([("day",), (59,), (60,)], prepare=as_dates)
        self.fails("run", "t", saying="line 3: in column “day”, '1900-02-29'")

    def test_cells_as_strict_workbooks_spell_them(self):
        def respell(xml):
            xml = xml.replace(b"02</v>", b"02T00:00:00.000Z</v>").replace(b"<v>0</v>", b"<v>FALSE</v>")
            return xml.replace(b"08:05:00<", b"08:04:59.99999999999<")

        day, time = datetime.date(2031, 4, 2), datetime.time(8, 5)
        rows = [("day", "time", "at", "paid"), (day, time, datetime.datetime.combine(day, time), False)]
        self.save(rows, prepare=lambda book: setattr(book, "iso_dates", True))
        self.rewrite("xl/worksheets/sheet1.xml", respell)
        self.assertEqual(self.copy(), [("2031-04-02", "08:05:00", "2031-04-02 08:05:00", 0)])

    def test_a_total_that_is_indented_and_has_a_remark_below(self):
        self.save([("id", "s", "n"), (1, "x", 1), (None, "Total", 1), (None, "net")])
        self.init(files="file:in")
        self.fails("query", "SELECT sum(n) FROM files.book_data", saying="looks like a total")

    def test_the_rejects_of_an_unchanged_workbook_stay(self):
        self.save([("n",), (1,)], "in/a.xlsx")
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "*.xlsx", "--as", "w", "--bad-rows", "reject")
        self.map("t", "SELECT * FROM files.w")
        self.save([("n",), (1,), ("x",), (2,)], "in/a.xlsx")
        for name in "bc":
            self.save([("n",), (3,)], f"in/{name}.xlsx")
            self.load("t", "--strategy", "mini")
            self.assertEqual([(r["file"], r["line"]) for r in self.json("rejects", "t")], [("a.xlsx", 3)])

    def test_a_number_is_no_matter_of_country(self):
        self.save([("n",), (1.234,), ("2,5",)])
        self.assertEqual(self.copy(), [(1.234,), (2.5,)])

    def test_many_shared_texts(self):
        texts = [f"{n:07}{'x' * 3000}_x0041_" for n in range(2000)]
        self.save([("s",), *[(text.replace("_x0", "_x005F_x0"),) for text in texts + texts[::-1]]])
        self.assertEqual([row[0] for row in self.copy()], texts + texts[::-1])

    def test_bad_workbooks_leave_the_target(self):
        sheet = "xl/worksheets/sheet1.xml"
        faults = {
            "saved without its result": lambda: self.save([HEADER, (1, "Ada", "=1+1")]),
            "no sheet “data”": lambda: self.save([HEADER], prepare=lambda b: setattr(b.active, "title", "x")),
            "cannot be read as a workbook": lambda: self.write("in/book.xlsx", b"\xd0\xcf\x11\xe0" * 200),
            "is damaged": lambda: self.rewrite(sheet, lambda xml: xml[:-40]),
            "it is not XML": lambda: self.rewrite(
                sheet,
                lambda xml: b'<?xml version="1.0" encoding="windows-1252"?>'
                + xml.replace(b'<row r="3"', b" " * 40000 + b'<!--\x81--><row r="3"'),
            ),
            "DOCTYPE": lambda: self.rewrite(sheet, lambda xml: b'<!DOCTYPE a [<!ENTITY e "e">]>' + xml),
            "times its size": lambda: self.rewrite(sheet, lambda xml: xml + b" " * (40 << 20)),
            "nests more than": lambda: self.rewrite(sheet, lambda xml: b"<a>" * 99 + xml + b"</a>" * 99),
        }
        self.save([HEADER, *ROWS])
        self.copy()
        for message, spoil in faults.items():
            with self.subTest(message):
                self.save([HEADER, *ROWS])
                spoil()
                self.fails("run", "t", saying=message)
                self.assertEqual(self.query("dw.db", "SELECT * FROM t"), LOADED)

    def export(self, name):
        self.init_shop(
            "CREATE TABLE t (s TEXT, n INTEGER, f REAL, d DECIMAL(10,2), day DATE, at TIMESTAMP, b BOOLEAN);"
            "INSERT INTO t VALUES ('=1+1', -5, 0.1 + 0.2, 10.5, '2031-04-02', '2031-04-02 08:00:01', 1),"
            " ('''@x' || char(13) || '_x0041_<', 9007199254740993, 1e300, NULL, '1850-01-01',"
            "  '2031-04-02 08:00:00.000001', 0), ('', 0, 0, 0, NULL, NULL, NULL);"
            "INSERT INTO t DEFAULT VALUES"
        )
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "m", "--into", f"out.{name}", "--sql", "SELECT * FROM shop.t")

    def test_a_workbook_as_target(self):
        self.export("report.xlsx")
        self.assertEqual(self.load("m"), (4, 0, 0))
        sheet = openpyxl.load_workbook(self.folder / "out/report.xlsx").active
        day = datetime.datetime(2031, 4, 2)
        first = ("=1+1", -5, 0.1 + 0.2, 10.5, day, day.replace(hour=8, second=1), True)
        self.assertEqual(tuple(cell.value for cell in sheet[2]), first)
        self.assertEqual((sheet["A2"].data_type, sheet["B3"].value), ("s", "9007199254740993"))
        self.assertEqual(self.load("m"), (0, 0, 0))
        self.millrace("verify", "m")
        button = b'<controls><control><anchor><from><x:row xmlns:x="x">1</x:row></from></anchor></control></controls>'
        self.rewrite("xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</sheetData>", b"</sheetData>" + button), "out/report.xlsx")
        self.millrace("verify", "m")

    def test_the_same_bytes_in_any_time_zone(self):
        self.export("report.xlsx")
        self.load("m", env={"TZ": "UTC"})
        first = (self.folder / "out/report.xlsx").read_bytes()
        (self.folder / "out/report.xlsx").unlink()
        self.load("m", env={"TZ": "JST-9"})
        self.assertEqual((self.folder / "out/report.xlsx").read_bytes(), first)

    def test_other_sheets_are_never_lost(self):
        self.export("report.xlsx")
        self.save([("s",), ("x",)], "out/report.xlsx", prepare=lambda book: book.create_sheet("mine"))
        before = self.read_tree("out")["report.xlsx"]
        self.fails("run", "m", "--adopt", saying="has other sheets")
        self.assertEqual(self.read_tree("out")["report.xlsx"], before)

    def test_csv_for_a_spreadsheet(self):
        self.export("report.csv")
        self.millrace("set", "out.report.csv", "spreadsheet", "true")
        self.load("m")
        with open(self.folder / "out/report.csv", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
        self.assertEqual([rows[1][:2], rows[2][0][:4]], [["'=1+1", "-5"], "''@x"])
        self.assertEqual(self.load("m"), (0, 0, 0))


if __name__ == "__main__":
    main()

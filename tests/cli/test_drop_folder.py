"""Drop folders: each file once, only when complete, and its rows stay when it goes."""

import gzip
import json
import os
import signal

import openpyxl
from harness import Case, main


class DropFolder(Case):
    def setUp(self):
        super().setUp()
        self.write("in/a.csv", "id,qty\n1,10\n2,20\n")
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "*.csv*", "--as", "orders")
        self.millrace("set", "files.orders", "drop-folder", "true")
        self.map("t", "SELECT id, qty FROM files.orders")
        self.millrace("set", "t", "strategy", "micro")

    def rows(self):
        return self.query("dw.db", "SELECT * FROM t ORDER BY 1, 2")

    def test_each_file_loads_once_and_can_be_taken_away(self):
        self.assertEqual(len(self.json("preview", "t")), 2)
        self.assertEqual(self.load("t"), (2, 0, 0))
        os.utime(self.folder / "in/a.csv", (0, 0))
        self.assertEqual(self.load("t"), (0, 0, 0))
        (self.folder / "in/a.csv").unlink()
        self.assertEqual(self.load("t"), (0, 0, 0))
        self.millrace("set", "files.orders", "same-name", "add")
        self.write("in/a.csv", "id,qty\n3,30\n")
        self.write("in/b.csv.gz", gzip.compress(b"id,qty\n3,30\n"))
        self.assertEqual(self.json("journals", "files")[0]["waiting"], 2)
        self.assertEqual(self.load("t"), (2, 0, 0))
        self.assertEqual(self.load("t", "--full"), (0, 0, 0))
        self.assertEqual(self.rows(), [(1, 10), (2, 20), (3, 30), (3, 30)])
        (self.folder / "in").rename(self.folder / "gone")
        self.fails("run", "t", saying="does not exist")

    def test_a_query_says_what_the_journal_lacks(self):
        sql = "SELECT sum(qty) AS qty FROM files.orders"
        self.fails("query", sql, saying="has none yet")
        self.millrace("run", "t")
        self.assertEqual(self.millrace("query", sql).stderr, "")
        self.write("in/b.csv", "id,qty\n3,5\n")
        result = self.millrace("query", sql, "--format", "csv")
        self.assertEqual(result.stdout, "qty\n30\n")
        self.assertIn("until a load takes them: 1", result.stderr)
        self.millrace("set", "files.orders", "retention", "1ms")
        self.millrace("run", "t")
        self.assertIn("have expired", self.millrace("query", sql).stderr)

    def test_a_file_that_is_being_written_waits(self):
        self.millrace("set", "files.orders", "archive", "done")
        self.millrace("set", "files.orders", "same-name", "add")
        self.millrace("run", "t")
        runner = self.start("run", "t", "--strategy", "realtime")
        with open(self.folder / "in/a.csv", "w") as file:
            print("id,qty\n3,3", end="", file=file, flush=True)
            self.write("in/b.csv", "id,qty\n4,40\n")
            self.wait_until(lambda: len(self.rows()) > 2)
            self.assertEqual(self.rows()[2:], [(4, 40)])
            print("0", file=file)
        self.wait_until(lambda: len(self.rows()) > 3)
        runner.send_signal(signal.SIGTERM)
        self.assertEqual(runner.wait(), 0)
        self.assertEqual(self.rows()[2:], [(3, 30), (4, 40)])
        self.assertEqual(sorted(self.read_tree("in")), ["done/2-a.csv", "done/a.csv", "done/b.csv"])

    def append(self, name, text):
        with open(self.folder / "in" / name, "a", newline="") as file:
            file.write(text)

    def test_a_file_that_grows_gives_its_new_rows(self):
        self.write("in/a.csv", "Orders\r\n\r\nqty;id")
        many = "".join(f"1;{n}\r\n" for n in range(10**9, 10**9 + 90_000))
        for text, count in ("", 0), ("\r\n10;1", 1), ("\r\n", 0), ("20;2\r\n", 1), (many, 90_000), ("3;3", 1):
            self.append("a.csv", text)
            self.assertEqual(self.load("t"), (count, 0, 0))
        self.assertEqual(self.rows()[:3], [(1, 10), (2, 20), (3, 3)])
        self.append("a.csv", "0\r\n")
        self.fails("run", "t", saying="cannot be told from those")

    def test_documents_that_grow_or_come_again_whole(self):
        for kind, pieces in dict(jsonl=('{"id":1}\n', '{"id":2}\n'), json=('[{"id":1},', '{"id":2}]')).items():
            self.write(f"in/a.{kind}", "".join(pieces))
            self.millrace("reverse", "files", f"*.{kind}", "--as", kind)
            self.millrace("set", f"files.{kind}", "drop-folder", "true")
            self.map(kind, f"SELECT id FROM files.{kind}")
            self.write(f"in/a.{kind}", "")
            for piece in pieces:
                self.append(f"a.{kind}", piece)
                self.millrace("run", kind)
            self.assertEqual(self.query("dw.db", f"SELECT id FROM {kind}"), [(1,), (2,)])

    def test_bad_records_of_a_dropped_document(self):
        self.write("in/a.jsonl", '{"id":1}\n')
        self.millrace("reverse", "files", "*.jsonl", "--as", "j", "--bad-rows", "reject")
        self.millrace("set", "files.j", "drop-folder", "true")
        self.map("j", "SELECT id FROM files.j")
        self.write("in/b.jsonl", '{"id":\n{"id":"x"}\n{"id":2}\n')
        self.assertEqual(self.load("j"), (2, 0, 0))
        self.assertEqual(len(self.json("rejects", "j")), 2)

    def test_under_a_key_the_last_contents_win(self):
        self.millrace("set", "files.orders", "key", "id")
        for qty in 1, 12, 5, 1:
            self.write("in/a.csv", f"id,qty\n1,{qty}")
            self.load("t")
            self.assertEqual(self.rows(), [(1, qty)])

    def test_a_file_that_is_rewritten_doubles_no_row(self):
        self.load("t")
        for text in "id,qty\r\n1,10\r\n2,20\r\n", "id,qty\n1,10\n2,21\n", "id,qty\n2,2\n":
            self.write("in/a.csv", text)
            self.fails("run", "t", saying="stored before with other contents")
            self.assertEqual(self.rows(), [(1, 10), (2, 20)])
        self.millrace("set", "files.orders", "key", "id")
        self.load("t")
        self.assertEqual(self.rows(), [(1, 10), (2, 2)])

    def test_a_new_field_does_not_disown_earlier_files(self):
        self.write("in/a.jsonl", '{"id":1}\n{"id":2}\n')
        self.millrace("reverse", "files", "*.jsonl", "--as", "j")
        self.millrace("set", "files.j", "drop-folder", "true")
        self.map("j", "SELECT id FROM files.j")
        self.load("j")
        (self.folder / "in/a.jsonl").unlink()
        self.write("in/b.jsonl", '{"id":3,"new":1}\n')
        self.assertIn("new column", self.millrace("reverse", "files", "*.jsonl", "--as", "j").stdout)
        self.write("in/c.jsonl", '{"no":4,"new":1}\n')
        self.assertEqual(self.load("j", "--full"), (1, 0, 0))
        (reject,) = self.json("rejects", "j")
        self.assertIn("no “id” anywhere", reject["reason"])

    def test_quiet_time(self):
        self.millrace("run", "t")
        self.millrace("set", "files.orders", "quiet", "1h")
        self.write("in/b.csv", "id,qty\n4,40\n")
        self.assertIn("left for later", self.millrace("run", "t").stderr)
        self.assertEqual(self.rows(), [(1, 10), (2, 20)])

    def test_a_bad_file_is_rejected_whole(self):
        many = "id,qty\n" + "".join(f"{n},1\n" for n in range(3, 200_000))
        self.write("in/b.csv", many + "x,1\n")
        self.write("in/c.csv", "id,qty\n3,30\n")
        self.assertEqual(self.load("t"), (3, 0, 0))
        (reject,) = self.json("rejects", "t")
        self.assertIn("line 199999", reject["reason"])
        self.millrace("set", "files.orders", "bad-rows", "reject")
        self.assertEqual(self.load("t", "--full"), (199_997, 0, 0))

    def test_later_files_replace_rows_by_key_and_expiry_reloads_nothing(self):
        self.millrace("set", "files.orders", "key", "id")
        self.millrace("set", "files.orders", "retention", "1ms")
        self.millrace("run", "t")
        self.write("in/b.csv", "id,qty\n2,21\n2,22\n")
        self.assertEqual(self.load("t"), (0, 1, 0))
        self.assertEqual(self.load("t"), (0, 0, 0))
        self.fails("run", "t", "--full", saying="The events 1 to 2")
        self.assertEqual(self.rows(), [(1, 10), (2, 22)])

    def test_documents_of_one_name_keep_their_children_apart(self):
        self.write("in/o.json", json.dumps(dict(no=1, lines=[dict(sku="a"), dict(sku="b")])))
        self.millrace("reverse", "files", "*.json", "--as", "o")
        self.millrace("set", "files.o", "drop-folder", "true")
        self.millrace("set", "files.o", "same-name", "add")
        self.map("l", "SELECT no, sku FROM files.o JOIN files.o_lines USING (o_id)")
        self.millrace("run", "l")
        self.write("in/o.json", json.dumps(dict(no=2, lines=[dict(sku="c")])))
        self.millrace("run", "l")
        self.assertEqual(self.query("dw.db", "SELECT * FROM l ORDER BY 2"), [(1, "a"), (1, "b"), (2, "c")])

    def test_cut_off_documents_are_rejected(self):
        for kind, text in dict(xml="<o><r><id>1</id></r><r><id>2</id></r></o>", json='[{"id":1},{"id":2}]').items():
            self.write(f"in/a.{kind}", text)
            self.millrace("reverse", "files", f"*.{kind}", "--as", kind)
            self.millrace("set", f"files.{kind}", "drop-folder", "true")
            self.map("m", f"SELECT id FROM files.{kind}")
            self.write(f"in/b.{kind}", text[:-1])
            self.millrace("run", "m")
            self.assertEqual(self.query("dw.db", "SELECT count(*) FROM m"), [(2,)])
            self.assertIn(f"b.{kind}”, line 1", str(self.json("rejects", "m")))
            self.write(f"in/c.{kind}", text)
            self.assertEqual(self.load("m"), (2, 0, 0))

    def test_the_sheets_of_dropped_workbooks(self):
        def drop(name, n):
            book = openpyxl.Workbook()
            for sheet, value in ((book.active, n), (book.create_sheet("costs"), -n)):
                sheet.append(["n"])
                sheet.append([value])
            book.save(self.folder / "in" / name)

        drop("a.xlsx", 1)
        for _ in range(2):
            self.millrace("reverse", "files", "*.xlsx", "--as", "w")
        for sheet in ("Sheet", "costs"):
            self.millrace("set", f"files.w_{sheet}", "drop-folder", "true")
            self.millrace("set", f"files.w_{sheet}", "archive", "done")
        self.map("both", "SELECT n FROM files.w_Sheet UNION ALL SELECT n FROM files.w_costs")
        self.write("in/b.xlsx", (self.folder / "in/a.xlsx").read_bytes()[:-100])
        self.assertEqual(self.load("both", "--strategy", "micro"), (2, 0, 0))
        drop("c.xlsx", 2)
        self.assertEqual(self.load("both", "--strategy", "micro"), (2, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT n FROM both ORDER BY 1"), [(-2,), (-1,), (1,), (2,)])
        self.assertIn("b.xlsx", self.json("rejects", "both")[0]["reason"])


if __name__ == "__main__":
    main()

"""Next month's file gives the rows of a clean one, or a message that names the cause."""

import json

import openpyxl
from harness import Case, main


def as_xml(name, value):
    if isinstance(value, list):
        return "".join(as_xml(name, item) for item in value)
    if not isinstance(value, dict):
        return f"<{name}>{value}</{name}>"
    attributes = "".join(f' {key[1:]}="{item}"' for key, item in value.items() if key[0] == "@")
    return f"<{name}{attributes}>{''.join(as_xml(*item) for item in value.items() if item[0][0] != '@')}</{name}>"


def orders(count, without=(), **renamed):
    def order(n):
        values = {"@no": n, "qty": n, "to": dict(city="Oslo", zip=n), "tag": ["a", "b"]}
        values |= dict(note="x") if n % 2 else {}
        return {renamed.get(key.lstrip("@"), key): value for key, value in values.items() if key not in without}

    return [order(n) for n in range(1, count + 1)]


class Documents(Case):
    def check(self, kind, spell):
        def put(records):
            self.write(f"in/o.{kind}", spell(records))

        put(orders(4))
        self.init(files="file:in")
        self.map("t", "SELECT * FROM files.o")
        self.map("tags", "SELECT * FROM files.o_tag")
        self.load("t")
        loaded = self.query("dw.db", "SELECT * FROM t")
        for records, saying in (
            (orders(1, qty="amount"), "no “qty” anywhere, but a new “amount”"),
            (orders(1, no="@number"), "number”"),
            (orders(1, to="ship"), "no “to” anywhere, but a new “ship”"),
            (orders(2, note="remark"), "no “note” anywhere, but a new “remark”"),
            (orders(1, ["qty"]), "no “qty” anywhere."),
            (orders(1, qty="zip"), "no “qty” anywhere."),
            (orders(50, ["note"]), "no “note” anywhere."),
        ):
            put(records)
            self.fails("run", "t", saying=saying)
        self.assertEqual(self.query("dw.db", "SELECT * FROM t"), loaded)
        put(orders(1, tag="label"))
        self.fails("run", "tags", saying="no “tag” anywhere, but a new “label”")
        for records in orders(1, ["note"]), orders(9, ["note"]), [dict(order, new=1) for order in orders(3)]:
            put(records)
            self.millrace("run", "--all")
            self.assertEqual(self.query("dw.db", "SELECT count(*) FROM t"), [(len(records),)])
        put(orders(3, ["qty"]))
        self.millrace("set", "files.o.qty", "required", "false")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT qty FROM t"), [(None,)] * 3)

    def test_xml(self):
        self.check("xml", lambda records: as_xml("orders", dict(order=records)))

    def test_json(self):
        self.check("json", json.dumps)
        self.write("in/o.json", json.dumps([dict(order, to=None, tag=[]) for order in orders(3)]))
        self.millrace("run", "--all")


class Reports(Case):
    HEAD, EAST, WEST = ["region", "shop", "n"], ["East", "Total Recall", 1], ["West", "b", 2]

    def put(self, *rows):
        self.write("in/a.csv", "".join(",".join(str(cell or "") for cell in row) + "\n" for row in rows))
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(self.folder / "in/b.xlsx")

    def setUp(self):
        super().setUp()
        self.put(self.HEAD, self.EAST, self.WEST)
        self.init(files="file:in")

    def check(self, saying=None):
        for name in "files.a", "files.b_Sheet":
            sql = f"SELECT region, shop, n FROM {name}"
            if saying:
                self.fails("query", sql, saying=saying)
            else:
                self.assertEqual([list(row.values()) for row in self.json("query", sql)], [self.EAST, self.WEST])

    def test_repeated_headers(self):
        for again in self.HEAD, ["\ufeffRegion", " shop", "N"]:
            self.put(self.HEAD, self.EAST, again, self.WEST)
            self.millrace("reverse", "files")
            self.check()
        self.put(self.HEAD, self.EAST, ["shop", "region", "n"], self.WEST)
        self.check("line 3: the row looks like another header")
        self.put(self.HEAD, self.EAST, ["Page 2", None, None], self.HEAD, self.WEST)
        self.check("the title or the foot of a page")

    def test_one_column(self):
        self.write("in/c.csv", "word\na\nword\nb\n")
        self.assertIn("repeated-headers", self.millrace("reverse", "files").stderr)
        self.fails("query", "SELECT * FROM files.c", saying="line 3")
        for choice, count in ("skip", 2), ("keep", 3):
            self.millrace("set", "files.c", "repeated-headers", choice)
            self.assertEqual(len(self.json("query", "SELECT * FROM files.c")), count)

    def test_subtotals(self):
        labels = ("Total", None), ("East Total", None), ("Total for East:", None), ("East", "Subtotal")
        for label in labels:
            self.put(self.HEAD, self.EAST, [*label, 1], self.WEST)
            self.check("line 3: the row looks like a total")
        self.put(self.HEAD, self.EAST, *([*label, 1] for label in labels), self.WEST, ["Grand total", None, 3])
        for name in "files.a", "files.b_Sheet":
            self.millrace("set", name, "total-rows", "skip")
        self.check()


if __name__ == "__main__":
    main()

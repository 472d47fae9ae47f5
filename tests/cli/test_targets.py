"""Who owns a target, what users may add to it, and how it follows its mapping."""

from harness import Case, main

ORDERS = "SELECT id, customer, total FROM shop.orders"
ROWS = [(1, "Ada", 10.5), (2, "Bo", 20.25), (3, "Ada", 0.1)]


class TargetCase(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()

    def rows(self, columns="*", table="o"):
        return self.query("dw.db", f"SELECT {columns} FROM {table} ORDER BY 1, 2")


class Adopting(TargetCase):
    def test_another_table_under_an_owned_name_is_not_overwritten(self):
        self.execute("new.db", "CREATE TABLE src (code TEXT PRIMARY KEY); INSERT INTO src VALUES ('a')")
        self.millrace("connect", "new", "sqlite:new.db")
        self.millrace("reverse", "new")
        self.map("codes", "SELECT code FROM new.src")
        self.load("codes")
        self.execute("dw.db", "DROP TABLE codes; CREATE TABLE codes (code TEXT); INSERT INTO codes VALUES ('mine')")
        self.fails("run", "codes", saying="--adopt")
        self.assertEqual(self.query("dw.db", "SELECT * FROM codes"), [("mine",)])

        self.execute("dw.db", "ALTER TABLE codes RENAME TO mine")
        self.assertEqual(self.load("codes"), (1, 0, 0))
        self.execute("dw.db", "ALTER TABLE codes RENAME TO archive")
        self.assertEqual(self.load("codes"), (1, 0, 0))
        unique = "SELECT count(*) FROM pragma_index_list('codes') WHERE \"unique\""
        self.assertEqual(self.query("dw.db", unique), [(1,)])

        self.millrace("map", "own", "--into", "dw.mr_owner", "--sql", "SELECT code FROM new.src")
        self.fails("run", "own", "--adopt", saying="starts with mr_")

    def test_tables_of_many_shapes(self):
        columns = "id INTEGER PRIMARY KEY, customer TEXT, total REAL"
        shapes = [
            f"({columns})",
            f"({columns}) WITHOUT ROWID",
            f"({columns}) STRICT",
            f"({columns}, added TEXT NOT NULL DEFAULT 'x', twice AS (id * 2))",
            "(TOTAL NUMERIC(12,3), Customer VARCHAR(9) COLLATE NOCASE, ID BIGINT UNIQUE)",
            "(own INTEGER PRIMARY KEY AUTOINCREMENT, id INT, customer TEXT, total DECIMAL(9,2))",
            "(id, customer, total)",
            "(id TEXT, customer TEXT, total TEXT)",
            "(id INT, customer TEXT, total REAL, PRIMARY KEY (customer, id)) WITHOUT ROWID",
            "(id INT, customer TEXT, total REAL, rowid TEXT)",
        ]
        for index, shape in enumerate(shapes):
            with self.subTest(shape):
                name = f"t{index}"
                self.execute(
                    "dw.db",
                    f"""CREATE TABLE {name} {shape}; INSERT INTO {name} (id, customer, total)
                    VALUES (1, 'ADA', 10.5), (9, 'Gone', 1)""",
                )
                self.map(name, ORDERS)
                self.fails("run", name, saying="--adopt")
                self.assertEqual(self.load(name, "--adopt"), (2, 1, 1))
                self.assertEqual(self.load(name), (0, 0, 0))
                self.assertEqual(self.rows("id + 0, customer, total + 0", name), ROWS)
                self.millrace("verify", name)

    def test_repeated_keys_are_cleaned(self):
        self.execute(
            "dw.db",
            """CREATE TABLE o (id INT, customer TEXT, total REAL);
            INSERT INTO o VALUES (1, 'Ada', 10.5), (1, 'Ada', 10.5), (1, 'x', 1), (NULL, 'y', 1)""",
        )
        self.map("o", ORDERS)
        self.assertEqual(self.load("o", "--adopt"), (2, 0, 3))
        self.assertEqual(self.rows(), ROWS)

    def test_keys_in_another_spelling(self):
        self.execute(
            "dw.db",
            """CREATE TABLE o (at TIMESTAMP PRIMARY KEY, id INT, note TEXT);
            INSERT INTO o VALUES ('2031-01-01T01:00:00', 1, 'mine')""",
        )
        sql = "SELECT timestamp '2031-01-01' + id * interval '1 hour' AS at, id FROM shop.orders"
        self.map("o", sql, "--key", "at")
        self.assertEqual(self.load("o", "--adopt"), (2, 0, 0))
        self.assertEqual(self.rows("id, note"), [(1, "mine"), (2, None), (3, None)])

    def test_keys_that_the_table_cannot_tell_apart(self):
        self.execute("dw.db", "CREATE TABLE o (k TEXT PRIMARY KEY COLLATE NOCASE, id INT)")
        self.execute("shop.db", "UPDATE orders SET customer = 'ADA' WHERE id = 3")
        self.map("o", "SELECT customer AS k, id FROM shop.orders", "--key", "k")
        self.fails("run", "o", "--adopt", saying="ADA")
        self.assertEqual(self.rows(), [])

    def test_values_are_never_cut_or_rounded(self):
        self.map("o", ORDERS)
        for columns, value in (("TEXT, total DECIMAL(9,1)", "20.25"), ("TEXT, total INT", "10.5")):
            self.execute("dw.db", f"DROP TABLE IF EXISTS o; CREATE TABLE o (id INT, customer {columns})")
            self.fails("run", "o", "--adopt", saying=value)
            self.assertEqual(self.rows(), [])

    def test_dropped_table_is_made_again(self):
        self.map("o", ORDERS)
        self.load("o")
        self.execute("dw.db", "DROP TABLE o")
        self.assertEqual(self.load("o"), (3, 0, 0))

    def test_view_is_refused(self):
        self.execute("dw.db", "CREATE VIEW o AS SELECT 1 AS id")
        self.map("o", ORDERS)
        self.fails("run", "o", "--adopt", saying="is a view")


class Sharing(TargetCase):
    def share(self, name, customer, scope=None):
        sql = f"SELECT row_number() OVER (ORDER BY id) AS n, customer FROM shop.orders WHERE {customer}"
        self.millrace("map", name, "--into", "dw.o", "--sql", sql, "--key", "n")
        self.millrace("set", name, "scope", customer if scope is None else scope)

    def test_second_mapping_is_refused(self):
        self.share("ada", "customer = 'Ada'", "")
        self.load("ada")
        self.share("bo", "customer = 'Bo'", "")
        self.fails("run", "bo", "--adopt", saying="owned by the mapping “ada”")
        self.millrace("check", status=1)

    def test_renamed_mapping_keeps_its_table(self):
        self.map("o", ORDERS)
        self.load("o")
        self.millrace("rename", "mapping:o", "p")
        self.millrace("rename", "mapping:p", "q")
        self.millrace("export", "design")
        self.assertEqual(self.load("-r", "design", "q"), (0, 0, 0))

    def test_removed_owner(self):
        self.map("o", ORDERS)
        self.load("o")
        self.millrace("remove", "mapping:o")
        self.millrace("map", "p", "--into", "dw.o", "--sql", ORDERS)
        self.fails("run", "p", saying="--adopt")
        self.assertEqual(self.load("p", "--adopt"), (0, 0, 0))

    def test_disjoint_scopes(self):
        self.share("ada", "customer = 'Ada'")
        self.share("bo", "customer = 'Bo'")
        self.map("numbers", "SELECT n FROM dw.o")
        self.millrace("run", "--all")
        self.assertEqual(self.rows(), [(1, "Ada"), (1, "Bo"), (2, "Ada")])
        self.assertCountEqual(self.query("dw.db", "SELECT * FROM numbers"), [(1,), (1,), (2,)])
        self.execute("shop.db", "DELETE FROM orders WHERE customer = 'Ada'")
        self.assertEqual(self.load("ada"), (0, 0, 2))
        self.assertEqual(self.rows(), [(1, "Bo")])
        self.millrace("verify", "bo")

    def test_scope_added_after_the_first_load(self):
        self.share("ada", "customer = 'Ada'", "")
        self.load("ada")
        self.share("bo", "customer = 'Bo'")
        self.millrace("set", "ada", "scope", "customer = 'Ada'")
        self.assertEqual(self.load("bo"), (1, 0, 0))
        self.assertEqual(self.load("ada"), (0, 0, 0))
        self.assertEqual(self.rows(), [(1, "Ada"), (1, "Bo"), (2, "Ada")])

    def test_overlap_and_rows_outside_the_scope(self):
        self.share("ada", "customer = 'Ada'")
        self.load("ada")
        self.share("all", "customer <> ''")
        self.fails("run", "all", saying="scope")
        self.share("all", "customer <> ''", "customer = 'Bo'")
        self.fails("run", "all", saying="scope")
        self.assertEqual(self.rows(), [(1, "Ada"), (2, "Ada")])

    def test_changed_scope_leaves_no_orphans(self):
        self.share("some", "customer = 'Ada'")
        self.load("some")
        self.share("some", "customer = 'Bo'")
        self.load("some")
        self.assertEqual(self.rows(), [(1, "Bo")])


class Evolving(TargetCase):
    def setUp(self):
        super().setUp()
        self.map("o", ORDERS)
        self.load("o")

    def test_what_users_add_survives(self):
        self.execute(
            "dw.db",
            """ALTER TABLE o ADD note TEXT; UPDATE o SET note = 'n' || id;
            CREATE UNIQUE INDEX by_total ON o (total);
            CREATE VIEW big AS SELECT id FROM o WHERE total > 15;
            CREATE TABLE seen (id); CREATE TABLE child (id REFERENCES o (id) ON DELETE CASCADE);
            INSERT INTO child VALUES (1);
            CREATE TRIGGER watch AFTER INSERT ON o BEGIN INSERT INTO seen VALUES (new.id); END""",
        )
        self.execute(
            "shop.db",
            """UPDATE orders SET total = 30.75 - total WHERE id < 3;
            UPDATE orders SET id = 4 WHERE id = 3""",
        )
        self.assertEqual(self.load("o"), (1, 2, 1))
        self.map("o", "SELECT id, length(customer) AS customer, total, 1 AS one FROM shop.orders")
        self.load("o", "--full")
        self.assertEqual(
            self.rows("id, customer, total, note"),
            [(1, 3, 20.25, "n1"), (2, 2, 10.5, "n2"), (4, 3, 0.1, None)],
        )
        self.assertEqual(self.rows("*", "big, seen, child"), [(1, 4, 1)])
        names = self.query("dw.db", "SELECT name FROM sqlite_schema WHERE tbl_name = 'o'")
        self.assertLessEqual({("by_total",), ("watch",)}, set(names))

    def test_broken_constraint_keeps_the_rows(self):
        self.execute("dw.db", "CREATE UNIQUE INDEX by_total ON o (total)")
        self.execute("shop.db", "UPDATE orders SET total = 1")
        self.fails("run", "o", saying="total")
        self.assertEqual(self.rows(), ROWS)

    def test_foreign_key_is_not_left_dangling(self):
        self.execute("dw.db", "CREATE TABLE child (id REFERENCES o); INSERT INTO child VALUES (1)")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.fails("run", "o", saying="child")
        self.assertEqual(self.rows(), ROWS)

    def test_columns_come_go_and_change(self):
        self.map("o", "SELECT id, upper(customer) AS loud, total::text AS total FROM shop.orders")
        self.load("o")
        rows = [(1, "10.50", "ADA"), (2, "20.25", "BO"), (3, "0.10", "ADA")]
        self.assertEqual(self.rows(), rows)
        self.assertEqual(self.load("o"), (0, 0, 0))

    def test_key_changes(self):
        self.map("o", "SELECT customer, sum(total) AS total FROM shop.orders GROUP BY 1")
        self.load("o")
        self.assertEqual(self.rows(), [("Ada", 10.6), ("Bo", 20.25)])
        self.map("o", "SELECT customer FROM shop.orders")
        self.load("o")
        self.assertCountEqual(self.query("dw.db", "SELECT * FROM o"), [("Ada",), ("Ada",), ("Bo",)])
        self.map("o", ORDERS)
        self.load("o")
        self.assertEqual(self.rows("id, customer, total"), ROWS)

    def test_key_changes_under_kept_rows_or_a_scope(self):
        self.map("m", ORDERS, "--module", "merge")
        self.map("a", ORDERS, "--module", "append")
        self.map("s", ORDERS)
        self.millrace("set", "s", "scope", "total > 0")
        self.millrace("run", "m", "a", "s")
        for name in "mas":
            self.map(name, "SELECT customer, sum(total) AS total FROM shop.orders GROUP BY 1")
        for name in "ma":
            self.fails("run", name, saying="customer = 'Ada'")
        self.load("s")
        self.assertEqual(self.rows("customer, total", "s"), [("Ada", 10.6), ("Bo", 20.25)])

    def test_column_that_may_now_be_null(self):
        self.map("n", "SELECT id, 1 AS v FROM shop.orders")
        self.load("n")
        self.map("n", "SELECT id, nullif(id, 1) AS v FROM shop.orders")
        self.load("n")
        self.assertEqual(self.rows(table="n"), [(1, None), (2, 2), (3, 3)])

    def test_wide_decimals(self):
        wide = "70123456789.000000000000000321"
        self.map("w", f"SELECT id, '{wide}'::decimal(38,18) AS v FROM shop.orders WHERE id = 1")
        self.load("w")
        self.assertEqual(self.rows(table="w"), [(1, wide)])
        self.assertEqual(self.load("w"), (0, 0, 0))
        self.map("p", "SELECT id, total * 1234567890123.45 AS v FROM shop.orders WHERE id = 2")
        self.fails("run", "p", saying="decimal(")
        self.millrace("set", "dw.p.v", "type", "decimal(30,4)")
        self.load("p")
        self.assertEqual(self.rows(table="p"), [(2, "24999999774999.8625")])


class SharingUnderStrategies(TargetCase):
    def test_a_share_stays_right_through_batches_and_a_new_table(self):
        for name in ("Ada", "Bo"):
            sql = f"SELECT customer, total FROM shop.orders WHERE customer = '{name}'"
            self.millrace("map", name, "--into", "dw.o", "--sql", sql)
            self.millrace("set", name, "scope", f"customer = '{name}'")
            self.millrace("set", name, "strategy", "micro")
        expected = "SELECT customer, total FROM orders ORDER BY 1, 2"
        self.millrace("run", "--all")

        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Bo', 7)")
        self.millrace("run", "Bo", "--strategy", "batch")
        self.millrace("run", "--all")
        self.assertEqual(self.rows(), self.query("shop.db", expected))

        self.execute("dw.db", "DROP TABLE o")
        self.millrace("run", "--all")
        self.assertEqual(self.rows(), self.query("shop.db", expected))


class Shortcuts(TargetCase):
    def test_new_file_is_written_straight_from_the_result(self):
        (self.folder / "out").mkdir()
        self.millrace("connect", "out", "file:out")
        file = self.folder / "out" / "o.csv"
        self.millrace("map", "o", "--into", "out.o", "--sql", ORDERS, "--key", "customer")
        self.fails("run", "o", saying="Ada")
        self.assertFalse(file.exists())

        self.millrace("map", "o", "--into", "out.o", "--sql", ORDERS, "--key", "id")
        self.assertEqual(self.load("o", "--dry-run"), (3, 0, 0))
        self.assertFalse(file.exists())
        self.assertEqual(self.load("o"), (3, 0, 0))
        self.assertEqual(file.read_text(), "id,customer,total\n1,Ada,10.50\n2,Bo,20.25\n3,Ada,0.10\n")
        self.assertEqual(self.load("o"), (0, 0, 0))

    def test_misfits_in_the_target_are_named(self):
        self.map("o", "SELECT id, customer, total, DATE '2024-01-02' AS day FROM shop.orders")
        for column, value in [("customer", "x'41'"), ("total", "1.234"), ("day", "'2024-01-02 00:00'")]:
            self.load("o")
            self.execute("dw.db", f"UPDATE o SET {column} = {value} WHERE id = 2")
            self.fails("run", "o", saying=f"Column “{column}” of “dw.o” holds")
            self.execute("dw.db", "DROP TABLE o")

    def test_sums_of_products(self):
        window = "OVER (ORDER BY id ROWS 1 PRECEDING)"
        self.map(
            "o",
            f"SELECT id, sum(total * nullif(id, 3)) {window} AS a,"
            f" sum(total * total) FILTER (WHERE id <> 2) {window} AS b FROM shop.orders",
        )
        self.load("o")
        self.assertEqual(self.rows(), [(1, 10.5, 110.25), (2, 51, 110.25), (3, 40.5, 0.01)])


class Keys(Case):
    def test_a_null_key_leaves_once_the_key_can_no_longer_be_null(self):
        self.init_shop()
        self.map("o", "SELECT nullif(id, 1) AS k, customer FROM shop.orders", "--key", "k")
        self.load("o")
        self.map("o", "SELECT id AS k, customer FROM shop.orders", "--key", "k")
        self.assertEqual(self.load("o"), (1, 0, 1))
        self.assertEqual(self.query("dw.db", "SELECT k FROM o ORDER BY k"), [(1,), (2,), (3,)])


if __name__ == "__main__":
    main()

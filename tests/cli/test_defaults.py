"""Under default settings, nothing is lost, wrong or leaked, and no other program's writes fail."""

import glob
import socket
import subprocess

from dimensions import Warehouse, on_servers
from harness import Case, main
from servers import MariaDB, Postgres

ORDERS = "CREATE TABLE orders (id INTEGER PRIMARY KEY, qty INTEGER); INSERT INTO orders VALUES (1, 5), (2, 6)"


class Servers(Case):
    def test_a_log_that_could_fill_the_disk_is_not_taken_unasked(self):
        shop = self.enterContext(Postgres(max_slot_wal_keep_size=-1)).database()
        shop.execute(ORDERS)
        self.init(shop=shop.url)
        self.map("t", "SELECT * FROM shop.orders", "--strategy", "micro")
        self.assertIn("max_slot_wal_keep_size", self.millrace("run", "t").stderr)
        self.assertEqual(shop.query("SELECT count(*) FROM pg_replication_slots"), [(0,)])
        self.assertIn("max_slot_wal_keep_size", self.millrace("journals", "--script", "t").stdout)
        self.millrace("set", "t", "capture", "log")
        self.millrace("run", "t")
        self.assertEqual(shop.query("SELECT count(*) FROM pg_replication_slots"), [(1,)])

    def check_watch(self, user, far):
        dw = MariaDB.shared().database()
        home = MariaDB.shared().database() if far else dw
        dw.execute("SET GLOBAL log_bin_trust_function_creators = ON")
        dw.execute(f"CREATE USER {user}; GRANT ALL ON {dw.name}.* TO {user}; GRANT ALL ON {home.name}.* TO {user}")
        self.init_shop(ORDERS)
        self.millrace("connect", "dw", home.url.replace("//root@", f"//{user}@"))
        into = f"dw.{dw.name}.t" if far else "dw.t"
        self.millrace("map", "t", "--into", into, "--sql", "SELECT * FROM shop.orders", "--strategy", "micro")
        remedy = self.millrace("run", "t").stderr.partition("An administrator can run: ")[2].splitlines()[0]
        self.assertEqual(dw.query("SHOW TRIGGERS"), [])
        dw.execute("DELETE FROM t WHERE id = 1")
        self.assertEqual(self.load("t"), (1, 0, 0))

        dw.execute(remedy)
        self.millrace("run", "t")
        self.assertNotIn("full", self.millrace("run", "t").stderr)
        dw.execute(f"DROP USER {user}; DELETE FROM t WHERE id = 1")
        self.millrace("connect", "dw", home.url)
        self.assertEqual(self.load("t"), (1, 0, 0))

    def test_a_mariadb_target_outlives_its_user(self):
        self.check_watch("near", far=False)

    def test_so_does_one_in_another_database(self):
        self.check_watch("far", far=True)


class Rejected(Warehouse):
    def check_no_false_deletion(self, module, shown, **options):
        self.prepare(ORDERS)
        names = "batch", "micro"
        for name in names:
            self.dimension(name, "SELECT * FROM shop.orders", module, **options)
            self.millrace("set", name, "strategy", name)
            self.millrace("rule", f"dw.{name}", "positive", "qty > 0")
        for change, flags, rows in (
            ("", [], [(1, 5), (2, 6)]),
            ("UPDATE orders SET qty = -qty; INSERT INTO orders VALUES (3, 0)", [], [(1, 5), (2, 6)]),
            ("", ["--full"], [(1, 5), (2, 6)]),
            ("UPDATE orders SET qty = 5 WHERE id = 1; DELETE FROM orders WHERE id = 2", [], [(1, 5)]),
        ):
            self.change(change)
            self.millrace("run", "--all", *flags)
            for name in names:
                self.assertEqual(self.ask(f"SELECT id, qty FROM {name} WHERE {shown} ORDER BY id"), rows)
                self.assertEqual(self.ask(f"SELECT count(*) FROM {name}"), [(2,)])
            self.millrace("verify", "micro")

    def test_a_reject_closes_no_version(self):
        self.check_no_false_deletion("scd2", "is_current")

    def test_a_reject_is_not_flagged_as_deleted(self):
        self.check_no_false_deletion("merge", "NOT gone", flag="gone")


on_servers(Rejected, globals())


class Scoped(Warehouse):
    def test_edits_by_hand_are_healed_and_sharers_disturb_nothing(self):
        self.prepare(ORDERS)
        for name, strategy in ("a", "micro"), ("b", "mini"), ("c", "batch"):
            sql = f"SELECT '{name}' AS part, id, qty FROM shop.orders"
            self.millrace("map", name, "--into", "dw.t", "--sql", sql, "--strategy", strategy)
            self.millrace("set", name, "scope", f"part = '{name}'")
        for _ in range(2):  # Each learns of the others' scopes once they have run.
            self.millrace("run", "--all")
        edit = self.dw.execute if self.server else lambda sql: self.execute("dw.db", sql)
        emptying = "TRUNCATE t" if self.server else "DELETE FROM t"
        for n, hand in enumerate(("", "UPDATE t SET qty = 0 WHERE id = 1", emptying, "")):
            self.change(f"UPDATE orders SET qty = {n} WHERE id = 2")
            if hand:
                edit(hand)
            told = "".join(self.millrace("run", name).stderr for name in "cba")
            self.assertEqual(told.count("in full"), 2 if hand else 0, told)
            rows = [(part, *row) for part in "abc" for row in ((1, 5), (2, n))]
            self.assertEqual(self.ask("SELECT part, id, qty FROM t ORDER BY 1, 2"), rows)


on_servers(Scoped, globals())


class Guards(Case):
    def test_verify_compares_rejects(self):
        self.init_shop(ORDERS)
        self.map("t", "SELECT * FROM shop.orders")
        self.millrace("rule", "dw.t", "few", "qty < 6")
        self.load("t")
        self.millrace("rejects", "t", "--discard")
        self.millrace("verify", "t")
        self.execute("shop.db", "UPDATE orders SET qty = 7 WHERE id = 2; INSERT INTO orders VALUES (3, 8)")
        found = [(row["target"], row["missing"], row["extra"]) for row in self.json("verify", "t", status=1)]
        self.assertEqual(found, [("dw.t", 0, 0), ("dw.t (rejects)", 2, 1)])

    def test_a_virtual_mapping_checks_its_key(self):
        self.init_shop()
        self.map("v", "SELECT customer, total FROM shop.orders", "--key", "customer", "--strategy", "virtual")
        self.fails("query", "SELECT sum(total) FROM dw.v", saying="have the key customer = Ada")
        self.assertEqual(self.json("query", "SELECT count(*) AS n FROM dw.v WHERE customer = 'Bo'"), [dict(n=1)])
        self.millrace("set", "v", "order", "total DESC")
        self.assertEqual(self.json("query", "SELECT count(*) AS n FROM dw.v"), [dict(n=2)])

    def test_write_through_keeps_foreign_keys(self):
        self.init_shop(f"{ORDERS}; CREATE TABLE line (id INTEGER PRIMARY KEY, of INTEGER REFERENCES orders)")
        for name in "orders", "line":
            self.map(name, f"SELECT * FROM shop.{name}", "--strategy", "virtual")
            self.millrace("set", name, "write-through", "true")
        self.millrace("query", "INSERT INTO line VALUES (1, 1)")
        for sql in "INSERT INTO line VALUES (2, 9)", "DELETE FROM orders":
            self.fails("query", sql, saying="foreign key")
        self.assertEqual(self.query("shop.db", "SELECT * FROM line, orders WHERE of = orders.id"), [(1, 1, 1, 5)])

    def test_documents_refuse_to_reject(self):
        self.write("notes/a.txt", "text")
        self.init(notes="text:notes")
        self.map("t", "SELECT * FROM notes.documents")
        self.millrace("set", "notes.documents", "bad-rows", "reject")
        self.fails("run", "t", saying="set notes.documents bad-rows fail")

    def test_a_total_is_not_summed(self):
        self.write("in/a.csv", "shop,n\nx,1\ny,2\n")
        self.init(files="file:in")
        self.map("t", "SELECT sum(n) AS n FROM files.a")
        self.write("in/a.csv", "shop,n\nx,1\ny,2\nTotal,3\n")
        self.fails("run", "t", saying="set files.a total-rows skip")
        self.millrace("set", "files.a", "total-rows", "skip")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT n FROM t"), [(3,)])

    def test_a_total_that_a_mapping_wrote_is_data(self):
        self.init_shop()
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "t", "--into", "out.t", "--sql", "SELECT 'Total' AS what, count(*) AS n FROM shop.orders")
        self.assertEqual([self.load("t"), self.load("t")], [(1, 0, 0), (0, 0, 0)])
        self.millrace("verify", "t")
        self.assertEqual(self.json("query", "SELECT n FROM out.t"), [dict(n=3)])


class Designs(Case):
    def test_no_member_of_a_ring_runs(self):
        self.init_shop(ORDERS)
        self.map("a", "SELECT * FROM shop.orders")
        self.map("b", "SELECT * FROM dw.a")
        self.millrace("run", "--all")
        self.millrace("map", "back", "--into", "shop.orders", "--sql", "SELECT * FROM dw.b")
        for name in "a", "b", "back":
            self.fails("run", name, "--adopt", saying="fill each other’s sources")
            self.millrace("set", name, "two-way", "newest")
        self.fails("run", "a", "--adopt", saying="fill each other’s sources")
        self.millrace("remove", "back")
        self.assertIn("none goes the other way", self.millrace("check", "a", status=1).stdout)

    def test_a_mapping_reads_a_mark_that_is_made_from_its_target(self):
        self.execute("dw.db", "CREATE TABLE mark (n INTEGER); INSERT INTO mark VALUES (1)")
        self.init_shop("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
        self.millrace("reverse", "dw")
        self.map("fact", "SELECT id FROM shop.t WHERE id > (SELECT max(n) FROM dw.mark)", "--module", "append")
        self.map("mark", "SELECT max(id) AS n FROM dw.fact")
        for script, mark in ("", 2), ("INSERT INTO t VALUES (0), (3)", 3):
            self.execute("shop.db", script)
            self.assertEqual(self.load("fact"), (1, 0, 0))
            self.load("mark", "--adopt")
            self.assertEqual(self.query("dw.db", "SELECT n FROM mark"), [(mark,)])
        self.fails("run", "--all", saying="one at a time")

    def test_an_export_undoes_no_other_work(self):
        self.init_shop(ORDERS)
        self.map("a", "SELECT * FROM shop.orders")
        self.millrace("export", "e")
        self.millrace("rename", "a", "b")
        self.millrace("export", "e")
        path = self.folder / "e/mappings/b.xml"
        path.write_text(edited := path.read_text().replace('name="b"', 'name="b" strategy="mini"'))
        self.fails("export", "e", saying="mappings/b.xml")
        self.millrace("import", "e")
        self.millrace("set", "b", "strategy", "micro")
        self.millrace("export", "e")
        path.write_text(edited)
        self.millrace("init", "other.millrace")
        self.fails("-r", "other.millrace", "export", "e", saying="--force")
        self.assertEqual(path.read_text(), edited)
        self.millrace("-r", "other.millrace", "export", "e", "--force")
        self.assertFalse(path.exists())

    def test_an_export_undoes_no_revert(self):
        self.init_shop(ORDERS)
        self.map("a", "SELECT * FROM shop.orders")
        path = self.folder / "e/mappings/a.xml"
        self.millrace("export", "e")
        self.millrace("export", "other")
        first = path.read_text()
        self.millrace("set", "a", "strategy", "micro")
        self.millrace("export", "e")
        path.write_text(first)
        self.fails("export", "e", saying="mappings/a.xml")
        self.millrace("export", "other")

    def test_an_export_follows_a_link_that_ended(self):
        self.init_shop(ORDERS)
        self.map("a", "SELECT * FROM shop.orders")
        path = self.folder / "e/mappings/a.xml"
        for edited in False, True:
            self.millrace("sync", "e")
            if edited:
                path.write_text(path.read_text().replace("micro", "mini"))
            self.millrace("sync", "--unlink")
            self.millrace("set", "a", "strategy", "realtime" if edited else "micro")
            self.millrace("export", "e", status=int(edited))
        self.assertIn("mini", path.read_text())

    def test_a_schema_is_compared_with_that_of_a_revision(self):
        schema = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a"><complexType>{}</complexType></element></schema>'
        self.write("a.xsd", schema.format('<attribute name="n" type="int"/>'))
        self.write("in/a.xml", '<a n="5"/>')
        self.init(files="file:in")
        self.millrace("reverse", "files", "a.xml", "--as", "a", "--schema", "a.xsd")
        self.millrace("export", "e")
        for words in "init -q", "add e a.xsd", "-c user.name=test -c user.email=test@example.com commit -qm first":
            subprocess.run(["git", *words.split()], cwd=self.folder, check=True)
        self.millrace("diff", "HEAD")
        self.write("a.xsd", schema.format('<attribute name="n" type="byte"/>'))
        self.assertIn("a.xsd, with the contents", self.millrace("diff", "HEAD", status=1).stdout)


class Passwords(Case):
    def test_none_shows_when_a_server_is_down_or_its_url_malformed(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        place = f"//me:${{PW}}@127.0.0.1:{port}"
        urls = [f"{scheme}:{place}{path}" for scheme, path in dict(postgresql="/db", mariadb="/db", trino="/c/s", amqp="", kafka="").items()]
        urls = [url + fault for url in urls for fault in ("", "?%zz")]
        for driver in glob.glob("/usr/lib/*/odbc/psqlodbcw.so"):
            urls += [f"odbc:Driver={driver};Server=127.0.0.1;Port={port};Uid=me;PWD=${{PW}}{fault}" for fault in ("", ";x={")]
        env = dict(PW="tr0ut@/xyzzy", ODBCSYSINI=str(self.folder), OPENLINEAGE__TRANSPORT__LOG_FILE_PATH="events")
        self.init_shop(ORDERS)
        results = []
        for n, url in enumerate(urls):
            self.millrace("connect", f"c{n}", url, env=env)
            self.millrace("map", f"m{n}", "--into", f"c{n}.t", "--sql", "SELECT * FROM shop.orders")
            results.append(self.millrace("connect", "typed", url.replace("${PW}", env["PW"]), status=1))
        results.append(self.millrace("run", "--all", status=1, env=env))
        self.assertEqual([run["status"] for run in self.json("runs")], ["failed"] * len(urls))
        for n in range(0, len(urls), 2):
            results.append(self.millrace("plan", f"m{n}", env=env))
        results += [self.millrace("check", status=1, env=env), self.millrace("export", "out", env=env)]
        for text in [*self.read_tree(".").values(), *((r.stdout + r.stderr).encode() for r in results)]:
            self.assertNotRegex(text, b"tr0ut|xyzzy")


class Lineage(Case):
    def test_no_value_of_a_row_leaves_in_an_event(self):
        self.init_shop()
        self.map("t", "SELECT id, customer::integer AS n FROM shop.orders")
        self.fails("run", "t", saying="Ada", env=dict(OPENLINEAGE__TRANSPORT__LOG_FILE_PATH="events"))
        events = (self.folder / "events").read_text()
        self.assertIn("errorMessage", events)
        self.assertNotIn("Ada", events)


if __name__ == "__main__":
    main()

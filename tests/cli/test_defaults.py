"""Under default settings, nothing is lost, wrong or leaked, and no other program's writes fail."""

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

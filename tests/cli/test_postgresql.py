"""Batch loads from, to and within PostgreSQL: the catalog, types, changes of design, and secrets."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import unittest
from decimal import Decimal
from unittest import mock

from harness import Case, main
from servers import Postgres, free_port

TYPES = r"""
CREATE SCHEMA kinds;
CREATE TYPE kinds."Mood" AS ENUM ('sad', 'it''s $mr$ ok');
CREATE DOMAIN positive AS numeric(6,2) CHECK (VALUE > 0);
CREATE TABLE t (id int PRIMARY KEY, b bool, n numeric(38,18), f numeric, r real, d float8,
  v varchar(5), c char(4), y bytea, da date, ti time, ts timestamp(3), tz timestamptz, u uuid,
  j json, iv interval, jb jsonb, a int[], va varchar(3)[], e kinds."Mood", ea kinds."Mood"[],
  p positive, pa positive[], rg int4range, mo money, ip inet, x xml);
INSERT INTO t VALUES (1, true, 70123456789.000000000000000321, -0.00010, 0.1, 'NaN', 'héllo', 'ab',
  '\x00ff', '0007-06-21', '08:00:00.25', '2031-03-09 02:30:00.123', '2031-03-09 02:30+05:30',
  gen_random_uuid(), '{"a":  1}', '1 mon -2 days 03:00', '{"a":  1}', '{1,NULL}', '{a}',
  'it''s $mr$ ok', '{sad}', 5, '{6}', '[1,5)', 12.34, '10.0.0.1', '<a/>');
INSERT INTO t (id) VALUES (2);
"""
KEPT = "c iv jb a va e ea p pa rg mo ip x".split()
PASSWORD = "tr0ut@/x%41"


class PostgresCase(Case):
    def init_servers(self, script, same=False):
        self.source = Postgres.shared().database()
        self.target = self.source if same else Postgres.shared().database()
        self.source.execute(script)
        self.init(shop=self.source.url)
        self.millrace("connect", "dw", self.target.url.replace("127.0.0.1", "localhost"))

    def types(self, database, table):
        return dict(
            database.query(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
                f" WHERE attrelid = '{table}'::regclass AND attnum > 0 AND NOT attisdropped"
            )
        )


class Catalog(PostgresCase):
    def test_schemas(self):
        self.init_servers("""
            CREATE SCHEMA sales;
            CREATE TABLE t (id int PRIMARY KEY, v text);
            CREATE TABLE sales.t (id int REFERENCES t, n int NOT NULL, UNIQUE (id), PRIMARY KEY (n, id));
            CREATE TABLE "a.b" (k int NOT NULL, w int, UNIQUE (k) INCLUDE (w));
            CREATE TABLE sales.log (day int, v int) PARTITION BY RANGE (day);
            CREATE TABLE sales.log_1 PARTITION OF sales.log DEFAULT;
            CREATE VIEW v AS TABLE t;
            INSERT INTO t VALUES (1, 'one'); INSERT INTO sales.t VALUES (1, 10);
            INSERT INTO sales.log VALUES (1, 5); INSERT INTO "a.b" VALUES (3, 4);
            CREATE MATERIALIZED VIEW sales.m AS TABLE sales.t;
            COMMENT ON TABLE t IS 'Things'; COMMENT ON COLUMN t.v IS 'What <it> is';
        """)
        found = lambda *pattern: {
            row["datastore"]: row["key"] for row in self.json("reverse", "shop", *pattern)
        }
        sales = {"shop.sales.log": None, "shop.sales.m": None, "shop.sales.t": "n,id"}
        self.assertEqual(found("sales.*"), sales)
        self.assertEqual(found(), {"shop.t": "id", 'shop."a.b"': "k", "shop.v": None, **sales})
        self.assertEqual(found("sales.log_1"), {"shop.sales.log_1": None})
        self.millrace("export", "out")
        exported = b"".join(self.read_tree("out").values()).decode()
        for text in ('description="Things"', 'description="What &lt;it', 'datastore="shop.t"'):
            self.assertIn(text, exported)

        self.millrace(
            "map", "both", "--into", "dw.mart.t", "--sql",
            "SELECT a.v, b.n, l.v AS logged FROM shop.t a JOIN shop.sales.t b ON a.id = b.id"
            " JOIN shop.sales.m m ON m.id = a.id JOIN shop.sales.log l ON l.day = a.id",
        )  # fmt: skip
        self.load("both")
        self.assertEqual(self.target.query("TABLE mart.t"), [("one", 10, 5)])
        self.millrace("replicate", "shop", "*t", "--into", "dw")
        self.millrace("replicate", "shop", '"a.b"', "--into", "dw")
        self.millrace("run", "--all")
        self.assertEqual(self.target.query('SELECT v, n, w FROM t, sales.t s, "a.b"'), [("one", 10, 4)])

    def test_a_user_named_millrace_with_few_rights(self):
        self.init_servers("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)", same=True)
        self.source.execute("CREATE USER millrace")
        for name in ("shop", "dw"):
            self.millrace("connect", name, self.source.url.replace("postgres@", "millrace@"))
        self.map("copy", "SELECT id FROM shop.t")
        for _ in range(3):
            grant = self.fails("run", "copy", saying="GRANT").stderr
            self.source.execute(grant[grant.index("GRANT") :])
        self.assertEqual(self.load("copy"), (1, 0, 0))
        self.source.execute("REVOKE CREATE ON SCHEMA public FROM millrace; INSERT INTO t VALUES (2)")
        self.assertEqual(self.load("copy"), (1, 0, 0))
        self.assertEqual(self.source.query("SELECT count(*) FROM public.copy"), [(2,)])

    def test_hidden_rows_are_not_taken_for_deleted(self):
        self.init_servers("CREATE TABLE t AS SELECT 1 AS id; CREATE USER reader; GRANT SELECT ON t TO reader")
        url = self.source.url.replace("postgres@", "reader@")
        self.millrace("connect", "shop", url)
        self.map("copy", "SELECT id FROM shop.t")
        self.load("copy")
        self.source.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
        self.fails("run", "copy", saying="?options=-crow_security%3Don")
        self.millrace("connect", "shop", url + "?options=-crow_security%3Don")
        self.assertEqual(self.load("copy"), (0, 0, 1))


class Types(PostgresCase):
    def check_types(self):
        self.map("copy", "SELECT * FROM shop.t")
        self.assertEqual(self.load("copy"), (2, 0, 0))
        self.assertEqual(self.load("copy"), (0, 0, 0))
        self.source.execute("UPDATE t SET id = 3, a = '{}' WHERE id = 1; UPDATE t SET e = 'sad'")
        self.assertEqual(self.load("copy"), (1, 1, 1))
        rows = "SELECT row_::text FROM {} row_ ORDER BY id"
        self.assertEqual(self.target.query(rows.format("copy")), self.source.query(rows.format("t")))
        theirs, ours = self.types(self.source, "t"), self.types(self.target, "copy")
        self.assertEqual([ours[name] for name in KEPT], [theirs[name] for name in KEPT])

    def test_between_databases(self):
        self.init_servers(TYPES)
        self.check_types()

    def test_within_a_database(self):
        self.init_servers(TYPES, same=True)
        self.check_types()
        self.assertRegex(self.millrace("plan", "copy").stdout, r'INSERT INTO "copy"[^;]*FROM "t"')

    def test_a_domain_without_null_in_an_outer_join(self):
        self.init_servers(
            "CREATE DOMAIN code AS text NOT NULL; CREATE TABLE a (id int); CREATE TABLE b (id int, c code);"
            "INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1, 'x')",
            same=True,
        )
        self.map("copy", "SELECT a.id, c FROM shop.a LEFT JOIN shop.b ON a.id = b.id", "--key", "id")
        self.load("copy")
        self.source.execute("DELETE FROM b")
        self.assertEqual(self.load("copy"), (0, 1, 0))

    def test_values_beyond_millrace_pass_as_text(self):
        self.init_servers(
            "CREATE TABLE t (id int PRIMARY KEY, n numeric, d date);"
            "INSERT INTO t VALUES (1, 1e40, '0044-03-15 BC'), (2, 'NaN', 'infinity')"
        )
        self.map("copy", "SELECT * FROM shop.t")
        self.fails("run", "copy", saying="Column “n”, in the row with id = 1")
        self.assertEqual(self.target.query("SELECT to_regclass('copy')"), [(None,)])
        self.millrace("set", "shop.t.n", "type", "text")
        self.millrace("set", "shop.t.d", "type", "text")
        self.load("copy")
        expected = self.source.query("SELECT id, n::text, d::text FROM t ORDER BY 1")
        self.assertEqual(self.target.query("TABLE copy ORDER BY 1"), expected)

    def test_an_infinite_interval_is_no_long_one(self):
        self.init_servers("CREATE TABLE t (id int PRIMARY KEY, i interval)")
        if self.source.query("SELECT current_setting('server_version_num')::int < 170000")[0][0]:
            self.skipTest("intervals are finite before version 17")
        for value in "infinity", "-infinity":
            self.source.execute(f"TRUNCATE t; INSERT INTO t VALUES (1, '{value}')")
            self.fails("query", "SELECT i FROM shop.t", saying=f"'{value}'")

    def test_what_the_server_does_not_support_is_not_tried_for_ever(self):
        self.init_servers("""
            CREATE TABLE t AS SELECT 1 AS id, 'week' AS unit, interval '1 day' AS i;
            CREATE VIEW v AS SELECT id, date_trunc(unit, i) AS x FROM t""")
        self.fails("query", "SELECT x FROM shop.v WHERE id = :id", "--param", "id=1", saying="not supported")

    def test_money_in_another_locale(self):
        if not os.path.exists("/usr/share/i18n/locales/de_DE"):
            self.skipTest("the sources of the locales are not installed")
        self.folder.chmod(0o755)
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-15", self.folder / "xx_XX"], check=True)
        self.init_shop("CREATE TABLE t (id INTEGER PRIMARY KEY, m DECIMAL(9,3)); INSERT INTO t VALUES (1, 1234.5), (2, -0.05)")
        with mock.patch.dict(os.environ, LOCPATH=f"{self.folder}:/usr/lib/locale"):
            server = self.enterContext(Postgres(lc_monetary="xx_XX"))
        self.target = server.database()
        self.target.execute("CREATE TABLE copy (id int PRIMARY KEY, m money)")
        self.millrace("connect", "dw", self.target.url)
        self.map("copy", "SELECT * FROM shop.t")
        self.load("copy", "--adopt")
        self.assertEqual(self.target.query("SELECT m::numeric FROM copy ORDER BY id"), [(Decimal("1234.5"),), (Decimal("-0.05"),)])


class Targets(PostgresCase):
    def test_an_interval_column_drops_no_field(self):
        self.init_servers("CREATE TABLE t (id int PRIMARY KEY, i interval); INSERT INTO t VALUES (1)")
        self.map("copy", "SELECT * FROM shop.t")
        for fields, lost, kept in [
            ("year", "13 mons", "2 years"),
            ("year to month", "1 day", "1 mon"),
            ("day", "01:00:00", "1 mon 1 day"),
            ("day to hour", "00:01:00", "01:00:00"),
            ("minute", "00:00:01", "01:01:00"),
            ("second(1)", "00:00:00.25", "00:00:00.5"),
        ]:
            self.target.execute(f"DROP TABLE IF EXISTS copy; CREATE TABLE copy (id int PRIMARY KEY, i interval {fields})")
            self.source.execute(f"UPDATE t SET i = '{lost}'")
            self.fails("run", "copy", "--adopt", saying="Widen the column")
            self.source.execute(f"UPDATE t SET i = '{kept}'")
            self.load("copy", "--adopt")
            self.assertEqual(self.target.query("SELECT i::text FROM copy"), [(kept,)])

    def test_names(self):
        self.write("in/odd.csv", 'order,mass [kg],"6"" pipe",it\'s,:a;\n1,2,3,4,5\n')
        self.write("in/long.csv", f"{'é' * 32}a,{'é' * 32}b\n1,2\n")
        self.target = Postgres.shared().database()
        self.init(files="file:in")
        self.millrace("connect", "dw", self.target.url)
        for name in ("t" * 62 + "a", "t" * 62 + "b"):
            self.map(name, "SELECT * FROM files.odd", "--key", "order")
            self.assertEqual(self.load(name), (1, 0, 0))
            self.assertEqual(self.load(name), (0, 0, 0))
        self.assertEqual(list(self.types(self.target, name)), ["order", "mass [kg]", '6" pipe', "it's", ":a;"])
        self.map(name + "c", "SELECT * FROM files.odd")
        self.fails("run", name + "c", saying="63 bytes")
        self.map("long", "SELECT * FROM files.long")
        self.fails("run", "long", saying="63 bytes")

    def test_what_it_cannot_hold(self):
        self.init_shop("CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO t VALUES (9, 'ab' || char(0) || 'cd')")
        self.target = Postgres.shared().database()
        self.millrace("connect", "dw", self.target.url)
        self.map("copy", "SELECT * FROM shop.t", "--key", "id")
        self.fails("run", "copy", saying="Column “v” of “dw.copy”, in row 1, id = 9")
        self.execute("shop.db", "UPDATE t SET v = 'x'; INSERT INTO t VALUES (9, 'y')")
        self.fails("run", "copy", saying="the key id = 9")
        self.assertEqual(self.target.query("SELECT to_regclass('copy')"), [(None,)])

    def test_an_adopted_table_rounds_nothing(self):
        for same in (False, True):
            (self.folder / "w.millrace").unlink(missing_ok=True)
            self.init_servers("CREATE TABLE t (id int PRIMARY KEY, n numeric); INSERT INTO t VALUES (1, 1.005)", same)
            self.target.execute("CREATE TABLE copy (id int2 PRIMARY KEY, n numeric(5,2))")
            self.map("copy", "SELECT * FROM shop.t")
            self.fails("run", "copy", "--adopt", saying="1.005")
            self.source.execute("UPDATE t SET n = 1.5")
            self.assertEqual(self.load("copy", "--adopt"), (1, 0, 0))
            self.source.execute("UPDATE t SET n = 2.675")
            self.fails("run", "copy", saying="2.675")
            self.assertEqual(self.target.query("SELECT n::text FROM copy"), [("1.50",)])

    def test_a_changed_design_keeps_what_users_built(self):
        self.init_servers(
            "CREATE TYPE mood AS ENUM ('sad');"
            "CREATE TABLE t (id int PRIMARY KEY, n int, e mood);"
            "INSERT INTO t VALUES (1, 5, 'sad'), (2, NULL, NULL)"
        )
        self.map("copy", "SELECT id, n, e FROM shop.t")
        self.load("copy")
        self.target.execute(
            "ALTER TABLE copy ADD note text; UPDATE copy SET note = 'mine';"
            "CREATE VIEW notes AS SELECT note FROM copy; GRANT SELECT ON copy TO PUBLIC"
        )
        self.map("copy", "SELECT id, n * 0.5 AS n, upper(e) AS e, e AS was FROM shop.t")
        self.assertEqual(self.load("copy"), (0, 1, 0))
        rows = "SELECT id, n::text, e, was, note FROM copy ORDER BY id"
        expected = [(1, "2.5", "SAD", "sad", "mine"), (2, None, None, None, "mine")]
        self.assertEqual(self.target.query(rows), expected)
        self.assertEqual(self.millrace("run", "copy").stderr, "")
        self.millrace("set", "copy", "key", "n")
        self.assertEqual(self.load("copy"), (0, 0, 0))
        self.assertEqual(self.target.query("TABLE notes"), [("mine",)] * 2)
        self.assertIn("(n) NULLS NOT DISTINCT", self.target.query("SELECT pg_get_indexdef('mr_key_copy'::regclass)")[0][0])

        self.target.execute("ALTER TABLE copy RENAME TO old")
        self.assertEqual(self.load("copy"), (2, 0, 0))

    def test_one_name_cannot_stand_for_two_tables(self):
        self.init_servers("CREATE TABLE t AS SELECT 1 AS id")
        self.target.execute("CREATE SCHEMA other")
        path = self.target.url + "?options=-csearch_path%3Dother"
        self.millrace("connect", "dw", path, "--context", "test")
        self.map("copy", "SELECT id FROM shop.t")
        self.load("copy", "--context", "test")
        remedy = self.fails("run", "copy", saying="knows the table other.copy as “copy”").stderr
        self.assertEqual(self.load("copy", "--context", "test"), (0, 0, 0))
        self.target.execute(remedy[remedy.index("DROP") :])
        self.assertEqual(self.load("copy"), (1, 0, 0))

    def test_dry_run_leaves_nothing(self):
        self.init_servers("CREATE TABLE t AS SELECT 1 AS id")
        self.map("copy", "SELECT id FROM shop.t")
        self.assertEqual(self.load("copy", "--dry-run"), (1, 0, 0))
        self.assertEqual(self.target.query("SELECT to_regclass('copy'), to_regnamespace('millrace')"), [(None, None)])


class Locks(PostgresCase):
    def test_running_out_of_locks_names_the_setting(self):
        self.init_servers(
            "CREATE VIEW greedy AS SELECT count(pg_try_advisory_xact_lock_shared(n)) AS n"
            " FROM generate_series(1, 1000000) n"
        )
        self.map("greedy", "SELECT * FROM shop.greedy")
        self.fails("run", "greedy", saying="Raise max_locks_per_transaction")


class Connections(Case):
    def assert_secret(self, *results):
        files = self.read_tree(".")
        files.pop("pgpass", None)
        for text in [*files.values(), *((r.stdout + r.stderr).encode() for r in results)]:
            self.assertNotIn(b"tr0ut", text)

    def test_passwords(self):
        server = Postgres.shared()
        database = server.database()
        rules = server.folder / "data/pg_hba.conf"
        rules.write_text("host all guest 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        database.execute(f"CREATE USER guest PASSWORD '{PASSWORD}'; CREATE TABLE t (); SELECT pg_reload_conf()")
        url = lambda user: database.url.replace("postgres@", user + "@")
        env = {"PGPASSFILE": str(self.folder / "pgpass"), "PW": PASSWORD, "BAD": PASSWORD + "!"}
        self.init()
        results = [self.fails("connect", "shop", url("guest:" + PASSWORD), saying="never stores")]

        def reverse(address, **expected):
            self.millrace("connect", "shop", address)
            check = self.fails if expected else self.millrace
            results.append(check("reverse", "shop", env=env, **expected))

        reverse(url("guest"), saying="needs the password")
        reverse(url("guest:${BAD}"), saying="refused the password")
        reverse(url("guest:${PW}"))
        reverse(url("guest").replace("postgresql:", "postgres:") + "?password=${PW}")
        env["LOGIN"] = "guest:" + PASSWORD.replace("%", "%25")
        reverse(url("${LOGIN}"))
        reverse("postgresql://${LOGIN}@[127.0.0.1/db", saying="malformed")
        reverse(f"postgresql://guest:${{PW}}@127.0.0.1:{free_port()}/db", saying="cannot reach")
        self.write("pgpass", f"*:*:*:guest:{PASSWORD}\n")
        (self.folder / "pgpass").chmod(0o600)
        reverse(url("guest"))
        reverse(url("guest") + "?sslmood=1", saying="sslmood")
        reverse(url("guest") + "_absent", saying="does not exist")
        results.append(self.fails("connect", "shop", "postgresql://guest:tr0ut/db", saying="malformed"))
        results.append(self.millrace("connect", url("guest:" + PASSWORD), "shop", status=1))
        self.assert_secret(*results, self.millrace("export", "out"))

    @unittest.skipUnless(shutil.which("openssl"), "openssl is not installed")
    def test_tls(self):
        server = Postgres.shared()
        database = server.database()
        database.execute("CREATE VIEW v AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        self.init()
        self.millrace("connect", "shop", database.url + "?sslmode=require")
        self.fails("reverse", "shop", saying="does not support SSL")
        # The resolver takes this for 127.0.0.1, and Millrace for the name of another computer.
        remote = database.url.replace("127.0.0.1", "127.1")
        self.millrace("connect", "far", remote)
        self.fails("reverse", "far", saying="sslmode=prefer if you trust")
        self.millrace("reverse", "far", env={"PGSSLMODE": "prefer"})
        self.millrace("reverse", "far", env={"PGHOSTADDR": "127.0.0.1"})
        self.write("services", "[open]\nhost=127.1\nsslmode=disable\n[silent]\nhost=127.1\n")
        self.millrace("connect", "served", f"postgresql:///{database.name}?user=postgres&port={server.port}")
        services = {"PGSERVICEFILE": str(self.folder / "services")}
        self.millrace("reverse", "served", env=services | {"PGSERVICE": "open"})
        for env in services | {"PGSERVICE": "silent"}, {"PGHOST": "/absent,127.1"}:
            self.fails("reverse", "served", env=env, saying="did not prove who it is")

        data = server.folder / "data"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.0.0.1"
        request += " -addext subjectAltName=DNS:127.1"
        for name in ("server", "other"):
            files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
            subprocess.run(request.split() + files, cwd=data, check=True, capture_output=True, **server.identity)
            shutil.copy(data / f"{name}.crt", self.folder)
        database.execute("ALTER SYSTEM SET ssl = on")
        database.execute("SELECT pg_reload_conf()")
        self.wait_until(lambda: database.query("TABLE v") == [(True,)])
        url = database.url + "?sslmode=verify-full&sslrootcert="
        self.millrace("connect", "shop", url + "other.crt")
        self.fails("reverse", "shop", saying="certificate verify failed")
        self.millrace("connect", "shop", url + "server.crt")
        self.millrace("-r", self.folder / "w.millrace", "reverse", "shop", cwd="/")
        self.map("secure", "SELECT ssl FROM shop.v")
        self.assertEqual(self.json("preview", "secure"), [{"ssl": True}])

        trusting = {"SSL_CERT_FILE": str(self.folder / "server.crt")}
        self.fails("reverse", "far", saying="certificate verify failed")
        self.millrace("reverse", "far", env=trusting)
        for options in "?sslrootcert=server.crt", "?sslmode=require":
            self.millrace("connect", "far", remote + options)
            self.millrace("reverse", "far")
        self.millrace("connect", "far", remote.replace("127.1", "127.0.1") + "?sslrootcert=system")
        self.fails("reverse", "far", env=trusting, saying="does not match host name")

    def test_defaults_that_would_lose_a_commit_or_a_lock(self):
        database = Postgres.shared().database()
        self.init()
        self.millrace("connect", "shop", database.url)
        database.execute(
            f"""CREATE VIEW v AS SELECT current_setting('synchronous_commit') AS commits,
                  current_setting('idle_session_timeout') AS idle;
                ALTER DATABASE {database.name} SET idle_session_timeout = '1h'"""
        )
        self.millrace("reverse", "shop")
        for default, used in ("off", "local"), ("remote_apply", "remote_apply"):
            database.execute(f"ALTER DATABASE {database.name} SET synchronous_commit = {default}")
            self.assertEqual(self.json("query", "SELECT * FROM shop.v"), [{"commits": used, "idle": "0"}])

    def test_a_server_that_never_answers(self):
        self.init()
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/db"
            self.millrace("connect", "shop", url + "?connect_timeout=0")
            process = self.start("reverse", "shop")
            silent.settimeout(30)
            with contextlib.closing(silent.accept()[0]):
                process.send_signal(signal.SIGINT)
                self.assertIn("Stopped", process.communicate()[1])
            self.millrace("connect", "shop", url + "?connect_timeout=1")
            self.fails("reverse", "shop", saying="did not answer in time")


if __name__ == "__main__":
    main()

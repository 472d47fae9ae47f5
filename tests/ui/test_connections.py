"""Servers, passwords, capture, queues, and files other than CSV, through the window."""

import contextlib
import os
import re
import socket
import shutil
import subprocess

import openpyxl
import servers
import ui_harness
from desktop import button, start_desktop
from kafka_mock import MockKafka

PASSWORD = "s3:cr@t/word"

SHOP = """
CREATE SCHEMA sales;
CREATE TABLE customers (id int PRIMARY KEY, name text);
CREATE TABLE sales.orders (id int PRIMARY KEY, total numeric(8,2));
COMMENT ON COLUMN sales.orders.total IS 'With <b>tax</b>';
INSERT INTO sales.orders VALUES (1, 10.50);
GRANT USAGE ON SCHEMA sales TO etl;
GRANT SELECT ON customers, sales.orders TO etl;
"""


class Servers(ui_harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.server = server = servers.Postgres.shared()
        rules = server.folder / "data/pg_hba.conf"
        rules.write_text("host all etl 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        server.database().execute(f"CREATE ROLE etl LOGIN PASSWORD '{PASSWORD}'; SELECT pg_reload_conf()")

    def setUp(self):
        super().setUp()
        self.shop = self.server.database()
        self.shop.execute(SHOP)
        self.url = self.shop.url.replace("postgres@", "etl@")
        self.init()

    def start_keyring(self):
        if not shutil.which("gnome-keyring-daemon"):
            self.skipTest("gnome-keyring is not installed")
        start_desktop()
        home = self.folder / "keyring"
        home.mkdir()
        environment = {k: v for k, v in os.environ.items() if not re.fullmatch("XDG_.*_HOME", k)}
        daemon = subprocess.Popen(
            ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"],
            env={**environment, "HOME": str(home)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.enterContext(daemon)
        self.addCleanup(daemon.kill)
        daemon.stdin.write(b"login")
        daemon.stdin.close()
        subprocess.run("gdbus wait --session --timeout=30 org.freedesktop.secrets".split(), check=True)
        return home

    def assert_no_password_is_stored(self):
        self.millrace("export", "out")
        for name, content in self.read_tree(".").items():
            self.assertNotIn(b"s3:cr", content, name)
            self.assertNotIn(b"s3%3Acr", content, name)

    def test_password_goes_to_the_keyring(self):
        self.start_keyring()
        # Whatever becomes of the typed URL, it leads to no other server.
        ui = self.designer("w.millrace", env={"PGHOST": "127.0.0.1", "PGPORT": str(self.server.port)})
        ui.find("list item", "dw")
        ui.key("ctrl+shift+i")
        ui.find(None, "Database File")
        ui.type(self.url.replace("etl@", "etl:wrong@"))
        ui.find(None, re.compile("^The password goes to your keyring"))
        ui.click(button("Test"))
        ui.find(None, re.compile("refused the password of user “etl”"))
        self.assertEqual(ui.list_unnamed(), [])
        ui.fill((re.compile("text"), "Password"), PASSWORD)
        ui.click(button("Test"))
        ui.find(None, "Connected: 2 tables.")
        ui.click(button("^_?Add( Add)?$"))
        ui.find("check box", "customers")
        ui.key("ctrl+q")
        self.assertEqual(ui.process.wait(), 0)

        again = self.designer("w.millrace")
        again.click(("list item", self.shop.name))
        again.find("check box", "customers")
        self.assertIn(self.url, self.millrace("show", self.shop.name).stdout)
        self.assert_no_password_is_stored()

    def test_prompt_schemas_comments_and_script(self):
        self.millrace("connect", "shop", self.url)
        ui = self.designer("w.millrace")
        ui.click(("list item", "shop"))
        ui.find(None, re.compile("^This session has no keyring"))
        ui.type("wrong")
        ui.key("Return")
        ui.find(None, re.compile("^The server of “shop” refused the password"))
        ui.type(PASSWORD)
        ui.key("Return")
        ui.find("check box", "customers")

        ui.click(("label", "All schemas"))
        ui.key("End", "Return")
        ui.wait_gone("check box", "customers")
        ui.click(button("Select All"))
        ui.click(button("Read In"))
        ui.find("check box", "sales.orders (read in)")

        ui.click(("label", "Capture"))
        ui.find(None, re.compile("ALTER ROLE .*etl.* REPLICATION"))
        ui.click(button("Save As"))
        ui.choose_file(self.folder / "set-up.sql")
        ui.find(None, "Saved the script")
        script = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "set-up.sql", self.shop.url]
        subprocess.run(script, cwd=self.folder, check=True, capture_output=True)
        ui.click(("push button", "Refresh"))
        ui.find(None, "Changes can be read from the server’s log")
        self.assert_no_password_is_stored()

        ui.click(("list item", "shop.sales.orders"))
        ui.click(("label", "Columns"))
        self.assertEqual(ui.text("Description of total"), "With <b>tax</b>")

    def test_journals_of_a_log_and_of_triggers(self):
        other = self.server.database()
        other.execute(SHOP)
        for name, database, capture in ("shop", self.shop, "log"), ("crm", other, "trigger"):
            self.millrace("connect", name, database.url)
            self.millrace("reverse", name, "customers")
            self.map(f"of_{name}", f"SELECT * FROM {name}.customers")
            self.millrace("set", f"of_{name}", "capture", capture)
            self.millrace("run", f"of_{name}", "--strategy", "micro")
            database.execute("INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo')")
        slots = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
        ui = self.designer("w.millrace")
        ui.click(button("Journals"))
        ui.find(None, re.compile("^Backlog 2 "))
        ui.find(None, re.compile("of log behind"))
        ui.click(button("Limit"))
        ui.answer(("text", "Entries"), "500")
        ui.find(None, "2 entries of at most 500")
        self.assertEqual(self.shop.query(slots), [(1,)])
        ui.click(button("Remove Slot"))
        ui.find(None, "Remove the Slot?")
        ui.key("Tab", "Return")
        ui.wait_gone(None, "Log of shop")
        self.assertEqual(self.shop.query(slots), [(0,)])


class Others(ui_harness.Case):
    def test_data_source_is_picked_from_those_installed(self):
        self.execute("erp.db", "CREATE TABLE parts (id INTEGER)")
        self.write("odbc.ini", f"[ERP]\nDriver=SQLite3\nDatabase={self.folder}/erp.db\n")
        self.init()
        ui = self.designer("w.millrace", env={"ODBCINI": str(self.folder / "odbc.ini")})
        ui.click(("list item", "dw"))
        ui.click(button("Change Connection"))
        ui.fill(("text", "Database File"), "odbc:Driver=none")
        ui.fill(("text", "Connection String"), "odbc:")
        ui.click(("combo box", "Data Source"))
        ui.click(("label", "ERP"))
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(button("Save"))
        ui.find("check box", "parts")
        self.assertIn("odbc:ERP", self.millrace("show", "dw").stdout)

    def test_queue_is_previewed_and_its_depth_shown(self):
        broker = self.enterContext(contextlib.closing(MockKafka()))
        queue = broker.topic("sales")
        broker.publish(queue, ['{"city": "Oslo"}', '{"city": "Lima"}'])
        self.init()
        self.millrace("connect", "mq", broker.url)
        ui = self.designer("w.millrace")
        ui.click(("list item", "mq"))
        ui.find("check box", "sales")
        ui.click(button("Name a _?Queue"))
        ui.answer(("text", "Queue"), queue)
        ui.click(("list item", "mq.sales"))
        ui.find(None, "Lima")
        ui.find("label", "2 rows · 2 waiting in the source")
        ui.find(None, "Message format")
        ui.click(button("Journals"))
        ui.find(None, "2 waiting in the source · 0 kept in the target")
        self.map("cities", "SELECT city FROM mq.sales")
        self.assertEqual(self.load("cities"), (2, 0, 0))
        ui.find(None, "0 waiting in the source · 2 kept in the target")

        down = self.enterContext(socket.socket())
        down.bind(("127.0.0.1", 0))
        self.millrace("connect", "out", f"amqp://127.0.0.1:{down.getsockname()[1]}")
        self.millrace("map", "tell", "--into", "out.cities", "--sql", "SELECT city FROM dw.cities", "--key", "city")
        self.millrace("run", "tell", status=1)
        ui.find(None, "Outbox of out.cities")
        ui.find(None, re.compile("^2 messages to publish"))
        ui.find(None, re.compile("^The oldest has waited"))


class Files(ui_harness.Case):
    def settings(self, ui):
        titles = "Sheet|Note rows|Separator|Header|XML schema|Path of the rows|Encoding"
        return {w.name for w in ui.find_all("label", re.compile(f"^({titles})$"))}

    def check(self, ui, path):
        """The harness reads only the top of a list as long as this."""
        ui.find("check box", "/Invoice")
        rows = ui.find(None, "Elements and Attributes")
        return next(check for row in rows for check in ui.find_all("check box", path, row))

    def test_each_format_is_dropped_and_has_its_own_settings(self):
        self.write("in/a.xml", '<orders><order id="7"><city>Oslo</city></order><order id="8"/></orders>')
        self.write("in/b.json", '[{"id": 1, "city": "Lima"}]')
        self.write("in/c.jsonl", '{"id": 1, "city": "Baku"}\n')
        book = openpyxl.Workbook()
        book.active.title = "towns"
        for row in ("id", "city"), (1, "Riga"):
            book.active.append(row)
        book.save(self.folder / "in/d.xlsx")
        self.init()
        ui = self.designer("w.millrace")
        ui.find("list item", "dw")
        with ui.dropping(*(self.folder / "in").iterdir()):
            ui.find("list item", "in.d_towns")
        for name, city, settings in (
            ("d_towns", "Riga", {"Sheet", "Note rows", "Header"}),
            ("c", "Baku", {"Path of the rows", "Encoding"}),
            ("b", "Lima", {"Path of the rows", "Encoding"}),
            ("a", "Oslo", {"Path of the rows", "Encoding", "XML schema"}),
        ):
            ui.click(("list item", f"in.{name}"))
            ui.find(None, city)
            self.assertEqual(self.settings(ui), settings)
        ui.click(("label", "Columns"))
        ui.fill("Path of city", "@id")
        ui.key("Return")
        ui.click(("label", "Data"))
        ui.wait_gone(None, "Oslo")
        self.assertEqual(self.json("preview", "in.a"), [{"id": 7, "city": "7"}, {"id": 8, "city": "8"}])

    def test_paths_are_picked_from_ubl(self):
        ubl = self.public_data("xml/ubl")
        self.init()
        self.millrace("connect", "ubl", f"file:{ubl}/examples")
        ui = self.designer("w.millrace")
        ui.click(("list item", "ubl"))
        ui.click(button("XML by Its Schema"))
        ui.fill(("text", "Schema File"), f"{ubl}/xsd/maindoc/UBL-Invoice-2.2.xsd")
        ui.fill(("text", "Documents"), "UBL-Invoice-2.1-Example.xml")
        ui.fill(("text", "Name of the Datastore"), "inv")
        ui.click(self.check(ui, "/Invoice/ID"))
        ui.click(self.check(ui, "/Invoice/IssueDate"))
        ui.find(None, "2 paths picked")
        ui.click(button("Read In"))
        ui.find(None, "TOSL108")
        (row,) = self.json("preview", "ubl.inv")
        self.assertEqual((row["ID"], row["IssueDate"]), ("TOSL108", "2009-12-15"))
        self.assertNotIn("DueDate", row)
        ui.click(button("Pick Paths"))
        ui.wait(lambda: ui.has_state(self.check(ui, "/Invoice/ID"), "checked"))


if __name__ == "__main__":
    ui_harness.main()

"""Keeps all the threads of an agent, a load and a query busy at once, under ThreadSanitizer."""

from concurrent.futures import ThreadPoolExecutor

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres
from services import API_TOKEN, Publishing, tokens

ROWS = 3000
ITEMS = "CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES " + ", ".join(
    f"({n}, {n % 7})" for n in range(ROWS)
)


class Threads(Publishing, Capturing):
    strategy = "realtime"

    def change(self):
        for number in range(20):
            self.source.execute(f"UPDATE item SET n = n + 1 WHERE id % 20 = {number}")
            self.wait_until(lambda: self.is_current("live"))

    def read(self, client):
        for number in range(8):
            self.assertEqual(len(self.rows("items", {"id": client * 8 + number})), 1)
            self.assertEqual(len(self.rows("pairs")), ROWS)
            self.ask("wide.csv")
            self.send("wide.csv").close()

    def operate(self):
        for _ in range(10):
            for path in "/v1/status", "/v1/runs":
                self.ask(path, token=API_TOKEN)

    def serve(self, source, target, capture):
        self.capture = capture
        self.connect(source, target, ITEMS)
        self.write("in/names.csv", "id,name\n" + "".join(f"{n},n{n}\n" for n in range(ROWS)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.follow("live", "SELECT n, count(*) AS c FROM shop.item GROUP BY n")
        self.map("copy", "SELECT id, n, name FROM shop.item JOIN files.names USING (id)")
        self.millrace("run", "--all", "--until-idle")
        self.millrace("schedule", "copy", "--every", "1s")
        self.publish("items", "SELECT id, n FROM shop.item")
        self.publish("pairs", "SELECT i.id, name FROM shop.item AS i JOIN files.names USING (id)")
        self.publish("wide", "SELECT id, repeat('x', 200) || n AS x FROM shop.item", service_rows=ROWS)
        self.listen({**tokens("items", "pairs", "wide"), "XDG_STATE_HOME": str(self.folder / "state")})
        with ThreadPoolExecutor(6) as pool:
            tasks = [pool.submit(self.change), pool.submit(self.operate)]
            tasks += [pool.submit(self.read, client) for client in range(4)]
            self.millrace("set", "mapping:items", "description", "Changed while it is served")
            for task in tasks:
                task.result()
        self.stop()
        sql = "SELECT count(*) AS n FROM shop.item JOIN dw.copy USING (id) JOIN files.names USING (id)"
        self.assertEqual(self.json("query", sql), [{"n": ROWS}])

    def test_sqlite(self):
        self.serve(None, None, "trigger")

    def test_postgresql_log(self):
        self.serve(Postgres, None, "log")

    def test_mariadb_log_into_postgresql(self):
        self.serve(MariaDB, Postgres, "log")


if __name__ == "__main__":
    main()

"""What `check` says of the rights of a user on a server."""

import itertools
import re

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres

TABLES = "".join(f"CREATE TABLE {name} (id int PRIMARY KEY, n int); INSERT INTO {name} VALUES (1, 2);" for name in "abc")
USERS = (f"user{number}" for number in itertools.count())


class Cases:
    def sign_in(self, connection, database, script):
        """Makes a user, whom `script` gives rights, and connects as that one."""
        user = next(USERS)
        database.execute(f"CREATE USER {user};" + script.format(user=user, db=database.name))
        self.millrace("connect", connection, database.url.replace(f"{database.server.user}@", f"{user}@"))

    def mend(self, script, into, saying):
        """The statements that `check` gives must be all that the first run needs."""
        self.sign_in("dw", self.target, script)
        self.millrace("map", "m", "--into", f"dw.{into}", "--sql", "SELECT * FROM shop.a")
        (problem,) = self.json("check", status=1)
        self.assertRegex(problem["message"], saying)
        self.millrace("run", "m", status=1)
        self.target.execute(problem["message"].partition("can run: ")[2])
        self.assertEqual(self.json("check"), [])
        self.assertEqual(self.load("m"), (1, 0, 0))

    def test_advice_is_given_once_for_a_connection(self):
        self.connect(self.kind, None, TABLES)
        self.sign_in("shop", self.source, self.reading)
        for name in "abc":
            self.map(name, f"SELECT * FROM shop.{name}", "--strategy", "micro")
        triggers, log = (problem["message"] for problem in self.json("check"))
        self.assertIn("“shop.a”, “shop.b”, “shop.c” will be compared by query", triggers)
        self.assertIn("from its log. That concerns “shop.a”, “shop.b”, “shop.c”.", log)
        self.assertEqual(log.count("REPLICATION"), 1)
        self.assertEqual(re.findall(r"ADD TABLE ONLY public\.(\w)", log), self.published)


class InPostgres(Cases, Capturing):
    kind, reading, published = Postgres, "GRANT SELECT ON a, b, c TO {user}", ["a", "b", "c"]

    def test_no_rights(self):
        self.connect(None, Postgres, TABLES)
        self.mend("REVOKE TEMPORARY ON DATABASE {db} FROM PUBLIC", "m", "CREATE ON DATABASE.*TEMPORARY.*SCHEMA public")

    def test_closed_schemas(self):
        self.connect(None, Postgres, TABLES)
        self.mend("CREATE SCHEMA millrace; CREATE SCHEMA star", "star.m", "SCHEMA millrace.*SCHEMA star")

    def test_rights_that_only_the_first_load_needs(self):
        self.connect(None, Postgres, TABLES)
        self.mend("GRANT CREATE ON SCHEMA public TO {user}", "m", r"run: GRANT CREATE ON DATABASE \w+ TO \w+;$")
        ((user,),) = self.target.query("SELECT tableowner FROM pg_tables WHERE tablename = 'm'")
        self.target.execute(f"REVOKE CREATE ON SCHEMA public FROM {user}; REVOKE CREATE ON DATABASE {self.target.name} FROM {user}")
        self.assertEqual(self.json("check"), [])
        self.assertEqual(self.load("m"), (0, 0, 0))

    def test_a_target_that_cannot_be_reached(self):
        self.connect(None, Postgres, TABLES)
        self.map("a", "SELECT * FROM shop.a")
        self.millrace("connect", "dw", self.target.url.replace("postgres@", "nobody@"))
        self.assertIn("nobody", self.millrace("check", status=1).stdout)


class InMariaDB(Cases, Capturing):
    kind, reading, published = MariaDB, "GRANT SELECT ON {db}.* TO {user}", []

    def test_no_right_to_create(self):
        self.connect(None, MariaDB, TABLES)
        self.mend("GRANT SELECT, INSERT, UPDATE, DELETE ON {db}.* TO {user}", "m", "GRANT CREATE, ALTER, DROP, INDEX")

    def test_a_run_asks_once_for_the_rights_on_all_sources(self):
        self.capture = "log"
        self.connect(MariaDB, None, TABLES)
        for name in "abc":
            self.follow(name, f"SELECT * FROM shop.{name}", group="all")
        self.sync()
        asked = "SHOW GLOBAL STATUS LIKE 'Com_show_grants'"
        before = int(self.source.query(asked)[0][1])
        self.step("UPDATE b SET n = 3")
        self.assertEqual(int(self.source.query(asked)[0][1]), before + 1)

    def test_rights_by_a_pattern_and_a_role(self):
        self.connect(None, MariaDB, TABLES)
        role = "CREATE ROLE loader; GRANT ALL ON `d_%`.* TO loader; GRANT loader TO {user}; SET DEFAULT ROLE loader FOR {user}"
        self.sign_in("dw", self.target, role)
        self.map("a", "SELECT * FROM shop.a")
        self.assertEqual(self.json("check"), [])
        self.assertEqual(self.load("a"), (1, 0, 0))


if __name__ == "__main__":
    main()

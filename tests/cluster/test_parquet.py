"""Parquet files through DuckDB's library, with Trino as the independent writer and reader."""

import os
import shutil
import subprocess
from decimal import Decimal

from harness import Case, main
from lake import OnCluster
from parquet_file import of_nanoseconds
from trino import HOME

# Later builds need a newer C++ library than Debian 12 has.
PACKAGE = "libduckdb=0.10.3"
LIBRARY = HOME.with_name("duckdb") / "lib/libduckdb.so"
COLUMNS = "id bigint, name varchar, total decimal(30,4), share double, flag boolean, day date, moment timestamp(3), data varbinary"
ROWS = """(1, 'A text of over twelve bytes: é😀', 12345678901234567890.1234, 1e-7, TRUE, DATE '2031-02-03',
  TIMESTAMP '2031-02-03 04:05:06.789', X'00ff'), (2, '', -0.5, 0.1e0, FALSE, DATE '1969-12-31', NULL, X''),
  (9007199254740993, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (4, '007', 0, 2e23, TRUE, NULL, NULL, NULL)"""


def setUpModule():
    if "MILLRACE_DUCKDB" not in os.environ and not LIBRARY.exists():
        channels = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(["micromamba", "create", "-y", "-p", LIBRARY.parents[1], *channels, PACKAGE], check=True)
    os.environ.setdefault("MILLRACE_DUCKDB", str(LIBRARY))


class Limits(Case):
    def test_a_decimal_that_duckdb_would_make_a_float(self):
        self.init_shop()
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "m", "--into", "out.t.parquet", "--sql", "SELECT total::numeric(30,4) AS total FROM shop.orders")
        self.load("m")
        # In the footer, the scale 4 and the precision 30, which becomes 50.
        self.write("in/t.parquet", self.read_tree("out")["t.parquet"].replace(b"\x15\x08\x15\x3c", b"\x15\x08\x15\x64"))
        self.millrace("connect", "files", "file:in")
        self.fails("reverse", "files", saying="“total” is a decimal of more than 38 digits")

    def test_nanoseconds_load_only_if_none_is_lost(self):
        (self.folder / "in").mkdir()
        self.init_shop()
        self.millrace("connect", "files", "file:in")
        for kind, day in {"timestamp": "1970-01-01 ", "timestamptz": "1970-01-01 ", "int96": "1970-01-01 ", "time": ""}.items():
            with self.subTest(kind):
                self.write(f"in/{kind}_s.parquet", of_nanoseconds(kind, [[1000], [2000, 3000, 86_399_999_999_000]]))
                self.millrace("reverse", "files", f"{kind}_s*")
                rows = self.json("query", f'SELECT "at" FROM files.{kind}_s ORDER BY 1')
                times = ["00:00:00.000001", "00:00:00.000002", "00:00:00.000003", "23:59:59.999999"]
                self.assertEqual([row["at"].removesuffix("+00:00") for row in rows], [day + time for time in times])
                # Neither the least nor the greatest of its row group, so statistics would not tell.
                self.write(f"in/{kind}_s.parquet", of_nanoseconds(kind, [[1000], [2000, 3001, 86_399_999_999_000]]))
                self.fails("query", f"SELECT * FROM files.{kind}_s", saying="“at” holds a time that is finer than a microsecond")
        self.write("in/nested.parquet", of_nanoseconds("timestamp", [[1]], nested=True))
        self.fails("reverse", "files", "nested*", saying="nested column “event.at” counts nanoseconds")


class Parquet(OnCluster):
    def declare(self, name, folder):
        (self.folder / folder).mkdir(exist_ok=True)
        where = f"format = 'PARQUET', external_location = '{(self.folder / folder).as_uri()}'"
        self.hive.create(f"CREATE TABLE {{}}.{name} ({COLUMNS}) WITH ({where})")

    def test_a_folder_is_read_and_written(self):
        self.hive = self.cluster.schema("hive")
        self.hive.create(f"CREATE TABLE {{}}.made ({COLUMNS}) WITH (format = 'PARQUET')", f"INSERT INTO {{}}.made VALUES {ROWS}")
        ((path,),) = self.hive.query('SELECT DISTINCT "$path" FROM {}.made')
        (self.folder / "in [1]").mkdir()
        shutil.copyfile(path.removeprefix("file:"), self.folder / "in [1]/t.parquet")
        self.init(files="file:in [1]")
        first = self.json("query", "SELECT * FROM files.t WHERE id = 1")[0]
        self.assertEqual((first["total"], first["day"]), (Decimal("12345678901234567890.1234"), "2031-02-03"))
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "copy", "--into", "out.t", "--sql", "SELECT * FROM files.t")
        self.millrace("set", "out.t", "resource", "t.parquet")
        self.assertEqual(self.load("copy"), (4, 0, 0))
        self.assertEqual(self.load("copy"), (0, 0, 0))
        (self.folder / "seen").mkdir()
        shutil.copy(self.folder / "out/t.parquet", self.folder / "seen")
        self.declare("back", "seen")
        self.assertCountEqual(self.hive.query("SELECT * FROM {}.back"), self.hive.query("SELECT * FROM {}.made"))

        written = (self.folder / "out/t.parquet").read_bytes()
        self.write("in [1]/t.parquet", written[:-20])
        self.fails("run", "copy", saying="as Parquet")
        self.write("in [1]/t.parquet", written)
        self.fails("run", "copy", saying="MILLRACE_DUCKDB", env={"MILLRACE_DUCKDB": str(self.folder / "none.so")})
        self.assertEqual((self.folder / "out/t.parquet").read_bytes(), written)


if __name__ == "__main__":
    main()

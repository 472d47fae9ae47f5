"""What the tests on the cluster share."""

from harness import Case
from trino import Cluster


class OnCluster(Case):
    """`self.dw` is a new schema of Iceberg, which `init` makes the connection dw."""

    def setUp(self):
        super().setUp()
        self.cluster = Cluster.shared()
        self.dw = self.cluster.schema()

    def init(self, **connections):
        super().init(**connections)
        self.millrace("connect", "dw", self.dw.url)

    def count_snapshots(self, table):
        return self.dw.query(f'SELECT count(*) FROM {{}}."{table}$snapshots"')[0][0]

    def assert_tidy(self, *tables):
        """The schema has just these, and nothing is left staged."""
        self.assertCountEqual(self.dw.query("SHOW TABLES FROM {}"), [(name,) for name in tables])
        self.assertEqual(list(self.dw.staging.iterdir()), [])

"""TLS, passwords and tokens, with the real coordinator."""

import base64
import hmac

from harness import main
from lake import OnCluster
from trino import PASSWORD, TOKEN_KEY


def make_token(key):
    encode = lambda part: base64.urlsafe_b64encode(part).rstrip(b"=")
    signed = encode(b'{"alg":"HS256"}') + b"." + encode(b'{"sub":"test"}')
    return (signed + b"." + encode(hmac.digest(key, signed, "sha256"))).decode()


class SignIn(OnCluster):
    def setUp(self):
        super().setUp()
        self.dw.create("CREATE TABLE {}.numbers AS SELECT * FROM UNNEST(sequence(1, 9000)) AS t (n)")
        self.init()
        self.millrace("reverse", "dw")
        self.map("total", "SELECT sum(n) AS total FROM dw.numbers")
        self.authority = f"ca={self.cluster.folder}/cert.pem"

    def connect(self, user, options):
        port = (self.cluster.folder / "https-port").read_text()
        self.millrace("connect", "dw", f"trino://{user}@127.0.0.1:{port}/{self.dw.name.replace('.', '/')}?{options}")

    def assert_admits(self, right, wrong):
        said = self.fails("run", "total", saying="does not accept", env={"SECRET": wrong}).stderr
        self.assertNotIn(wrong, said)
        self.assertEqual(self.load("total", env={"SECRET": right}), (1, 0, 0))
        self.assertEqual(self.dw.query("SELECT * FROM {}.total"), [(9000 * 9001 // 2,)])
        self.assertEqual(len(self.json("query", "SELECT * FROM dw.numbers", env={"SECRET": right})), 9000)

    def test_a_password(self):
        self.connect("test:${SECRET}", "")
        self.fails("run", "total", saying="ca=FILE", env={"SECRET": PASSWORD})
        self.connect("test", self.authority)
        self.fails("run", "total", saying="password")
        self.connect("test:${SECRET}", self.authority)
        self.assert_admits(PASSWORD, "salm0n")

    def test_a_token(self):
        self.connect(":${SECRET}", f"{self.authority}&auth=token")
        self.assert_admits(make_token(TOKEN_KEY), make_token(bytes(32)))


if __name__ == "__main__":
    main()

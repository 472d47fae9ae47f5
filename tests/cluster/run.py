"""Starts the cluster once, and runs the programs of this folder on it. `./run test cluster` calls it."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "support"))

from trino import Cluster  # noqa: E402


def main():
    environment = os.environ | Cluster.shared().environment()
    environment["PYTHONPATH"] = os.pathsep.join(str(HERE.parent / name) for name in ("support", "cli", "ui"))
    # It compares with the cases of tests/sql.
    environment["G_TEST_SRCDIR"] = str(HERE.parent)
    commands = [[HERE.parents[1] / "build/tests/cluster/test-cluster-conformance"]]
    commands += [[sys.executable, "-B", script] for script in sorted(HERE.glob("test_*.py"))]
    return max([subprocess.run(c, env=environment, check=False).returncode != 0 for c in commands])


if __name__ == "__main__":
    sys.exit(main())

"""Runs the tests that use several threads, or the scripts that are named, under ThreadSanitizer.

Reports go to files, as what a worker of the agent prints reaches no test.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ["tests/threads/test_threads.py"] + [
    f"tests/cli/test_{name}.py"
    for name in ("agent", "alerts", "http_api", "lineage", "postgresql_streams", "queries", "services", "workflows")
]


def is_clean(script):
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            **os.environ,
            "MILLRACE": str(ROOT / "build-tsan/tests/threads/millrace"),
            "G_SLICE": "always-malloc",
            "TSAN_OPTIONS": f"log_path={folder}/report exitcode=0",
        }
        result = subprocess.run(
            [sys.executable, "-B", ROOT / script], env=environment, stdout=sys.stderr, check=False
        )
        reports = [path.read_text(errors="replace") for path in Path(folder).iterdir()]
    print(*reports, sep="\n", file=sys.stderr)
    return result.returncode == 0 and not reports


def main(scripts):
    print(f"1..{len(scripts)}", flush=True)
    for number, script in enumerate(scripts, 1):
        print(f"{'' if is_clean(script) else 'not '}ok {number} {script}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SCRIPTS)

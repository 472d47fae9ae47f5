"""Runs each fuzz target, or those that are named, for $MILLRACE_FUZZ_SECONDS (40 by default).

The inputs that libFuzzer finds stay in build-fuzz/corpus, so that a later run goes further. One
that breaks a target is left in build-fuzz/faults; once the fault is mended, move it to inputs/.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
BUILD = INPUTS.parents[2] / "build-fuzz"
SECONDS = os.environ.get("MILLRACE_FUZZ_SECONDS", "40")


def fuzz(name):
    corpus, faults = BUILD / "corpus" / name, BUILD / "faults" / name
    for folder in corpus, faults:
        folder.mkdir(parents=True, exist_ok=True)
    options = f"-max_total_time={SECONDS}", "-timeout=25", "-malloc_limit_mb=256", "-print_final_stats=1"
    return subprocess.run(
        [BUILD / "tests/fuzz/fuzz", *options, f"-artifact_prefix={faults}/fault-", corpus, INPUTS / name],
        env={
            **os.environ,
            "MILLRACE_FUZZ_TARGET": name,
            "G_SLICE": "always-malloc",
            "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        },
        stderr=subprocess.PIPE,
        errors="replace",
        stdout=subprocess.DEVNULL,
        check=False,
    )


def main(names):
    print(f"1..{len(names)}")
    for number, name in enumerate(names, 1):
        result = fuzz(name)
        if result.returncode != 0:
            print(re.split(r"(?m)^#\d+\t.*\n", result.stderr)[-1], file=sys.stderr)
        for count in re.findall(r"number_of_executed_units: (\d+)", result.stderr):
            print(f"# {name}: {int(count):,} executions")
        print(f"{'not ' if result.returncode != 0 else ''}ok {number} {name}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or sorted(folder.name for folder in INPUTS.iterdir()))

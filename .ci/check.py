"""Lints, builds and tests Millrace, and counts the test cases. `./run test` calls it.

With arguments, only those stages run: format, tests, tidy, sanitizers. These slow stages run only
when they are named: runner-sanitizers, fuzz, threads, packages, and cluster, which installs and
starts Trino.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = len(os.sched_getaffinity(0))
TAP_RESULT = re.compile(r"^(ok|not ok) \d+ (?:- )?(.*?)\s*(# SKIP.*)?$", re.MULTILINE)

# Sets, so that a case that passes in both builds counts once.
passed, failed, skipped = set(), set(), set()


def call(*command, **options):
    return subprocess.run(command, cwd=ROOT, check=False, **options)


def record(name, good):
    (passed if good else failed).add(name)
    return good


def list_sources(glob):
    return call(".ci/list-sources", glob, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def lint(command, files):
    """Each file at fault is a failure; a clean tree is one pass."""

    def check(file):
        return call(*command, file, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    clean = True
    with ThreadPoolExecutor(JOBS) as pool:
        for file, result in zip(files, pool.map(check, files)):
            if result.returncode != 0:
                print(result.stdout, flush=True)
                clean = record(f"{command[0]}: {file}", False)
    if clean:
        record(command[0], True)


@functools.cache
def build(folder, *options):
    verb = "configure" if (ROOT / folder / "build.ninja").exists() else "setup"
    good = call("meson", verb, folder, "-Dwerror=true", *options).returncode == 0
    good = good and call("ninja", "--quiet", "-C", folder, f"-j{JOBS + 1}").returncode == 0
    return record(f"{folder}: compile", good)


def count_program(folder, program):
    name = program["name"].rpartition(" / ")[2]
    results = TAP_RESULT.findall(program.get("stdout", ""))
    for result, case, skip in results:
        if result != "ok":
            failed.add(f"{folder}: {name} {case}")
        else:
            (skipped if skip else passed).add(f"{name} {case}")

    # A crash, a timeout or a leak fails a program without failing any one case.
    if program["result"] not in ("OK", "SKIP"):
        if all(result == "ok" for result, _, _ in results):
            failed.add(f"{folder}: {name} ({program['result']})")
    elif not results:
        (passed if program["result"] == "OK" else skipped).add(name)


def run_programs(folder, *options):
    """The exit status of `meson test`, and what it logged of each program."""
    log = ROOT / folder / "meson-logs" / "testlog.json"
    log.unlink(missing_ok=True)
    command = ["meson", "test", "-C", folder, "--no-rebuild", "--print-errorlogs"]
    status = call(*command, "--num-processes", str(JOBS), *options).returncode
    lines = log.read_text().splitlines() if log.exists() else []
    return status, [json.loads(line) for line in lines]


def test(folder, *options):
    status, programs = run_programs(folder, *options)
    if status != 0 and all(program["result"] in ("OK", "SKIP") for program in programs):
        failed.add(f"{folder}: meson test")
    for program in programs:
        name = program["name"].rpartition(" / ")[2]
        # A scripted pointer can miss a widget that is still moving. No other test gets a second try.
        if name.startswith("ui-") and program["result"] not in ("OK", "SKIP"):
            print(f"== {name} failed, and is tried once more", flush=True)
            program = next(iter(run_programs(folder, name)[1]), program)
        count_program(folder, program)


def stage_format():
    lint(["clang-format", "--dry-run", "--Werror", "--ferror-limit=3"], list_sources("*.[ch]"))


def stage_tests():
    if build("build"):
        test("build")


def lint_sources():
    lint(["clang-tidy", "--quiet", "-p", "build"], list_sources("*.c"))


def stage_tidy():
    # It reads the compiler's options and the generated headers from the build.
    if build("build"):
        lint_sources()


def build_with_sanitizers():
    options = ["-Db_sanitize=address,undefined", "-Db_lundef=false", "-Dbuildtype=debug"]
    return build("build-asan", *options, "-Ddesigner=disabled")


def stage_sanitizers(suite="core", options=""):
    os.environ["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1:exitcode=99"
    # Up to GCC 13 the leak check can misjudge the thread-local data of a library loaded late, and crash.
    os.environ["ASAN_OPTIONS"] = f"exitcode=99 intercept_tls_get_addr=0 {options}"
    if build_with_sanitizers():
        test("build-asan", f"--suite={suite}", "--timeout-multiplier=2")


def stage_runner_sanitizers():
    """Reports go to files, as no test sees those of a worker, or of a runner that it kills later."""
    with tempfile.TemporaryDirectory() as folder:
        stage_sanitizers("cli", f"log_path={folder}/report")
        for path in Path(folder).iterdir():
            report = path.read_text(errors="replace")
            # A kill during the leak check leaves a complaint without a summary.
            if summary := re.search(r"SUMMARY: .*", report):
                print(report, flush=True)
                record(f"build-asan: {summary[0]}", False)


def run_script(path):
    """For a Python test that Meson does not know of."""
    environment = {**os.environ, "PYTHONPATH": "tests/support", "PYTHONUNBUFFERED": "1"}
    command, output = [sys.executable, "-B", path], ""
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout:
            print(line, end="", flush=True)
            output += line
    outcome = "OK" if script.returncode == 0 else "FAIL"
    count_program("build", {"name": path, "stdout": output, "result": outcome})


def build_with_clang(folder, target, sanitizers, flags=""):
    options = [f"-Db_sanitize={sanitizers}", "-Db_lundef=false", "-Ddesigner=disabled"]
    options += ["-Doptimization=1", "-Ddebug=false", f"-Dc_args={flags} -gline-tables-only"]
    good = call(".ci/install-packages", "clang").returncode == 0
    if good and not (ROOT / folder / "build.ninja").exists():
        good = call("meson", "setup", folder, *options, env={**os.environ, "CC": "clang"}).returncode == 0
    good = good and call("ninja", "--quiet", "-C", folder, target).returncode == 0
    return record(f"{folder}: compile", good)


def stage_fuzz():
    if build_with_clang("build-fuzz", "tests/fuzz/fuzz", "address,undefined", "-fsanitize=fuzzer-no-link"):
        run_script("tests/fuzz/run.py")


def stage_threads():
    if build_with_clang("build-tsan", "tests/threads/millrace", "thread"):
        run_script("tests/threads/run.py")


def stage_packages():
    if record("packages: install", call(".ci/install-packages", "packages").returncode == 0):
        run_script("tests/packages/test_packages.py")


def stage_cluster():
    if build("build"):
        run_script("tests/cluster/run.py")


STAGES = {
    "format": stage_format,
    "tests": stage_tests,
    "tidy": stage_tidy,
    "sanitizers": stage_sanitizers,
}
EXTRA_STAGES = {
    "runner-sanitizers": stage_runner_sanitizers,
    "fuzz": stage_fuzz,
    "threads": stage_threads,
    "packages": stage_packages,
    "cluster": stage_cluster,
}


def run_stage(name):
    start = time.monotonic()
    print(f"== {name}", flush=True)
    (STAGES | EXTRA_STAGES)[name]()
    print(f"== {name} took {time.monotonic() - start:.0f} s", flush=True)


def run_all():
    """Tests often wait for servers, and the stages that only compute take up that time."""

    def in_spare_time():
        os.nice(19)  # On Linux this holds for the thread, and for what it starts.
        lint_sources()
        build_with_sanitizers()

    run_stage("format")
    if build("build"):
        with ThreadPoolExecutor(1) as pool:
            spare = pool.submit(in_spare_time)
            run_stage("tests")
            spare.result()
    run_stage("sanitizers")


def main(names):
    if not set(names) <= set(STAGES | EXTRA_STAGES):
        print(__doc__, file=sys.stderr)
        return 2

    if names:
        for name in names:
            run_stage(name)
    else:
        run_all()

    for name in sorted(failed):
        print(f"FAILED {name}")
    only_skipped = skipped - passed
    summary = f"{len(passed)} passed, {len(failed)} failed"
    print(summary + (f", {len(only_skipped)} skipped" if only_skipped else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

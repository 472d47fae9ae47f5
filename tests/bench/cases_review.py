"""Export, import and diff of a large design."""

import json
import re
import shutil

from cases_overhead import TABLES, set_up_tables
from framework import Entrant, at_most, case, millrace


@case
def review(bench):
    """1,000 mappings with their 2,000 datastores, of which one expression changes."""
    names = set_up_tables(bench)

    def start_afresh():
        bench.remove("copy.millrace")
        bench.millrace("init", "copy.millrace")

    ours = ("-r", "w.millrace")
    export, import_ = bench.race(
        Entrant(millrace(*ours, "export", "old"), lambda: shutil.rmtree(bench.folder / "old", True)),
        Entrant(millrace("-r", "copy.millrace", "import", "old"), start_afresh),
    )
    bench.expect("mappings exported", len(list(bench.folder.glob("old/mappings/*.xml"))), TABLES)
    bench.millrace("diff", "old", "copy.millrace", "--format", "json")

    text = (bench.folder / f"old/mappings/{names[7]}.xml").read_text()
    target = re.search(r'<target name="(\w+)"', text)[1]
    bench.millrace(*ours, "set", f"{names[7]}.{target}.quantity", "expression", "quantity + 1")
    bench.millrace(*ours, "export", "new")
    differing = ["sh", "-c", '"$@"; test $? = 1', "sh", *millrace("diff", "old", "new", "--format", "json")]
    (diff,) = bench.race(Entrant(differing))
    affected = [(a["target"], a["columns"]) for a in json.loads(diff.output)["affected"]]
    bench.expect("columns affected", affected, [(f"dw.{names[7]}", ["quantity"])])

    for label, timing in [("export", export), ("import", import_), ("diff", diff)]:
        bench.report(label, timing, bench.seconds(timing), "s", at_most(1))

"""Workflows, schedules, advice, alerts and the operator's view, through the window."""

import re
import socket

import ui_harness
from desktop import button

TOTALS = "SELECT customer, count(*) AS n FROM shop.orders GROUP BY customer"
REFUSE = "CREATE TRIGGER no BEFORE INSERT ON regulars BEGIN SELECT raise(ABORT, 'no'); END"
TOKEN = "a-token-that-is-long-enough"


class Operations(ui_harness.Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("totals", TOTALS)
        self.map("regulars", "SELECT customer FROM dw.totals WHERE n > 1")

    def design(self, path):
        self.millrace("export", "out")
        return (self.folder / "out" / path).read_text()

    def create(self, ui, kind, name):
        ui.click("New")
        ui.click(("menu item", f"{kind}…"))
        ui.answer("Name", name)

    def test_workflow(self):
        ui = self.designer("w.millrace")
        self.create(ui, "Workflow", "nightly")
        ui.click(button("Add All Mappings"))
        ui.find("label", "After totals", within=ui.find(None, "Step regulars"))

        ui.click("Step totals")
        ui.click("Run SQL")
        ui.find("label", "Needs attention")
        ui.find("push button", re.compile("errors: [1-9]"))
        self.millrace("set", "nightly.sql", "connection", "dw")
        ui.fill(("text", "SQL"), "INSERT INTO loads VALUES (1)")
        ui.key("ctrl+Return")
        ui.wait_gone("label", "Needs attention")
        ui.drag(ui.find(None, "On Success", within=ui.find(None, "Step sql")), "Step totals")
        ui.find("label", re.compile("cycle"))
        ui.drag(ui.find(None, "On Success", within=ui.find(None, "Step sql")), "Step regulars")
        ui.find("label", re.compile("After totals, ?sql"))
        x, y = ui.point("Step regulars")
        ui.drag((x, y), (x + 100, y + 200))
        ui.wait(lambda: ui.point("Step regulars") == (x + 100, y + 200), "the step to move")
        ui.key("ctrl+l")
        ui.wait(lambda: ui.point("Step regulars")[1] < y + 200, "the steps to be arranged")

        self.millrace("step", "nightly", "warn", "--fail", "Look at it", "--after", "")
        ui.click("Step warn")
        ui.drag(ui.find(None, "On Failure", within=ui.find(None, "Step sql")), "Step warn")
        ui.find("label", "If sql fails")
        ui.key("ctrl+l", "F5")
        ui.find("label", "Not run", within=ui.find(None, "Step regulars"))
        ui.click("Step sql")
        ui.find("label", re.compile("no table “loads”"))
        self.execute("dw.db", "CREATE TABLE loads (n INTEGER)")
        ui.fill(("text", "SQL"), "INSERT INTO loads VALUES (2)")
        ui.click(button("Resume"))
        ui.find("label", re.compile("^Done"), within=ui.find(None, "Step regulars"))
        ui.find("label", re.compile("^Kept"), within=ui.find(None, "Step totals"))
        self.assertEqual(self.query("dw.db", "SELECT * FROM loads, regulars"), [(2, "Ada")])
        self.assertEqual(ui.list_unnamed(), [])

        ui.click("Step regulars")
        ui.key("Return", "Tab", "Return")
        ui.wait(lambda: "regulars" in re.search('<step name="warn".*', self.design("workflows/nightly.xml"))[0])
        ui.key("Delete")
        ui.wait_gone(None, "Step warn")
        self.assertNotIn('name="warn"', self.design("workflows/nightly.xml"))
        ui.click("Step regulars")
        ui.key("Insert", "End", "Return")
        ui.find(None, "Step fail")
        self.assertRegex(self.design("workflows/nightly.xml"), '<step name="fail".* after="regulars"')
        self.millrace("remove", "nightly")
        ui.wait_gone(None, "Step sql")

    def test_agent(self):
        self.millrace("set", "totals", "strategy", "realtime")
        self.millrace("run", "totals", "regulars", "--until-idle")
        self.execute("dw.db", "DELETE FROM regulars; " + REFUSE)
        self.millrace("workflow", "purge", "regulars")
        self.millrace("step", "purge", "clear", "--connection", "dw", "--sql", "DELETE FROM gone", "--after", "")
        self.millrace("schedule", "purge", "--every", "1h")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        ui = self.designer("w.millrace", env={"ADW_DEBUG_COLOR_SCHEME": "prefer-dark"})
        ui.click(("push button", "Agent"))
        ui.find("label", "No Agent Is Running")

        agent = self.start("agent", "--listen", str(port), env={"MILLRACE_API_TOKEN": TOKEN})
        self.addCleanup(agent.communicate)
        self.addCleanup(agent.terminate)
        ui.find("label", re.compile("^Up to date"))
        ui.find("label", re.compile("^Failing"))
        ui.click(("label", "purge"))
        ui.find("label", re.compile("^Workflow · "))
        statements = sorted(map(ui.text, ui.find_all("text", "SQL of the Step")), key=len)
        self.assertEqual(statements[0], "DELETE FROM gone")
        self.assertIn('"regulars"', statements[1])
        ui.click("Stop totals")
        ui.find("label", re.compile("^Stopped"))

        ui.click(button("Remote Agent"))
        ui.box(button("Connect"))
        ui.type(f"http://127.0.0.1:{port}\twrong")
        ui.key("Return")
        ui.find("label", re.compile("^(?!An agent answers).* token"))
        ui.wait(lambda: ui.has_state(button("Connect"), "sensitive"))
        ui.key("ctrl+a")
        ui.answer(button("Connect"), TOKEN)
        ui.find("label", f"http://127.0.0.1:{port}")
        ui.find("label", re.compile("^Workflow · "))
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        ui.click("Start totals")
        self.wait_until(lambda: self.query("dw.db", "SELECT n FROM totals WHERE customer = 'Cy'") == [(1,)])
        self.assertEqual(ui.list_unnamed(), [])

    def test_schedule_advice_and_alerts(self):
        for _ in range(4):
            self.millrace("run", "totals")
        self.execute("dw.db", "CREATE TABLE calls (customer TEXT)")
        sql = "INSERT INTO calls VALUES (:customer)"
        self.millrace("action", "call", "sql", "--connection", "dw", "--sql", sql)
        ui = self.designer("w.millrace", "totals")

        ui.click(ui.find(None, "Bo"), button=3)
        ui.click(("menu item", "Invoke Action…"))
        ui.click(button("Invoke"))
        self.wait_until(lambda: self.query("dw.db", "SELECT * FROM calls") == [("Bo",)])

        ui.click(("page tab", "When"))
        ui.fill(("text", "Cron line"), "30 2 1 1 *")
        ui.key("Return")
        ui.find("label", re.compile(r"^(\w+ \d+-01-01 02:30:00 UTC\n?){5}$"))
        ui.fill(("text", "Freshness goal"), "1h")
        ui.key("Return")
        ui.find("label", "Recommended")
        ui.click(button("Apply Advice"))
        self.wait_until(lambda: "every=" in self.design("mappings/totals.xml"))

        self.create(ui, "Condition", "big")
        ui.fill(("text", "Query"), "SELECT customer FROM shop.orders WHERE total > 20")
        ui.click(button("Save"))
        ui.find("label", "customer = Bo")
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(("label", "call"))
        self.assertEqual(ui.text(("text", "SQL")), sql)
        ui.find("label", re.compile("^Delivered at"))
        self.execute("dw.db", "ALTER TABLE calls RENAME TO away")
        for customer in "Di", "Ed":
            self.millrace("invoke", "call", f"customer={customer}", status=1)
        self.execute("dw.db", "ALTER TABLE away RENAME TO calls")
        ui.click(("push button", "Refresh"))
        ui.click(button("Give Up…"))
        ui.click(button("^_?Give Up( Give Up)?$"))
        ui.wait_gone("label", "customer = Di")
        ui.click(button("Retry Now"))
        self.wait_until(lambda: self.query("dw.db", "SELECT * FROM calls") == [("Bo",), ("Ed",)])
        ui.fill(("text", "SQL"), "DELETE FROM calls")
        ui.key("ctrl+w")
        self.wait_until(lambda: "DELETE" in self.design("actions/call.xml"))


if __name__ == "__main__":
    ui_harness.main()

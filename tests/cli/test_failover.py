"""Agents, workers and servers are killed or paused in turn, and nothing is lost or doubled."""

import contextlib
import os
import signal

from agents import Agents
from harness import main
from receivers import Webhook
from servers import MariaDB, Postgres

# A change that is applied twice shows in the sum, and in the bag.
QUERIES = {
    "total": "SELECT count(*) AS items, sum(n) AS n FROM shop.item",
    "bag": "SELECT n FROM shop.item",
}


class Failover(Agents):
    def prepare(self, source, target):
        self.connect_items(source, target)
        for name, sql in QUERIES.items():
            self.follow(name, sql, group="both")

    def change_and_follow(self):
        self.bump()
        self.await_current()

    def check_alerts(self, server):
        self.prepare(None, server)
        hook = Webhook(self).open()
        self.millrace("action", "page", "webhook", "--url", hook.url, "--back-off", "100ms")
        query = "SELECT id FROM shop.item WHERE n < 0"
        self.millrace("condition", "low", "--query", query, "--action", "page", "--cleared", "page", "--every", "500ms")

        def calls():
            keys = {call.headers["Idempotency-Key"]: call.body for call in hook.received}
            return sorted((body["parameters"]["id"], body["event"]) for body in keys.values())

        self.source.execute("UPDATE item SET n = -1 WHERE id IN (1, 2)")
        first = self.agent("one")
        self.wait_until(lambda: len(calls()) == 2)
        hook.status = 500
        self.source.execute("UPDATE item SET n = -1 WHERE id = 3")
        self.wait_until(lambda: len(hook.received) > 3)
        self.stop(first)
        hook.status = 200
        self.source.execute("UPDATE item SET n = 0 WHERE id IN (2, 3)")
        second = self.agent("two")
        self.wait_until(lambda: len(calls()) >= 5)
        self.stop(second)
        self.assertEqual(calls(), [(1, "raised"), (2, "cleared"), (2, "raised"), (3, "cleared"), (3, "raised")])

    def test_a_failure_is_told_once(self):
        self.connect_items(None, Postgres)
        self.follow("share", "SELECT id, 100 / (n + 1) AS share FROM shop.item")
        hook = Webhook(self).open()
        self.millrace("action", "page", "webhook", "--url", hook.url)
        self.millrace("condition", "c", "--when", "failed", "--action", "page", "--cleared", "page", "--every", "500ms")
        self.source.execute("UPDATE item SET n = -1 WHERE id = 1")
        first = self.agent("one")
        self.wait_until(lambda: hook.received)
        self.wait_until(lambda: self.target.query("SELECT 1 FROM millrace.mr_alert"))
        self.stop(first)
        self.agent("two")
        self.await_states("two", share="failing")
        self.source.execute("UPDATE item SET n = 0")
        self.wait_until(lambda: hook.received[-1].body["event"] == "cleared")
        events = {call.headers["Idempotency-Key"]: call.body["event"] for call in hook.received}
        self.assertEqual(list(events.values()), ["raised", "cleared"])

    def test_alerts_go_on_from_postgresql(self):
        self.check_alerts(Postgres)

    def test_alerts_go_on_from_mariadb(self):
        self.check_alerts(MariaDB)

    def test_kills(self):
        self.prepare(None, Postgres)
        leader = self.agent("one")
        worker = self.await_states("one", both="idle")["both"]["worker"]
        standby = self.agent("two")
        self.await_states("two", both="standby")
        self.fails("status", "--stop", "bag", env=self.environment("two"), saying="Another agent runs")

        self.bump()
        os.kill(worker, signal.SIGKILL)
        self.change_and_follow()
        self.assertEqual(self.jobs("one")["both"]["restarts"], 1)

        self.bump()
        leader.kill()
        self.change_and_follow()
        self.await_states("two", both="idle")

        self.bump()
        self.target.server.kill()
        self.bump()
        self.await_states("two", both="failing")
        self.target.server.start()
        self.await_current()
        self.await_states("two", both="idle")
        messages = [event["message"] for event in self.stop(standby)]
        self.assertIn("both: taking over from another agent.", messages)
        self.assertNotIn("syncing in full", str(messages))

    def test_loads_past_the_limit_of_connections_take_turns(self):
        self.connect_items(Postgres, None)
        for name in "abc":
            self.follow(name, QUERIES["bag"])
        self.millrace("set", "shop", "open-loads", "1")
        self.agent()
        self.await_current()
        self.change_and_follow()
        # The one that stays has a session that reads, and one that purges the journal.
        others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
        self.wait_until(lambda: self.source.query(others)[0][0] in (1, 2))

    def pause_in_a_transaction(self, stack, source, target, capture="trigger"):
        """Gives a test of its own whose leader is paused in the middle of a cycle. A locked row
        holds the cycle up on a server, and a low rate in a file."""
        case = Failover()
        case.setUp()
        stack.callback(case.doCleanups)
        case.capture = capture
        case.prepare(source, target)
        case.leader = case.agent("one")
        case.await_states("one", both="idle")
        case.standby = case.agent("two")
        case.await_states("two", both="standby")
        if target is None:
            case.millrace("set", "dw", "rate", "5")
            case.wait_until(lambda: "design" in [event["event"] for event in case.events(case.leader)])
            case.await_states("one", both="idle")
        with contextlib.closing(case.target.connect()) as connection:
            if target is not None:
                connection.cursor().execute("BEGIN")
                connection.cursor().execute("SELECT * FROM total FOR UPDATE")
            case.bump()
            case.await_states("one", both="running")
            case.signal_all(case.leader, signal.SIGSTOP)
        case.millrace("set", "dw", "rate", "")
        return case

    def test_pauses(self):
        """The leases of three leaders run out side by side, as does a fourth's patience with its worker."""
        self.prepare(None, None)
        agent = self.agent()
        os.kill(self.await_states(both="idle")["both"]["worker"], signal.SIGSTOP)
        with contextlib.ExitStack() as stack:
            pairings = [(None, None), (Postgres, Postgres, "log"), (MariaDB, MariaDB)]
            cases = [self.pause_in_a_transaction(stack, *pairing) for pairing in pairings]
            for case in cases:
                case.change_and_follow()
                case.signal_all(case.leader, signal.SIGCONT)
                case.change_and_follow()
            for case in cases:
                case.await_states("one", both="standby")
                case.change_and_follow()
                self.assertNotIn("syncing in full", str(case.stop(case.standby)))
            for case in cases:
                case.change_and_follow()
                case.stop(case.leader)
                self.assertTrue(all(map(case.is_current, QUERIES)))
        self.change_and_follow()
        self.assertIn("no longer answers", str(self.stop(agent)))


if __name__ == "__main__":
    main()

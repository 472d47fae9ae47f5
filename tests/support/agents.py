"""What the tests of the agent share."""

import contextlib
import itertools
import json
import os
import signal
import time

from capturing import Capturing
from harness import TIMEOUT


class Agents(Capturing):
    strategy = "realtime"
    repository = "w.millrace"

    def setUp(self):
        super().setUp()
        self.numbers = itertools.count()

    def connect_items(self, source, target):
        rows = ", ".join(f"({n}, 0)" for n in range(10))
        self.connect(source, target, f"CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES {rows}")

    def bump(self):
        self.source.execute(f"UPDATE item SET n = n + 1; INSERT INTO item VALUES ({100 + next(self.numbers)}, 1)")

    def environment(self, machine):
        """Agents with different state folders share nothing but their databases."""
        chosen = {"MILLRACE_STATE": str(self.folder / machine)} if machine else {}
        return {"XDG_STATE_HOME": str(self.folder / "state"), **chosen}

    def agent(self, machine=None, **options):
        """It leads a process group, so that it can be paused with its workers."""
        path = self.folder / f"events-{next(self.numbers)}"
        with open(path, "w") as output:
            arguments = "-r", self.repository, "--format", "json", "agent"
            agent = self.start(*arguments, env=self.environment(machine), stdout=output, process_group=0, **options)
        agent.path = path
        return agent

    def events(self, agent):
        return [json.loads(line) for line in agent.path.read_text().splitlines(True) if line.endswith("\n")]

    def stop(self, agent):
        agent.send_signal(signal.SIGTERM)
        self.assertEqual((agent.communicate(timeout=TIMEOUT)[1], agent.returncode), ("", 0))
        return self.events(agent)

    def signal_all(self, agent, number):
        os.killpg(agent.pid, number)

    def jobs(self, machine=None):
        asking = self.start("-r", self.repository, "--format", "json", "status", env=self.environment(machine))
        return {job["job"]: job for job in json.loads(asking.communicate(timeout=TIMEOUT)[0] or "[]")}

    def await_states(self, machine=None, **states):
        jobs = {}

        def reached():
            # Each look starts a process, which would take a core from the agents.
            time.sleep(0.05 if jobs else 0)
            jobs.update(self.jobs(machine))
            return {name: jobs.get(name, {}).get("state") for name in states} == states

        try:
            self.wait_until(reached)
        except AssertionError as failure:
            failure.add_note(str(jobs))
            raise
        return jobs

    def await_current(self):
        def current():
            # A target may not have been made yet.
            with contextlib.suppress(Exception):
                return all(map(self.is_current, self.queries))

        self.wait_until(current)

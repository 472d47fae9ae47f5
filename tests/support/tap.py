"""Runs the unittest cases of the main module, and reports them as TAP."""

import sys
import unittest


class TapResult(unittest.TestResult):
    """One line for each test, however many subtests it has."""

    def startTest(self, test):
        super().startTest(test)
        self.before = (len(self.errors), len(self.failures), len(self.skipped))

    def stopTest(self, test):
        super().stopTest(test)
        errors, failures, skipped = self.before
        faults = self.errors[errors:] + self.failures[failures:]
        for case, trace in faults:
            print(f"{case}\n{trace}", file=sys.stderr)

        skip = f" # SKIP {self.skipped[-1][1]}" if self.skipped[skipped:] and not faults else ""
        name = test.id().partition(".")[2]
        print(f"{'not ok' if faults else 'ok'} {self.testsRun} {name}{skip}", flush=True)


class TapRunner:
    def run(self, suite):
        result = TapResult()
        print(f"1..{suite.countTestCases()}", flush=True)
        suite.run(result)
        return result


def main():
    unittest.main(testRunner=TapRunner())

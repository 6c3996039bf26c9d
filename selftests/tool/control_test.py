#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""start, stop, clear, show and status."""

import os
import signal

import tap
from harness import also_with_counters, by_name, without_counters
from known import Case, nodes


class Control(Case):
    @also_with_counters
    def test_start_clear_stop_and_start_afresh(self):
        program = self.known()
        program.order("run=5")
        self.assert_refused(["show"], "has not been measured", f"start -p {program.pid}")
        self.tool("clear")
        self.tool("start", *self.count)
        program.order("run=10")
        self.assert_lengths(nodes(self.json("show")), 10)
        self.tool("clear")
        program.order("run=20")
        self.tool("stop")
        program.order("run=40")
        result = self.json("show", "-p", program.pid)
        self.assertFalse(result["running"])
        self.assert_lengths(nodes(result), 20)
        self.tool("start", *self.count)
        program.order("run=3")
        self.assert_lengths(nodes(self.json("show")), 3)

    def test_the_slowest_call_until_a_clear(self):
        program = self.known()
        self.tool("start", "--sample", 1)
        # Any call may be preempted, so each one's length is taken from the sum.
        calls = []
        for order, packets in ("run=1", 4), ("spike", 7), ("run=1", 4):
            program.order(order)
            clocks = nodes(self.json("show"))["light"]["clocks"]
            calls.append((clocks["count"] - sum(length for length, _ in calls), packets))
            self.assertEqual((clocks["max"], clocks["packets_at_max"]), max(calls))
        self.assertRegex(self.tool("show", "--max", "--width", 200),
                         rf"light .*\b{clocks['max']}\b")
        self.tool("clear")
        program.order("run=1")
        self.assertEqual(nodes(self.json("show"))["light"]["clocks"]["packets_at_max"], 4)

    def test_totals_across_threads(self):
        program = self.known(3)
        self.tool("start", *self.count)
        program.order("run=10")
        [total] = self.json("show", "--totals")["threads"]
        self.assert_lengths(by_name(total["nodes"]), 30)

    @also_with_counters
    def test_lists_of_threads_and_cpus(self):
        program = self.known(3)
        self.assert_refused(["start", "-t", "nobody"], "'nobody' matches none", status=2)
        self.tool("start", "-t", "WORKER-0,2")
        program.order("run=1")
        self.assertEqual(list(by_name(self.json("show")["threads"])), ["worker-0", "worker-2"])
        self.tool("stop")
        self.assert_refused(["start", "-C", "4000"], "no CPU 4000", status=2)
        self.tool("start", *self.count, "-C", "1")
        program.order("cpu=0", "run=5", "cpu=1", "run=7")
        self.assert_lengths(nodes(self.json("show")), 7)

    def test_an_id_that_is_no_process_is_told_apart(self):
        program = self.known()
        thread = max(set(map(int, os.listdir(f"/proc/{program.pid}/task"))) - {program.pid})
        zombie = self.spawn("true").pid
        os.waitid(os.P_PID, zombie, os.WEXITED | os.WNOWAIT)
        for command in ("stat", "start", "stop", "clear", "show", "status"):
            self.assert_refused([command, "-p", thread], f"{thread} is a thread of known",
                                f"-p {program.pid}")
            # No kernel gives out an id as high as the second.
            for pid in zombie, 1 << 23:
                self.assert_refused([command, "-p", pid], f"no process {pid} is running")

    def test_status_and_choosing_among_programs(self):
        self.assert_refused(["show"], "no program is attached")
        first, second = self.known(2), self.known()
        self.assert_refused(["start"], str(first.pid), str(second.pid), "-p", status=2)
        self.assert_refused(["start", "-p", 1], "process 1 is not attached")
        self.tool("start", "-b", "page-faults", "-p", first.pid)
        self.assert_refused(["stat", "-p", first.pid], "already being measured", "page-faults")
        status = self.tool("status")
        self.assertRegex(status, rf"pid {first.pid}\): 5 nodes, 2 threads, measuring .*page-faults")
        self.assertRegex(status, rf"pid {second.pid}\): .*not measured")
        self.assertIn("worker-1", status)
        [program] = self.json("status", "-p", first.pid)["programs"]
        self.assertEqual([program["name"], program["nodes"], program["measurement"]["running"]],
                         ["known", 5, True])
        self.assertEqual([(thread["index"], thread["measured"]) for thread in program["threads"]],
                         [(0, True), (1, True)])

    @also_with_counters
    def test_ended_threads_are_folded_and_no_call_is_lost(self):
        """Under this memory limit, some 20 ended threads are enough to start the folding."""
        def light(result):
            figures = [node["events"][self.event] for thread in result["threads"]
                       for node in thread["nodes"]]
            return [sum(figure[key] for figure in figures) for key in ("calls", "net")]

        self.env["PMCNODE_MEMORY_LIMIT_MIB"] = "4"
        program = self.known()
        self.tool("start", *self.count, "--histogram")
        program.order("churn=30")
        self.tool("clear")
        program.order("churn=30")
        result = self.json("show")
        self.assertGreater(result["threads"][0]["folded"], 0)
        self.assertEqual(len(result["threads"]) - 1 + result["threads"][0]["folded"], 61)
        calls, net = light(result)
        dropped = sum(node["dropped"] for thread in result["threads"] for node in thread["nodes"])
        self.assertEqual(calls + dropped * bool(self.backend), 30)
        self.assertLessEqual(dropped, 2)
        if self.backend:
            self.assertAlmostEqual(net / calls, 1001, delta=3)
        self.assertIn(f"{result['threads'][0]['folded']} ended threads", self.tool("show"))

    @also_with_counters
    def test_a_stopped_program_can_be_read(self):
        program = self.known()
        self.tool("start", *self.count)
        program.order("run=10")
        program.send_signal(signal.SIGSTOP)
        os.waitpid(program.pid, os.WUNTRACED)
        self.assert_lengths(nodes(self.json("show")), 10)


if __name__ == "__main__":
    tap.main(*without_counters(Control))

# SPDX-License-Identifier: GPL-2.0
"""Threads as a whole, and --sample auto, on the loads of loads.c."""

import os
import pathlib
import subprocess

from harness import ROUTER, ToolCase, also_with_counters, by_name, eventually, needs_counters

LOADS = pathlib.Path(__file__).resolve().parent / "loads"


class Whole(ToolCase):
    def threads(self, load, *options):
        return by_name(self.json("stat", *options, "--", LOADS, load)["threads"])

    @needs_counters
    def test_events_between_nodes_are_in_the_whole(self):
        worker = self.threads("gaps", "-e", "instructions")["worker"]
        # The rest is 100 brackets, their calibration, and the detach.
        self.assertGreaterEqual(worker["whole"]["events"]["instructions"], 100 * 400_000)
        self.assertLess(worker["whole"]["events"]["instructions"], 100 * 400_000 + 500_000)

    def test_a_thread_that_never_attached_is_listed_last(self):
        threads = self.threads("bystander", "--profile")
        self.assertEqual(list(threads), ["worker", "bystander"])
        self.assertEqual(threads["bystander"]["nodes"], [])
        self.assertTrue(threads["bystander"]["unattached"])
        self.assertGreater(threads["bystander"]["whole"]["clocks"], 0)
        self.assertRegex(self.tool("stat", "--folded", "--profile", "--", LOADS, "bystander"),
                         "bystand|spin")

    def test_a_process_with_no_graph_has_its_threads(self):
        process = self.spawn("sleep", 60)
        self.assertEqual([thread["tid"] for thread in
                          self.json("stat", "-p", process.pid, "--for", "50ms")["threads"]],
                         [process.pid])

    def test_a_result_says_what_ran(self):
        result = self.json("stat", "--", LOADS, "gaps")
        self.assertEqual(result["command"], f"{LOADS} gaps")
        self.assertIn(f"Build ID: {result['build_id']}\n",
                      subprocess.check_output(["readelf", "-n", LOADS], encoding="utf-8"))

    def test_a_sleep_is_told_from_work(self):
        pid = self.spawn(LOADS, "stuck").pid
        eventually(lambda: "worker" in self.tool("status"))
        whole = self.json("stat", "-p", pid, "--for", "300ms")["threads"][0]["whole"]
        self.assertGreater(whole["asleep"], whole["clocks"] / 2)

    def test_so_is_a_wait_for_a_cpu(self):
        pinned = "taskset", "-c", min(os.sched_getaffinity(0)), ROUTER, "--quiet", "--workers=1"
        pid = [self.spawn(*pinned).pid for _ in range(3)][0]
        eventually(lambda: self.tool("status").count("worker-0") == 3)
        result = self.json("stat", "-p", pid, "--for", "500ms")
        whole = result["threads"][0]["whole"]
        self.assertGreater(whole["waiting"], whole["clocks"] / 4)
        self.assertIn("The workers wait for a CPU", result["findings"][-1])

    def test_a_thread_that_stays_in_a_bracket_is_marked(self):
        marks = self.stat_until(lambda result: result["marks"], "--", LOADS, "stuck")["marks"]
        self.assertEqual([(mark["cause"], mark["thread"]) for mark in marks],
                         [("stuck", "worker")])
        self.assertGreaterEqual(marks[0]["amount"], 1e9)

    @also_with_counters
    def test_a_spike_that_slept_was_blocked(self):
        spikes = self.threads("sleep", "--slower-than", "100ms")["worker"]["spikes"]
        self.assertEqual([spike["cause"] for spike in spikes], ["blocked"])


class Planted(ToolCase):
    """The walk-through of getting-started.md."""

    STAT = "-g", "--slower-than", "1ms", "--", ROUTER, "--quiet", "--workers=1"

    def test_a_library_is_traced_to_its_caller_in_a_node_or_between_them(self):
        for how, place in (("library", "ip4-lookup"), ("after", ".outside any node.")):
            self.tool("stat", "-o", "new.json", *self.STAT, "--passes=1000",
                      f"--slow=ip4-lookup:{how}")
            self.assertRegex(self.tool("report", "--folded", "new.json"),
                             f"(?m)^{place};.*;describe_packets;[^;]*snprintf")

    def test_a_lock_blocks_its_node_alone(self):
        def blocked(result):
            return [spike["node"] for thread in result["threads"]
                    for spike in thread.get("spikes", []) if spike["cause"] == "blocked"]

        result = self.stat_until(lambda result: len(blocked(result)) >= 20, *self.STAT,
                                 "--slow=ip4-lookup:lock", status=0)
        self.assertEqual(set(blocked(result)), {"ip4-lookup"})
        self.assertIn("--slow=ip4-lookup:lock", result["command"])


class Budget(ToolCase):
    def nodes(self, load):
        result = self.json("stat", "--sample", "auto", "--", LOADS, load)
        return by_name(result["threads"][0]["nodes"])

    def test_a_load_that_changes_biases_nothing(self):
        node = self.nodes("changing")["node"]
        self.assertEqual((node["calls"], node["packets"]), (1_003_000, 1_300_000))
        self.assertGreater(node["unread"], 900_000)
        # The readings know only their own packets. Summed plainly, they would give over 10.
        self.assertAlmostEqual(node["clocks"]["packets"] / node["clocks"]["calls"], 1.3, delta=0.3)

    def test_all_calls_are_read_once_they_are_few(self):
        late = self.nodes("falling")["late"]
        self.assertEqual((late["calls"], late["clocks"]["calls"], late.get("unread")),
                         (10, 10, None))

    def test_it_is_the_default_for_a_running_program_alone(self):
        def budget(*args):
            return self.json("stat", "--for", "50ms", *args)["selection"].get("budget_ppm")

        pid = self.spawn("sleep", 60).pid
        self.assertEqual([budget("-p", pid), budget("-p", pid, "--budget", "0.5%"),
                          budget("-p", pid, "--sample", 1), budget("-p", pid, "--histogram"),
                          budget("--", LOADS, "sleep")], [10_000, 5_000, None, None, None])

    def test_a_wrong_budget_is_refused(self):
        for options in (["1"], ["0%"], ["200%"], ["nan%"], ["1%", "--sample", 4]):
            self.assertIn("--budget", self.refused("stat", "--budget", *options, "--", LOADS,
                                                   status=2))

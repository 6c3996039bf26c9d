#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""The library and the tool of version 0.1, with today's module and with each other's successor."""

import json
import pathlib
import subprocess

import tap
from harness import MODEL, TOOL
from tool.known import LENGTHS, Case, nodes

HERE = pathlib.Path(__file__).resolve().parent
OLD_TOOL = HERE / "old/tools/pmcnode-tool/pmcnode-tool"
OLD_PROGRAM = HERE / "old-known"
WATCHDOG = pathlib.Path("/proc/sys/kernel/nmi_watchdog")


class OldToolOldLibrary(Case):
    executable = OLD_TOOL
    program = OLD_PROGRAM

    def setUp(self):
        super().setUp()
        if not OLD_PROGRAM.exists():
            self.skipTest("commit a358e27 is not in this tree's git history")

    def assert_walks(self, result, walks):
        graph = nodes(result)
        self.assert_lengths(graph, walks)
        if MODEL:
            light, heavy = (graph[name]["events"]["instructions"] for name in ("light", "heavy"))
            self.assertEqual(heavy["count"] / heavy["calls"] - light["count"] / light["calls"],
                             LENGTHS["heavy"][0] - LENGTHS["light"][0])
        self.assertGreater(graph["heavy"]["events"]["cpu-cycles"]["count"], 0)

    def test_stat_on_a_command_with_the_watchdog_on(self):
        if not WATCHDOG.exists() or WATCHDOG.read_text() != "1\n":
            self.skipTest("the NMI watchdog is off")
        self.tool("stat", "-e", "instructions,cycles", "-o", "run.json", "--",
                  self.program, 1, "run=100")
        self.assert_walks(json.loads((self.dir / "run.json").read_text()), 100)
        self.assertEqual(WATCHDOG.read_text(), "1\n")

    def test_sampled_calls_are_exact_and_every_set_counts(self):
        self.tool("stat", "-e", "instructions", "-b", "load-blocks,branch-mispred", "--sample", 4,
                  "--rotate", "1ms", "-o", "run.json", "--", self.program, 1, "run=2000")
        heavy = nodes(json.loads((self.dir / "run.json").read_text()))["heavy"]
        self.assertEqual(heavy["calls"], 2000)
        self.assertLess(heavy["clocks"]["calls"], 1000)
        self.assertTrue(all(figure["calls"] for figure in heavy["events"].values()))

    def test_start_clear_show_stop(self):
        program = self.spawn(self.program, 1, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.assertEqual(program.stdout.readline(), "ready\n")

        def walk(count):
            print(f"run={count}", file=program.stdin, flush=True)
            self.assertEqual(program.stdout.readline(), "done\n")

        self.tool("start", "-p", program.pid, "-e", "instructions,cycles")
        walk(30)
        self.tool("clear", "-p", program.pid)
        walk(50)
        self.assert_walks(self.json("show", "-p", program.pid), 50)
        self.tool("stop", "-p", program.pid)
        walk(20)
        self.assert_walks(self.json("show", "-p", program.pid), 50)


class NewToolOldLibrary(OldToolOldLibrary):
    executable = TOOL

    def test_spikes_are_unknown_and_not_none(self):
        self.tool("stat", "-e", "instructions", "--slower-than", "1ns", "-o", "run.json", "--",
                  self.program, 1, "run=10")
        self.assertIsNone(json.loads((self.dir / "run.json").read_text())["threads"][0]["spikes"])

    def test_samples_are_said_to_have_no_node(self):
        self.tool("stat", "--profile=cpu-clock", "--profile-hz", 10000, "-o", "run.json", "--",
                  self.program, 1, "run=1000")
        thread = json.loads((self.dir / "run.json").read_text())["threads"][0]
        self.assertEqual(thread["samples_unclaimed"], thread["outside"]["samples"])


class OldCallSitesNewLibrary(OldToolOldLibrary):
    executable = TOOL
    program = HERE / "relinked-known"


class OldToolNewLibrary(OldToolOldLibrary):
    program = HERE / "known"


if __name__ == "__main__":
    tap.main(OldToolOldLibrary, NewToolOldLibrary, OldCallSitesNewLibrary, OldToolNewLibrary)

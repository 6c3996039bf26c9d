#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What stat does for the command that it runs."""

import os
import signal
import subprocess

import tap
from harness import PATIENCE, ToolCase
from known import KNOWN

# Ends when told to, on a line of standard input, and leaves a file to prove it.
PATIENT = ("--", "sh", "-c", f"{KNOWN} 1 run=1; read -r _; echo well >ended")
STAT = ("stat", "--backend", "clocks")
STREAM = (*STAT, "-I", "10ms", "--json")


class Command(ToolCase):
    def stream(self, *args, **options):
        return self.spawn(self.executable, *STREAM, *args, *PATIENT, stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE, **options)

    def assert_runs_on(self, tool, cause, said=None):
        self.assertIn(cause, said or tool.stderr.readline())
        self.assertIn("the command runs on", tool.stderr.readline())
        tool.communicate("\n", timeout=PATIENCE)
        self.assertEqual(tool.returncode, 1)
        self.assertEqual((self.dir / "ended").read_text(), "well\n")

    def test_it_runs_on_when_the_reader_goes_away(self):
        tool = self.stream(stdout=subprocess.PIPE)
        self.assertIn('"threads"', tool.stdout.readline())
        tool.stdout.close()
        self.assert_runs_on(tool, "Broken pipe")

    def test_it_runs_on_when_the_disk_is_full(self):
        self.assert_runs_on(self.stream("-o", "/dev/full"), "No space left")

    def test_a_stream_that_cannot_be_written_keeps_the_old_file(self):
        self.mount("-t", "tmpfs", "-o", "size=8k", "tmpfs", self.dir)
        self.save("old", "precious")
        self.save("filler", "x")
        tool = self.stream("-o", "old")
        cause = tool.stderr.readline()
        (self.dir / "filler").unlink()
        self.assert_runs_on(tool, "No space left", cause)
        self.assertEqual((self.dir / "old").read_text(), "precious")
        self.assertEqual(sorted(os.listdir(self.dir)), ["ended", "old"])

    def test_for_still_ends_it_after_such_an_error(self):
        tool = self.stream("-o", "/dev/full", "--for", "200ms")
        self.assertEqual(tool.wait(PATIENCE), 1)
        self.assertFalse((self.dir / "ended").exists())

    def test_every_refusal_keeps_the_old_file(self):
        self.save("old", "precious")
        for status, *args in [
                (2, *STREAM, "-e", "no-such-event", "--", "true"),
                (1, *STREAM, "-e", "instructions", "--", "true"),
                (1, *STREAM, "--", "/no/such/file"),
                (1, *STREAM, "-p", 2**22 + 1),
                (2, "stat", "-I", "1ms", "--", "true"),
                (1, *STAT, "--", "/no/such/file"),
                (1, "show"),
                (1, "report", "absent.json")]:
            with self.subTest(args=args):
                self.refused(args[0], "-o", "old", *args[1:], status=status)
                self.assertEqual((self.dir / "old").read_text(), "precious")
                self.assertEqual(os.listdir(self.dir), ["old"])

    def test_a_stream_replaces_the_old_file_only_if_a_node_ran(self):
        self.save("old", "precious")
        self.tool(*STREAM, "-o", "old", "--", "true")
        self.assertEqual((self.dir / "old").read_text(), "precious")
        self.tool(*STREAM, "-o", "old", "--", KNOWN, 1, "run=1")
        self.assertRegex((self.dir / "old").read_text(), r'\A(\{.*"threads".*\n)+\Z')

    def why_nothing(self, *options, text="", status=0):
        """Runs a script, whose text stands for the names in a program's file."""
        self.save("program", f"#!/bin/sh\n# {text}\nexit {status}\n")
        (self.dir / "program").chmod(0o755)
        why = self.run_tool(*STAT, *options, "--", "./program", status=status).stderr
        self.assertRegex(why, r"\Apmcnode-tool: no(thing| node) was measured: [^\n]+\n\Z")
        return why

    def test_why_no_program_attached(self):
        self.assertIn("'./program' is not linked with libpmcnode", self.why_nothing())
        self.assertIn("is not linked", self.why_nothing("-I", "1s", status=3))
        self.assertIn("has no PMCNODE=off", self.why_nothing(text="libpmcnode.so.0"))
        self.assertIn("ended with status 7", self.why_nothing(text="libpmcnode.so.0", status=7))
        self.assertIn("an earlier release", self.why_nothing(text="/dev/pmcnode"))
        self.assertIn("is VPP", self.why_nothing(text="libvlib.so.25"))
        self.assertIn("is a DPDK program; add --dpdk",
                      self.why_nothing(text="librte_eal.so.25 rte_eal_init"))
        self.assertIn("add --dpdk\n", self.why_nothing(text="--no-shconf"))

    def test_a_command_that_daemonises(self):
        done = self.run_tool("stat", "--", "sh", "-c", "sleep 600 >&- 2>&- & echo $! >pid")
        daemon = int((self.dir / "pid").read_text())
        os.kill(daemon, signal.SIGKILL)
        self.assertIn(f"left process {daemon} running", done.stderr)
        self.assertIn("stat -p PID", done.stderr)

    def test_clear_before_anything_was_started(self):
        self.assertIn("nothing to clear", self.run_tool("clear").stderr)
        self.assert_refused(["clear", "-p", 1], "process 1 is not attached", "pmcnode_open()")


tap.main(Command)

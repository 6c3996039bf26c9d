#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""Hooks that come and go under full traffic, in programs that are older than the module."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import tap
import testpmd
from eal import ADAPTER, EAL, with_few_drivers
from harness import PATIENCE, ROUTER, TOOL, eventually, flat
from program import HERE, background, output

CYCLES = int(os.environ.get("PMCNODE_CYCLES", 100))
WARM_UP = 20

# Allocators and other tasks move the kernel's total by this much either way.
KERNEL_SLACK_KIB = 1024


def kib(path, *keys):
    text = Path(path).read_text()
    return sum(int(re.search(rf"^{key}:\s+(\d+)", text, re.MULTILINE)[1]) for key in keys)


@unittest.skipUnless((HERE / "graphs").exists() and testpmd.PROGRAM, "needs dpdk-dev")
@unittest.skipUnless("PMCNODE_KO" in os.environ, "needs PMCNODE_KO, to load the module again")
class Cycles(unittest.TestCase):
    def start_before_module(self, command, state="waiting", **how):
        eventually(lambda: not subprocess.call(["rmmod", "pmcnode"]))
        try:
            program = self.enterContext(background(with_few_drivers(*command), **how))
            eventually(lambda: f"pmcnode-{state}" in Path(f"/proc/{program.pid}/maps").read_text())
        finally:
            output("insmod", os.environ["PMCNODE_KO"])
        return program

    def cycle(self, program):
        def in_kernel():
            return kib("/proc/meminfo", "SUnreclaim", "VmallocUsed")

        def memory_after(cycles):
            output(HERE / "cycle", program.pid, cycles)
            return (kib(f"/proc/{program.pid}/status", "VmData", "VmPTE"),
                    kib(f"/proc/{program.pid}/status", "RssAnon"), in_kernel())

        eventually(lambda: f"(pid {program.pid}):" in output(TOOL, "status"))
        before, after = memory_after(WARM_UP), memory_after(CYCLES)
        mapped, resident, kernel = (now - then for now, then in zip(after, before))
        print(f"# {CYCLES} starts and stops added {mapped} KiB mapped, {resident} KiB resident,"
              f" and {kernel} KiB in the kernel")
        self.assertLessEqual(max(mapped, resident), 8)
        # What waits for an RCU grace period is freed a little later.
        eventually(lambda: in_kernel() - before[-1], lambda added: added < KERNEL_SLACK_KIB)

    def test_a_program_that_does_not_subscribe_is_named(self):
        program = self.start_before_module([ROUTER, "--workers", "1"], "inert",
                                           stdout=subprocess.DEVNULL)
        for command in ["status"], ["doctor"], ["start", "-p", str(program.pid)]:
            said = subprocess.run([TOOL, *command], stdout=subprocess.PIPE, text=True,
                                  stderr=subprocess.STDOUT).stdout
            self.assertIn(f"router (pid {program.pid}) has to be restarted", flat(said))

    def test_testpmd(self):
        # One burst goes round and round a ring, so a packet that is lost stays lost.
        program = self.start_before_module(
            testpmd.command(["-l", "0,1", "--vdev", "net_ring0", "-d", ADAPTER], "-i"),
            **testpmd.PIPES)
        testpmd.tell(program, "start tx_first")
        self.cycle(program)
        (received, sent), = testpmd.tell(program, "stop")
        print(f"# {received} packets")
        self.assertEqual(sent - received, 32)
        program.communicate("quit\n", PATIENCE)
        self.assertEqual(program.returncode, 0)

    def test_graph(self):
        program = self.start_before_module(
            ["env", f"LD_PRELOAD={ADAPTER}", HERE / "graphs", *EAL, "-l", "1", "--", "endless"],
            stdout=subprocess.PIPE, text=True)
        self.cycle(program)
        program.terminate()
        fed, sunk = re.findall(r"^node \S+ \d+ (\d+)", program.communicate()[0], re.MULTILINE)
        print(f"# {fed} packets")
        self.assertEqual((sunk, program.returncode), (fed, 0))


if __name__ == "__main__":
    tap.main(Cycles)

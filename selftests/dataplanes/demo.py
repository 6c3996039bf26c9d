#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What "make demo-dpdk" runs in the guest: testpmd and l3fwd-graph, five seconds of each."""

import sys
import tempfile
import time
from pathlib import Path

import l3fwd
import testpmd
from eal import with_few_drivers
from harness import TOOL
from program import background, wait_for


def show(work, name, command, bundles, is_forwarding):
    log, report = work / "log", work / "report"
    options = ["stat", "--dpdk", "-b", bundles]
    print("Running: pmcnode-tool", *options, "--", name, "...\n", flush=True)
    with log.open("w") as sink, background([TOOL, *options, "-o", report, "--", *command],
                                           stdout=sink, stderr=sink) as stat:
        try:
            wait_for(lambda: is_forwarding(log.read_text()), stat)
        except RuntimeError as error:
            sys.exit(f"{log.read_text()}{error}")
        time.sleep(5)
    print(report.read_text(), flush=True)
    if stat.returncode:
        sys.exit(f"{log.read_text()}{name} ended with status {stat.returncode}")


with tempfile.TemporaryDirectory() as directory:
    work = Path(directory)
    show(work, "dpdk-testpmd",
         with_few_drivers(*testpmd.command(testpmd.NULL_PORTS, "--forward-mode=macswap",
                                           "--stats-period=1")),
         "inst-and-clock", lambda printed: "NIC statistics" in printed)
    (work / "in.pcap").write_bytes(l3fwd.traffic())
    show(work, "l3fwd-graph", l3fwd.command(work / "in.pcap", endless=True),
         "inst-and-clock,load-blocks", l3fwd.statistics)

#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What "make demo-dpdk" runs in the guest: l3fwd-graph, measured for five seconds."""

import sys
import tempfile
import time
from pathlib import Path

import l3fwd
from harness import TOOL
from program import background, wait_for

OPTIONS = ["stat", "--dpdk", "-b", "inst-and-clock,load-blocks"]

with tempfile.TemporaryDirectory() as work:
    capture, log, report = (Path(work, name) for name in ("in.pcap", "log", "report"))
    capture.write_bytes(l3fwd.traffic())
    print("Running: pmcnode-tool", *OPTIONS, "-- l3fwd-graph ...\n", flush=True)
    command = [TOOL, *OPTIONS, "-o", report, "--", *l3fwd.command(capture, endless=True)]
    with log.open("w") as sink, background(command, stdout=sink, stderr=sink) as stat:
        try:
            wait_for(lambda: l3fwd.statistics(log.read_text()), stat)
        except RuntimeError as error:
            sys.exit(f"{log.read_text()}{error}")
        time.sleep(5)
    print(report.read_text(), end="")
    sys.exit(stat.returncode)

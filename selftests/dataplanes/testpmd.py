# SPDX-License-Identifier: GPL-2.0
"""How to run Debian's dpdk-testpmd, and type at its prompt."""

import re
import subprocess

from eal import EAL, TESTPMD

PROGRAM = TESTPMD
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
NULL_PORTS = ["-l", "0,1", "--vdev", "net_null0", "--vdev", "net_null1"]


def command(eal, *options):
    return ["stdbuf", "-oL", PROGRAM, *EAL, *eal, "--", "--total-num-mbufs=2048", "--no-mlockall",
            "--no-flush-rx", "--disable-link-check", *options]


def tell(process, *commands):
    """Waits until it has done them. Returns [(received, sent)] by port."""
    print(*commands, "show port stats all", "show config fwd", sep="\n", file=process.stdin,
          flush=True)
    printed = ""
    while not re.search(r"NIC statistics(?s:.*)packet forwarding - ports", printed):
        line = process.stdout.readline()
        if not line:
            raise RuntimeError(f"testpmd has ended:\n{printed}")
        printed += line
    return [(int(received), int(sent)) for received, sent in re.findall(
        r"NIC statistics.*?RX-packets: (\d+).*?TX-packets: (\d+)", printed, re.DOTALL)]

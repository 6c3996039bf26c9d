# SPDX-License-Identifier: GPL-2.0
"""How to run DPDK's own l3fwd-graph example on a capture, with no NIC."""

import re
from pathlib import Path

from examples import captures
from program import HERE

PROGRAM = HERE / "l3fwd-graph"
EAL = ["--no-huge", "-m", "256", "--no-pci", "--no-shconf", "--no-telemetry",
       "--log-level", "error"]
ROUTED, UNROUTED, NOT_IP = 5000, 300, 20


def with_few_drivers(*command):
    """Debian's DPDK loads nearly 200 drivers, which takes a guest 10 s. Hide all but four."""
    for drivers in Path("/usr/lib/x86_64-linux-gnu/dpdk").glob("pmds-*"):
        script = ("cd $0 && mount -t tmpfs -o mode=755 none $0 && "
                  "cp -d librte_{bus_pci,bus_vdev,mempool_ring,net_pcap}.so* $0 && "
                  'cd "$OLDPWD" && exec "$@"')
        command = "unshare", "--mount", "bash", "-c", script, drivers, *command
    return command


def traffic():
    return captures.pcap(
        [captures.ethernet(captures.ip4("198.18.0.1"))] * ROUTED +
        [captures.ethernet(captures.ip4("203.0.113.1"))] * UNROUTED +
        [captures.ethernet(bytes(46), captures.ARP)] * NOT_IP)


def command(capture, sent="/dev/null", endless=False):
    """It polls on lcore 1, and routes 198.18.0.0/24 back out of its port."""
    port = (f"net_pcap0,rx_pcap={capture},infinite_rx={endless:d},"
            f"tx_pcap={sent},tx_pcap=/dev/null")
    return with_few_drivers("stdbuf", "-oL", PROGRAM, *EAL, "-l", "0,1", "--vdev", port,
                            "--", "-p", "1", "--config", "(0,0,1)")


def statistics(printed):
    """{node: (calls, packets)}, from the latest of the tables that it prints."""
    return {name: (int(calls), int(packets)) for name, calls, packets
            in re.findall(r"^\|(\S+) *\|(\d+) *\|(\d+) *\|", printed, re.MULTILINE)}

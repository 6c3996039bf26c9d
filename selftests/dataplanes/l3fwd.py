# SPDX-License-Identifier: GPL-2.0
"""How to run DPDK's own l3fwd-graph example on a capture, with no NIC."""

import re

from eal import EAL, with_few_drivers
from examples import captures
from program import HERE

PROGRAM = HERE / "l3fwd-graph"
ROUTED, UNROUTED, NOT_IP = 5000, 300, 20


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

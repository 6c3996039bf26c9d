#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""For "make bench": the instructions that the DPDK adapter adds to a dispatch."""

import re

from eal import ADAPTER, EAL, with_few_drivers
from harness import MODEL
from program import HERE, output


def added(kind):
    """(while off, for four events, with --sample 16), over a run with no adapter"""
    def costs(*preload):
        printed = output(*with_few_drivers("env", *preload, HERE / "dispatch", *EAL, "-l", "1",
                                           "--vdev", "net_null0", "--", kind))
        return [float(cost) for cost in re.findall(r"^cost (\S+)", printed, re.MULTILINE)]

    bare, = costs()
    measuring, sampling, off = costs(f"LD_PRELOAD={ADAPTER}")
    return off - bare, measuring - bare, sampling - bare


if __name__ == "__main__":
    print(f"Instructions that the DPDK adapter adds to a dispatch{' (modelled)' * bool(MODEL)}.")
    print(f"\n{'':22}{'off':>6}{'4 events':>12}{'--sample 16':>14}")
    for kind, name in ("graph", "a node of a graph"), ("ports", "a stage of a poll loop"):
        print("{:22}{:6.1f}{:12.1f}{:14.1f}".format(name, *added(kind)))

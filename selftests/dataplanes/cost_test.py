#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""The instructions that the DPDK adapter adds to a dispatch must not grow."""

import unittest

import cost
import tap
from harness import MODEL
from program import HERE


@unittest.skipUnless((HERE / "dispatch").exists(), "needs libdpdk-dev")
@unittest.skipUnless(MODEL, "only the model counts instructions exactly")
class Cost(unittest.TestCase):
    def assert_cheap(self, kind):
        off, measuring, sampling = cost.added(kind)
        print(f"# {kind}: {off:.1f} off, {measuring:.1f} measuring, {sampling:.1f} sampling")
        self.assertEqual(off, 0)
        self.assertTrue(40 < round(measuring) <= 105, measuring)
        self.assertTrue(10 < sampling <= 40, sampling)

    def test_graph(self):
        self.assert_cheap("graph")

    def test_ports(self):
        self.assert_cheap("ports")


if __name__ == "__main__":
    tap.main(Cost)

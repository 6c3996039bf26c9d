#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""The plugin in a real VPP, held against VPP's own "show runtime"."""

import os
import re
import tempfile
import unittest
from pathlib import Path

import tap
from harness import TOOL
from program import TOOLS, background, nodes_of, output, wait_for

PLUGIN = TOOLS / "vpp/pmcnode_plugin.so"
PREFIXES = [os.environ["VPP_PREFIX"]] if os.environ.get("VPP_PREFIX") else ["/usr/local", "/usr"]
BIN = next((Path(prefix, "bin") for prefix in PREFIXES if Path(prefix, "bin/vpp").exists()), None)
PACKETS = 25600
# VPP's table cuts longer names.
NAME_WIDTH = 30
PATH = "pg-input", "ip4-input", "ip4-lookup", "ip4-rewrite", "pg0-output", "pg0-tx"

CONFIG = """
unix {{ nodaemon nosyslog runtime-dir {work} cli-listen {work}/cli }}
api-segment {{ prefix pmcnode-{work.name} global-size 32M api-size 16M }}
statseg {{ socket-name {work}/stats page-size 4k }}
memory {{ main-heap-size 256M main-heap-page-size 4k }}
buffers {{ page-size 4k buffers-per-numa 2048 }}
cpu {{ main-core 0 workers {workers} }}
plugins {{
    add-path {plugin.parent}
    plugin default {{ disable }}
    plugin {plugin.name} {{ enable }}
    plugin bufmon_plugin.so {{ enable }}
    plugin mdata_plugin.so {{ enable }}
}}
"""


@unittest.skipUnless(BIN and PLUGIN.exists(),
                     "needs VPP and its headers (vpp-dev), or their prefix in VPP_PREFIX")
class Vpp(unittest.TestCase):
    """One VPP serves all the cases of a class, measured from its first dispatch."""

    stat = None

    @classmethod
    def launch(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        config = cls.work / "startup.conf"
        config.write_text(CONFIG.format(work=cls.work, plugin=PLUGIN, workers=cls.WORKERS))
        cls.stat = cls.enterClassContext(background(
            [TOOL, "stat", "-e", "instructions", "-o", "/dev/null", "--",
             BIN / "vpp", "-c", config]))
        wait_for((cls.work / "cli").exists, cls.stat)
        print("#", cls.cli("show version").strip())
        for command in ("create packet-generator interface pg0",
                        "set interface ip address pg0 192.0.2.1/24",
                        "set interface state pg0 up",
                        "set ip neighbor pg0 192.0.2.2 02:00:00:00:00:02"):
            cls.cli(command)

    def setUp(self):
        if not self.stat:
            self.launch()

    @classmethod
    def cli(cls, command):
        return output(BIN / "vppctl", "-s", cls.work / "cli", command)

    def send(self, interface="pg0"):
        self.cli(f"packet-generator new {{ name s limit {PACKETS} size 64-64 "
                 f"node ip4-input interface {interface} "
                 "data { UDP: 192.0.2.9 -> 192.0.2.2 UDP: 1 -> 2 incrementing 36 } }")
        self.cli("packet-generator enable-stream s")
        wait_for(lambda: re.search(rf"No +{PACKETS}", self.cli("show packet-generator")),
                 self.stat)
        self.cli("packet-generator delete s")

    def theirs(self):
        """{(thread, node): (calls, packets, suspends)}"""
        counts, thread = {}, "vpp_main"
        for line in self.cli("show runtime").splitlines():
            if heading := re.match(r"Thread \d+ (\S+)", line):
                thread = heading[1]
            elif row := re.match(r'[a-z "]+ (\d+) +(\d+) +(\d+) ', line[NAME_WIDTH:]):
                # This process renames itself in its one call.
                name = re.sub(r"^deleted-\d+$", "dev-config", line[:NAME_WIDTH].strip())
                counts[thread, name] = tuple(map(int, row.groups()))
        return counts

    def nodes(self):
        return nodes_of(output(TOOL, "show", "--json"))

    def ours(self):
        return {(thread, name[:NAME_WIDTH]): (node["calls"], node["packets"], node["suspends"])
                for (thread, name), node in self.nodes().items()}

    def assert_agree(self):
        """Timers keep running, so each figure must lie between two readings of VPP's.

        Where those two are the same, that is equality."""
        before, ours, after = self.theirs(), self.ours(), self.theirs()
        keys = before.keys() | ours.keys()
        for key in keys:
            for figures in zip(*(side.get(key, (0, 0, 0)) for side in (before, ours, after))):
                self.assertEqual(list(figures), sorted(figures), key)
        for node in PATH:
            self.assertEqual(ours[self.FORWARDER, node], after[self.FORWARDER, node], node)
            self.assertGreaterEqual(ours[self.FORWARDER, node][1], PACKETS)
        moving = sorted(key[1] for key in keys if before.get(key) != after.get(key))
        print(f"# {len(keys) - len(moving)} rows equal; between two readings:", *moving)
        return ours

    def assert_first_traffic_agrees(self):
        returns = "vpp_main", "startup-config-process"
        self.send()
        wait_for(lambda: self.theirs()[returns][0], self.stat)
        counts = self.assert_agree()
        main = [figures for (thread, _), figures in counts.items() if thread == "vpp_main"]
        self.assertTrue(any(suspends for _, _, suspends in main), "no process suspended")
        self.assertEqual(counts[returns][0], 1)
        lookup = self.nodes()[self.FORWARDER, "ip4-lookup"]
        self.assertEqual(lookup["packets"], PACKETS)
        self.assertGreater(lookup["events"]["instructions"]["net"], PACKETS)

    def need(self, plugin):
        if plugin not in self.cli("show plugins"):
            self.skipTest(f"this VPP has no {plugin}")


class MainOnly(Vpp):
    WORKERS, FORWARDER = 0, "vpp_main"

    def test_main_thread_alone_equals_show_runtime(self):
        self.addCleanup(self.doClassCleanups)
        self.assert_first_traffic_agrees()


class WithWorker(Vpp):
    WORKERS, FORWARDER = 1, "vpp_wk_0"

    def test_main_and_worker_equal_show_runtime(self):
        self.assert_first_traffic_agrees()

    def test_dispatch_wrapper_still_works(self):
        self.need("bufmon_plugin.so")
        self.cli("set buffer traces on")
        self.send()
        self.assertRegex(self.cli("show buffer traces verbose"),
                         rf"ip4-lookup +0 +0 +{PACKETS} +{PACKETS} ")
        self.cli("set buffer traces off")
        self.send()
        self.assert_agree()

    def test_other_perf_callback_still_works(self):
        self.need("mdata_plugin.so")
        self.cli("buffer metadata tracking on")
        self.send()
        self.assertIn("ip4-lookup", self.cli("show buffer metadata"))
        self.cli("buffer metadata tracking off")
        self.send()
        self.assert_agree()

    # Last, since VPP carries a node's counts over to its new name.
    def test_renamed_node_is_counted_under_its_new_name(self):
        self.send()
        before = self.ours()[self.FORWARDER, "pg0-tx"]
        self.cli("set interface name pg0 uplink")
        self.send("uplink")
        ours = self.ours()
        self.assertEqual(ours[self.FORWARDER, "pg0-tx"], before)
        self.assertEqual(ours[self.FORWARDER, "uplink-tx"][1], PACKETS)


if __name__ == "__main__":
    tap.main(MainOnly, WithWorker)

#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""DPDK programs with no graph, held against their own statistics."""

import json
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import tap
import testpmd
from eal import ADAPTER, EAL, with_few_drivers
from examples import captures
from harness import PATIENCE, TOOL, TOP, ToolCase, eventually
from program import HERE, background, nodes_of, output


def packets_of(result, pattern):
    return sum(node["packets"] for (_, name), node in nodes_of(result).items()
               if re.fullmatch(pattern, name))


@unittest.skipUnless((HERE / "ports").exists(), "needs libdpdk-dev")
class Ports(ToolCase):
    def assert_measured(self, *command, adapter=False):
        saved = self.dir / "result.json"
        printed = output(*with_few_drivers(TOOL, "stat", "-e", "instructions", "-o", saved,
                                           *command, *EAL, "-l", "0,1", adapter=adapter))
        # The helper may see a port change before the program has said so. But the
        # adapter hears of a start at once, and port 0 has no other change.
        if not str(command[-1]).endswith("-static"):
            self.assertNotIn("rx-0-*", json.loads(saved.read_text()).get("missed_nodes", []))
        nodes = nodes_of(saved.read_text())

        theirs = Counter()
        for thread, name, calls, packets in re.findall(r"^node (\S+) (\S+) (\d+) (\d+)",
                                                       printed, re.MULTILINE):
            theirs.update({(thread, name, "calls"): int(calls),
                           (thread, name, "packets"): int(packets)})
        self.assertEqual({(thread, name, figure): node[figure]
                          for (thread, name), node in nodes.items()
                          for figure in ("calls", "packets")
                          if thread != "known" and name != "loop"}, dict(theirs))

        # None of the adapter's instructions is left in any stage.
        known = {name: (node["empty"] if name == "loop" else node)["events"]["instructions"]
                 for (thread, name), node in nodes.items() if thread == "known"}
        self.assertEqual({name: round(figure["net"] / figure["calls"], 1)
                          for name, figure in known.items()},
                         {"rx-2-0": 2, "work-2-0": 3, "tx-2-0": 2, "loop": 5})

    def test_preloaded(self):
        self.assert_measured("--dpdk=ports", "--", HERE / "ports")

    def test_from_the_driver_folder_and_sampled(self):
        self.assert_measured("--sample", "4", "--", HERE / "ports", adapter=True)

    def test_static_program_with_the_header(self):
        self.assertNotIn("librte", output("ldd", HERE / "ports-static"))
        self.assert_measured("--", HERE / "ports-static")


@unittest.skipUnless(testpmd.PROGRAM and ADAPTER.exists(), "needs dpdk-dev")
class Testpmd(ToolCase):
    def test_queues_on_two_lcores_a_restart_and_a_new_port(self):
        saved = self.dir / "result.json"
        command = testpmd.command(["--lcores", "(0,1)@0,2@1", *testpmd.NULL_PORTS[2:]],
                                  "-i", "--rxq=2", "--txq=2", "--nb-cores=2")
        stat = self.enterContext(background(
            with_few_drivers(TOOL, "stat", "--dpdk", "-o", saved, "--", *command),
            **testpmd.PIPES))
        theirs = testpmd.tell(stat)
        for change in [], ["port stop all", "port start all", "port attach net_null2",
                           "port start 2"]:
            before = theirs + [(0, 0)]
            testpmd.tell(stat, *change, "start")
            eventually(lambda: all(now > then for now, then in zip(testpmd.tell(stat), before)))
            theirs = testpmd.tell(stat, "stop")
        stat.communicate("quit\n", PATIENCE)
        self.assertEqual(stat.returncode, 0)

        result = saved.read_text()
        self.assertEqual([(packets_of(result, f"rx-{port}-[01]"),
                           packets_of(result, f"tx-{port}-[01]")) for port in range(3)], theirs)
        self.assertEqual(packets_of(result, "work-.*"), packets_of(result, "rx-.*"))
        self.assertEqual(len(json.loads(result)["threads"]), 2)


@unittest.skipUnless(ADAPTER.exists(), "needs libdpdk-dev")
class OpenVswitch(ToolCase):
    """The manual's recipe, on a switch of the test's own."""

    PACKETS = 700

    def ovs(self, program, *args):
        return subprocess.check_output([self.programs / program, *map(str, args)], text=True,
                                       env=self.env, timeout=PATIENCE)

    def daemon(self, *command):
        return self.enterContext(background(command, env=self.env))

    def port(self, name, device):
        return ("--", "add-port", "br0", name, "--", "set", "Interface", name, "type=dpdk",
                "options:n_rxq_desc=64", "options:n_txq_desc=64", f"options:dpdk-devargs={device}")

    def statistic(self, port, name):
        return int(self.ovs("ovs-vsctl", "get", "Interface", port, f"statistics:{name}"))

    def test_a_running_switch(self):
        self.programs = Path(output(TOP / "selftests/vm/cache", "openvswitch").strip())
        self.env.update({f"OVS_{kind}DIR": str(self.dir) for kind in ("RUN", "LOG", "DB")})
        quiet = "-vconsole:err", "-vsyslog:off"
        self.ovs("ovsdb-tool", "create", self.dir / "conf.db", self.programs / "vswitch.ovsschema")
        self.daemon(self.programs / "ovsdb-server", f"--remote=punix:{self.dir}/db.sock", *quiet)

        self.ovs("ovs-vsctl", "--retry", "--no-wait", "init", "--", "set", "Open_vSwitch", ".",
                 "other_config:dpdk-init=true", "other_config:pmd-cpu-mask=2",
                 "other_config:per-port-memory=true",
                 f"other_config:dpdk-extra={' '.join(EAL)} --legacy-mem -d {ADAPTER}")
        # The dummy datapath is the userspace one without its tap devices.
        switch = self.daemon(*with_few_drivers(self.programs / "ovs-vswitchd", "--enable-dummy",
                                               "--disable-system", *quiet))
        self.ovs("ovs-vsctl", "add-br", "br0", "--", "set", "Bridge", "br0", "datapath_type=dummy",
                 *self.port("out", "net_null0,no-rx=1"))
        self.ovs("ovs-ofctl", "add-flow", "br0", "actions=output:out")

        self.tool("start", "-p", switch.pid)
        capture = self.save("in.pcap", captures.pcap(
            [captures.ethernet(captures.ip4("198.18.0.1"))] * self.PACKETS))
        self.ovs("ovs-vsctl", *self.port("in", f"net_pcap0,rx_pcap={self.dir / capture}"))
        eventually(lambda: self.statistic("out", "tx_packets") == self.PACKETS)

        result = self.tool("show", "--json", "-p", switch.pid)
        self.assertEqual(self.statistic("in", "rx_packets"), self.PACKETS)
        self.assertEqual([packets_of(result, name) for name in ("rx-1-0", "work-1-0", "tx-0-.")],
                         [self.PACKETS] * 3)
        self.assertRegex(json.loads(result)["threads"][0]["name"], "^pmd-c01/")


if __name__ == "__main__":
    tap.main(Ports, Testpmd, OpenVswitch)

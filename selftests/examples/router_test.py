#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The example router by itself, on captures of every kind."""

import signal
import struct
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import captures as c
import tap
from harness import ROUTER
from router import parse_counts

GOOD = c.ethernet(c.ip4())

# Each frame, and the row of the router's counts in which it must end.
FATES = [
    (GOOD, "output/port-0"),
    (c.ethernet(c.ip4("10.200.0.1")), "output/port-1"),
    (c.ethernet(c.ip4("10.0.1.1")), "output/port-1"),
    (c.ethernet(c.ip4("10.0.0.127")), "output/port-2"),
    (c.ethernet(c.ip4("10.0.0.128")), "output/port-3"),
    (c.ethernet(c.ip4("172.31.255.255")), "output/port-2"),
    (c.ethernet(c.ip4("172.32.0.0")), "output/port-0"),
    (c.ethernet(c.ip4("192.168.7.7")), "output/port-3"),
    (c.ethernet(c.ip4("224.0.0.5")), "drop/no-route"),
    (c.ethernet(c.ip4("255.255.255.255")), "drop/no-route"),
    (c.ethernet(c.ip4(), tags=[c.VLAN]), "output/port-0"),
    (c.ethernet(c.ip4(options=bytes(40)), tags=[c.QINQ, c.VLAN]), "output/port-0"),
    (c.ethernet(c.ip4(), tags=[c.VLAN] * 3), "drop/too-many-tags"),
    (c.ethernet(c.ip4(payload=9000)), "output/port-0"),
    (c.ethernet(c.ip4(payload=0) + bytes(26)), "output/port-0"),
    (c.ethernet(c.ip4(length=0, payload=70000)), "output/port-0"),
    (c.ethernet(c.ip4(length=0, payload=2900, corrupt=1)), "output/port-0"),
    (c.ethernet(c.ip4(ttl=2)), "output/port-0"),
    (c.ethernet(c.ip4(ttl=1)), "drop/ttl-expired"),
    (c.ethernet(c.ip4(ttl=0)), "drop/ttl-expired"),
    (c.ethernet(c.ip4(corrupt=1)), "drop/bad-checksum"),
    (c.ethernet(c.ip4(version=5)), "drop/bad-header"),
    (c.ethernet(c.ip4(words=4)), "drop/bad-header"),
    (c.ethernet(c.ip4(length=19)), "drop/bad-header"),
    (c.ethernet(c.ip6(), c.IP6), "drop/ipv6"),
    (c.ethernet(c.ip6(), c.IP6, tags=[c.VLAN]), "drop/ipv6"),
    (c.ethernet(bytes(28), c.ARP), "drop/not-ip"),
    (b"", "drop/short-frame"),
]


class Router(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "a capture")

    def run_router(self, *arguments, **how):
        return subprocess.run([ROUTER, *arguments], capture_output=True, text=True,
                              timeout=60, check=False, **how)

    def replay(self, capture):
        self.path.write_bytes(capture)
        return self.run_router("--passes=1", "--workers=1", self.path)

    def assert_fates(self, capture, expected):
        result = self.replay(capture)
        self.assertEqual(result.returncode, 0, result.stderr)
        rows = parse_counts(result.stdout)["worker-0"]
        self.assertEqual({row: rows[row][0] for row in rows if "/" in row},
                         dict(Counter(expected)))
        return result

    def assert_refused(self, result, status, words):
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(words, result.stderr)

    def test_each_frame_meets_its_fate(self):
        for frame, fate in FATES:
            with self.subTest(frame=frame[:40].hex()):
                self.assert_fates(c.pcap([frame]), [fate])

    def test_file_formats_read_alike(self):
        frames, fates = zip(*FATES * 20)
        self.assert_fates(c.pcapng(frames), fates)
        self.assert_fates(c.pcap(frames, order=">"), fates)
        self.assert_fates(c.pcap(frames, magic=0xA1B23C4D), fates)

    def test_frame_cut_at_any_byte_is_short(self):
        frame = c.ethernet(c.ip4(options=bytes(8)), tags=[c.QINQ, c.VLAN])
        self.assert_fates(c.pcap(frame[:size] for size in range(len(frame))),
                          ["drop/short-frame"] * len(frame))

    def test_snap_length_needs_only_the_headers(self):
        self.assert_fates(c.pcap([GOOD], snap=34), ["output/port-0"])
        self.assert_fates(c.pcap([GOOD], snap=33), ["drop/short-frame"])

    def test_other_link_types(self):
        headers = {
            c.RAW: lambda kind: b"",
            c.IPV4: lambda kind: b"",
            c.NULL: lambda kind: struct.pack("<I", 2 if kind == c.IP else 30),
            c.LOOP: lambda kind: struct.pack(">I", 2 if kind == c.IP else 24),
            c.SLL: lambda kind: bytes(14) + struct.pack(">H", kind),
            c.SLL2: lambda kind: struct.pack(">H", kind) + bytes(18),
        }
        for link, header in headers.items():
            with self.subTest(link=link):
                frames = [header(c.IP) + c.ip4(), header(c.IP6) + c.ip6(), b"\x45"]
                self.assert_fates(c.pcap(frames, link),
                                  ["output/port-0", "drop/ipv6", "drop/short-frame"])

    def test_cut_file_is_replayed_up_to_the_cut(self):
        for write in c.pcap, c.pcapng:
            result = self.assert_fates(write([GOOD] * 3)[:-9], ["output/port-0"] * 2)
            self.assertIn("unreadable after packet 2", result.stderr)

    def test_long_capture_is_cut_with_a_warning(self):
        one = c.pcap([GOOD])
        result = self.assert_fates(one + one[24:] * 10**6, {"output/port-0": 10**6})
        self.assertIn("only the first 1000000 packets", result.stderr)

    def test_standard_input(self):
        self.path.write_bytes(c.pcap([GOOD] * 5))
        with self.path.open() as capture:
            result = self.run_router("--passes=3", "-", stdin=capture)
        self.assertEqual(parse_counts(result.stdout)["worker-1"]["output"][0], 15)

    def test_bad_files_are_refused(self):
        self.assert_refused(self.run_router(self.path), 1, "No such file")
        self.assert_refused(self.run_router(self.path.parent), 1, "not a pcap")
        self.assert_refused(self.replay(b""), 1, "not a pcap")
        self.assert_refused(self.replay(b"some text\n" * 9), 1, "not a pcap")
        self.assert_refused(self.replay(c.pcap([])), 1, "has no packets")
        self.assert_refused(self.replay(c.pcap([GOOD], c.WIFI)), 1, "802.11")

    def test_usage_errors(self):
        for argument in ("--seconds=0", "--seconds=-1", "--seconds=nan", "--seconds=1x",
                         "--seconds=", "--passes=0", "--passes=1.5", "--workers=65"):
            self.assert_refused(self.run_router(argument), 2, argument.split("=")[0])
        self.assert_refused(self.run_router("--slow=lookup"), 2, "ip4-lookup")
        self.assert_refused(self.run_router("--fast"), 2, "--help")
        self.assert_refused(self.run_router("a", "b"), 2, "one capture")

    def test_own_traffic_reaches_every_node(self):
        workers = parse_counts(self.run_router("--passes=2").stdout)
        self.assertEqual(list(workers), ["worker-0", "worker-1"])
        for rows in workers.values():
            self.assertEqual(rows["pcap-input"][0], 8192)
            self.assertEqual(rows["output"][0] + rows["drop"][0], 8192)
            self.assertTrue(all(figures[0] for figures in rows.values()))

    def test_slow_node_changes_no_count(self):
        slowed = parse_counts(self.run_router("--passes=2", "--slow=IP4-lookup").stdout)
        self.assertEqual(slowed["worker-0"]["pcap-input"][0], 8192)
        self.assertEqual(slowed, parse_counts(self.run_router("--passes=2").stdout))

    def test_seconds_end_the_run(self):
        result = self.run_router("--seconds=0.2")
        self.assertEqual(result.returncode, 0)
        self.assertIn("worker-1", parse_counts(result.stdout))

    def test_interrupt_ends_the_run_with_counts(self):
        with subprocess.Popen([ROUTER], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True) as router:
            router.stderr.readline()
            router.send_signal(signal.SIGINT)
            self.assertIn("worker-1", router.communicate(timeout=60)[0])
        self.assertEqual(router.returncode, 0)


if __name__ == "__main__":
    tap.main(Router)

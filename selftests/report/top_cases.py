# SPDX-License-Identifier: GPL-2.0
"""top, in a real terminal of 80 columns under tmux."""

import pathlib
import re
import shlex
import subprocess

from harness import MODEL, ROUTER, TOOL, eventually, needs_counters, row_of
from live import LiveCase, records_kib
from whole_cases import LOADS

NODES = ["drop", "ethernet-input", "ip4-input", "ip4-lookup", "ip4-rewrite", "output", "pcap-input"]

# Which one comes next depends on the CPU.
OTHER_BUNDLE = r"-b (?!inst-and-clock)[\w-]+"


def names(screen):
    return [word for word in re.findall(r"^(\S+)  ", screen, re.M) if word in NODES]


def children(pid):
    return list(map(int, pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


class Top(LiveCase):
    def tmux(self, *args):
        return subprocess.run(["tmux", "-S", self.dir / "tmux", "-f", "/dev/null", *args],
                              env=dict(self.env, SHELL="/bin/sh"), capture_output=True,
                              encoding="utf-8", check=True).stdout

    def open_top(self, *args):
        """With no arguments it looks on, which even --backend would prevent."""
        command = shlex.join([*(self.command("top", *args) if args else [str(TOOL), "top"]),
                              "-I", "300ms", "-p", self.pid])
        self.tmux("new", "-d", "-x", "80", "-y", "24", command + "; echo status $?; exec cat")
        self.addCleanup(self.tmux, "kill-server")

    def see(self, pattern, *keys, where=bool):
        """The screen, once it shows the pattern after the keys."""
        if keys:
            self.tmux("send", *keys)
        return eventually(lambda: self.tmux("capture-pane", "-p"),
                          lambda screen: re.search(pattern, screen, re.S) and where(screen))

    def top(self):
        return children(int(self.tmux("display", "-p", "#{pane_pid}")))[0]

    def status(self):
        return self.tool("status")

    def start_router(self):
        """In an emulator it must give way to top."""
        self.router = self.spawn("nice", "-n", 19 if MODEL else 0, ROUTER, "--quiet", "--workers=2")
        self.pid = str(self.router.pid)
        eventually(self.status, lambda text: "worker-1" in text and "worker-0" in text)

    def press_until(self, pattern, key):
        """A page is shorter while there is a warning, so no one number of presses would do."""
        eventually(lambda: self.see("q quit", key), lambda screen: re.search(pattern, screen, re.S))

    def test_top_sorts_splits_and_scrolls(self):
        self.start_router()
        self.open_top()
        screen = self.see(r"2 threads: .*\nBy % Time; rows 1-7 of 7.*q quit",
                          where=lambda screen: len(names(screen)) == 7)
        self.assertRegex(screen, r"\nNode +% Time +Calls/s +Packets/s")
        self.see("By name;", "n", where=lambda screen: names(screen) == NODES)
        self.see("By name, reversed", "r", where=lambda screen: names(screen) == NODES[::-1])
        self.tmux("resize-window", "-x", "80", "-y", "40")
        self.see(r"of 14.*worker-0 ip4-lookup", "r", "t",
                 where=lambda screen: "worker-1 ip4-lookup" in screen)

        first, last = r"rows 1-\d of 14.*\nworker-0 drop", r"rows \d+-14 of 14.*\nworker-1 pcap"
        self.tmux("resize-window", "-x", "50", "-y", "12")
        self.press_until(last, "NPage")
        self.press_until(first, "PPage")
        self.see(last, "End")
        self.see(first, "Home")

    @needs_counters
    def test_top_switches_bundles_on_the_router(self):
        def sorted_by_last_column(screen):
            cells = [float(cell) for cell in re.findall(r"[ ~](\d+\.\d\d)$", screen, re.M)]
            return len(cells) == 7 and cells == sorted(cells, reverse=True) and cells[0] > cells[-1]

        self.start_router()
        self.open_top("-b", "inst-and-clock")
        self.see(r"2 threads: -b inst-and-clock\nBy % Time; rows 1-7 of 7.*q quit")
        self.see(r"By IPC; .*-9 of 9.* IPC\n", *9 * ["Right"], where=sorted_by_last_column)

        screen = self.see(OTHER_BUNDLE + r"\n.*ip4-lookup", "b")
        self.assertIn(re.search(OTHER_BUNDLE, screen)[0], self.status())
        self.see(r"-b inst-and-clock\n.*ip4-lookup", "B")
        self.see("status 0", "q")
        self.assertIn("not measured", self.status())
        self.assertEqual(self.end(self.router), 0)

    def test_a_stall_in_a_sampled_call_takes_no_more_than_all_the_time(self):
        """Scaled up, one such call is several times as long as the interval."""
        self.pid = str(self.spawn(LOADS, "stalls").pid)
        eventually(self.status, lambda text: "worker" in text)
        self.open_top("--sample", "1000")
        self.see(r"\nnode +\?100\.0 ")

    @needs_counters
    def test_top_looks_on_and_asks_before_it_replaces_a_measurement(self):
        self.start_subject("\x1b[2Jclear", name="two\nlines")
        self.act("start", "-b", "inst-and-clock", "--sample", "2")
        self.open_top()

        def busy_screen():
            self.tell("call 0 50 8")
            return self.tmux("capture-pane", "-p")

        screen = eventually(busy_screen, lambda screen: re.search(r"clear .* 8\.0 .*\d\n", screen))
        self.assertRegex(screen, r"\Atwo\\nlines \(pid \d+\)")
        self.assertEqual(row_of(screen, "\\x1b[2Jclear")[3], "8.0")
        self.tmux("send", *9 * ["Right"])
        both = r"Instructions/.*clear .* (10\d\.\d\d) +\d\.\d\d\n"
        screen = eventually(busy_screen, lambda screen: re.search(both, screen, re.S))
        self.assertAlmostEqual(float(re.search(both, screen, re.S)[1]), 101, delta=1)
        self.assertIn("Cycles are the core's", screen)

        self.see("started elsewhere", "b")
        self.assertIn("-b inst-and-clock", self.status())
        self.see(OTHER_BUNDLE + " --sample 2", "b")
        self.see("still being measured.*status 0", "q")
        self.assertRegex(self.status(), "threads?, measuring " + OTHER_BUNDLE)

    def test_top_starts_with_the_rows_and_order_that_were_asked_for(self):
        self.start_subject("a-few", "a-many", "other")
        self.open_top("-e", self.event, "--per-thread", "--node", "a-*", "--sort", "calls")

        def busy_screen():
            self.tell("call 0 1 999", "call 1 50 1", "call 2 99 1")
            return self.tmux("capture-pane", "-p")

        eventually(busy_screen, lambda screen: re.search(
            r"By Calls/s; rows 1-2 of 2.*\nmain a-many .*\nmain a-few ", screen, re.S))

    def test_a_lull_leaves_the_rows_and_the_cursor(self):
        self.start_subject("a", "b", "c")
        self.open_top("--sort", "node")
        self.see("rows")
        self.tell("call 0 9 1", "call 1 9 1", "call 2 9 1")
        self.see("rows 1-3 of 3")
        self.see(r"\na +- +0 .*\nb +- +0 .*\nc +- +0 ", "Down")
        self.see("To see inside b,", "Enter")

    def test_enter_opens_a_node(self):
        self.pid = str(self.spawn(ROUTER, "--quiet", "--workers=1").pid)
        eventually(self.status, lambda text: "worker-0" in text)
        self.open_top("--profile", "--sort", "node", "--node", "ip4-*")
        self.see("rows 1-3 of 3")
        self.see(r"Inside ip4-lookup.*\n  \w+.*\n    (fib|nodes)\.c:\d+.*Samples skid",
                 "Down", "Enter")
        readers = children(self.top())
        self.assertTrue(readers)
        self.see("rows 1-3 of 3", "Enter")
        self.see("Inside ip4-rewrite", "Down", "Enter")
        self.assertLessEqual(set(readers), set(children(self.top())))

    def test_top_has_the_graphs_figures_and_the_threads_shares(self):
        self.start_router()
        self.open_top()
        screen = self.see(r"Packets: \S+ a second at pcap-input.*\nEach packet, over all nodes: "
                          r"\??[\d.]+ ns.*\nTime of 2 threads: .*q quit")
        self.assertAlmostEqual(sum(map(float, re.findall(r"([\d.]+)% ", screen))), 100, delta=0.3)
        self.see(r"Time of worker-\d: \??[\d.]+% busy", "t")

    @needs_counters
    def test_top_borrows_from_an_order_to_switch(self):
        self.start_subject("n")
        self.place_order("-b", "inst-and-clock")
        self.open_top()
        self.see("-b inst-and-clock")
        self.see(OTHER_BUNDLE, "b", "b")
        self.see("status 0", "q")
        eventually(self.status, lambda text: "measuring -b inst-and-clock" in text)

    def test_top_has_the_warnings_of_a_report(self):
        self.env["PMCNODE_MEMORY_LIMIT_MIB"] = "1"
        self.start_subject("n")
        self.open_top("--slower-than", "1s")
        self.see("rows")
        self.tell(*8 * ["stay 0 1 1"])
        self.see(r"Warning: .*leave out \d threads.*memory\s+limit.*q quit")

    @needs_counters
    def test_switching_bundles_keeps_no_old_records(self):
        self.start_subject()
        self.tell("wide 1 4000 1")
        self.open_top("-b", "inst-and-clock", "--histogram")
        self.see("-b inst-and-clock")
        top = self.top()

        def switch(times):
            """The megabytes of records that top holds afterwards."""
            for _ in range(times):
                self.see(OTHER_BUNDLE, "b")
                self.see("-b inst-and-clock", "B")
            return records_kib(top) / 1024

        # Each measurement has over 30 MB of records, so a leak would be 180 MB.
        before = switch(1)
        self.assertGreater(before, 30)
        self.assertLess(switch(3) - before, 60)

    @needs_counters
    def test_top_leaves_a_stat_alone_and_ends_with_its_program(self):
        self.start_subject("n")
        stat = self.spawn(TOOL, "stat", "-p", self.pid, "-e", self.event, "-o", "out.json")
        eventually(self.status, lambda text: f"-e {self.event}" in text)
        self.open_top()
        self.see(f"-e {self.event}")
        self.see(f"process {stat.pid} is measuring", "b", "b")
        self.assertIsNone(stat.poll())
        self.end_subject()
        self.see("has ended.*status 0")

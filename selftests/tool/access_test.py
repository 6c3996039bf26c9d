#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Which back end is taken, and who may measure what: users, groups and namespaces."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import tap
from harness import TOOL, TOP, eventually, strict_json
from known import KNOWN, Case, Known, nodes

ALICE, BOB, GROUP = 61001, 61002, 61000
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
WITHOUT_PERF = TOP / "selftests/tool/without_perf"
CONTAINER = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "sh", "-c",
             'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh")


def be(user, *groups):
    """A wrapper for a command."""
    return ("setpriv", f"--reuid={user}", f"--regid={user}",
            f"--groups={','.join(map(str, (user, *groups)))}")


class AccessCase(Case):
    """The programs are copied, since the checkout may be closed to others."""

    wrapper = ()

    def setUp(self):
        super().setUp()
        self.dir.chmod(0o755)
        self.executable = shutil.copy(TOOL, self.dir)
        self.program = shutil.copy(KNOWN, self.dir)
        self.env["PMCNODE_BUNDLE_PATH"] = str(shutil.copytree(TOOL.parent / "bundles",
                                                              self.dir / "bundles"))
        self.env["XDG_STATE_HOME"] = str(self.dir / "nowhere")

    def command(self, *args):
        return [*map(str, self.wrapper), *super().command(*args)]

    def need_users(self):
        if os.geteuid() or Path("/proc/self/uid_map").read_text().split()[2] != "4294967295":
            self.skipTest("it takes root, to be other users")

    def become(self, *who):
        """From now on the tool runs as this user; with none, as root."""
        self.need_users()
        home = self.state / str(who[0]) if who else self.state
        if who:
            self.state.chmod(0o711)
            home.mkdir(0o700, exist_ok=True)
            os.chown(home, who[0], who[0])
        self.env["PMCNODE_STATE_DIR"] = str(home)
        self.wrapper = be(*who) if who else ()

    def known_of(self, *wrapper):
        self.need_users()
        program = self.enterContext(Known(*wrapper, self.program, 1))
        self.addCleanup(program.kill)
        return program

    def make_group(self):
        self.need_users()
        self.mount("--bind", self.dir / self.save("group", f"pmcnode:x:{GROUP}:\n"), "/etc/group")

    def light_calls(self, *args):
        return nodes(self.json(*args))["light"]["calls"]


class Backends(AccessCase):
    def stat(self, *args):
        run = self.run_tool("stat", "--json", *args, "--", self.program, 1, "run=10")
        result = strict_json(run.stdout)
        heavy = nodes(result)["heavy"]
        self.assertEqual((heavy["calls"], heavy["packets"]), (10, 320))
        self.assertGreater(heavy["clocks"]["net"], 0)
        return result["machine"]["backend"], run.stderr

    def refusal(self, *args, status=1):
        return self.refused("stat", *args, "--", "touch", "ran", status=status)

    def test_clocks_that_were_asked_for_need_no_notice(self):
        self.assertEqual(self.stat("--backend", "clocks"), ("clocks", ""))
        self.assertEqual(self.stat("--backend", "Clocks", "-e", "page-faults"), ("clocks", ""))
        self.assertRegex(self.tool("stat", "--backend", "clocks", "--", self.program, 1, "run=1"),
                         "(?i)back end.* clocks")
        for what in ("-e", "instructions"), ("-b", "inst-and-clock"):
            self.assertIn("--backend clocks uses none", self.refusal("--backend", "clocks", *what))
        self.assertRegex(self.refusal("--backend", "pref", status=2),
                         "'pref'.*module.*perf.*clocks")

    def test_with_no_pmu_it_says_once_what_would_give_more(self):
        if any(Path("/sys/bus/event_source/devices").glob("cpu*")) or Path("/dev/pmcnode").exists():
            self.skipTest("this machine has a PMU or the module")
        for args in (), ("-r", 1), ("--histogram",):
            backend, notice = self.stat(*args)
            self.assertEqual(backend, "clocks")
            self.assertRegex(notice, r"\A[^\n]*no hardware events.*no PMU.*bare metal[^\n]*\n\Z")
        repeated = self.run_tool("stat", "-r3", "--", self.program, 1, "run=1")
        self.assertEqual(repeated.stderr, notice)
        self.assertEqual(self.stat("-e", "page-faults"), ("clocks", ""))
        self.assertRegex(self.refusal("-e", "cs,instructions"), "instructions.*no PMU")
        self.assertRegex(self.refusal("--backend", "perf"), "--backend perf: .*no PMU")
        self.assertIn("modprobe pmcnode", self.refusal("--backend", "module"))
        self.assertIn("no-such", self.refusal("--backend", "module", "-e", "no-such", status=2))
        self.assertFalse((self.dir / "ran").exists())

    def test_with_perf_forbidden(self):
        if Path("/dev/pmcnode").exists():
            self.skipTest("the module would count")
        self.wrapper = [WITHOUT_PERF]
        backend, notice = self.stat()
        self.assertEqual((backend, notice.count("\n")), ("clocks", 1))
        self.assertEqual(self.stat("--slower-than", "1ns", "--histogram")[0], "clocks")
        for what in ("-e", "page-faults"), ("--profile",):
            self.assertRegex(self.refusal(*what), "forbidden.*PERFMON")
        self.assertIn("instructions", self.refusal("-e", "instructions"))

        program = self.known()
        self.tool("start")
        program.order("run=4")
        self.assertEqual(self.light_calls("show"), 4)

    def test_a_user_needs_no_privilege_for_clocks(self):
        self.become(ALICE)
        self.assertEqual(self.stat("--backend", "clocks"), ("clocks", ""))
        self.assertNotEqual(self.stat()[0], "module")
        if PARANOID <= 2:
            self.stat("-e", "page-faults,context-switches", "--profile")
        else:
            self.assertIn("perf_event_paranoid", self.refusal("--profile"))
        if PARANOID >= 2:
            self.assertRegex(self.refusal("-e", "cpu-migrations"), "migrations.*paranoid.*sudo")


class Users(AccessCase):
    def test_a_user_measures_their_own_and_root_reads_it(self):
        program = self.known_of(*be(ALICE))
        self.become(ALICE)
        self.tool("start")
        program.order("run=4")
        self.assertEqual(self.light_calls("show"), 4)
        self.become()
        self.assertEqual(self.light_calls("show"), 4)
        self.assert_refused(["start"], "already being measured")
        self.tool("stop")
        program.kill()
        self.become(ALICE)
        self.assertEqual(self.light_calls("show", "-p", program.pid), 4)

    def test_a_user_cannot_measure_read_or_stop_anothers(self):
        self.make_group()
        for measurer in (ALICE,), ():
            program = self.known_of(*be(ALICE, GROUP))
            self.become(*measurer)
            self.tool("start", "--program", "known")
            program.order("run=4")

            self.become(BOB, GROUP)
            for command in "stat", "start", "show", "spikes", "clear", "stop", "status":
                self.assert_refused([command, "-p", program.pid], "is another user's")
            self.assertIn("sudo", self.tool("status"))
            self.assert_refused(["stop", "--program", "known"], "no standing order")
            self.become(*measurer)
            self.assertEqual(self.light_calls("show", "-p", program.pid), 4)
            self.assertTrue(self.json("show", "-p", program.pid)["running"])

            program.kill()
            eventually(lambda: list(Path(self.env["PMCNODE_STATE_DIR"]).glob("runs/*.run")))
            self.become(BOB, GROUP)
            self.assert_refused(["show", "-p", program.pid])
            self.assertEqual(self.json("status"),
                             {"programs": [], "orders": [], "ended": [], "ended_removed": 0})
            self.end_daemons()

    def test_a_user_cannot_end_what_root_measures_of_theirs(self):
        program = self.known_of(*be(ALICE))
        self.tool("start")
        self.become(ALICE)
        for command in "start", "stop", "show", "clear":
            self.assert_refused([command, "-p", program.pid], "another user")
        self.assertIn("measured by another user", self.tool("status"))

    def test_an_exporter_reads_and_changes_nothing(self):
        self.make_group()
        self.state.chmod(0o700)
        program = self.known_of(*be(ALICE, GROUP))
        self.tool("start", "--program", "known")
        program.order("run=4")
        self.wrapper = *be(BOB, GROUP), "--inh-caps=+perfmon", "--ambient-caps=+perfmon"
        self.assertEqual(self.light_calls("show"), 4)
        for command in "stop", "clear":
            self.assert_refused([command], "another user's")
        program.kill()
        eventually(lambda: list(self.state.glob("runs/*.run")))
        self.assertEqual(self.light_calls("show", "--program", "known"), 4)

    def test_an_order_reaches_only_the_group(self):
        self.make_group()
        early = self.known_of(*be(BOB))
        self.assertIn("not in the pmcnode group",
                      self.run_tool("start", "--program", "known").stderr)
        programs = early, self.known_of(*be(BOB)), self.known_of(*be(ALICE, GROUP))
        for program in programs:
            program.order("run=4")
        status = self.json("status")
        self.assertEqual({each["pid"] for each in status["programs"] if each["measurement"]},
                         {programs[2].pid})
        self.assertEqual([(each["measured"], each["failed"]) for each in status["orders"]],
                         [(1, 2)])

    def test_a_users_order_reaches_no_one_else(self):
        self.make_group()
        self.become(ALICE, GROUP)
        self.tool("start", "--program", "known")
        self.known_of(*be(BOB, GROUP)), self.known_of()
        self.become()
        self.assertEqual([each["measurement"] for each in self.json("status")["programs"]],
                         [None, None])

    def test_descendants_are_measured_whatever_user_they_become(self):
        self.need_users()
        result = self.json("stat", *self.count, "--", *be(ALICE), self.program, 2, "run=10")
        self.assert_lengths(nodes(result, "worker-1"), 10)


class Elsewhere(AccessCase):
    def only_pid(self):
        [program] = self.json("status")["programs"]
        return program["pid"]

    def test_root_measures_a_users_program_in_its_own_namespaces(self):
        program = self.known_of(*CONTAINER, *be(ALICE))
        pid = self.only_pid()
        mounts = Path(f"/proc/{pid}/mountinfo").read_text()
        tool = self.background("stat", "--json", *self.count, "--profile", "-p", pid)
        eventually(lambda: ", measuring" in self.tool("status"))
        program.order("run=5000", "churn=2")
        self.assertEqual(Path(f"/proc/{pid}/mountinfo").read_text(), mounts)
        self.assertEqual(os.listdir(f"/proc/{pid}/root/dev/shm"), [])
        tool.terminate()
        result = strict_json(tool.communicate()[0])
        self.assert_lengths(nodes(result), 5000)
        self.assertEqual(nodes(result, "brief")["light"]["calls"], 1)
        self.assertEqual(nodes(result)["heavy"]["profile"]["functions"][0]["object"], "known")

    def test_and_in_its_own_user_namespace(self):
        if subprocess.run([*be(ALICE), "unshare", "--user", "true"], check=False).returncode:
            self.skipTest("users may not make namespaces here")
        program = self.known_of(*be(ALICE), "unshare", "--map-root-user", *CONTAINER)
        self.tool("start", *self.count, "-p", self.only_pid())
        program.order("run=10")
        self.assert_lengths(nodes(self.json("show")), 10)

    def test_an_order_finds_one_there(self):
        self.make_group()
        self.tool("start", *self.count, "--program", "known")
        program = self.known_of(*CONTAINER, *be(ALICE, GROUP))
        eventually(lambda: ", measuring" in self.tool("status"))
        program.order("run=10")
        os.kill(self.only_pid(), signal.SIGKILL)
        self.assert_lengths(nodes(self.json("show", "--program", "known")), 10)

    def test_a_command_that_goes_there_is_measured_or_explained(self):
        self.need_users()
        run = self.run_tool("stat", "--json", *self.count, "--", "unshare", "--pid", "--fork",
                            "--mount-proc", "--net", *be(ALICE), self.program, 1, "run=10")
        self.assert_lengths(nodes(strict_json(run.stdout)), 10)
        self.assertRegex(self.run_tool("stat", *self.count, "--", *CONTAINER, self.program, 1,
                                       "run=10").stderr, "no program attached.*-p PID")

    def test_a_program_that_forks_before_it_opens_is_found(self):
        program = self.known_of("setsid", "--fork")
        self.tool("start", *self.count)
        program.order("run=10")
        self.assert_lengths(nodes(self.json("show")), 10)

    def test_one_that_forks_after_is_explained(self):
        program = self.known(0)
        program.order("daemon")
        program.wait()
        advice = r"known \(pid (\d+)\) was forked after pmcnode_open\(\).*after the fork"
        self.assertRegex(self.run_tool("status").stderr, advice)
        self.assertRegex(self.refused("stat", status=1), advice)
        reader, writer = os.pipe()
        with open(reader, "rb") as held, open(writer, "wb"):
            run = self.run_tool("stat", *self.count, "--", KNOWN, 0, "daemon", "linger", stdin=held)
        self.assertRegex(run.stderr, r"forked after pmcnode_open\(\).*after the fork")


tap.main(Backends, Users, Elsewhere)

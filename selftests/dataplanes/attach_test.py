#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""--dpdk -p PID: it works on every kind of program, or refuses, and harms none."""

import ctypes
import itertools
import os
import re
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import tap
from eal import EAL, PLUGIN, with_few_drivers
from harness import PATIENCE, TOOL, ToolCase, eventually, flat
from program import (HERE, PIPES, TOOLS, ask, await_hooks, await_hooks_under, has_adapter,
                     interrupt_thread, nodes_of, output, status_of, threads_of)

# What mock.c and forwarder.c forward at each request.
PACKETS = 800
PORT_NODES, GRAPH_NODES = ("rx-0-0", "work-0-0", "tx-0-0"), ("receive", "transmit")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
PTRACE_SEIZE = 0x4206


def may_be_others():
    return not os.geteuid() and "4294967295" in Path("/proc/self/uid_map").read_text()


def system_calls(*names):
    header = output("cpp", "-dM", "-include", "sys/syscall.h", "/dev/null")
    return [re.search(rf"__NR_{name} (\d+)", header)[1] for name in names]


class Attaching(ToolCase):
    def launch(self, *command, **how):
        program = self.spawn(*command, **PIPES, **how)
        ask(program)
        return program

    def assert_counts(self, program, nodes, option="--dpdk", pid=None):
        """Attaches, and holds what one request adds to each of these nodes."""
        def packets_after_request():
            ask(program, "send")
            return {name: node["packets"] for (_, name), node in
                    nodes_of(self.tool("show", "--json", "-p", pid)).items() if name != "loop"}

        pid = pid or program.pid
        self.tool("start", option, "--sample", "1", "-p", pid)
        before = eventually(packets_after_request, lambda seen: len(seen) == len(nodes))
        after = packets_after_request()
        self.assertEqual({name: after[name] - before[name] for name in after},
                         dict.fromkeys(nodes, PACKETS))
        self.tool("stop", "-p", pid)

    def assert_ends_well(self, program):
        program.communicate(timeout=PATIENCE)
        self.assertEqual(program.returncode, 0)

    def assert_untouched(self, program, *words, **how):
        maps = Path(f"/proc/{program.pid}/maps").read_text()
        self.assert_refused(["stat", "--dpdk", "-p", program.pid, "--for", "10ms"],
                            f"process {program.pid}", *words, **how)
        self.assertEqual(Path(f"/proc/{program.pid}/maps").read_text(), maps)

    def strip(self, program):
        """Returns a stripped copy, and its debug file, which is nowhere that it is sought."""
        copy, debug = self.dir / program.name, self.dir / "elsewhere" / "its.debug"
        debug.parent.mkdir()
        output("objcopy", "--only-keep-debug", program, debug)
        output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program, copy)
        return copy, debug


@unittest.skipUnless("avx" in Path("/proc/cpuinfo").read_text(), "the mock needs AVX")
class Mock(Attaching):
    NODES = "rx-1000-0", "work-1000-0"

    def assert_works(self, program):
        self.assert_counts(program, self.NODES)
        self.assert_ends_well(program)

    def test_the_thread_is_left_as_it_was_found(self):
        program = self.launch(HERE / "mock")
        self.assert_counts(program, self.NODES)
        self.assertRegex(ask(program), "^0 interrupted")
        self.assert_no_leftovers(program)
        self.assert_ends_well(program)

    def assert_no_leftovers(self, program):
        self.assertNotIn("memfd", output("ls", "-l", f"/proc/{program.pid}/fd"))
        self.assertNotRegex(Path(f"/proc/{program.pid}/maps").read_text(), r"r-xp 0+ 00:00 0 *\n")

    def test_a_second_attach_finds_the_adapter(self):
        program = self.launch(HERE / "mock")
        self.assert_counts(program, self.NODES)
        thread = interrupt_thread(program.pid)
        wakes = status_of(thread, "voluntary_ctxt_switches")
        self.assert_counts(program, self.NODES)
        self.assertEqual(status_of(thread, "voluntary_ctxt_switches"), wakes)

    def test_no_other_thread_is_stopped(self):
        program = self.launch(HERE / "mock")
        main = threads_of(program.pid)["mock"]
        eventually(lambda: (main / "syscall").read_text().split()[0] in system_calls("read"))
        wakes = status_of(main, "voluntary_ctxt_switches")
        self.tool("start", "--dpdk", "-p", program.pid)
        self.assertTrue(has_adapter(program.pid))
        self.assertEqual(status_of(main, "voluntary_ctxt_switches"), wakes)

    def test_a_busy_worker_does_not_wait_for_the_tool(self):
        program = self.launch(HERE / "mock", "spin")
        tool = self.background("stat", "--dpdk", "-p", program.pid)
        maps = Path(f"/proc/{program.pid}/maps")
        eventually(lambda: has_adapter(program.pid) and "pmcnode-graph" in maps.read_text())
        await_hooks(program.pid)
        tool.send_signal(signal.SIGSTOP)
        print("send", file=program.stdin, flush=True)
        # A worker that waited would give up after 10 s.
        self.assertTrue(select.select([program.stdout], [], [], 5)[0])
        tool.send_signal(signal.SIGCONT)
        self.assertIn("mock", self.tool("status").partition(f"(pid {program.pid})")[2])

    def test_signals_meanwhile_are_all_delivered(self):
        program = self.launch(HERE / "mock")
        tool, sent = self.background("start", "--dpdk", "-p", program.pid), 0
        while tool.poll() is None:
            program.send_signal(signal.SIGRTMIN)
            sent += 1
            with self.assertRaises(subprocess.TimeoutExpired):
                program.wait(0.002)
        self.assertEqual(tool.returncode, 0)
        eventually(lambda: ask(program), lambda answer: f" {sent} signals" in answer)
        self.assert_ends_well(program)

    def test_the_tool_may_die_at_any_step(self):
        """Each of the first steps differs; after those, most are a system call of the loader."""
        stride = int(os.environ.get("PMCNODE_STRIDE", 13))
        for step in itertools.chain(range(1, 50), itertools.count(50, stride)):
            program = self.launch(HERE / "mock")
            status = subprocess.call(
                [TOOL, "stat", "--dpdk", "-p", str(program.pid), "--for", "1ms"],
                env=self.env | {"LD_PRELOAD": str(HERE / "die_at.so"), "DIE_AT": str(step)},
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            if status != -signal.SIGKILL:
                break
            with self.subTest(step=step):
                if step % 10 == 0:
                    self.assert_counts(program, self.NODES)
                ask(program)
                self.assert_ends_well(program)
        print(f"# an attach has fewer than {step} steps")
        self.assertEqual(status, 0)
        self.assertGreater(step, 50)

    def test_two_tools_at_once_load_one_adapter(self):
        program = self.launch(HERE / "mock")
        tools = [self.spawn(TOOL, "start", "--dpdk", "-p", program.pid, stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL) for _ in range(2)]
        self.assertIn(0, [tool.wait(PATIENCE) for tool in tools])
        maps = Path(f"/proc/{program.pid}/maps").read_text()
        self.assertEqual(len(re.findall("r-xp.*libpmcnode-dpdk", maps)), 1)

    def test_without_the_flag_it_is_named(self):
        program = self.launch(HERE / "mock")
        said = subprocess.run([TOOL, "stat", "-p", str(program.pid), "--for", "10ms"],
                              env=self.env, capture_output=True, text=True, check=False)
        self.assertIn("add --dpdk", flat(said.stderr))
        self.assertFalse(has_adapter(program.pid))

    def test_top_attaches(self):
        program = self.launch(HERE / "mock")
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.env["TERM"] = "xterm"
        self.spawn(TOOL, "top", "--dpdk", "-p", program.pid, stdin=theirs, stdout=theirs)
        eventually(lambda: has_adapter(program.pid))

    def test_a_typing_mistake_leaves_it_alone(self):
        program = self.launch(HERE / "mock")
        for mistake in "--dpdk=nodes", "--bundle=no-such-bundle":
            self.run_tool("start", "--dpdk", mistake, "-p", program.pid, status=2)
        self.assertFalse(has_adapter(program.pid))

    def test_a_threads_id_leaves_it_alone(self):
        program = self.launch(HERE / "mock")
        self.assert_refused(["start", "--dpdk", "-p", interrupt_thread(program.pid).name],
                            "is a thread", f"-p {program.pid}")
        self.assertFalse(has_adapter(program.pid))

    def test_a_later_id_that_is_wrong_leaves_it_alone(self):
        program = self.launch(HERE / "mock")
        self.assert_refused(["stat", "--dpdk", "--for", "10ms", "-p", f"{program.pid},{1 << 23}"],
                            f"no process {1 << 23} is running")
        self.assertFalse(has_adapter(program.pid))

    def test_vpp_is_told_to_add_the_plugin(self):
        program = self.launch(shutil.copy(HERE / "mock", self.dir / "vpp_main"))
        self.assert_untouched(program, "pmcnode_plugin.so", "startup.conf")

    def test_a_filter_that_returns_errors_is_no_obstacle(self):
        self.need_filters()
        self.assert_works(self.launch(HERE / "mock", "deny", *system_calls("mount", "getrandom")))

    def test_the_adapter_makes_only_the_calls_that_are_checked(self):
        self.need_filters()
        source = "".join((TOOLS / "pmcnode-tool/attach" / name).read_text()
                         for name in ("seccomp_filter.c", "x86_64.c"))
        checked = re.findall(r"SYS_(\w+)", " ".join(re.findall(r"_calls\[\] = [^;]*", source)))
        self.assert_works(self.launch(HERE / "mock", "allow",
                                      *system_calls(*checked, "epoll_wait", "sigaltstack",
                                                    "exit_group")))

    def need_filters(self):
        if not may_be_others() or status_of(Path("/proc/self"), "Seccomp") != "0":
            self.skipTest("only root, with no filter of its own, may read another's")

    def test_a_filter_that_might_kill_is_refused(self):
        program = self.launch(HERE / "mock", "allow", *system_calls(
            "read", "write", "newfstatat", "fstat", "brk", "getrandom", "futex", "epoll_wait",
            "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "madvise", "exit", "exit_group"))
        self.assert_untouched(program, "seccomp filter", "might kill it")
        self.assert_ends_well(program)

    def test_an_error_that_glibc_dies_of_is_refused(self):
        program = self.launch(HERE / "mock", "deny", *system_calls("rseq"))
        self.assert_untouched(program, "might kill it")
        self.assert_ends_well(program)

    def test_a_workers_own_filter_is_refused(self):
        self.assert_untouched(self.launch(HERE / "mock", "worker-filter"), "filter of its own")

    def test_an_error_in_the_program_is_named(self):
        self.need_filters()
        program = self.launch(HERE / "mock", "deny", *system_calls("memfd_create"))
        self.assert_untouched(program, "memfd", "not permitted")
        self.assert_ends_well(program)

    def test_releases_that_are_not_known_are_refused(self):
        for version, words in (("DPDK 20.11.9", "knows DPDK 21.11"),
                               ("DPDK 31.11.0", "update pmcnode"),
                               ("DPDK 24.11.1", "not laid out as that of")):
            program = self.launch(HERE / "mock", "version", version)
            self.assert_untouched(program, version, words)
            self.assert_ends_well(program)

    def test_another_debugger_is_refused(self):
        program = self.launch(HERE / "mock")
        thread = int(interrupt_thread(program.pid).name)
        self.assertEqual(ctypes.CDLL(None).ptrace(PTRACE_SEIZE, thread, None, None), 0)
        self.assert_untouched(program, f"process {os.getpid()} traces it")
        program.kill()
        os.waitpid(thread, 0x40000000)

    def test_a_stopped_program_stays_stopped(self):
        program = self.launch(HERE / "mock")
        program.send_signal(signal.SIGSTOP)
        eventually(lambda: status_of(interrupt_thread(program.pid), "State") == "T")
        self.assert_untouched(program, "SIGCONT")
        program.send_signal(signal.SIGCONT)
        self.assert_works(program)

    def test_a_busy_thread_is_left_alone(self):
        program = self.launch(HERE / "mock", "busy")
        self.assert_untouched(program, "was busy")
        self.assert_ends_well(program)

    def test_no_dynamic_loader_is_refused(self):
        program = self.launch(HERE / "mock-static")
        self.assert_untouched(program, "no dynamic loader", "each thread's totals")
        offered = self.json("stat", "-p", program.pid, "--for", "10ms", "--profile")
        self.assertEqual({thread["name"] for thread in offered["threads"] if thread["whole"]},
                         {"mock-static", "eal-intr-thread"})

    def test_another_program_is_refused(self):
        self.assert_untouched(self.launch("sed", "-u", "s/^/./"), "not a DPDK program")

    @unittest.skipUnless(may_be_others(), "needs root, to be another user")
    def test_no_right_to_trace_is_refused(self):
        program = self.launch(HERE / "mock")
        self.dir.chmod(0o755)
        for built in TOOL, TOOLS / "dpdk/libpmcnode-dpdk.so":
            (self.dir / built.parent.name).mkdir()
            shutil.copy(built, self.dir / built.parent.name)
        self.executable = self.dir / TOOL.parent.name / TOOL.name
        self.assert_untouched(program, "may not trace", "run as root", **NOBODY)

    def test_symbols_from_a_debug_file(self):
        stripped, debug = self.strip(HERE / "mock")
        self.assert_untouched(self.launch(stripped), "no symbols", "debug file")

        output("objcopy", "--only-keep-debug", HERE / "plugin_host", self.dir / debug.name)
        self.assert_untouched(self.launch(stripped), "no symbols")
        shutil.copy(debug, self.dir)
        self.assert_works(self.launch(stripped))
        (self.dir / debug.name).unlink()

        build = re.search(r"Build ID: (..)(\w+)", output("readelf", "-n", stripped))
        self.save(f"debug/.build-id/{build[1]}/{build[2]}.debug", debug.read_bytes())
        self.env["PMCNODE_DEBUG_PATH"] = str(self.dir / "debug")
        self.assert_works(self.launch(stripped))

    @unittest.skipUnless(may_be_others(), "needs root, for a container")
    def test_another_user_in_a_container_whose_libc_was_upgraded(self):
        root = self.dir / "root"
        libraries = [root / path[1:] for path in re.findall(r"/\S+", output("ldd", HERE / "mock"))]
        for library in libraries:
            library.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path("/", library.relative_to(root)), library)
        (root / "proc").mkdir()
        shutil.copy(HERE / "mock", root)
        program = self.launch("unshare", "--pid", "--net", "--kill-child", "--mount-proc",
                              f"--root={root}", "--setuid=65534", "--setgid=65534", "/mock")
        for file in *libraries, root / "mock":
            file.unlink()
        pid, = Path(f"/proc/{program.pid}/task/{program.pid}/children").read_text().split()
        self.assert_counts(program, self.NODES, pid=int(pid))
        self.assert_ends_well(program)


@unittest.skipUnless((HERE / "forwarder").exists(), "needs libdpdk-dev")
class Linking(Attaching):
    """Each way to link DPDK: attached to, and run by stat."""

    def forwarder(self, *command, eal=()):
        return with_few_drivers(*command, *EAL, "-l", "0", *eal)

    def assert_attaches(self, *command):
        with self.subTest("ports, and then a new graph"):
            program = self.launch(*self.forwarder(*command))
            self.assert_counts(program, PORT_NODES)
            ask(program, "graph")
            self.assert_counts(program, GRAPH_NODES)
            self.assert_ends_well(program)
        with self.subTest("a graph that is there"):
            program = self.launch(*self.forwarder(*command))
            ask(program, "graph")
            self.assert_counts(program, GRAPH_NODES)
            self.assert_ends_well(program)

    def assert_stat_runs(self, *command, dpdk=("--dpdk",), eal=()):
        """A stat that finds the nodes late has to say so."""
        saved = self.dir / "result.json"
        for requests, nodes in ("send\n" * 500, PORT_NODES), ("graph\n" + "send\n" * 500,
                                                              GRAPH_NODES):
            program = self.launch(*self.forwarder(TOOL, "stat", *dpdk, "-o", saved, "--", *command,
                                                  eal=eal))
            await_hooks_under(program)
            program.communicate(requests, PATIENCE)
            self.assertEqual(program.returncode, 0)
            seen = {name: node["packets"] for (_, name), node in nodes_of(saved.read_text()).items()
                    if name != "loop"}
            self.assertEqual(seen.keys(), set(nodes))
            if "missed_nodes" not in saved.read_text():
                self.assertEqual(seen, dict.fromkeys(nodes, 500 * PACKETS))

    def assert_both(self, *command):
        self.assert_attaches(*command)
        self.assert_stat_runs(*command)

    def test_shared(self):
        self.assert_attaches(HERE / "forwarder")

    def test_packets_enter_at_the_receiving_nodes(self):
        program = self.launch(*self.forwarder(HERE / "forwarder"))
        for nodes in PORT_NODES, GRAPH_NODES:
            self.assert_counts(program, nodes)
            shown = nodes_of(self.tool("show", "--json", "-p", program.pid))
            self.assertEqual([name for (_, name), node in shown.items() if node.get("input")],
                             [nodes[0]])
            if nodes == PORT_NODES:
                ask(program, "graph")

    def test_ports_under_a_graph(self):
        program = self.launch(*self.forwarder(HERE / "forwarder"))
        ask(program, "graph")
        self.assert_counts(program, PORT_NODES, "--dpdk=ports")

    def test_static_exported_and_stripped(self):
        self.assert_both(self.strip(HERE / "forwarder-exported")[0])

    def test_static_with_a_symbol_table(self):
        self.assertNotIn("rte_version", output("nm", "-D", HERE / "forwarder-hidden"))
        self.assert_both(HERE / "forwarder-hidden")

    def test_static_with_a_debug_file(self):
        stripped, debug = self.strip(HERE / "forwarder-hidden")
        said = subprocess.run(self.forwarder(TOOL, "stat", "--dpdk", "--", stripped), input="",
                              env=self.env, capture_output=True, text=True, check=True)
        self.assertIn("debug file", flat(said.stderr))
        shutil.copy(debug, self.dir)
        self.assert_stat_runs(stripped)

    def test_static_that_forks_first(self):
        self.assert_stat_runs(HERE / "forwarder-exported", "fork")

    def test_in_a_local_plugin(self):
        command = HERE / "plugin_host", HERE / "forwarder.so"
        self.assert_both(*command)
        self.assert_stat_runs(*command, dpdk=(), eal=("-d", PLUGIN))

    def test_with_a_sanitizer(self):
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"
        self.assert_both(HERE / "forwarder-asan")


if __name__ == "__main__":
    tap.main(Mock, Linking)

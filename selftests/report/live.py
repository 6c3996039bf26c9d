# SPDX-License-Identifier: GPL-2.0
"""Programs that run beside a test which has the module."""

import os
import pathlib
import re
import socket
import subprocess

from harness import PATIENCE, TOOL, eventually
from results import HERE, ReportCase

CGROUPS = pathlib.Path("/sys/fs/cgroup")


def fetch(port, path, method="GET"):
    """The status and the body."""
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as server:
        server.sendall(f"{method} {path} HTTP/1.0\r\n\r\n".encode())
        head, _, body = server.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), body.decode()


class Cgroup:
    """For whoever starts a measurement, and so pays for its records.

    The machine's free memory cannot show what they take: it leaves out the pages on
    each CPU's own free list, which come and go by tens of megabytes.
    """

    def __init__(self):
        (CGROUPS / "cgroup.subtree_control").write_text("+memory")
        self.path = CGROUPS / "pmcnode-selftest"
        self.path.mkdir()

    def join(self):
        (self.path / "cgroup.procs").write_text("0")

    def kernel_kib(self):
        kernel = re.search(r"^kernel (\d+)", (self.path / "memory.stat").read_text(), re.M)
        return int(kernel[1] if kernel else (self.path / "memory.current").read_text()) >> 10

    def remove(self):
        eventually(lambda: "populated 0" in (self.path / "cgroup.events").read_text())
        self.path.rmdir()


class LiveCase(ReportCase):
    def new_cgroup(self):
        if not (CGROUPS / "cgroup.controllers").exists():
            self.skipTest("this machine has no control groups of version 2")
        if os.uname().release.startswith("5.10."):
            self.skipTest("this kernel does not charge for mapped pages")
        cgroup = Cgroup()
        self.addCleanup(cgroup.remove)
        return cgroup

    def start_subject(self, *nodes, name="subject"):
        self.subject = self.spawn(HERE / "subject", name, *nodes, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE)
        self.pid = str(self.subject.pid)
        self.assertEqual(self.subject.stdout.readline(), "ready\n")

    def tell(self, *lines):
        """Returns the subject's answers, once it has done it all."""
        self.subject.stdin.write("".join(line + "\n" for line in lines))
        self.subject.stdin.flush()
        answers = [self.subject.stdout.readline() for _ in lines]
        self.assertNotIn("", answers, "the subject has ended")
        return answers

    def act(self, command, *args):
        return self.tool(command, "-p", self.pid, *args)

    def end_subject(self):
        self.subject.stdin.close()
        self.assertEqual(self.subject.wait(PATIENCE), 0)

    def crash_subject(self):
        """Returns the pid that it had."""
        self.subject.kill()
        self.subject.wait(PATIENCE)
        return self.pid

    def place_order(self, *args, name="subject", **options):
        """It stands until the case ends. Returns what the tool had to say."""
        self.addCleanup(self.withdraw_order, name)
        return self.run_tool("start", "--program", name, *args, **options).stderr

    def withdraw_order(self, name):
        subprocess.run([TOOL, "stop", "--program", name], capture_output=True, check=False)

    def start_server(self, *args):
        self.forget_ended_programs()
        self.server = self.spawn(TOOL, "serve", "--listen", "0", *args, stderr=subprocess.PIPE)
        said = self.server.stderr.readline()
        self.assertRegex(said, r"serving http://127\.0\.0\.1:\d+/metrics")
        self.port = int(re.search(r":(\d+)/", said)[1])

    def scrape(self):
        status, text = fetch(self.port, "/metrics")
        self.assertEqual(status, 200)
        return text

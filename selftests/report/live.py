# SPDX-License-Identifier: GPL-2.0
"""Programs that run beside a test which has the module."""

import subprocess

from harness import PATIENCE
from results import HERE, ReportCase


class LiveCase(ReportCase):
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

#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""The cases that count, in one process: Python is slow to start in a guest."""

import tap
from control_test import Control
from harness import ToolCase, on_each_backend
from stat_test import Stat

KTHREADD = 2


class Kernel(ToolCase):
    def test_its_threads_are_not_dpdk_programs(self):
        self.assert_refused(["start", "--dpdk", "-p", KTHREADD], "it is a kernel thread")


tap.main(*on_each_backend(Stat, Control), Kernel)

#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Mistakes on the command line exit 2 and quote the value."""

import re

import tap
from known import Case


class Usage(Case):
    def test_every_command_has_help(self):
        commands = re.findall(r"^  (\w+) ", self.tool("--help"), re.MULTILINE)
        self.assertGreaterEqual(len(commands), 12)
        for command in commands:
            self.assertIn(f"pmcnode-tool {command}", self.tool(command, "--help"))

    def test_no_command_and_an_unknown_one(self):
        self.assert_refused([], "Usage", status=2)
        self.assert_refused(["strat"], "'strat'", status=2)
        self.assert_refused(["reprot"], "did you mean 'report'?", status=2)
        self.assert_refused(["stat", "--frobnicate"], "--frobnicate", status=2)
        self.assert_refused(["stop", "123"], "'123'", "-p PID", status=2)

    def test_a_program_is_named_once_and_by_a_name_that_it_can_have(self):
        for command in ("start", "stop", "show", "spikes"):
            self.assert_refused([command, "--program", "a", "-p", 1], "give one", status=2)
            for name in ("", 128 * "x"):
                self.assert_refused([command, "--program", name], "1 to 127 bytes", status=2)

    def test_values_out_of_range_or_with_junk(self):
        for option, values in {
            "-p": ["0", "-1", "12x", "99999999999"],
            "-C": ["3-1", "1,x", "99999999"],
            "-t": ["3-1"],
            "--rotate": ["0", "999us", "2h", "1msx", "nan"],
            "--sample": ["0", "1000001", "1.5"],
            "--for": ["soon", "-1s"],
            "-I": ["1ms"],
        }.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    self.assert_refused(["stat", option, value], option, value.split(",")[-1],
                                        status=2)


tap.main(Usage)

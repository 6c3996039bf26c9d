#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Users' own bundle files: where they are found, how they may be written, and mistakes."""

import planning
import tap
from harness import TOP
from planning import SKYLAKE

MINE = """\
# Misses in L2
name mine
description Misses, per packet

event misses L2_RQSTS.MISS  # from libpfm4
event cycles = cycles
let cost = cycles / \\
\tmisses
column misses "Misses/pkt" decimals 1 = misses / packets
column cost "Cost" = cost
finding "misses {misses} times" if misses > 1 next topdown
footer Demand and prefetch.

on amd
event misses cache-misses
"""
COLUMN = 'column c "C" = calls\n'


class BundleTest(planning.ToolTest):
    def shown(self, content):
        self.save("mine.bundle", content)
        bundle, = self.listed("bundles", SKYLAKE, "./mine.bundle")
        return bundle

    def mistake(self, content, line, cause):
        self.save("bad.bundle", content)
        message = self.refusal(SKYLAKE, "-b", "./bad.bundle", status=1)
        self.assertIn(f"./bad.bundle:{line}: ", message)
        self.assertIn(cause, message)


class Finding(BundleTest):
    def test_by_path_with_each_cpus_events(self):
        self.save("mine.bundle", MINE)
        self.assertEqual(self.plan(SKYLAKE, "-b", "mine.bundle").selects,
                         {"L2_RQSTS.MISS": 0x3f24, "cpu-cycles": None})
        self.assertEqual(self.plan(planning.ZEN3, "-b", "./mine.bundle").selects,
                         {"cache-misses": 0x0964, "cpu-cycles": None})

    def test_by_name_and_in_all(self):
        self.save("config/pmcnode/bundles/Mine.Bundle", MINE)
        for name in ("mine", "MINE", "all"):
            self.assertIn("L2_RQSTS.MISS", self.plan(SKYLAKE, "-b", name).counters)
        self.assertIn("mine", [bundle["name"] for bundle in self.listed("bundles", SKYLAKE)])

    def test_the_path_wins_over_the_users_directory_and_that_over_the_shipped(self):
        text = 'event e {}\ncolumn c "C" = e\n'
        self.save("config/pmcnode/bundles/topdown.bundle", text.format("r01c4"))
        self.assertEqual(list(self.plan(SKYLAKE, "-b", "topdown").counters), ["r01c4"])
        self.save("first/topdown.bundle", text.format("r02c4"))
        self.env["PMCNODE_BUNDLE_PATH"] = "absent:first"
        self.assertEqual(list(self.plan(SKYLAKE, "-b", "topdown").counters), ["r02c4"])

    def test_a_broken_file_hides_no_other(self):
        self.save("config/pmcnode/bundles/broken.bundle", "\nnonsense\n")
        run = self.run_tool("list", "bundles", "--cpu", SKYLAKE)
        self.assertIn("broken.bundle:2: ", run.stderr)
        self.assertIn("load-blocks", run.stdout)
        plan = self.plan(SKYLAKE, "-b", "all")
        self.assertRegex(plan.notices, "leaving out bundle broken: .*broken.bundle:2: ")
        self.assertIn("LD_BLOCKS.NO_SR", plan.counters)

    def test_names_must_not_clash(self):
        self.save("config/pmcnode/bundles/other.bundle", MINE)
        self.assertIn("other.bundle:2: the name must be 'other'",
                      self.refusal(SKYLAKE, "-b", "other", status=1))
        self.save("a.txt", MINE)
        self.save("b.txt", MINE)
        self.assertIn("both called 'mine'", self.refusal(SKYLAKE, "-b", "a.txt,b.txt", status=2))

    def test_what_is_no_bundle_file(self):
        self.assertIn("cannot open ./absent", self.refusal(SKYLAKE, "-b", "./absent", status=1))
        self.assertIn("Is a directory", self.refusal(SKYLAKE, "-b", "./", status=1))
        self.assertIn("limit of 64 KiB", self.refusal(SKYLAKE, "-b", "/dev/zero", status=1))


class Writing(BundleTest):
    def test_as_editors_save_it(self):
        plain = self.shown(MINE)
        self.assertEqual([event["name"] for event in plain["events"]],
                         ["L2_RQSTS.MISS", "cpu-cycles"])
        for text in (MINE.replace("\n", "\r\n"), MINE.replace("\n", "\r"), "\ufeff" + MINE,
                     MINE.rstrip(), MINE.replace("\n", " \t\n"), "\n\n" + MINE + "\n\n",
                     MINE.replace("\nc", "\n\n  c"), MINE.replace(" = ", "="),
                     MINE.replace(" = ", "\t=\N{NO-BREAK SPACE}")):
            self.assertEqual(self.shown(text), plain, repr(text))

    def test_the_manuals_example(self):
        blocks = (TOP / "Documentation/bundles.md").read_text().split("```\n")
        example, = (block for block in blocks if block.startswith("description "))
        self.assertEqual([column["name"] for column in self.shown(example)["columns"]],
                         ["mine.per_packet", "mine.gap"])
        self.assertIn("cache-misses", self.plan(planning.ZEN4, "-b", "./mine.bundle").counters)

    def test_in_any_case(self):
        plain, upper = self.shown(MINE), self.shown(MINE.upper())
        self.assertEqual((upper["name"], upper["events"]), ("mine", plain["events"]))
        self.assertEqual([column["name"] for column in upper["columns"]],
                         ["mine.misses", "mine.cost"])

    def test_a_mistake_names_its_file_and_line(self):
        for text, cause in (
                ("colum x", "unknown keyword 'colum' (did you mean 'column'?)"),
                ('column x "X" = pakets', "(did you mean 'packets'?)"),
                ("column x X = 1", "expected a heading"),
                ('column x "X" 1', "expected '='"),
                ('column x "X" = (1', "expected ')'"),
                ('column x "X" = 1 +', "expected a number"),
                ('column x "X" = 0,5', "expected the end of the line at ',5'"),
                ('column x "X" = 1e999', "a smaller number"),
                ('column x "X" = sqrt(4)', "unknown function 'sqrt'"),
                ('column x "X" = seconds', "no value in this bundle's scope"),
                ('column c "Again" = 1', "already defined"),
                ("event e instrutions", "did you mean 'instructions'"),
                ("event e r01b7", "second MSR"),
                ("event e instructions-per-clock", "is a ratio"),
                ("event cycles", "an event takes a name"),
                ("event calls cycles", "is built in"),
                ("let a = a + 1", "in terms of itself"),
                ("on skylak", "did you mean 'skylake'"),
                ("on AuthenticAMD-25-01", "unknown CPU"),
                ("on GenuineIntel-6-143", "unknown CPU"),
                ("scope thread", "belongs at the top"),
                ("unit uncore_imc", "needs 'scope system'"),
                ('finding "x" if d > 1', "not the key of an earlier column"),
                ('finding "{d}" if c > 1', "not the key of an earlier column"),
                ('finding "{c" if c > 1', "has no '}'"),
                ("format 2", "needs a newer pmcnode-tool"),
                ("footer \x1b[31m", "control character U+001B")):
            self.mistake(f"# One\r\n\r\n{COLUMN}{text}\n", 4, cause)

    def test_a_continued_statement_is_blamed_where_it_begins(self):
        self.mistake("let a = 1 + \\\n 2\nlet b = \\\n \\\n )\n" + COLUMN, 3, "expected a number")

    def test_other_encodings_are_refused(self):
        self.mistake(MINE.encode("utf-16"), 1, "save the file as UTF-8")
        self.mistake(f"{COLUMN}footer \xb5ops\n".encode("latin-1"), 2, "save the file as UTF-8")

    def test_an_empty_file_is_refused(self):
        self.mistake("", 1, "has no 'column'")


class Limits(BundleTest):
    def limit(self, make, most, line, cause):
        self.assertEqual(self.shown(make(most))["name"], "mine")
        self.mistake(make(most + 1), line, cause)

    def test_size(self):
        self.shown(COLUMN.ljust(64 << 10, "#"))
        self.save("big.bundle", COLUMN.ljust((64 << 10) + 1, "#"))
        self.assertIn("big.bundle is larger than the limit of 64 KiB",
                      self.refusal(SKYLAKE, "-b", "big.bundle", status=1))

    def test_nesting(self):
        self.limit(lambda n: f'column c "C" = {"(" * n}1{")" * n}', 32, 1, "more than 32 deep")
        self.mistake('column c "C" = ' + "(" * 60000, 1, "more than 32 deep")

    def test_the_length_of_a_formula(self):
        self.limit(lambda n: 'column c "C" = ' + "+".join("1" * n), 128, 1, "more than 256")

    def test_columns(self):
        self.limit(lambda n: "".join(f'column c{i} "C" = 1\n' for i in range(n)),
                   32, 33, "at most 32 columns")

    def test_names(self):
        self.limit(lambda n: COLUMN + "".join(f"let n{i} = 1\n" for i in range(n)),
                   52, 54, "too many names")

    def test_sections(self):
        self.limit(lambda n: COLUMN + "on intel\n" * n, 63, 65, "at most 63 sections")

    def test_a_heading(self):
        self.limit(lambda n: f'column c "{"µ" * n}" = 1', 40, 1, "at most 40 characters")

    def test_decimals(self):
        self.limit(lambda n: f'column c "C" decimals {n} = 1', 9, 1, "from 0 to 9")

    def test_bundles_in_a_run(self):
        files = [self.save(f"b{i}.bundle", COLUMN) for i in range(129)]
        self.plan(SKYLAKE, "-b", ",".join(files[:128]))
        self.assertIn("limit is 128 bundles",
                      self.refusal(SKYLAKE, "-b", ",".join(files), status=2))


tap.main(Finding, Writing, Limits)

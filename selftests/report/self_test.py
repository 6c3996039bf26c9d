#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""How reports show nested nodes, and figures that saw only some calls."""

import json

import tap
from harness import csv_rows, flat, row_of
from results import ReportCase, node, result, with_whole


def nested(name, own, whole):
    made = node(name, clocks=whole, instructions=2 * whole)
    made["clocks"]["self"] = own * 1000
    made["events"]["instructions"]["self"] = 2 * own * 1000
    return made


def drawn(name, counts):
    """A node of one packet a call, whose sampled calls counted these clocks."""
    made = node(name, calls=100000, packets=100000)
    calls, total = len(counts), sum(counts)
    made["clocks"] = {"count": total, "net": total, "calls": calls, "packets": calls,
                      "draws": [calls, sum(each**2 for each in counts), total, calls]}
    return made


def table(text, title):
    return text[text.index(title + ":"):].split("\n\n")[0]


class Nested(ReportCase):
    document = result(nested("outer", 100, 400), nested("inner", 300, 300),
                      events=["instructions"],
                      parts=[{"event": "instructions", "set": 0, "lane": 0}])

    def test_shares_order_and_findings_go_by_self(self):
        text = self.report(self.document)
        self.assertIn("inner takes 75% of the busy time", text)
        self.assertIn("25.0", row_of(table(text, "runtime"), "outer"))
        self.assertLess(table(text, "runtime").index("inner"),
                        table(text, "runtime").index("outer"))

    def test_both_are_shown_where_they_differ(self):
        text = table(self.report(self.document), "nested")
        self.assertEqual(row_of(text, "outer")[-4:], ["100.00", "400.00", "200.00", "800.00"])
        self.assertNotIn("\ninner ", text)
        self.assertNotIn("nested:", self.report(result(node("flat"))))

    def test_csv_keeps_its_columns_and_adds_self(self):
        row = next(row for row in csv_rows(self.report(self.document, "--csv"))
                   if row["node"] == "outer")
        self.assertEqual((float(row["clocks.per_packet"]), row["clocks.self"]), (400, "100000"))

    def test_self_is_null_where_it_was_not_saved(self):
        saved = json.loads(self.report(result(node("old")), "--json"))
        self.assertIsNone(saved["threads"][0]["nodes"][0]["clocks"]["self"])

    def test_an_overlap_is_a_warning(self):
        self.assertIn("counted again in odd",
                      flat(self.report(result({**node("odd"), "tangled": 1}))))


class Errors(ReportCase):
    def test_the_error_is_that_of_the_mean(self):
        document = result(drawn("rx", [900, 1100] * 50))
        saved = json.loads(self.report(document, "--json"))
        self.assertAlmostEqual(saved["threads"][0]["nodes"][0]["clocks"]["error"],
                               100 / 99**0.5, places=3)
        self.assertEqual(row_of(table(self.report(document), "error"), "rx")[-1], "1.0")

    def test_too_few_calls_are_marked(self):
        text = self.report(result(drawn("steady", [1000] * 100), drawn("few", [1000] * 5),
                                  drawn("wild", [10] * 99 + [99010])))
        marks = {name: row_of(table(text, "runtime"), name)[-1]
                 for name in ("steady", "few", "wild")}
        self.assertEqual(marks, {"steady": "1000.00", "few": "?1000.00", "wild": "?1000.00"})
        self.assertIn("? rests on too few calls", text)

    def test_so_is_all_that_they_leave_unsure(self):
        steady = drawn("steady", [1000] * 100)
        text = self.report(with_whole(result(steady, drawn("wild", [10] * 99 + [299010])), 10**9))
        self.assertIn("Each packet, over all nodes: ?1600.0 ns, ?4000.00 clocks", text)
        self.assertEqual(row_of(text, "worker"), ["?40.0", "?0.0", "?60.0", "0.0"])
        self.assertEqual([row_of(table(text, "runtime"), name)[4] for name in ("wild", "steady")],
                         ["?75.0", "?25.0"])
        self.assertRegex(flat(text), r"wild takes 75% .* a packet\. That rests on too few calls")
        self.assertNotIn("outside any node", text)

        text = self.report(with_whole(result(steady, drawn("small", [10] * 5)), 10**9))
        self.assertIn("Each packet, over all nodes: 404.0 ns", text)
        self.assertEqual(row_of(text, "worker"), ["10.1", "0.0", "89.9", "0.0"])
        self.assertEqual([row_of(table(text, "runtime"), name)[4] for name in ("small", "steady")],
                         ["?1.0", "99.0"])
        self.assertNotIn("That rests", flat(text))

    def test_damaged_sums_are_refused(self):
        for draws in ([], [1, 2, 3], [-1, 0, 0, 0], [5, "x", 0, 0], 7):
            made = node("rx")
            made["clocks"]["draws"] = draws
            self.assert_refused(["report", self.save("in.json", result(made))], "draws")


tap.main(Nested, Errors)

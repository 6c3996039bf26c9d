#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A thread's whole and its shares, and the figures of the graph."""

import tap
from harness import flat, row_of, strict_json
from results import ReportCase, node, polled, result, with_whole


class GraphCase(ReportCase):
    def saved(self, document, *args):
        return strict_json(self.report(document, "--json", *args))


class Shares(GraphCase):
    def shares(self, *nodes, clocks=100000):
        return self.saved(with_whole(result(*nodes), clocks))["threads"][0]["shares"]

    def test_they_divide_the_whole(self):
        rx = polled(node("rx", clocks=50), 1000, clocks=20)
        rx["clocks"]["count"] += 5000
        self.assertEqual(self.shares(rx),
                         {"busy": 0.5, "empty": 0.2, "outside": 0.25, "measuring": 0.05})

    def test_a_call_that_was_not_read_costs_no_measuring(self):
        rx = dict(node("rx", clocks=5), calls=1000, packets=10000)
        rx["clocks"]["count"] += 1000
        self.assertEqual(self.shares(rx),
                         {"busy": 0.5, "empty": 0, "outside": 0.49, "measuring": 0.01})

    def test_an_inner_node_counts_once(self):
        outer = node("outer", clocks=80)
        self.assertEqual(self.shares(outer, node("inner", clocks=30))["busy"], 1)
        outer["clocks"]["self"] = 50000
        self.assertEqual(self.shares(outer, node("inner", clocks=30))["busy"], 0.8)

    def test_a_thread_that_never_attached_is_all_outside(self):
        self.assertEqual(self.shares()["outside"], 1)

    def test_they_are_null_where_the_whole_or_some_nodes_are_missing(self):
        two = result(node("a"), node("b"))
        for saved in self.saved(two), self.saved(with_whole(two, 10**6), "--node", "a"):
            self.assertEqual(set(saved["threads"][0]["shares"].values()), {None})

    def test_wholes_are_summed_as_far_as_every_thread_has_them(self):
        both = with_whole(result(node("a", instructions=1, branches=1)), 7, instructions=5,
                          branches=3)
        both["threads"] += with_whole(result(), 2, instructions=1)["threads"]
        self.assertEqual(self.saved(both, "--totals")["threads"][0]["whole"],
                         {"clocks": 9, "asleep": 0, "waiting": 0,
                          "events": {"instructions": 6, "branches": None}})


class Packets(GraphCase):
    def test_the_cost_of_all_nodes_is_over_the_first_nodes_packets(self):
        graph = self.saved(result(node("idle", packets=0), node("rx", clocks=10, instructions=3),
                                  node("twice", packets=2000, clocks=20, instructions=4)))["graph"]
        self.assertEqual(graph, {"packets_at": ["rx"], "packets": 1000, "packets_per_second": 1000,
                                 "per_packet": {"clocks": 50, "instructions": 11}})

    def test_inputs_go_before_the_order_and_that_before_the_list(self):
        nodes = [node("tx"), node("rx"), node("a"), node("b")]
        for each, order in zip(nodes, (4, 1, 2, 3)):
            each["order"] = order
        self.assertEqual(self.saved(result(*nodes))["graph"]["packets_at"], ["rx"])
        nodes[2]["input"] = nodes[3]["input"] = True
        self.assertEqual(self.saved(result(*nodes))["graph"]["packets_at"], ["a", "b"])

    def test_the_option_overrides_them_and_is_saved(self):
        document = result(dict(node("rx"), input=True), node("tx-0"), node("tx-1"))
        saved = self.saved(document, "--packets-at", "tx-*")
        self.assertEqual(self.saved(saved)["graph"]["packets"], 2000)
        self.assertIn("at tx-0, tx-1 (by --packets-at)", self.report(saved))
        self.assertIn("those that had some are rx", self.refused(
            "report", self.save("in.json", document), "--packets-at", "x", status=2))


class Opening(GraphCase):
    DOCUMENT = with_whole(result(node("rx", clocks=10), node("tx", clocks=15),
                                 command="./router <a>", build_id="abc123"), 100000)

    def test_a_report_begins_with_the_graph(self):
        text = self.report(self.DOCUMENT)
        self.assertRegex(text, r"\ACommand: ./router <a>\nBuild id: abc123\n"
                               r"Packets: 1.00k a second at rx \(the first.*\n"
                               r"Each packet, over all nodes: 10.0 ns, 25.00 clocks\n")
        self.assertEqual(row_of(text, "worker"), ["25.0", "0.0", "75.0", "0.0"])

    def test_so_does_a_page(self):
        self.assertRegex(self.report(self.DOCUMENT, "--html"),
                         r"(?s)Summary.*router &lt;a&gt;.*>75.0<.*Where the time goes.*Findings")


class Cost(GraphCase):
    def remedy(self, events, **selection):
        document = result(node("a", **events), selection=selection)
        document["threads"][0].update(overhead_clocks=250000000, elapsed_ns=10**9)
        said = flat(self.report(with_whole(document, 2500000000)))
        return said.partition("above the budget of 1%; ")[2]

    def test_the_flag_that_is_named_would_help(self):
        counted = {"instructions": 9}
        self.assertRegex(self.remedy({}), "^--sample auto")
        self.assertRegex(self.remedy(counted, histogram=True), "^--sample auto")
        self.assertRegex(self.remedy(counted, histogram=True, budget_ppm=10000), "^--histogram")
        self.assertRegex(self.remedy({}, histogram=True), "^--histogram")
        self.assertRegex(self.remedy(counted, budget_ppm=10000), "^most of that")


class Findings(GraphCase):
    def findings(self, document):
        return flat(" ".join(self.saved(document)["findings"]))

    def test_time_outside_the_nodes_is_told_unless_it_is_sleep(self):
        nodes = result(node("rx", clocks=25))
        self.assertIn("75% of the time that the workers are awake is outside",
                      self.findings(with_whole(nodes, 100000)))
        self.assertNotIn("outside", self.findings(with_whole(nodes, 100000, asleep=74000)))

    def test_a_wait_for_a_cpu_is_not_blamed_on_code_outside_the_nodes(self):
        nodes = result(node("rx", clocks=20))
        said = self.findings(with_whole(nodes, 100000, asleep=50000, waiting=30000))
        self.assertIn("wait for a CPU for 60% of the time that they are awake", said)
        self.assertNotIn("outside any node", said)
        self.assertNotIn("wait for", self.findings(with_whole(nodes, 100000, waiting=9000)))

    def test_time_with_few_cycles_points_to_the_kernel_or_a_wait(self):
        self.assertIn("only 10% of its time, so the rest is in the kernel or spent waiting",
                      self.findings(result(node("n", clocks=1000, cpu_cycles=100))))
        self.assertNotIn("kernel", self.findings(result(node("n", clocks=150, cpu_cycles=100))))

    def test_spikes_are_told_with_their_commonest_cause(self):
        document = result(dict(node("a"), spikes=1), dict(node("b"), spikes=9))
        document["threads"][0]["spikes"] = [
            {"node": "b", "unix_ns": 1, "clocks": 10**6, "events": {"page-faults": faults}}
            for faults in (50, 60, 0)]
        self.assertIn("b has the most spikes: 9. The likely cause in 2 of the 3 kept: page fault.",
                      self.findings(document))


tap.main(Shares, Packets, Opening, Cost, Findings)

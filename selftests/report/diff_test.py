#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""diff, on results with known figures."""

import tap
from harness import flat, row_of, strict_json
from results import HOSTILE, SAVED, ReportCase, node, polled, result, with_whole


def run(error=0.0, intervals=10, **cycles):
    """Nodes by their cycles per packet, each with this relative standard error."""
    scatter = [{"name": name, "metrics": {"cpu-cycles": [intervals, error]}} for name in cycles]
    return result(*(node(name, cpu_cycles=each, instructions=100) for name, each in cycles.items()),
                  intervals={"count": intervals, "nodes": scatter})


class DiffCase(ReportCase):
    def files(self, old, new):
        return self.save("old.json", old), self.save("new.json", new)

    def diff(self, old, new, *args, status=0):
        return self.tool("diff", *self.files(old, new), *args, status=status)

    def found(self, old, new, *args, status=0):
        return strict_json(self.diff(old, new, "--json", *args, status=status))


class Changes(DiffCase):
    def test_the_largest_change_comes_first(self):
        pair = run(same=900, up=100, down=100), run(same=900, up=110, down=70)
        nodes = self.found(*pair)["nodes"]
        self.assertEqual([(each["name"], each["change"], each["percent"]) for each in nodes],
                         [("down", -30, -30), ("up", 10, 10), ("same", 0, 0)])
        self.assertEqual(row_of(self.diff(*pair), "up"),
                         ["100.00", "110.00", "+10.00", "+10.0", "0.00", "grew"])

    def test_a_longer_run_is_no_change(self):
        longer = result(node("n", calls=900, packets=9000, cpu_cycles=100))
        self.assertEqual(self.found(run(n=100), longer)["nodes"][0]["change"], 0)

    def test_threads_are_summed_by_their_packets(self):
        two = result(node("n", packets=3000, cpu_cycles=100))
        two["threads"].append({"name": "other", "nodes": [node("n", cpu_cycles=200)]})
        self.assertEqual(self.found(run(n=100), two)["nodes"][0]["new"], 125)

    def test_new_and_vanished_nodes_are_listed(self):
        pair = run(kept=1, gone=5), run(kept=1, came=7)
        found = self.found(*pair)
        self.assertEqual((found["new_nodes"], found["vanished_nodes"]),
                         ([{"name": "came", "value": 7}], [{"name": "gone", "value": 5}]))
        self.assertRegex(self.diff(*pair), r"new nodes.*\n.*\ncame .*\n\nvanished.*\n.*\ngone ")

    def test_a_changed_node_shows_its_other_figures(self):
        text = self.diff(run(a=100, b=100), run(a=150, b=100))
        self.assertEqual(row_of(text[text.index("\na: "):], "instructions")[-1], "same")
        self.assertNotIn("\nb: ", text)

    def test_the_compared_figure_is_not_among_the_others(self):
        text = self.diff(run(a=100), run(a=150))
        self.assertNotIn("\ncpu-cycles ", text[text.index("\na: "):])

    def test_names_stay_text_within_80_columns(self):
        old, new = (result(*(node(name, cpu_cycles=each) for name in HOSTILE)) for each in (1, 2))
        text = self.diff(old, new, "--width", "80", "--fail-above", "5", status=3)
        for shown in HOSTILE.values():
            self.assertEqual(row_of(text, shown)[-1], "FAIL")
        self.assertNotIn("\x1b", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertCountEqual([each["name"] for each in self.found(old, new)["nodes"]], HOSTILE)


class Gate(DiffCase):
    def gate(self, old, new, status):
        return flat(self.diff(old, new, "--fail-above", "5%", status=status))

    def test_growth_past_the_threshold_exits_3(self):
        self.assertIn("Failed: cpu-cycles grew by more than 5% in b",
                      self.gate(run(a=100, b=100), run(a=100, b=105.1), 3))

    def test_the_threshold_itself_and_a_fall_pass(self):
        for cycles in 105, 100, 10:
            self.assertIn("Passed", self.gate(run(n=100), run(n=cycles), 0))

    def test_with_no_threshold_nothing_fails(self):
        self.assertFalse(self.found(run(n=1), run(n=1000))["failed"])

    def test_growth_from_nothing_fails(self):
        self.assertNotIn("inf", self.gate(run(n=0), run(n=3), 3))

    def test_growth_within_the_noise_passes(self):
        self.gate(run(0.05, n=100), run(0.05, n=110), 0)
        self.gate(run(0.00, n=100), run(0.05, n=110), 0)
        self.gate(run(0.01, n=100), run(0.01, n=110), 3)

    def test_noise_is_the_95_percent_margin_of_both_runs(self):
        for intervals, student in (3, 4.303), (5, 2.776), (16, 2.131):
            found = self.found(run(0.03, intervals, n=100), run(0.02, intervals, n=200))
            self.assertAlmostEqual(found["nodes"][0]["noise"] / (5 * student), 1, delta=0.01)

    def test_too_few_intervals_leave_the_threshold_alone(self):
        for old, new in (2, 10), (10, 0):
            text = self.gate(run(0.5, old, n=100), run(0.5, new, n=110), 3)
            self.assertIn("no noise estimate and the threshold alone decides", text)

    def test_growth_within_the_brackets_own_noise_passes(self):
        new = run(n=0.02)
        self.gate(run(n=0.01), new, 3)
        new["threads"][0]["nodes"][0]["events"]["cpu-cycles"]["noise"] = 100
        self.gate(run(n=0.01), new, 0)

    def test_a_run_with_nothing_measured_does_not_pass(self):
        unmeasured = result(node("n", instructions=None))
        for new, why in (result(), "no node ran"), (unmeasured, "no node has"):
            self.assertIn("new.json: " + why,
                          self.refused("diff", *self.files(run(n=1), new), "--metric",
                                       "instructions", "--fail-above", "5%", status=1))

    def test_a_figure_per_call_is_not_held_against_one_per_packet(self):
        new = result(node("rx", cpu_cycles=1), node("n", packets=0, cpu_cycles=50))
        self.assertIn("nothing is compared for n", self.gate(run(rx=1, n=1), new, 0))


class Gaps(DiffCase):
    def test_a_node_that_new_has_no_figure_for_fails(self):
        new = result(node("a", cpu_cycles=1), node("b", cpu_cycles=None))
        for old in run(a=1, b=1), new:
            self.assertRegex(flat(self.diff(old, new, "--fail-above", "5%", status=3)),
                             "Failed: NEW has no figure for cpu-cycles .* in b$")
        found = self.found(run(a=1, b=1), new, "--fail-above", "5%", status=3)
        self.assertEqual([each["name"] for each in found["nodes"] if each["failed"]], ["b"])
        self.assertFalse(self.found(run(a=1, b=1), new)["failed"])

    def test_one_that_only_old_lacks_is_told(self):
        old = result(node("a", cpu_cycles=1), node("b", cpu_cycles=None))
        self.assertIn("nothing is compared for b",
                      flat(self.diff(old, run(a=1, b=1), "--fail-above", "5%")))

    def test_a_change_below_the_floor_never_fails(self):
        pair = run(small=1, large=100), run(small=1.06, large=100)
        self.diff(*pair, "--fail-above", "5%", status=3)
        self.diff(*pair, "--fail-above", "5%", "--floor", "0.06", status=3)
        self.assertEqual(self.found(*pair, "--fail-above", "5%", "--floor", "0.1")["floor"], 0.1)
        self.diff(pair[0], run(small=1, large=106), "--fail-above", "5%", "--floor", "1", status=3)


class Repeated(DiffCase):
    def runs(self, count, error, **cycles):
        return dict(run(error, count, **cycles), runs=count)

    def test_noise_is_from_the_pooled_spread_for_all_nodes_at_once(self):
        # Standard errors of 3 and 4 over 5 runs; t has 8 degrees of freedom.
        # The total's two parts have their share too.
        for nodes, student in (3, 3.833), (23, 5.041):
            others = {f"n{i}": 0 for i in range(1, nodes)}
            found = self.found(self.runs(5, 0.03, n=100, **others),
                               self.runs(5, 0.02, n=200, **others))
            self.assertAlmostEqual(found["nodes"][0]["noise"], 5 * student, delta=0.01)
        self.assertEqual((found["old_runs"], found["new_runs"]), (5, 5))

    def test_a_single_run_borrows_the_others_spread(self):
        found = self.found(self.runs(4, 0.01, n=100, o=1, p=1), run(0.5, n=100, o=1, p=1))
        self.assertAlmostEqual(found["nodes"][0]["noise"], 7.453 * 5 ** 0.5, delta=0.01)
        self.assertIn("only OLD was repeated", found["warnings"][0])

    def test_a_rise_that_the_spread_hides_is_told(self):
        text = self.diff(self.runs(2, 0.05, n=100), self.runs(2, 0.05, n=120), "--fail-above", "5")
        self.assertRegex(flat(text), r"OLD: old.json, 2 runs.*-r to tell\) in the total, n\.")


def worker(rx=20, poll=40, polls=1000, outside=10000, asleep=0, inputs="rx", **others):
    """A poll loop with 1,000 packets, whose clocks and instructions are equal while it is awake."""
    def costing(name, each, times=1):
        return node(name, 100 * times, 1000 * times, each, instructions=each)

    nodes = [polled(costing(inputs, rx), polls, poll, instructions=poll)]
    nodes += [costing(name, *(each if isinstance(each, tuple) else [each]))
              for name, each in ({"classify": 100, "tx": 30} | others).items() if each]
    whole = outside + sum(each["clocks"]["count"] for each in nodes) + polls * poll
    return with_whole(result(*nodes), whole + asleep, asleep, instructions=whole)


def released(document):
    """As a release with no wholes saved it."""
    del document["threads"][0]["whole"]
    return document


class Total(DiffCase):
    def judge(self, old, new, *args, status, metrics=("instructions", "clocks")):
        for metric in metrics:
            text = self.diff(old, new, "--metric", metric, "--fail-above", "2%", *args,
                             status=status)
        return flat(text)

    def test_a_dearer_graph_fails_though_no_node_grew(self):
        for change, told in (({"acl": 200}, "acl is new, and adds 200.00 clocks"),
                             ({"classify": 0, "classify2": 300}, "classify is gone, which saves"),
                             ({"classify": (100, 2)}, "handles 2.00 packets, where it handled 1")):
            for form in dict, released:
                text = self.judge(form(worker()), form(worker(**change)), status=3)
                self.assertIn(told, text)
                self.assertRegex(text, "in the total$")

    def test_the_total_leads_and_is_for_the_graphs_packets(self):
        pair = released(worker()), released(worker(classify=(100, 2)))
        text = self.diff(*pair, "--metric", "instructions")
        self.assertEqual(row_of(text, "total")[:4], ["150.00", "250.00", "+100.00", "+66.7"])
        self.assertLess(text.index("\ntotal"), text.index("\nclassify"))
        total = self.found(*pair, "--packets-at", "cl*")["total"]
        self.assertEqual((total["new"], total["packets_at"]), (125, ["classify"]))
        self.assertIn("old.json: --packets-at: no node with packets matches 'x'",
                      self.refused("diff", *self.files(*pair), "--packets-at", "x", status=2))

    def test_both_runs_take_the_same_nodes_packets(self):
        new = worker(classify=(50, 2))
        for key, value in ("input", True), ("order", 0):
            for order, each in enumerate(new["threads"][0]["nodes"], 1):
                each.update(order=order, input=False)
            new["threads"][0]["nodes"][1][key] = value
            self.assertEqual(self.found(worker(classify=(50, 2)), new)["total"]["change"], 0)

    def test_work_that_only_moves_passes(self):
        for moved in ({"classify": 0, "renamed": 100}, {"classify": 60, "split": 40},
                      {"classify": 130, "tx": 0}, {"classify": 70, "tx": 60}, {"inputs": "rx2"},
                      {"bracketed": 9, "outside": 1000}):
            self.judge(worker(), worker(**moved), status=0)

    def test_a_rename_or_a_larger_saving_does_not_excuse_a_node(self):
        for rest in {"classify": 0, "renamed": 100}, {"classify": 50}:
            self.assertRegex(self.judge(worker(), worker(tx=31, **rest), status=3), "in tx$")

    def test_empty_calls_are_judged_one_by_one(self):
        for form in dict, released:
            self.assertRegex(self.judge(form(worker()), form(worker(poll=4000)), status=3),
                             "in the empty calls of rx$")

    def test_a_poll_must_grow_by_more_than_the_doubt_about_its_bracket(self):
        old = worker(poll=0)
        old["threads"][0]["nodes"][0]["empty"]["clocks"]["noise"] = 13000
        for poll, status in (12, 0), (14, 3):
            self.judge(old, worker(poll=poll), status=status, metrics=["clocks"])

    def test_a_loop_node_that_never_has_packets_is_judged(self):
        def with_loop(each):
            document = worker()
            loop = polled(node("loop", 0, 0, None, instructions=None), 1100, each,
                          instructions=each)
            document["threads"][0]["nodes"].append(loop)
            return released(document)

        self.assertIn("empty calls of loop", self.judge(with_loop(20), with_loop(565), status=3))
        self.assertIn("the total", self.judge(released(worker()), with_loop(565), status=3))

    def test_work_between_the_nodes_fails(self):
        for asleep in 0, 10**7:
            self.assertIn("Work outside the nodes adds 20.00 clocks",
                          self.judge(worker(asleep=asleep), worker(asleep=asleep, outside=30000),
                                     status=3))
        self.judge(worker(), worker(outside=11000), status=0)
        self.assertIn("work between the nodes is not judged",
                      self.judge(released(worker()), worker(outside=30000), status=0))

    def test_more_idling_passes_and_hides_nothing(self):
        idle = {"polls": 10**6, "outside": 10**7}
        for old, new in ({}, idle), (idle, {}), (idle, idle), ({"polls": 0}, idle):
            self.judge(worker(**old), worker(**new), status=0)
            self.judge(worker(**old), worker(acl=20, **new), status=3)

    def test_more_sleep_passes_and_hides_nothing(self):
        self.judge(worker(), worker(asleep=10**8), status=0)
        self.judge(worker(), worker(asleep=10**8, acl=20), status=3)
        self.judge(worker(), worker(asleep=10**8, outside=10**7), status=0, metrics=["clocks"])
        inside = worker(poll=10**5)
        inside["threads"][0]["whole"]["asleep"] = 9 * 10**7
        self.assertIn("slept", self.judge(worker(), inside, status=0, metrics=["clocks"]))
        self.judge(released(worker()), released(inside), status=0, metrics=["clocks"])

    def test_a_wait_for_a_cpu_is_not_work_between_the_nodes(self):
        def waited(outside):
            document = worker(outside=outside)
            document["threads"][0]["whole"]["waiting"] = 100000
            return document

        self.judge(worker(), waited(110000), status=0, metrics=["clocks"])
        self.assertIn("Work outside the nodes adds 20.00 clocks",
                      self.judge(worker(), waited(130000), status=3, metrics=["clocks"]))

    def test_a_little_sleep_elsewhere_does_not_excuse_a_poll(self):
        for asleep, status in (5 * 10**7, 3), (10**9, 0):
            self.judge(worker(), worker(poll=80, asleep=asleep), status=status, metrics=["clocks"])

    def test_a_node_that_wakes_cold_passes_unless_it_does_more(self):
        cold = worker(asleep=10**7)
        cold["threads"][0]["nodes"][1]["clocks"].update(count=130000, net=130000)
        cold["threads"][0]["whole"]["clocks"] += 30000
        self.assertRegex(self.judge(worker(), cold, status=0), "total .*? slept")
        self.judge(worker(asleep=9 * 10**6), cold, status=3, metrics=["clocks"])
        self.judge(worker(), worker(asleep=10**7, classify=130), status=3)

    def test_a_thread_that_ran_no_node_is_not_the_graphs(self):
        new = worker()
        new["threads"] += with_whole(result(), 10**9, instructions=10**9)["threads"]
        self.judge(worker(), new, status=0)

    def test_nothing_in_common_is_an_error(self):
        for new, why in ((run(other=1), "no node in common"),
                         (result(node("n", packets=0, cpu_cycles=1)), "new.json: no node had a")):
            self.assertIn(why, self.refused("diff", *self.files(run(n=1), new), status=1))
        self.diff(run(n=1), run(other=2), "--packets-at", "*", "--fail-above", "2", status=3)

    def test_only_the_chosen_nodes_are_judged(self):
        self.judge(worker(), worker(classify=200, outside=10**6), "--node", "?x", status=0)
        self.judge(worker(), worker(tx=0, ux=60), "--node", "?x", status=3)
        self.assertIn("--node: no node", self.refused("diff", SAVED, SAVED, "--node", "x",
                                                      status=2))

    def test_each_thread_can_be_shown(self):
        old, new = run(n=100), run(n=100)
        old["threads"].append({"name": "other", "nodes": [node("n", cpu_cycles=100)]})
        new["threads"].insert(0, {"name": "other", "nodes": [node("n", cpu_cycles=150)]})
        self.assertEqual([(each["name"], each["nodes"][0]["change"])
                          for each in self.found(old, new, "--per-thread")["threads"]],
                         [("other", 50), ("worker", 0)])
        text = self.diff(old, new, "--per-thread").partition("on thread other")[2]
        self.assertEqual(row_of(text, "n"), ["100.00", "150.00", "+50.00", "+50.0"])


class Findings(DiffCase):
    def finding(self, **figures):
        before = {"clocks": 100, "cpu_cycles": 100, "instructions": 100}
        return " ".join(self.found(result(node("n", **before)),
                                   result(node("n", **before | figures)))["findings"])

    def test_they_follow_the_figure_that_rose(self):
        self.assertEqual(self.finding(), "")
        self.assertIn("more instructions",
                      self.finding(clocks=200, cpu_cycles=200, instructions=200))
        self.assertIn("-b topdown", self.finding(clocks=200, cpu_cycles=200))
        self.assertRegex(self.finding(clocks=200), "rose by 100%, .* system call.* wait")
        self.assertNotIn("topdown", self.finding(clocks=900, cpu_cycles=110))

    def test_more_spikes_are_told(self):
        pair = (result(dict(node("n"), spikes=count)) for count in (2, 40))
        self.assertIn("n had 40 spikes, where it had 2", self.found(*pair)["findings"][0])


class Page(DiffCase):
    def test_functions_lie_under_their_node_and_names_stay_text(self):
        def profiled(name, **weights):
            functions = [{"name": key, "samples": each, "weight": 100 * each}
                         for key, each in weights.items()]
            samples = sum(weights.values())
            profile = {"samples": samples, "weight": 100 * samples, "functions": functions}
            return result(dict(node(name, clocks=samples / 10), profile=profile),
                          selection={"profile": "cycles"})

        name = "<script>x</script>"
        pair = profiled(name, same=1000, grown=1000), profiled(name, same=1000, grown=3000)
        self.diff(*pair, "-o", "page.html", "--fail-above", "5", status=3)
        page = (self.dir / "page.html").read_text()
        self.assertNotIn("<script", page)
        self.assertRegex(page, r"(?s)Failed.*>total<.*change is in grown.*Side by side.*flame")
        self.assertRegex(page, r'x&lt;/script&gt; \+100%</span>\n'
                               r'<div style="width:75.00%">.*hsl\(8 .*>grown \+200%</span>\n'
                               r'</div><div style="width:25.00%">.* 0% 45%.*>same</span>')


class Metrics(DiffCase):
    def test_the_gate_looks_only_at_its_metric(self):
        self.assertFalse(self.found(run(n=1), run(n=2), "--metric", "instructions",
                                    "--fail-above", "5%")["failed"])

    def test_a_fall_fails_where_more_is_better(self):
        def saved(cycles):
            return dict(run(n=cycles), bundles=[
                "format 1\nname mine\nscope node\nevent done = instructions\n"
                "event cycles = cpu-cycles\ncolumn ipc \"IPC\" = done / cycles\n"
                "column own \"Own\" = done / cycles\n"])

        for metric in ["ipc"], ["own", "--more-is-better"]:
            gate = "--fail-above", "2%", "--metric", *metric
            self.assertIn("fell by more than 2% in the total, n",
                          self.diff(saved(100), saved(150), *gate, status=3))
            self.diff(saved(150), saved(100), *gate)

    def test_events_and_columns_go_by_their_usual_names(self):
        names = {"cycles": "cpu-cycles", "Cycles:u": "cpu-cycles", "cs": "context-switches",
                 "clocks": "clocks", "ld_blocks.no_sr": "LD_BLOCKS.NO_SR",
                 "IPC": "inst-and-clock.ipc", "inst-and-clock.ipc": "inst-and-clock.ipc"}
        for typed, name in names.items():
            found = strict_json(self.tool("diff", SAVED, SAVED, "--json", "--metric", typed))
            self.assertEqual(found["metric"], name)

    def test_without_cycles_the_default_is_clocks(self):
        found = self.found(run(n=1), result(node("n", clocks=60)))
        self.assertEqual((found["metric"], found["nodes"][0]["change"]), ("clocks", 10))
        self.assertIn("TSC clocks are compared", found["warnings"][0])

    def test_a_wrong_metric_is_a_usage_error(self):
        for typed, why in ("instrctions", "did you mean 'instructions'"), ("calls", "could be"):
            self.assertIn(why, self.refused("diff", SAVED, SAVED, "--metric", typed, status=2))


class Warnings(DiffCase):
    def warnings(self, new):
        return " | ".join(self.found(dict(run(n=1), machine={"cpu": "A"}),
                                     {"machine": {"cpu": "A"}, **new})["warnings"])

    def test_like_runs_get_no_warning(self):
        self.assertEqual(self.warnings(run(n=2)), "")

    def test_another_machine_is_told(self):
        self.assertIn("CPUs differ: A in OLD, B in NEW",
                      self.warnings(dict(run(n=1), machine={"cpu": "B"})))
        self.assertIn("TSC rates differ", self.warnings(dict(run(n=1), tsc_hz=3 * 10**9)))
        self.assertIn("NEW is modelled", self.warnings(dict(run(n=1), machine={"modelled": True})))

    def test_another_way_of_measuring_is_told(self):
        self.assertEqual(self.warnings(dict(run(n=1), selection={"sample": 1})), "")
        for selection, told in (({"sample": 16}, "--sample: 1 in OLD, 16 in NEW"),
                                ({"histogram": True}, "only NEW was measured with --histogram"),
                                ({"threads": "w"}, "-t: all in OLD, w in NEW"),
                                ({"cpus": "1"}, "-C: all"), ({"nodes": "n"}, "--node: all")):
            self.assertIn(told, self.warnings(dict(run(n=1), selection=selection)))

    def test_a_wait_for_a_cpu_is_told_where_time_is_compared(self):
        pair = with_whole(run(n=1), 10**6), with_whole(run(n=1), 10**6, waiting=400000)
        told = "in NEW, the workers waited for a CPU for 40% of their time awake"
        self.assertIn(told, " ".join(self.found(*pair, "--metric", "clocks")["warnings"]))
        self.assertNotIn("waited", " ".join(self.found(*pair)["warnings"]))

    def test_other_events_are_told(self):
        self.assertRegex(self.warnings(result(node("n", cpu_cycles=1, branches=1))),
                         "only OLD has instructions.*only NEW has branches")

    def test_other_vector_sizes_are_told(self):
        self.assertRegex(self.warnings(result(node("n", calls=500, cpu_cycles=1))),
                         r"vector sizes differ.* n \(10.0 to 2.0\)")

    def test_doubts_about_the_compared_event_are_told(self):
        self.assertEqual(self.warnings(dict(run(n=1), errata={"instructions": "XYZ1"})), "")
        self.assertEqual(self.warnings(dict(run(n=1), errata={"cpu-cycles": "XYZ1"})),
                         "cpu-cycles may miscount in NEW; its CPU has errata XYZ1")
        self.assertIn("cpu-cycles stayed 0 in NEW",
                      self.warnings(dict(run(n=0), suspect_events=["cpu-cycles"])))

    def test_lost_counters_are_told(self):
        new = run(n=1)
        new["threads"][0]["lost"] = "perf took them"
        self.assertEqual(self.warnings(new), "NEW lost counters: perf took them")


tap.main(Changes, Gate, Gaps, Repeated, Total, Findings, Page, Metrics, Warnings)

#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Which bundles each CPU has, under VPP's names, and how 'list' shows them."""

import planning
import tap

THREAD = {"context-switches", "page-faults"}
BASIC = THREAD | {"inst-and-clock", "branch-mispred", "cache-hierarchy", "load-blocks"}
MISSES = {"tlb", "sharing", "frontend"}
TOPDOWN = BASIC | MISSES | {"topdown", "topdown-level1"}
BIG_CORE = TOPDOWN | {"td-backend-core", "td-backend-mem", "td-frontend-bw-src",
                      "td-frontend-bw-uops", "td-frontend-lat"}
LION_COVE = BIG_CORE - {"td-backend-core", "td-frontend-bw-uops"}
MEMORY = {"memory-bandwidth"}
NUMA = {"numa"}
SERVER = MEMORY | NUMA | {"iio-bandwidth-cpu", "iio-bandwidth-pci"}

AVAILABLE = {
    planning.SKYLAKE: BIG_CORE | SERVER | {"power-licensing"},
    planning.CASCADE_LAKE: BIG_CORE | SERVER | {"power-licensing"},
    planning.ICE_LAKE: BIG_CORE | SERVER | {"power-licensing"},
    planning.SAPPHIRE_RAPIDS: BIG_CORE | SERVER,
    planning.EMERALD_RAPIDS: BIG_CORE | SERVER,
    planning.GRANITE_RAPIDS: BIG_CORE | SERVER,
    planning.DIAMOND_RAPIDS: LION_COVE,
    planning.SIERRA_FOREST: TOPDOWN | SERVER,
    planning.SNOW_RIDGE: TOPDOWN | SERVER - NUMA,
    planning.CLEARWATER_FOREST: TOPDOWN | SERVER,
    planning.ALDER_LAKE: BIG_CORE,
    planning.RAPTOR_LAKE: BIG_CORE,
    planning.BARTLETT_LAKE: BIG_CORE,
    planning.PANTHER_LAKE: LION_COVE,
    planning.NOVA_LAKE: LION_COVE,
    planning.UNKNOWN_INTEL: THREAD | {"inst-and-clock", "branch-mispred"},
    planning.ZEN2: BASIC | NUMA | MISSES - {"sharing"},
    planning.ZEN3: BASIC | NUMA | MISSES,
    planning.ZEN4: TOPDOWN | MEMORY | NUMA,
    planning.ZEN5: TOPDOWN | MEMORY | NUMA,
    planning.ZEN6: TOPDOWN | MEMORY | NUMA,
}


class Shipped(planning.ToolTest):
    def test_each_cpu_has_its_bundles(self):
        for cpu, names in AVAILABLE.items():
            self.assertEqual({bundle["name"] for bundle in self.listed("bundles", cpu)}, names, cpu)

    def test_both_kinds_of_core_have_theirs(self):
        for cpu in (planning.ALDER_LAKE, planning.RAPTOR_LAKE):
            bundles = self.listed("bundles", cpu)
            for kind, names in (("P-core", BIG_CORE), ("E-core", TOPDOWN)):
                self.assertEqual({bundle["name"] for bundle in bundles
                                  for event in bundle["events"] if event["core_type"] == kind},
                                 names - THREAD, kind)

    def test_all_counts_every_event_of_every_bundle(self):
        for cpu in AVAILABLE:
            bundles, plan = self.listed("bundles", cpu), self.plan(cpu, "-b", "ALL")
            self.assertEqual(set(plan.counters), {event["name"] for bundle in bundles
                                                  for event in bundle["events"]}, cpu)
            self.assertEqual(sorted(plan.software),
                             ["context-switches", "major-pagefaults", "minor-pagefaults"])
            self.assertNotIn("system-wide", plan.text)
            self.assertNotIn("leaving out", plan.notices)

    def test_the_basic_bundles_and_level_1_do_not_rotate(self):
        for cpu, names in AVAILABLE.items():
            kinds = len(self.plan(cpu, "-e", "cycles").sets)
            for name in names & (BASIC - THREAD | {"topdown-level1"}):
                self.assertEqual(len(self.plan(cpu, "-b", name).sets), kinds, f"{cpu} {name}")

    def test_load_blocks_has_each_cpus_own_codes(self):
        for cpu, selects in ((planning.SKYLAKE, [0x0107, 0x0203, 0x0803]),
                             (planning.ICE_LAKE, [0x0107, 0x0203, 0x0803]),
                             (planning.SAPPHIRE_RAPIDS, [0x0403, 0x8203, 0x8803]),
                             (planning.SIERRA_FOREST, [0x0203, 0x0403])):
            self.assertEqual(sorted(self.plan(cpu, "-b", "load-blocks").selects.values()), selects)

    def test_load_blocks_and_caches_rotate_though_there_are_eight_counters(self):
        plan = self.plan(planning.ICE_LAKE, "-b", "load-blocks,cache-hierarchy")
        self.assertEqual(sorted(sorted({key[:3] for key in counters}) for counters in plan.sets),
                         [["LD_"], ["MEM"]])
        self.assertLess(max(counter.index for counter in plan.counters.values()), 4)

    def test_topdown_reads_perf_metrics_where_there_is_one(self):
        for cpu, has in ((planning.SKYLAKE, False), (planning.ICE_LAKE, True),
                         (planning.SAPPHIRE_RAPIDS, True), (planning.ZEN4, False)):
            self.assertEqual({"PERF_METRICS" in title
                              for title in self.plan(cpu, "-b", "topdown").titles}, {has}, cpu)

    def test_a_system_bundle_names_its_pmus(self):
        for cpu, unit in ((planning.ICE_LAKE, "uncore_imc"), (planning.HASWELL, "uncore_imc"),
                          (planning.GRANITE_RAPIDS, "uncore_imc"), (planning.ZEN4, "amd_umc")):
            plan = self.plan(cpu, "-b", "memory-bandwidth")
            self.assertIn(f"system-wide: memory-bandwidth, on perf's {unit}\n", plan.text)
            self.assertEqual(plan.sets, [])

    def test_a_bundle_that_the_cpu_lacks_is_refused(self):
        self.assertIn("power-licensing has no events that this CPU",
                      self.refusal(planning.SAPPHIRE_RAPIDS, "-b", "power-licensing", status=1))

    def test_a_system_bundle_is_refused_where_its_events_are_not_known(self):
        for cpu in planning.DIAMOND_RAPIDS, planning.UNKNOWN_INTEL, "skylake-client", "haswell":
            self.assertIn("memory-bandwidth has no events that this CPU",
                          self.refusal(cpu, "-b", "memory-bandwidth", status=1))

    def test_a_misspelt_bundle_gets_the_nearest(self):
        self.assertIn("did you mean 'load-blocks'",
                      self.refusal(planning.SKYLAKE, "-b", "load_block", status=2))

    def test_a_modifier_reaches_every_event(self):
        self.assertEqual(set(self.plan(planning.SKYLAKE, "-b", "Inst-And-Clock:k").counters),
                         {"instructions:k", "cpu-cycles:k"})

    def test_nothing_asked_for_gives_inst_and_clock(self):
        self.assertEqual(set(self.plan(planning.SKYLAKE).counters), {"instructions", "cpu-cycles"})


class Listing(planning.ToolTest):
    def test_a_bundle_as_json(self):
        bundle, = self.listed("bundles", planning.SAPPHIRE_RAPIDS, "load-blocks")
        self.assertEqual((bundle["name"], bundle["scope"]), ("load-blocks", "node"))
        self.assertIn("blocked", bundle["description"])
        self.assertEqual([[event[key] for key in ("name", "event", "umask", "cmask", "counters")]
                          for event in bundle["events"]],
                         [["LD_BLOCKS.STORE_FORWARD", 3, 0x82, 0, [0, 1, 2, 3]],
                          ["LD_BLOCKS.NO_SR", 3, 0x88, 0, [0, 1, 2, 3]],
                          ["LD_BLOCKS.ADDRESS_ALIAS", 3, 0x04, 0, [0, 1, 2, 3]]])
        self.assertIn("load-blocks.no_sr", [column["name"] for column in bundle["columns"]])

    def test_a_bundle_says_what_is_not_measured(self):
        bundle, = self.listed("bundles", planning.SIERRA_FOREST, "load-blocks")
        self.assertEqual(bundle["not_measured"], ["LD_BLOCKS.NO_SR"])
        text = self.tool("list", "bundles", "load-blocks", "--cpu", planning.SIERRA_FOREST)
        self.assertIn("LD_BLOCKS.NO_SR  [not measured]", text)
        self.assertIn("LD_BLOCKS.STORE_FORWARD  [r0203 on 0-7]", text)

    def test_events_are_searched_by_name_and_description(self):
        def found(*words):
            return {event["name"] for event in self.listed("events", planning.SKYLAKE, *words)}

        self.assertEqual(found("ld_blocks:no_sr"), {"LD_BLOCKS.NO_SR"})
        self.assertEqual(found("Left its", "cpu"), {"context-switches"})
        self.assertLess(found("ld_blocks", "forwarded"), found("ld_blocks"))
        self.assertIn("LD_BLOCKS.STORE_FORWARD", found("ld_blocks", "forwarded"))
        self.assertIn("no event matches",
                      self.run_tool("list", "events", "zzzz", "--cpu", planning.SKYLAKE).stderr)

    def test_this_machine_needs_no_module(self):
        self.assertIn("  context-switches\n", self.tool("list", "events"))
        self.assertIn("page-faults (thread)\n", self.tool("list", "bundles"))

    def test_a_cpu_is_spelt_in_any_case_and_its_stepping_matters(self):
        self.assertIn("GenuineIntel-6-8F-0: ", self.plan("genuineintel-06-8f").text)
        self.assertIn("AuthenticAMD-25-1-1: ", self.plan("AuthenticAMD-25-01-1").text)
        self.save("one.bundle", 'on cascade-lake\nevent e cycles\ncolumn c "C" = e\n')
        self.plan(planning.CASCADE_LAKE, "-b", "one.bundle")
        self.refusal(planning.SKYLAKE, "-b", "one.bundle", status=1)

    def test_a_cpu_goes_by_the_name_that_doctor_prints(self):
        for name, cpu in (("zen4", planning.ZEN4), ("Cascade-Lake", "GenuineIntel-6-55-7"),
                          ("alder-lake-p", planning.ALDER_LAKE), ("nova-lake", planning.NOVA_LAKE)):
            self.assertEqual(self.plan(name, "-b", "topdown").text,
                             self.plan(cpu, "-b", "topdown").text)

    def test_mistakes_are_usage_errors(self):
        self.assertIn("as in GenuineIntel-6-8F",
                      self.run_tool("list", "events", "--cpu", "pentium", status=2).stderr)
        self.assertIn("did you mean 'sapphire-rapids'", self.refusal("saphire-rapids", status=2))
        self.assertIn("one of skylake-client, cascade-lake, skylake-server",
                      self.refusal("skylake", status=2))
        self.assertIn("'list events' or 'list bundles'",
                      self.run_tool("list", "bundle", status=2).stderr)
        self.assertIn("did you mean 'topdown'",
                      self.run_tool("list", "bundles", "top-down", status=2).stderr)


tap.main(Shipped, Listing)

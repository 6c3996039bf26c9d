#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Events as users type them after -e, seen through --dry-run."""

import json

import planning
import tap
from planning import SKYLAKE, Counter


def raw_codes(count):
    """Distinct codes that any general counter of any known core may count."""
    return [f"r{i % 255 + 1:02x}00{i // 255 + 16:02x}c4" for i in range(count)]


class Names(planning.ToolTest):
    def selects(self, events, cpu=SKYLAKE):
        return self.plan(cpu, "-e", events).selects

    def test_generic_events(self):
        self.assertEqual(self.selects("cache-references,cache-misses,branches,branch-misses,"
                                      "bus-cycles,stall-frontend,stall-backend",
                                      "GenuineIntel-6-2D"),
                         {"cache-references": 0x4f2e, "cache-misses": 0x412e, "branches": 0xc4,
                          "branch-misses": 0xc5, "bus-cycles": 0x13c,
                          "stall-frontend": 0x180010e, "stall-backend": 0x18001b1})

    def test_fixed_counters_take_the_events_that_they_can(self):
        self.assertEqual(self.plan(SKYLAKE, "-e", "instructions,cpu-cycles,ref-cpu-cycles").sets,
                         [{"instructions": Counter("fixed", 0, None),
                           "cpu-cycles": Counter("fixed", 1, None),
                           "ref-cpu-cycles": Counter("fixed", 2, None)}])

    def test_software_events_need_no_counter(self):
        names = ["page-faults", "context-switches", "cpu-migrations", "minor-pagefaults",
                 "major-pagefaults", "emulation-faults"]
        plan = self.plan(SKYLAKE, "-e", ",".join(names))
        self.assertEqual((plan.software, plan.sets), (names, []))

    def test_perfs_spellings(self):
        plan = self.plan("GenuineIntel-6-2D", "-e", "cycles,branch-instructions,ref-cycles",
                         "-e", "stalled-cycles-frontend,idle-cycles-backend",
                         "-e", "faults,cs,migrations,minor-faults,major-faults")
        self.assertEqual(set(plan.counters), {"cpu-cycles", "branches", "ref-cpu-cycles",
                                              "stall-frontend", "stall-backend"})
        self.assertEqual(plan.software, ["page-faults", "context-switches", "cpu-migrations",
                                         "minor-pagefaults", "major-pagefaults"])

    def test_any_case_and_spacing_give_one_canonical_key(self):
        self.assertEqual(self.selects(" ld_blocks.no_sr , LD_BLOCKS:NO_SR:U,cpu/Ld_Blocks.No_Sr/,"
                                      "\tBRANCHES"),
                         {"LD_BLOCKS.NO_SR": 0x0803, "branches": 0xc4})

    def test_libpfm4_needs_no_setting_up(self):
        self.assertEqual(self.selects("l2_rqsts.miss", planning.HASWELL), {"L2_RQSTS.MISS": 0x3f24})
        self.assertEqual(self.selects("retired_near_returns", planning.ZEN3),
                         {"RETIRED_NEAR_RETURNS": 0xc8})
        event, = self.listed("events", planning.HASWELL, "l2_rqsts.miss")
        self.assertEqual(event["source"], "libpfm4")

    def test_libpfm4s_code_for_the_wrong_counter_is_mended(self):
        self.assertEqual(self.selects("cpu_clk_unhalted.ref", "GenuineIntel-6-5F"),
                         {"CPU_CLK_UNHALTED.REF": 0x013c})

    def test_raw_codes(self):
        self.assertEqual(self.selects("R01C4,r0x2c4,cpu/event=0x3, UMASK=130/,cpu/config=0x8c4/"),
                         {"r01c4": 0x1c4, "r0x2c4": 0x2c4, "cpu/event=0x3,umask=130/": 0x8203,
                          "cpu/config=0x8c4/": 0x8c4})
        self.assertEqual(self.selects("cpu/event=0xe,umask=1,cmask=2,edge,inv=1,name=Mine/"),
                         {"Mine": 0x0284010e})
        self.assertEqual(self.selects("cpu/event=0x1a0,umask=1,name=x/", planning.ZEN4),
                         {"x": 0x1000001a0})

    def test_terms_on_a_name(self):
        self.assertEqual(self.selects("uops_issued.any:c=1:i=1,cpu/instructions,cmask=2/"),
                         {"UOPS_ISSUED.ANY:c=1:i=1": 0x180010e, "instructions:c=2": 0x20000c0})

    def test_modes(self):
        self.assertEqual(set(self.selects("branches:u,branches:K,branches:ku,cpu/event=0x3/k,"
                                          "{r01c4,r02c4:u}:k")),
                         {"branches", "branches:k", "branches:uk", "cpu/event=0x3/:k",
                          "r01c4:k", "r02c4:uk"})

    def test_user_mode_has_first_choice_of_a_fixed_counter(self):
        self.assertEqual(self.plan(SKYLAKE, "-e", "cycles:k,cycles").counters,
                         {"cpu-cycles": Counter("fixed", 1, None),
                          "cpu-cycles:k": Counter("general", 0, 0x3c)})

    def test_two_names_of_one_event_share_a_counter(self):
        counters = self.plan(SKYLAKE, "-e", "branches,r00c4,BR_INST_RETIRED.ALL_BRANCHES").counters
        self.assertEqual((len(counters), len(set(counters.values()))), (3, 1))

    def test_each_kind_of_core_has_its_own_code(self):
        plan = self.plan(planning.ALDER_LAKE, "-e", "BR_INST_RETIRED.NEAR_TAKEN,cpu_atom/r01c4/")
        self.assertEqual(plan.titles, ["set 0, on E-cores", "set 1, on P-cores"])
        self.assertEqual([sorted(on.select for on in each.values()) for each in plan.sets],
                         [[0x01c4, 0xc0c4], [0x20c4]])

    def test_an_event_that_the_cpu_lacks_is_not_measured(self):
        for cpu, event in ((planning.SAPPHIRE_RAPIDS, "CORE_POWER.THROTTLE"),
                           (planning.SAPPHIRE_RAPIDS, "LD_BLOCKS_PARTIAL.ADDRESS_ALIAS"),
                           (SKYLAKE, "stall-backend"), (SKYLAKE, "RETIRED_NEAR_RETURNS"),
                           (planning.ZEN4, "LD_BLOCKS.NO_SR"), (planning.ZEN2, "ref-cpu-cycles"),
                           (planning.UNKNOWN_INTEL, "LD_BLOCKS.NO_SR")):
            plan = self.plan(cpu, "-e", f"{event},branches")
            self.assertEqual((plan.absent, list(plan.counters)), ([event], ["branches"]))
            self.assertIn(f"{event} is not measured: ", plan.notices)

    def test_an_unknown_model_has_the_architectural_events_and_warns_of_raw_codes(self):
        self.assertEqual(self.plan(planning.UNKNOWN_INTEL, "-e", "cycles,cache-misses").notices, "")
        self.assertIn("only a guess", self.plan(planning.UNKNOWN_INTEL, "-e", "r0803").notices)
        plan = self.plan(planning.UNKNOWN_INTEL, "-e", "cpu/r0803,counters=2-3,name=x/")
        self.assertEqual((plan.notices, plan.counters), ("", {"x": Counter("general", 2, 0x0803)}))

    def test_a_misspelt_name_gets_the_nearest(self):
        for typed, meant in (("instrutcions", "instructions"), ("cache_misses", "cache-misses"),
                             ("ld_blocks.nosr", "LD_BLOCKS.NO_SR"),
                             ("L2_RQST.MISS", "L2_RQSTS.MISS"),
                             ("context-switch", "context-switches")):
            self.assertIn(f"unknown event '{typed}' (did you mean '{meant}'?)",
                          self.refusal(SKYLAKE, "-e", typed, status=2))
        self.assertNotIn("did you mean", self.refusal(SKYLAKE, "-e", "qqqqqqqq", status=2))

    def test_mistakes_name_their_cause(self):
        for typed, cause in (("", "missing"), ("cycles,", "stray comma"), ("{}", "missing"),
                             ("{cycles", "has no '}'"), ("cycles}", "expected a comma"),
                             ("{cycles,{branches}}", "do not nest"),
                             ("cycles:G", "modifier"), ("{cycles}:x", "modifier"),
                             ("r01c4:zz", "modifier"),
                             ("cpu/event=3", "no closing '/'"), ("cpu/umask=1/", "no 'event='"),
                             ("cpu/event=3,cmask=256/", "from 0 to 0xff"),
                             ("cpu/event=3,speed=5/", "unknown term 'speed'"),
                             ("cpu/cycles,event=3/", "not both"),
                             ("cpu/event=3,counters=3-1/", "write counters as"),
                             ("uncore_imc/event=4/", "system bundle"),
                             ("page-faults:k", "user mode only"), ("cs:c=1", "takes no terms"),
                             ("cpu/r1,name=x/,cpu/r2,name=x/", "two different events"),
                             ("cycles\x1b[2J", "'cycles?[2J'")):
            self.assertIn(cause, self.refusal(SKYLAKE, "-e", typed, status=2), typed)

    def test_what_would_be_counted_wrongly_is_refused(self):
        for typed, cause in (("r01cd", "PEBS"), ("MEM_TRANS_RETIRED.LOAD_LATENCY", "PEBS"),
                             ("cpu/event=0x3c,any/", "other thread"), ("r5300c4", "sets bits"),
                             ("cpu/event=0x1a0/", "sets bits"), ("r8000", "event 0"),
                             ("ref-cycles:c=1", "takes no cmask")):
            self.assertIn(cause, self.refusal(SKYLAKE, "-e", typed, status=1), typed)
        self.assertIn("on P-cores: it needs PEBS",
                      self.refusal(planning.ALDER_LAKE, "-e", "r01cd", status=1))


class Sets(planning.ToolTest):
    def test_five_loose_events_rotate_around_the_fixed_counters(self):
        plan = self.plan(SKYLAKE, "-e", ",".join(raw_codes(5) + ["cycles"]))
        self.assertEqual([len(counters) for counters in plan.sets], [5, 2])
        self.assertTrue(all("cpu-cycles" in counters for counters in plan.sets))

    def test_a_group_of_five_is_refused(self):
        self.assertRegex(self.refusal(SKYLAKE, "-e", "{" + ",".join(raw_codes(5)) + "}", status=1),
                         r"needs 5 counters at once, but only 4 are available.*split the group")

    def test_a_group_is_held_to_its_events_counters(self):
        group = "{r01d1,r02d1,r04d1,r08d1,r10d1,branches}"
        self.assertRegex(self.refusal(planning.ICE_LAKE, "-e", group, status=1),
                         r"needs 5 .* only 4 are available for those events \(0-3\)")

    def test_a_ratio_stays_together(self):
        for before in range(5):
            plan = self.plan(SKYLAKE, "-e",
                             ",".join(raw_codes(before) + ["branches", "Branch-Mispredict-Rate"]))
            self.assertEqual(len(plan.sets), (before + 2 + 3) // 4)
            self.assertTrue(any({"branches", "branch-misses"} <= set(each) for each in plan.sets))
        self.assertEqual(set(self.plan(planning.ZEN4, "-e", "instructions-per-clock:k").sets[0]),
                         {"instructions:k", "cpu-cycles:k"})

    def test_the_limits(self):
        self.assertEqual(len(self.plan(SKYLAKE, "-e", ",".join(raw_codes(2048))).sets), 512)
        self.assertIn("limit is 2048 events",
                      self.refusal(SKYLAKE, "-e", ",".join(raw_codes(2049)), status=2))
        alone = ",".join(f"cpu/{code},counters=0/" for code in raw_codes(513))
        self.assertIn("need 513 sets, and the limit is 512",
                      self.refusal(SKYLAKE, "-e", alone, status=1))
        self.plan(SKYLAKE, "-e", "r" + "c4".rjust(254, "0"))
        self.assertIn("longer than 255 bytes",
                      self.refusal(SKYLAKE, "-e", "r" + "c4".rjust(255, "0"), status=2))


class Tables(planning.ToolTest):
    EVENTS = [
        {"EventName": "LD_BLOCKS.NO_SR", "EventCode": "0x11", "UMask": "0x22", "Counter": "3"},
        {"EventName": "L2_RQSTS.MISS", "EventCode": "0x33", "UMask": "0x44", "Counter": "1,2",
         "CounterMask": "5", "Invert": "1", "EdgeDetect": "1"},
        {"EventName": "ODD.ONE", "EventCode": "0x55", "UMask": "0x01", "Counter": "0,1,2,3",
         "MSRIndex": "0x3F7"},
        {"EventName": "DIVIDER.BUSY", "EventCode": "0xcd", "UMask": "0x01", "Counter": "2",
         "BriefDescription": "Cycles of division"},
    ]

    def setUp(self):
        super().setUp()
        self.save("intel/mapfile.csv",
                  "Family-model,Version,Filename,EventType\r\n"
                  "GenuineIntel-6-55-[01234],V1,/X/core.json,core\r\n"
                  "GenuineIntel-6-FE,V1,/X/core.json,core\r\n"
                  "GenuineIntel-6-6A,V1,/Y/absent.json,core\r\n")
        self.save("intel/X/core.json", json.dumps({"Events": self.EVENTS}))

    def test_they_win_over_the_shipped_codes_and_libpfm4(self):
        self.save("perf/mapfile.csv", "GenuineIntel-6-55-[0-4],v1,x,core\n")
        self.save("perf/x/pipeline.json", json.dumps(self.EVENTS))
        for tables in ("intel", "perf", "intel/X/core.json"):
            self.assertEqual(self.plan(SKYLAKE, "--event-tables", tables, "-e",
                                       "ld_blocks.no_sr,l2_rqsts.miss,branches").counters,
                             {"LD_BLOCKS.NO_SR": Counter("general", 3, 0x2211),
                              "L2_RQSTS.MISS": Counter("general", 1, 0x5844433),
                              "branches": Counter("general", 0, 0xc4)})

    def test_a_mapfile_may_have_been_through_a_spreadsheet(self):
        row = "GenuineIntel-6-55-[01234]", "V1", "/X/core.json", "core"
        for text in (";".join(row), "\t".join(row), ", ".join(row), '"' + '","'.join(row) + '"',
                     ",".join(row).replace(",core", ",CORE")):
            self.save("intel/mapfile.csv", text)
            plan = self.plan(SKYLAKE, "--event-tables", "intel", "-e", "ld_blocks.no_sr")
            self.assertEqual(plan.selects, {"LD_BLOCKS.NO_SR": 0x2211}, text)
        for text in "", ",".join(reversed(row)):
            self.save("intel/mapfile.csv", text)
            self.assertIn("its columns must be",
                          self.refusal(SKYLAKE, "--event-tables", "intel", status=1))

    def test_they_win_in_a_bundle(self):
        plan = self.plan(SKYLAKE, "--event-tables", "intel", "-b", "load-blocks")
        self.assertEqual(plan.selects["LD_BLOCKS.NO_SR"], 0x2211)

    def test_their_errata_go_with_the_code_whatever_its_name(self):
        self.save("errata.json", json.dumps([
            {"EventName": "A.B", "EventCode": "0xc5", "UMask": "0", "Errata": "XYZ1, XYZ2"},
            {"EventName": "A.C", "EventCode": "0xc5", "UMask": "1", "Errata": "null"},
            {"EventName": "A.D", "EventCode": "0xc5", "UMask": "2", "Errata": "0"}]))
        events = self.listed("events", planning.GRANITE_RAPIDS, "--event-tables", "errata.json")
        errata = {event["name"]: event["errata"] for event in events if "errata" in event}
        self.assertEqual((errata["A.B"], errata["branch-misses"]), ("XYZ1, XYZ2",) * 2)
        self.assertEqual(set(errata.values()), {"XYZ1, XYZ2"})

    def test_they_are_searched(self):
        event, = self.listed("events", SKYLAKE, "--event-tables", "intel", "cycles of division")
        self.assertEqual((event["name"], event["source"]), ("DIVIDER.BUSY", "tables"))

    def test_they_speak_for_raw_codes_on_an_unknown_model(self):
        self.assertIn("give --event-tables",
                      self.refusal(planning.UNKNOWN_INTEL, "-e", "r01cd", status=1))
        plan = self.plan(planning.UNKNOWN_INTEL, "--event-tables", "intel", "-e", "r01cd,r1002211")
        self.assertEqual((plan.notices, plan.counters),
                         ("", {"r01cd": Counter("general", 2, 0x01cd),
                               "r1002211": Counter("general", 3, 0x1002211)}))
        for event in ("odd.one", "r0155", "r01b7"):
            self.assertIn("second MSR", self.refusal(planning.UNKNOWN_INTEL, "--event-tables",
                                                     "intel", "-e", event, status=1))

    def test_tables_without_this_cpu_are_passed_over_aloud(self):
        for cpu in (planning.CASCADE_LAKE, planning.ICE_LAKE):
            plan = self.plan(cpu, "--event-tables", "intel", "-e", "ld_blocks.no_sr")
            self.assertEqual(plan.selects, {"LD_BLOCKS.NO_SR": 0x0803})
            self.assertIn(f"intel has no events for {cpu}", plan.notices)

    def test_bad_tables_are_named(self):
        self.save("cut.json", json.dumps(self.EVENTS)[:-9])
        self.save("other.json", '{"version": 1}')
        self.save("wide.json", json.dumps([dict(self.EVENTS[0], CounterMask="256")]))
        for tables, cause in (("absent", "cannot open absent"), ("intel/X", "mapfile.csv"),
                              ("cut.json", "cut.json: it is not JSON"),
                              ("other.json", "other.json: it has no list of events"),
                              ("wide.json", "LD_BLOCKS.NO_SR: its CounterMask")):
            self.assertIn(cause, self.refusal(SKYLAKE, "--event-tables", tables, status=1))


tap.main(Names, Sets, Tables)

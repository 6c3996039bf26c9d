#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Holds Intel's codes and counter masks against Intel's own tables.

INTEL_PERFMON names a checkout of github.com/intel/perfmon. The tables are read
here, and not by the tool, so that its reader of them is tested as well.
"""

import csv
import functools
import json
import os
import pathlib
import re

import planning
import tap
from harness import TOP

TABLES = pathlib.Path(os.environ.get("INTEL_PERFMON",
                                     TOP / "../shared/intel-perfmon")).resolve()
CORE_TYPES = {"E-core": "0x20", "P-core": "0x40"}
FIELDS = {"event": "EventCode", "umask": "UMask", "cmask": "CounterMask",
          "edge": "EdgeDetect", "inv": "Invert"}
EVENTS_IN_A_BUNDLE = 50

# What Intel calls the generic events, on one CPU or another.
GENERIC = {
    "cpu-cycles": ["CPU_CLK_UNHALTED.THREAD_P", "CPU_CLK_UNHALTED.CORE_P"],
    "instructions": ["INST_RETIRED.ANY_P"],
    "cache-misses": ["LONGEST_LAT_CACHE.MISS"],
    "branches": ["BR_INST_RETIRED.ALL_BRANCHES"],
    "branch-misses": ["BR_MISP_RETIRED.ALL_BRANCHES"],
    "ref-cpu-cycles": ["CPU_CLK_UNHALTED.REF_TSC"],
}


def numbers(text):
    return [int(number, 0) for number in text.split(",")]


def is_fixed(entry):
    return entry["Counter"].startswith("Fixed")


def needs_msr(entry):
    return bool(numbers(entry["MSRIndex"])[0]) or entry["EventName"] == "OFFCORE_RESPONSE"


def is_countable(entry):
    return not needs_msr(entry) and entry.get("AnyThread", "0") == "0"


def theirs(entry):
    event = {ours: numbers(entry[key])[0] for ours, key in FIELDS.items()}
    if is_fixed(entry):
        return dict(event, counters=[], fixed=int(entry["Counter"].split()[-1]))
    return dict(event, counters=numbers(entry["Counter"]))


@functools.cache
def load(path):
    return {entry["EventName"]: entry for entry in json.loads(path.read_bytes())["Events"]}


def table_of(cpu, core_type):
    rows = csv.DictReader((TABLES / "mapfile.csv").read_text().splitlines())
    name, = (row["Filename"] for row in rows
             if re.fullmatch(row["Family-model"], cpu) and
             row["EventType"] in ("core", "hybridcore") and
             row["Core Type"] == CORE_TYPES.get(core_type, ""))
    return TABLES / name.lstrip("/")


class Model:
    cpu = None
    core_type = None
    # The model whose table stands in if a partial checkout lacks this one's.
    same_core = None
    # Listing every event is slow, so the cases share each list.
    listings = {}
    tried_on_unknown = set()

    def setUp(self):
        super().setUp()
        if not (TABLES / "mapfile.csv").exists():
            self.skipTest("set INTEL_PERFMON to a checkout of Intel's perfmon tables")
        self.path = table_of(self.cpu, self.core_type)
        path = self.path if self.path.exists() else table_of(self.same_core or self.cpu,
                                                             self.core_type)
        if not path.exists():
            self.skipTest(f"these tables lack {self.path.name}")
        self.table = load(path)

    def own(self, events):
        return [event for event in events if event.get("core_type") == self.core_type]

    def hardware(self, *args):
        if (self.cpu, args) not in self.listings:
            self.listings[self.cpu, args] = self.listed("events", self.cpu, *args)
        return [event for event in self.own(self.listings[self.cpu, args])
                if event["kind"] == "hardware"]

    def expected(self, key):
        name, _, cmask = key.partition(":c=")
        name = next((name for name in GENERIC.get(name, []) if name in self.table), name)
        self.assertIn(name, self.table.keys())
        return dict(theirs(self.table[name]), **({"cmask": int(cmask)} if cmask else {}))

    def hold(self, event, expected):
        self.assertEqual({field: event.get(field) for field in expected}, expected, event["name"])

    def test_every_shipped_event_is_intels(self):
        shipped = [event for event in self.hardware() if event["source"] == "pmcnode" and
                   (event["name"].isupper() or event["name"] in GENERIC)]
        self.assertGreater(len(shipped), 25)
        for event in shipped:
            expected = self.expected(event["name"])
            if "refused" in event:
                expected["counters"] = []
            self.hold(event, expected)

    def test_every_event_of_a_bundle_is_intels(self):
        events = [event for bundle in self.listed("bundles", self.cpu)
                  for event in self.own(bundle["events"])]
        self.assertGreater(len(events), 15)
        for event in events:
            self.hold(event, self.expected(event["name"]))

    def test_a_bundle_lacks_only_what_the_cpu_lacks(self):
        if self.core_type:
            bundles = self.run_tool("stat", "--dry-run", "--cpu", self.cpu, "-b", "all").stderr
            absent = re.findall(rf"(\S+) is not measured on {self.core_type}s", bundles)
        else:
            absent = self.plan(self.cpu, "-b", "all").absent
        # That was read from text, so make sure that it is not empty by accident.
        listed = {name for bundle in self.listed("bundles", self.cpu)
                  for name in bundle["not_measured"]}
        self.assertEqual(bool(absent), bool(listed - self.table.keys()))
        self.assertEqual([name for name in absent if name in self.table], [])
        available = {bundle["name"] for bundle in self.listed("bundles", self.cpu)
                     if self.own(bundle["events"])}
        for bundle, event in (("power-licensing", "CORE_POWER.LVL0_TURBO_LICENSE"),
                              ("td-backend-mem", "CYCLE_ACTIVITY.STALLS_L2_MISS"),
                              ("td-frontend-bw-src", "IDQ.DSB_UOPS"),
                              ("td-frontend-bw-uops", "IDQ_UOPS_NOT_DELIVERED.CORE"),
                              ("td-frontend-lat", "INT_MISC.CLEAR_RESTEER_CYCLES")):
            self.assertEqual(bundle in available, event in self.table, bundle)

    def test_a_name_is_intels_event_whatever_its_source(self):
        events = [event for event in self.hardware() if event["name"] in self.table]
        self.assertGreater(len(events), 25)
        for event in events:
            entry = self.table[event["name"]]
            self.assertEqual("refused" not in event, is_countable(entry), event)
            if is_countable(entry):
                self.hold(event, theirs(entry))

    def test_event_tables_give_every_event(self):
        if not self.path.exists():
            self.skipTest(f"these tables lack {self.path.name}")
        events = {event["name"]: event for event in self.hardware("--event-tables", TABLES)}
        for name, entry in self.table.items():
            event = events[name.upper()]
            self.assertEqual(event["source"], "tables")
            self.assertEqual("refused" not in event, is_countable(entry), event)
            if is_countable(entry):
                self.hold(event, theirs(entry))

    def test_errata_are_intels_with_the_tables_and_without(self):
        for args in [[]] + self.path.exists() * [["--event-tables", TABLES]]:
            events = [event for event in self.hardware(*args)
                      if event["name"] in self.table and "refused" not in event]
            self.assertGreater(len(events), 25)
            self.assertEqual({event["name"]: event.get("errata", "null") for event in events},
                             {event["name"]: self.table[event["name"]]["Errata"]
                              for event in events})

    def raw(self, select):
        pmu = {None: "cpu", "E-core": "cpu_atom", "P-core": "cpu_core"}[self.core_type]
        return f"{pmu}/r{select:x}/"

    def test_a_raw_code_gets_intels_counters(self):
        allowed = {}
        for entry in self.table.values():
            if is_countable(entry) and not is_fixed(entry):
                event = theirs(entry)
                key = self.raw(planning.select_of(event))
                allowed[key] = [counter for counter in event["counters"]
                                if counter in allowed.get(key, event["counters"])]
        keys, files = list(allowed), []
        for first in range(0, len(keys), EVENTS_IN_A_BUNDLE):
            some = keys[first:first + EVENTS_IN_A_BUNDLE]
            files.append(self.save(
                f"raw{first}.bundle",
                "".join(f"event e{i} {key}\n" for i, key in enumerate(some)) +
                'column sum "Sum" = ' + "+".join(f"e{i}" for i in range(len(some)))))
        self.assertEqual({event["name"]: event["counters"]
                          for bundle in self.listed("bundles", self.cpu, *files)
                          for event in bundle["events"]}, allowed)

    def test_a_raw_code_that_needs_a_second_msr_is_refused(self):
        selects = {event | umask << 8 for entry in self.table.values() if needs_msr(entry)
                   for event in numbers(entry["EventCode"]) for umask in numbers(entry["UMask"])}
        self.assertTrue(selects)
        for select in selects:
            for cmask in (0, 1 << 24):
                self.assertIn("second MSR",
                              self.refusal(self.cpu, "-e", self.raw(select | cmask), status=1))
        for select in selects - self.tried_on_unknown:
            self.assertIn("second MSR",
                          self.refusal(planning.UNKNOWN_INTEL, "-e", f"r{select:x}", status=1))
            self.tried_on_unknown.add(select)


class Skylake(Model, planning.ToolTest):
    cpu = planning.SKYLAKE


class CascadeLake(Model, planning.ToolTest):
    cpu, same_core = planning.CASCADE_LAKE, planning.SKYLAKE


class IceLake(Model, planning.ToolTest):
    cpu = planning.ICE_LAKE


class SapphireRapids(Model, planning.ToolTest):
    cpu = planning.SAPPHIRE_RAPIDS


class EmeraldRapids(Model, planning.ToolTest):
    cpu, same_core = planning.EMERALD_RAPIDS, planning.SAPPHIRE_RAPIDS


class GraniteRapids(Model, planning.ToolTest):
    cpu = planning.GRANITE_RAPIDS


class SierraForest(Model, planning.ToolTest):
    cpu = planning.SIERRA_FOREST


class SnowRidge(Model, planning.ToolTest):
    cpu = planning.SNOW_RIDGE


class AlderLakeP(Model, planning.ToolTest):
    cpu, core_type = planning.ALDER_LAKE, "P-core"


class AlderLakeE(Model, planning.ToolTest):
    cpu, core_type = planning.ALDER_LAKE, "E-core"


class RaptorLakeP(Model, planning.ToolTest):
    cpu, core_type = planning.RAPTOR_LAKE, "P-core"


class RaptorLakeE(Model, planning.ToolTest):
    cpu, core_type = planning.RAPTOR_LAKE, "E-core"


tap.main(Skylake, CascadeLake, IceLake, SapphireRapids, EmeraldRapids, GraniteRapids,
         SierraForest, SnowRidge, AlderLakeP, AlderLakeE, RaptorLakeP, RaptorLakeE)

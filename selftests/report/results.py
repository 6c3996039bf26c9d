# SPDX-License-Identifier: GPL-2.0
"""Made-up results, for the tests of reports."""

import pathlib

from harness import TOP, ToolCase

HERE = pathlib.Path(__file__).resolve().parent
SAVED = HERE / "version-1.json"
PROMETHEUS = HERE / "prometheus"
MONITORING = TOP / "tools/pmcnode-tool/monitoring"

# Each name, and how it must read wherever a person sees it.
HOSTILE = {
    "a,b": "a,b",
    'say "hi"': 'say "hi"',
    "%s%n": "%s%n",
    "two\nlines": "two\\nlines",
    "\x1b[2Jclear": "\\x1b[2Jclear",
    "=1+1": "=1+1",
    "<script>x</script>": "<script>x</script>",
    "back\\slash}": "back\\slash}",
    "left\u202eright": "left\\u202eright",
    "\u8def\u7531": "\u8def\u7531",
}


def figure(count, calls, packets):
    return {"count": count, "net": count, "calls": calls, "packets": packets}


def node(name, calls=100, packets=1000, clocks=50, **events):
    """Clocks and events are per packet; an event of None was not measured."""
    def total(each):
        if each is None:
            return figure(None, 0, 0)
        return figure(round(each * (packets or calls)), calls, packets)

    return {"name": name, "calls": calls, "packets": packets, "clocks": total(clocks),
            "events": {key.replace("_", "-"): total(each) for key, each in events.items()}}


def polled(busy, empty_calls, clocks=20, **events):
    """The node with empty calls too. Clocks and events are for each of them."""
    empty = node("", empty_calls, 0, clocks, **events)
    return dict(busy, calls=busy["calls"] + empty_calls, empty_calls=empty_calls,
                empty={key: empty[key] for key in ("clocks", "events")})


def with_whole(document, clocks, asleep=0, waiting=0, **events):
    whole = {"clocks": clocks, "asleep": asleep, "waiting": waiting, "events": events}
    return dict(document, threads=[dict(document["threads"][0], whole=whole)])


def result(*nodes, **members):
    return {"version": 1, "tsc_hz": 2500000000, "elapsed_ns": 10**9,
            "threads": [{"name": "worker", "tid": 7, "nodes": list(nodes)}], **members}


class ReportCase(ToolCase):
    def report(self, document, *args):
        return self.tool("report", self.save("in.json", document), *args)

# SPDX-License-Identifier: GPL-2.0
"""Made-up spikes, for the results of results.py."""

# 2026-12-23 04:26:40 UTC
START = 1798000000 * 10**9


def spike(node, second, clocks, packets, **events):
    return {"node": node, "unix_ns": START + round(second * 10**9), "clocks": clocks,
            "packets": packets,
            "events": {key.replace("_", "-"): count for key, count in events.items()}}


def with_spikes(result, *spikes, **thread):
    result["threads"][0].update(spikes=list(spikes), **thread)
    return {"started_ns": START, "selection": {"slower_than_ns": 2000}, **result}

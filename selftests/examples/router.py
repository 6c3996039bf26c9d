# SPDX-License-Identifier: GPL-2.0
"""Reads what the example router prints."""


def parse_counts(text):
    """{worker: {row: [packets, calls]}}; ports and drops have no calls."""
    workers, rows = {}, {}
    for line in text.splitlines():
        name, *figures = line.split()
        if line.startswith(" "):
            rows[name] = [int(figure) for figure in figures]
        else:
            rows = workers[name] = {}
    return workers

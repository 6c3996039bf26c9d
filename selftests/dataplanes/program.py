# SPDX-License-Identifier: GPL-2.0
"""Running a data plane in the background, and asking pmcnode-tool about it."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

from harness import TOP

HERE = Path(__file__).resolve().parent
TOOLS = TOP / "tools"


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


@contextlib.contextmanager
def background(command, **how):
    with subprocess.Popen(command, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for(condition, process):
    """The runner's time limit ends a wait that a living process never satisfies."""
    while not condition():
        if process.poll() is not None:
            raise RuntimeError(f"{process.args} ended with status {process.returncode}")
        time.sleep(0.2)


def nodes_of(result):
    """{(thread, node): the node's part of a JSON result}"""
    return {(thread["name"], node["name"]): node
            for thread in json.loads(result)["threads"] for node in thread["nodes"]}

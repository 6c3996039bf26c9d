# SPDX-License-Identifier: GPL-2.0
"""Running a real VPP, for its test and its bench."""

import contextlib
import os
import re
import socket
import tempfile
from pathlib import Path

from program import HERE, TOOLS, background, output, wait_for

PLUGIN = TOOLS / "vpp/pmcnode_plugin.so"
METER = HERE / "meter_plugin.so"
PREFIXES = [os.environ["VPP_PREFIX"]] if os.environ.get("VPP_PREFIX") else ["/usr/local", "/usr"]
BIN = next((Path(prefix, "bin") for prefix in PREFIXES if Path(prefix, "bin/vpp").exists()), None)
FOUND = BIN and PLUGIN.exists() and METER.exists()
NEEDS = "needs VPP and its headers (vpp-dev), or their prefix in VPP_PREFIX"
# VPP's table cuts longer names.
NAME_WIDTH = 30

CONFIG = """
unix {{ nodaemon nosyslog runtime-dir {work} cli-listen {work}/cli }}
api-segment {{ prefix pmcnode-{work.name} global-size 32M api-size 16M }}
statseg {{ socket-name {work}/stats page-size 4k }}
memory {{ main-heap-size 256M main-heap-page-size 4k }}
buffers {{ page-size 4k buffers-per-numa 2048 }}
cpu {{ main-core 0 workers {workers} }}
plugins {{
    add-path {plugin.parent}:{meter.parent}
    plugin default {{ disable }}
    plugin {plugin.name} {{ {use} }}
    plugin {meter.name} {{ enable }}
    plugin bufmon_plugin.so {{ enable }}
    plugin dispatch_trace_plugin.so {{ enable }}
    plugin mdata_plugin.so {{ enable }}
    plugin perfmon_plugin.so {{ enable }}
}}
"""


class Vpp:
    """A running VPP, which launch() gives."""

    def __init__(self, process, work):
        self.process, self.work = process, work

    def listens(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.work / "cli")) == 0

    def cli(self, command):
        return output(BIN / "vppctl", "-s", self.work / "cli", command).strip()

    def wait_for(self, condition):
        wait_for(condition, self.process)

    def hooks(self):
        """Each thread's, the main one's first."""
        return re.findall(r"^vpp_\S+ +(.*\w)", self.cli("show pmcnode"), re.MULTILINE)

    def await_hooks(self, *wanted):
        self.wait_for(lambda: tuple(self.hooks()) == wanted)

    def runtime(self):
        """{(thread, node): (calls, packets, suspends)}"""
        counts, thread = {}, "vpp_main"
        for line in self.cli("show runtime").splitlines():
            if heading := re.match(r"Thread \d+ (\S+)", line):
                thread = heading[1]
            elif row := re.match(r'[a-z "]+ (\d+) +(\d+) +(\d+) ', line[NAME_WIDTH:]):
                # This process renames itself in its one call.
                name = re.sub(r"^deleted-\d+$", "dev-config", line[:NAME_WIDTH].strip())
                counts[thread, name] = tuple(map(int, row.groups()))
        return counts

    def dispatch_length(self):
        """The instructions from one polling node to the next, on the last thread."""
        return float(self.cli("meter dispatch"))


@contextlib.contextmanager
def launch(workers, under=(), plugin=True):
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        config = work / "startup.conf"
        config.write_text(CONFIG.format(work=work, workers=workers, plugin=PLUGIN, meter=METER,
                                        use="enable" if plugin else "disable"))
        with background([*under, BIN / "vpp", "-c", config]) as process:
            vpp = Vpp(process, work)
            vpp.wait_for(vpp.listens)
            yield vpp

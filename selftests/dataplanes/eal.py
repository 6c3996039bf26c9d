# SPDX-License-Identifier: GPL-2.0
"""How to start any DPDK program in the guest, with no NIC and no huge pages."""

import os
import re
import shutil
from pathlib import Path

from program import TOOLS, output

ADAPTER = TOOLS / "dpdk/libpmcnode-dpdk.so"
TESTPMD = shutil.which("dpdk-testpmd")
EAL = ["--no-huge", "-m", "256", "--no-pci", "--no-shconf", "--no-telemetry",
       "--log-level", "error"]
DRIVERS = "bus_pci,bus_vdev,mempool_ring,net_null,net_pcap,net_ring"


def with_few_drivers(*command, adapter=False):
    """Debian's DPDK loads nearly 200 drivers, which takes a guest 10 s. Hide most of them."""
    names = DRIVERS
    if TESTPMD and TESTPMD in command:
        linked = re.findall(r"=> (\S+/librte_(\w+)\S+)", output("ldd", TESTPMD))
        names = ",".join({*DRIVERS.split(","),
                          *(name for path, name in linked if "/pmds-" in os.path.realpath(path))})
    for drivers in Path("/usr/lib/x86_64-linux-gnu/dpdk").glob("pmds-*"):
        script = ("cd $0 && mount -t tmpfs -o mode=755 none $0 && "
                  f"cp -d librte_{{{names}}}.so* {ADAPTER if adapter else ''} $0 && "
                  'cd "$OLDPWD" && exec "$@"')
        command = "unshare", "--mount", "bash", "-c", script, drivers, *command
    return command

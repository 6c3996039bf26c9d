#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
"""Every case that needs the module, in one process: Python is slow to start in a guest."""

import tap
from order_cases import Orders
from serve_cases import Serve
from spikes_cases import Spikes
from stat_cases import Stat
from top_cases import Top

tap.main(Stat, Top, Serve, Spikes, Orders)

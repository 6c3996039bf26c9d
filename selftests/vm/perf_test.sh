#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake,v2,v3,icelake,sapphire,v6,future,hybrid,zen2,zen4 core=skylake
#
# The model against something that is not ours: Linux's own driver and perf.

# shellcheck source=selftests/tap.sh
. ../tap.sh

# Real counters also count a few instructions for interrupts and faults.
slack=2000
[ -z "$PMCNODE_MODEL" ] || slack=0

# counts CPU EVENT EXPECTED
counts()
{
	local count

	count=$(taskset -c "$1" perf stat -x , -e "$2" ./loop 2>&1 |
		awk -F , '$1 ~ /^[0-9]+$/ { sum += $1 } END { print sum + 0 }')
	echo "# CPU $1: $count $2"
	[ "$count" -ge "$3" ] && [ "$count" -le $(($3 + slack)) ]
}

check "perf stat counts the instructions of a loop" counts 0 instructions:u 20000004
check "perf stat counts its branches on another CPU" counts 1 branches:u 10000000
done_testing

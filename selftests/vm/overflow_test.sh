#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake
#
# The model's overflow interrupts, as Linux's own driver and perf see them.

# shellcheck source=selftests/tap.sh
. ../tap.sh

if [ -z "${PMCNODE_MODEL-}" ]; then
	skip "overflow interrupts" "it tests the model"
	done_testing
fi

data=$(mktemp)
trap 'rm -f "$data" "$data.old"' EXIT

nmis()
{
	awk '$1 == "NMI:" { print $2 }' /proc/interrupts
}

# Nothing else samples, so an NMI is the watchdog's.
watchdog_fires()
{
	local before

	before=$(nmis)
	# shellcheck disable=SC2016
	BEFORE=$before ./with-watchdog timeout 200 taskset -c 0 bash -c \
		"$(declare -f nmis)"'
		while [ "$(nmis)" -eq "$BEFORE" ]; do for _ in {1..10}; do ./loop; done; done'
}

# The loop has 20,000,004 instructions.
samples_and_counts()
{
	local before counts samples

	before=$(nmis)
	counts=$(taskset -c 0 perf record -q -B -N --no-bpf-event -o "$data" \
		-e instructions:u -c 1000003 -- \
		perf stat -x , -e instructions:u,branches:u ./loop 2>&1 | cut -d , -f 1 | xargs)
	samples=$(perf script -i "$data" -F comm | grep -cw loop)
	echo "# $counts; $samples samples, $(($(nmis) - before)) NMIs"
	[ "$counts" = "20000004 10000000" ] && [ "$samples" -ge 19 ] && [ "$samples" -le 21 ]
}

check "the hard-lockup watchdog fires" watchdog_fires
check "perf record samples a loop, whose counts stay exact" samples_and_counts
done_testing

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

# Nothing else samples, so an NMI is the watchdog's. If none comes, the runner's
# time limit fails the test.
watchdog_fires()
{
	# shellcheck disable=SC2016
	./with-watchdog bash -c '
		before=$(grep NMI: /proc/interrupts) || exit
		./spin &
		while [ "$(grep NMI: /proc/interrupts)" = "$before" ]; do sleep 1; done
		kill $!'
}

# The loop has 20,000,004 instructions.
samples_and_counts()
{
	local counts samples

	counts=$(taskset -c 0 perf record -q -B -N --no-bpf-event -o "$data" \
		-e instructions:u -c 1000003 -- \
		perf stat -x , -e instructions:u,branches:u ./loop 2>&1 | cut -d , -f 1 | xargs)
	samples=$(perf script -i "$data" -F comm | grep -cw loop)
	echo "# $counts; $samples samples"
	[ "$counts" = "20000004 10000000" ] && [ "$samples" -ge 19 ] && [ "$samples" -le 21 ]
}

check "the hard-lockup watchdog fires" watchdog_fires
check "perf record samples a loop, whose counts stay exact" samples_and_counts
done_testing

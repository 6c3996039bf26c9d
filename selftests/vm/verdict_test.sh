#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# settings: alone=yes
#
# The rig fails a run that goes wrong, whatever the command's own status.

# shellcheck source=selftests/tap.sh
. ../tap.sh

# fails_with TEXT OPTION... -- COMMAND...
fails_with()
{
	local output

	! output=$(./run --no-module --cpus 1 "${@:2}" 2>&1) && grep -q "$1" <<<"$output"
}

check "a kernel warning fails the run" fails_with "kernel complained" -- \
	sh -c 'echo "<4>WARNING: CPU: 0 as a test" >/dev/kmsg'
check "a hang fails the run" fails_with "hung" --timeout 3 -- sleep 600
check "a write to a counter that is not there fails the run" \
	fails_with "silicon would refuse" -- \
	dd if=/dev/zero of=/dev/cpu/0/msr bs=8 count=1 seek=$((0x18a)) oflag=seek_bytes
done_testing

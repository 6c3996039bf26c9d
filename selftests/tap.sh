# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# TAP for tests in shell. Source this, call check or skip for each case, and
# end with done_testing.

tap_cases=0
tap_failed=0
tap_skipped=0
echo "TAP version 13"

# check DESCRIPTION COMMAND...
check()
{
	tap_cases=$((tap_cases + 1))
	if "${@:2}"; then
		echo "ok $tap_cases $1"
	else
		echo "not ok $tap_cases $1"
		tap_failed=$((tap_failed + 1))
	fi
}

# skip DESCRIPTION REASON
skip()
{
	tap_cases=$((tap_cases + 1))
	tap_skipped=$((tap_skipped + 1))
	echo "ok $tap_cases $1 # SKIP $2"
}

# The status is kselftest's: 1 if a case failed, 4 if all were skipped.
done_testing()
{
	echo "1..$tap_cases"
	[ "$tap_failed" -eq 0 ] || exit 1
	[ "$tap_skipped" -eq 0 ] || [ "$tap_skipped" -lt "$tap_cases" ] || exit 4
	exit 0
}

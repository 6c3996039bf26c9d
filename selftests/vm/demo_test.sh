#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# settings: alone=yes
#
# What a new user sees first.

# shellcheck source=selftests/tap.sh
. ../tap.sh

out=$(mktemp)
trap 'rm -f "$out"' EXIT

run_demo()
{
	./demo >"$out" 2>&1
}

ends_on_the_slowed_line()
{
	grep . "$out" | tail -n 1 | grep -Eq '^slowed, slow\.c:1[56] .* grew$'
}

check "the demo runs" run_demo
check "it prints at most 100 lines" test "$(wc -l <"$out")" -le 100
check "none is a warning" test "$(grep -c Warning "$out")" -eq 0
check "it ends on the slowed line" ends_on_the_slowed_line
[ "$tap_failed" -eq 0 ] || sed 's/^/# /' "$out"
done_testing

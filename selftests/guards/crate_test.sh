#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The Rust crate's own tests, and the crate as "make install" leaves it.

# shellcheck source=selftests/tap.sh
. ../tap.sh

PATH=/usr/bin:$PATH
tools=$PWD/../../tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS

installed()
{
	cargo "$1" --quiet --offline --manifest-path "$work/share/pmcnode/rust/Cargo.toml" \
		>"$work/log" 2>&1
}

names_the_remedy()
{
	make -s -C "$tools/rust" install PREFIX="$work" &&
		! PKG_CONFIG_LIBDIR=$work installed check && grep -q PKG_CONFIG_PATH "$work/log"
}

passes_its_tests()
{
	make -s -C "$tools/lib" install PREFIX="$work" || return
	PKG_CONFIG_PATH=$work/lib/pkgconfig installed test && grep -q ' [1-9] passed' "$work/log" &&
		return
	sed 's/^/# /' "$work/log"
	return 1
}

check "without the library, its build says what to do" names_the_remedy
check "with the installed library, it passes its tests" passes_its_tests
done_testing

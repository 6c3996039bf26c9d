#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The DPDK adapter and header compile, without a warning, against the installed
# DPDK and against 24.11. Nothing of DPDK is run.

# shellcheck source=selftests/tap.sh
. ../tap.sh

tools=$PWD/../../tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

adapter_exports()
{
	"${CC:-gcc}" -std=gnu11 -D_GNU_SOURCE "${flags[@]}" -shared -fPIC \
		-fvisibility=hidden -Wl,-z,defs,--exclude-libs,ALL -o "$work/adapter.so" \
		"$tools"/dpdk/*.c "$tools/lib/libpmcnode.a" &&
		diff <(printf '%s\n' pmcnode_dpdk_preloaded rte_eal_{cleanup,init} \
			rte_eth_dev_start rte_graph_{destroy,lookup}) \
			<(nm -D --defined-only --just-symbols "$work/adapter.so" | grep -v ^__)
}

header_compiles()
{
	"$@" "${flags[@]}" -fsyntax-only - <<-EOF
	#include <pmcnode-dpdk.h>
	int graph(struct rte_graph *graph) { return pmcnode_dpdk_measure(graph); }
	int ports(void) { return pmcnode_dpdk_measure_ports(); }
	EOF
}

# check_release NAME CFLAGS
check_release()
{
	read -ra flags <<<"${2//-I/-isystem }"
	flags+=(-O2 -Wall -Wextra -Werror -DALLOW_EXPERIMENTAL_API -I"$tools"/{lib,dpdk})
	check "$1: the adapter links and exports only its hooks" adapter_exports
	check "$1: the header in C" header_compiles gcc -x c
	check "$1: the header in C++" header_compiles g++ -x c++
}

harmless_elsewhere()
{
	[ "$(LD_BIND_NOW=1 LD_PRELOAD=$tools/dpdk/libpmcnode-dpdk.so \
		sh -c 'echo fine' 2>&1)" = fine ]
}

if pkg-config --exists libdpdk; then
	check_release "DPDK $(pkg-config --modversion libdpdk)" "$(pkg-config --cflags libdpdk)"
	check "the adapter leaves a program without DPDK alone" harmless_elsewhere
else
	skip "the installed DPDK" "needs libdpdk-dev"
fi

include=$(../vm/cache dpdk-24.11)/root/usr/include || exit
check_release "DPDK 24.11" \
	"-I$include/dpdk -I$include/x86_64-linux-gnu/dpdk -include rte_config.h -march=corei7 -mrtm"

done_testing

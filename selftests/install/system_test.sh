#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# settings: guest=skylake alone=yes
#
# Copy what deb_test.sh and clone_test.sh installed into the guest's throwaway
# root, and measure a program of an unprivileged user there.

# shellcheck source=selftests/tap.sh
. ../tap.sh

out=$PWD/out
release=$(uname -r)

if [ -z "${PMCNODE_MODEL-}" ]; then
	skip "installing" "it installs into the root file system, so it runs only in the guest"
	done_testing
fi
work=$(mktemp -d)
chmod 755 "$work"
cd "$work" || exit

# What udev's daemon would do on the module's event, with the installed rules.
load_module()
{
	rmmod pmcnode && modprobe pmcnode && [[ $(modinfo -n pmcnode) = */$1/pmcnode.ko* ]] &&
		"$out/udevadm" test --action=add /sys/class/misc/pmcnode >log 2>&1 &&
		[ "$(stat -c '%U %G %a' /dev/pmcnode)" = "root pmcnode 660" ] && return
	tail -n 20 log | sed 's/^/# /'
	return 1
}

# is_measured TOOL PROGRAM
is_measured()
{
	install "$2" user &&
		"$1" stat -e instructions -o result.json -- \
			setpriv --reuid=nobody --regid=nogroup --groups=pmcnode ./user >said &&
		[ "$(<said)" = Success ] &&
		jq -e '.threads[0].nodes[0] | [.name, .calls, .packets] == ["spin", 100, 3200] and
			(.events.instructions.net / 100 - 1000 | fabs) <= 3' result.json >log &&
		return
	sed 's/^/# /' said result.json
	return 1
}

# preloads_its_adapter TOOL: the one among the installed files, wherever LIBDIR was.
preloads_its_adapter()
{
	"$1" stat --dpdk -o result.json -- printenv LD_PRELOAD >said 2>log
	[ "$(<said)" = "/$(grep 'libpmcnode-dpdk.so$' files)" ] || ! sed 's/^/# /' said log
}

outsider_runs_unmeasured()
{
	[ "$(setpriv --reuid=nobody --regid=nogroup --clear-groups ./user)" = \
		"Permission denied" ]
}

# try_install NAME BINDIR MODULE-DIRECTORY PROGRAM...
try_install()
{
	local archive=$out/$1/root.tar program

	if ! tar -tf "$archive" >files 2>&1 || ! grep -q "modules/$release/" files; then
		skip "$1" "$1_test.sh has installed nothing for this kernel"
		return
	fi
	tar -C / -xf "$archive"
	check "$1: modprobe loads the module, and udev gives it to the group" load_module "$3"
	for program in "${@:4}"; do
		check "$1: a member's program is measured: $program" \
			is_measured "$2/pmcnode-tool" "$out/$1/$program"
	done
	check "$1: --dpdk finds the adapter" preloads_its_adapter "$2/pmcnode-tool"
	check "$1: anyone else's runs unmeasured" outsider_runs_unmeasured
	grep ^usr files | (cd / && xargs rm)
}

try_install deb /usr/bin dkms user
try_install clone /usr/local/bin updates user user-static
done_testing

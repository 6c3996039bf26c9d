# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests that build for an install share. They work outside the checkout.

# In a namespace of its own, what the test mounts ends with it.
if [ -z "${own_mounts-}" ] && unshare --mount true 2>/dev/null; then
	own_mounts=yes exec unshare --mount "$0"
fi

# shellcheck source=selftests/tap.sh
. ../tap.sh

here=$PWD
# shellcheck disable=SC2034
top=$(readlink -f ../..)
kdir=$(../vm/kdir "${KERNEL:-6.12}") || exit
release=$(cut -d '"' -f 2 "$kdir/include/generated/utsrelease.h")
scratch=$here/out/scratch
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR
PATH=$PATH:/usr/sbin:/sbin

# Runs a command, and shows its output only if it fails.
quietly()
{
	"$@" >"$work/log" 2>&1 && return
	tail -n 40 "$work/log" | sed 's/^/# /'
	return 1
}

# build_user ROOT OUTPUT [-static]: with the pmcnode.pc that is under ROOT.
build_user()
{
	local flags

	flags=$(PKG_CONFIG_LIBDIR=$(find "$1" -name pkgconfig) PKG_CONFIG_SYSROOT_DIR=$1 \
		pkg-config ${3:+--static} --cflags --libs pmcnode) || return
	cp "$here/user.c" "$work"
	# shellcheck disable=SC2086
	cc -O2 -Wall -Werror ${3-} -o "$2" "$work/user.c" $flags
}

inside()
{
	chroot "$scratch/root" "$@"
}

# A root to install into: this machine's files under a layer in memory, with the
# guest's kernel as its only one. Without one, the test ends here.
need_throwaway_root()
{
	local root=$scratch/root path

	mkdir -p "$scratch"
	if ! { [ -n "${own_mounts-}" ] && mount -t tmpfs layer "$scratch" &&
		mkdir "$scratch"/{root,upper,work} && mount -t overlay root "$root" \
		-o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work"; }; then
		skip "installing into a throwaway root" "needs root, to mount an overlay"
		done_testing
	fi
	for path in /proc /dev "$work" "${kdir%/*}"; do
		mkdir -p "$root$path" && mount --rbind "$path" "$root$path" || exit
	done
	# Without that flag, dpkg does not index all of the machine's manual pages again.
	inside sh -ec "rm -rf /lib/modules /var/lib/man-db/auto-update
		mkdir -p /lib/modules/$release
		ln -s '$kdir' /lib/modules/$release/build" || exit
}

# is_measured BINDIR PROGRAM: in the throwaway root, with no module and no group.
is_measured()
{
	install "$2" user && chmod 755 . &&
		inside "$1/pmcnode-tool" stat --backend clocks -o "$work/result.json" -- \
			setpriv --reuid=nobody --regid=nogroup --clear-groups "$work/user" >said &&
		[ "$(<said)" = Success ] &&
		quietly jq -e '.threads[0].nodes[0] | [.name, .calls, .packets] == ["spin", 100, 3200]' \
			result.json
}

# preloads_its_adapter BINDIR LIBDIR
preloads_its_adapter()
{
	inside "$1/pmcnode-tool" stat --dpdk -o "$work/none.json" -- printenv LD_PRELOAD >said 2>log
	[ "$(<said)" = "$2/pmcnode/libpmcnode-dpdk.so" ] || ! sed 's/^/# /' said log
}

# save_root FILE: what was installed there, for the guest.
save_root()
{
	(cd "$scratch/upper" && find usr etc ! -type d ! -type c \( -path '*pmcnode*' -o \
		-path '*/modules/*' -o -path etc/group -o -path etc/ld.so.cache \) |
		tar -cf "$1" -T -) || exit

	# The guest has no udev, and this machine is not made to install it.
	[ -x "$here/out/udevadm" ] && return
	mkdir udev && (cd udev && quietly apt-get download udev && dpkg-deb -x ./*.deb .) &&
		find udev -type f -path '*bin/udevadm' -exec cp {} "$here/out" ';' || exit
}

root_is_clean()
{
	! (cd "$scratch/upper" && find usr etc ! -type d -path '*pmcnode*') | grep .
}

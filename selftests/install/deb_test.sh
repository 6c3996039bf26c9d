#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make deb". The packages are installed only into a throwaway root.

# shellcheck source=selftests/install/common.sh
. ./common.sh

out=$here/out/deb
rm -rf "$out"
mkdir -p "$out"

unpack()
{
	local package

	for package in pmcnode-{dkms,tools} libpmcnode{0,-dev}; do
		dpkg-deb -x "$out/$package"_*.deb root || return
	done
}

install_packages()
{
	cp "$out"/*.deb . && quietly apt-get download dkms &&
		quietly inside env KCFLAGS=-g0 dpkg -i "$work"/*.deb
}

dkms_has_installed()
{
	inside dkms status | grep -q "^pmcnode/.*, $release, x86_64: installed"
}

purge()
{
	quietly inside dpkg --purge pmcnode-{dkms,tools} libpmcnode{0,-dev} &&
		[ -z "$(inside dkms status pmcnode)" ] && root_is_clean
}

tools_need_no_dpdk()
{
	quietly ls root/usr/lib/*/pmcnode/libpmcnode-dpdk.so &&
		dpkg-deb -f "$out"/pmcnode-tools_*.deb Depends >depends &&
		grep -q libglib depends && ! grep librte depends
}

exporter_is_disabled()
{
	[ "$(inside systemctl is-enabled pmcnode-serve.service)" = disabled ]
}

units_are_sound()
{
	inside systemd-analyze verify --man=no pmcnode-measure@router.service \
		pmcnode-serve.service >log 2>&1 && ! grep pmcnode log && return
	sed 's/^/# /' log
	return 1
}

check "make deb" quietly env DEBFULLNAME="Test build" DEBEMAIL=test@packages.invalid \
	make -C "$top" deb DEB_DIR="$out"
[ "$tap_failed" -eq 0 ] || done_testing
check "it makes the four packages" unpack
check "their maintainer is whoever built them" test \
	"$(dpkg-deb -f "$out"/pmcnode-dkms_*.deb Maintainer)" = "Test build <test@packages.invalid>"
check "lintian has no error or warning" lintian --allow-root --fail-on error,warning "$out"/*.deb
check "the tools have the DPDK adapter, and do not depend on DPDK" tools_need_no_dpdk
check "a program builds with pkg-config alone" build_user "$work/root" "$out/user"

need_throwaway_root
check "dpkg installs them" install_packages
check "DKMS has built and installed the module" dkms_has_installed
check "the exporter is not enabled" exporter_is_disabled
check "systemd finds no fault in the units" units_are_sound
save_root "$out/root.tar"
check "purging leaves no file" purge
done_testing

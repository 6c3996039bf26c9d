# SPDX-License-Identifier: GPL-2.0
# The host's tests leave in out/ what the guest's then installs.
EXTRA_CLEAN := out

include ../lib.mk

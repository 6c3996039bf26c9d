# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := subject planter prometheus

include ../lib.mk

$(TEST_GEN_PROGS): $(LIBTOOL)

prometheus: FORCE
	dir=$$(../vm/cache prometheus) && ln -sfn "$$dir" $@

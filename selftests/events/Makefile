# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := plan_bench

include ../lib.mk

$(TEST_GEN_PROGS) plan_bench: fixture.o $(LIBTOOL)
$(FUZZERS): fixture.sanitized.o

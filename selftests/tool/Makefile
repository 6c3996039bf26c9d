# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := known

include ../lib.mk

$(TEST_GEN_PROGS): bank.o $(LIBTOOL)
$(FUZZERS): bank.sanitized.o

# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := known

include ../lib.mk

$(TEST_GEN_PROGS): fake_module.o $(LIBTOOL)
$(FUZZERS): fake_module.sanitized.o

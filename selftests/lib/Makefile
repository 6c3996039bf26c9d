# SPDX-License-Identifier: GPL-2.0
include ../lib.mk

vpath reference.c $(TOP)/tools/lib

# Known lengths need an optimised call site.
override CFLAGS += -O2 $(HARNESS_CFLAGS)

call_test claim_test delta_test marks_test reference_test signal_test: simulator.o
reference_test: reference.o

vpath fake_module.c ../tool
recent_test: simulator.o fake_module.o $(LIBTOOL)

SUPPORT := $(patsubst %.c,%.o,$(notdir $(wildcard ../module/support/*.c)))
vpath %.c ../module/support

backward_test lifetime_test subscribe_test: $(SUPPORT) $(LIBTOOL)
unbiased_test: simulator.o $(LIBTOOL)

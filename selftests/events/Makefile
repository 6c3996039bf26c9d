# SPDX-License-Identifier: GPL-2.0
UNIT_TESTS := formula_test pack_test plan_test uncore_test values_test findings_test
FUZZERS := bundle_fuzzer formula_fuzzer list_fuzzer

HOST_TESTS := $(UNIT_TESTS) amd_test.py bundles_test.py intel_test.py \
	names_test.py shipped_test.py fuzz_test.sh
PROGRAMS := plan_bench

include ../lib.mk

override CPPFLAGS += $(TOOL_CPPFLAGS) -DDATADIR='"$(DATADIR)"'

$(UNIT_TESTS) plan_bench: LDLIBS += $(TOOL_LIBS)
$(UNIT_TESTS) plan_bench: %: %.o fixture.o $(LIBTOOL)

# The fuzzers have their own build of all that lies between a text and a figure.
FUZZED := $(wildcard $(addprefix $(TOOL_DIR)/,$(addsuffix /*.c,util cpu events bundle plan) \
	result/bundle_*.c result/findings.c))

$(FUZZERS): sanitized/fixture.o $(FUZZED:$(TOOL_DIR)/%.c=sanitized/%.o)

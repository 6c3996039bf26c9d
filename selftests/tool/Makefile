# SPDX-License-Identifier: GPL-2.0
HOST_TESTS := diagnosis_test records_test fuzz_test.sh usage_test.py
GUEST_TESTS := stat_test.py control_test.py obstacles_test.py cpu_test.py
MORE_RUNS := $(addprefix cpu_test.py@,none icelake sapphire hybrid future zen2 zen3 zen4 zen5)
PROGRAMS := known
FUZZERS := records_fuzzer

include ../lib.mk

override CPPFLAGS += $(TOOL_CPPFLAGS)

# Lazy binding would add the linker's page faults and instructions to a node.
known: LDFLAGS += -pthread -Wl,-z,now
known: known.o $(LIBPMCNODE)

diagnosis_test records_test: LDLIBS += $(TOOL_LIBS)
diagnosis_test: diagnosis_test.o $(LIBTOOL)
records_test: records_test.o bank.o $(LIBTOOL)

# The fuzzer has its own build of all that lies between a bank and an output;
# the fuzzers of events/ have the formulas.
FUZZED := $(addprefix live/,baseline decode records snapshot) util/append util/printable \
	$(patsubst $(TOOL_DIR)/%.c,%,$(wildcard $(TOOL_DIR)/result/*.c $(TOOL_DIR)/output/*.c))

records_fuzzer: $(patsubst %,sanitized/%.o,bank $(FUZZED))

# SPDX-License-Identifier: GPL-2.0
#
# As in Linux's selftests, "make run_tests [TARGETS=...]" runs the tests on this
# machine as it is. "make test" at the top gives those that need it a guest.

AREAS := $(patsubst %/Makefile,%,$(wildcard */Makefile))

# ONLY has beginnings of AREA/TEST, and narrows the build as well as the run.
TARGETS ?= $(if $(ONLY),$(filter $(foreach name,$(ONLY), \
	$(firstword $(subst /, ,$(name)))%),$(AREAS)),$(AREAS))

all: $(TARGETS)

tools:
	$(MAKE) -C .. tools

$(AREAS): tools
	$(MAKE) -C $@

# Here, so that two areas do not build it at once.
$(patsubst %/fuzz_test.sh,%,$(filter $(or $(ONLY:=%),%),$(wildcard */fuzz_test.sh))): sanitized

sanitized: tools
	$(MAKE) -C ../tools/pmcnode-tool sanitized.a

run_tests: all
	@./suite --here $(or $(ONLY),$(TARGETS:=/))

clean:
	for area in $(AREAS); do $(MAKE) -C $$area clean || exit; done
	$(RM) -r __pycache__ setup.log

.PHONY: all clean run_tests tools sanitized $(AREAS)

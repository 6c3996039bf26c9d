# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := known fake-tool

include ../lib.mk

$(TEST_GEN_PROGS): fake_module.o $(LIBTOOL)
$(FUZZERS): fake_module.sanitized.o

# The tool, with the back end of fake_module.c.
fake-tool: fake_module.o $(LIBTOOL) $(LIBPMCNODE)
	$(MAKE) -C $(dir $(LIBTOOL)) main.o
	$(LINK.o) -o $@ $(dir $(LIBTOOL))main.o $(link_inputs)

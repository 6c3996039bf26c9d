# SPDX-License-Identifier: GPL-2.0
include ../../tools/common.mk

L3FWD := $(wildcard /usr/share/dpdk/examples/l3fwd-graph/main.c)

TEST_GEN_FILES := $(if $(HAVE_DPDK),graphs graphs-header graphs-static $(if $(L3FWD),l3fwd-graph))
TEST_GEN_FILES += $(if $(VPP_PREFIX),meter_plugin.so)

include ../lib.mk

DPDK_LIBS = $(shell $(PKG_CONFIG) --libs libdpdk)
# The graph library and what it needs, but none of the drivers.
DPDK_ARCHIVES := $(patsubst %,-l:librte_%.a,graph eal telemetry kvargs) \
	-lbsd -ljansson -lnuma -pthread

graphs.o graphs-header.o: override CFLAGS += $(DPDK_CFLAGS)

graphs-header.o: graphs.c
	$(COMPILE.c) -DWITH_HEADER -I$(TOP)/tools/dpdk -o $@ $<

graphs: override LDLIBS += $(DPDK_LIBS)

graphs-header: graphs-header.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ $(DPDK_LIBS)

graphs-static: graphs-header.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ $(DPDK_ARCHIVES)

# DPDK's own example, untouched.
l3fwd-graph: $(L3FWD)
	$(CC) -O2 $(DPDK_CFLAGS) -o $@ $< $(DPDK_LIBS)

vpath meter.c ../bench
vpp_meter.o meter.o: override CFLAGS += -O2 $(VPP_CFLAGS)

meter_plugin.so: vpp_meter.o meter.o $(LIBPMCNODE)
	$(CC) -shared -Wl,--exclude-libs,ALL -o $@ $^ -lm

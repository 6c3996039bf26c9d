# SPDX-License-Identifier: GPL-2.0
include ../../tools/common.mk

L3FWD := $(wildcard /usr/share/dpdk/examples/l3fwd-graph/main.c)

DPDK_PROGRAMS := dispatch graphs graphs-header graphs-static ports ports-static

TEST_GEN_FILES := cycle $(if $(HAVE_DPDK),$(DPDK_PROGRAMS) $(if $(L3FWD),l3fwd-graph))
TEST_GEN_FILES += $(if $(VPP_PREFIX),meter_plugin.so)

include ../lib.mk

# The guest has no network to fetch it over.
ports_test.py: FORCE
	@../vm/cache openvswitch >/dev/null

DPDK_LIBS = $(shell $(PKG_CONFIG) --libs libdpdk)
# The graph library and what it needs, but none of the drivers.
DPDK_ARCHIVES := $(patsubst %,-l:librte_%.a,graph eal telemetry kvargs) \
	-lbsd -ljansson -lnuma -pthread

# And those of a program with null ports.
PORT_ARCHIVES := -Wl,--whole-archive $(patsubst %,-l:librte_%.a,net_null bus_vdev mempool_ring) \
	-Wl,--no-whole-archive $(patsubst %,-l:librte_%.a,ethdev net mbuf mempool ring meter)

SUPPORT := $(patsubst %.c,%.o,$(notdir $(wildcard ../module/support/*.c)))
vpath %.c ../module/support

cycle dispatch: no_harness.o $(SUPPORT) $(LIBTOOL)

dispatch.o graphs.o graphs-header.o ports.o ports-header.o: override CFLAGS += $(DPDK_CFLAGS)

graphs-header.o ports-header.o: %-header.o: %.c
	$(COMPILE.c) -DWITH_HEADER -I$(TOP)/tools/dpdk -o $@ $<

dispatch graphs ports: override LDLIBS += $(DPDK_LIBS)

graphs-header: graphs-header.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ $(DPDK_LIBS)

graphs-static: graphs-header.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ $(DPDK_ARCHIVES)

ports-static: ports-header.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ $(PORT_ARCHIVES) $(DPDK_ARCHIVES) -lm

# DPDK's own example, untouched.
l3fwd-graph: $(L3FWD)
	$(CC) -O2 $(DPDK_CFLAGS) -o $@ $< $(DPDK_LIBS)

vpath meter.c ../bench
vpp_meter.o meter.o: override CFLAGS += -O2 $(VPP_CFLAGS)

meter_plugin.so: vpp_meter.o meter.o $(LIBPMCNODE)
	$(CC) -shared -Wl,--exclude-libs,ALL -o $@ $^ -lm

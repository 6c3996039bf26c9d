# SPDX-License-Identifier: MIT
# The adapter is built where pkg-config finds libdpdk. The header is always
# installed, since a static program brings its own DPDK.
include ../common.mk

ADAPTER := $(if $(HAVE_DPDK),libpmcnode-dpdk.so)

all: $(ADAPTER)

# "-z defs" fails the link if a DPDK symbol creeps in: a shell has none.
libpmcnode-dpdk.so: preload.c $(LIBPMCNODE)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(DPDK_CFLAGS) $(LDFLAGS) \
		-shared -fPIC -fvisibility=hidden -ftls-model=initial-exec \
		-Wl,-z,defs,--exclude-libs,ALL -o $@ $< $(LIBPMCNODE) -pthread -ldl

install: all
	install -D -m 644 pmcnode-dpdk.h -t $(DESTDIR)$(INCLUDEDIR)
	$(if $(ADAPTER),install -D -m 644 $(ADAPTER) -t $(DESTDIR)$(LIBDIR)/pmcnode)

uninstall:
	$(RM) $(DESTDIR)$(INCLUDEDIR)/pmcnode-dpdk.h \
		$(DESTDIR)$(LIBDIR)/pmcnode/libpmcnode-dpdk.so

clean:
	$(RM) *.so *.d

.PHONY: all install uninstall clean
-include libpmcnode-dpdk.d

# SPDX-License-Identifier: MIT
# The adapter is built where pkg-config finds libdpdk. The header is always
# installed, since a static program brings its own DPDK.
include ../common.mk

ADAPTER := $(if $(HAVE_DPDK),libpmcnode-dpdk.so)
OBJS := adapter.o redirect.o

override CFLAGS += -fPIC -fvisibility=hidden
adapter.o: override CFLAGS += $(DPDK_CFLAGS)

all: $(ADAPTER)

# "-z defs" fails the link if a DPDK symbol creeps in: a shell has none.
# EAL may unload its drivers, but hooks and the helper thread are for good.
# In adapter.c, the name of a function that it wraps must mean its own.
libpmcnode-dpdk.so: $(OBJS) $(LIBPMCNODE)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs,-z,nodelete,--exclude-libs,ALL \
		-Wl,-Bsymbolic-functions -o $@ $^ -pthread -ldl

install: all
	install -D -m 644 pmcnode-dpdk.h -t $(DESTDIR)$(INCLUDEDIR)
	$(if $(ADAPTER),install -D -m 644 $(ADAPTER) -t $(DESTDIR)$(LIBDIR)/pmcnode)

uninstall:
	$(RM) $(DESTDIR)$(INCLUDEDIR)/pmcnode-dpdk.h \
		$(DESTDIR)$(LIBDIR)/pmcnode/libpmcnode-dpdk.so

clean:
	$(RM) *.so *.[od]

.PHONY: all install uninstall clean
-include $(OBJS:.o=.d)

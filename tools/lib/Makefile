# SPDX-License-Identifier: MIT
include ../common.mk

SONAME := libpmcnode.so.0
SHARED := libpmcnode.so.$(VERSION)

# A bracket runs these, so they may not turn a loop into a call of libc, or load
# a constant from a page of its own. They also need their tail calls, whatever CFLAGS says.
BRACKET_OBJS := calibrate.o call.o claim.o leaf.o nesting.o open.o pace.o recent.o \
	refresh.o sampling.o slow.o snapshot.o squares.o unread.o dpdk/poller.o dpdk/ports.o \
	$(if $(ARM64),arm64/fast.o arm64/stubs.o)
OBJS := $(BRACKET_OBJS) export.o graph.o helper.o measured.o process.o session.o subscribers.o \
	thread.o dpdk/graphs.o dpdk/hook.o dpdk/hooking.o dpdk/worker.o \
	$(if $(ARM64),,x86/fast.o x86/stubs.o)

override CFLAGS += -fPIC -fno-plt -fno-lto $(if $(ARM64),-mno-outline-atomics)
$(BRACKET_OBJS): override CFLAGS += -O2 -fno-builtin -fno-tree-vectorize
arm64/fast.o: override CFLAGS += -fpeel-loops

all: libpmcnode.a libpmcnode.so

x86/offsets.h: x86/offsets.c $(wildcard *.h dpdk/*.h) $(TOP)/uapi/pmcnode.h
	$(CC) $(CFLAGS) $(filter-out -M%,$(CPPFLAGS)) -S -o $(@:.h=.s) $<
	sed -n 's/.*\.ascii[[:space:]]*"-> \(.*\)".*/#define \1/p' $(@:.h=.s) > $@

x86/fast.o x86/stubs.o: x86/offsets.h

%.o: %.S
	$(CC) $(CFLAGS) $(CPPFLAGS) -c -o $@ $<

libpmcnode.a: $(OBJS)
	$(RM) $@
	$(AR) rcs $@ $^

$(SHARED): $(OBJS) libpmcnode.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,-z,now,-z,nodelete \
		-Wl,--version-script=libpmcnode.map -o $@ $(OBJS) -pthread

libpmcnode.so: $(SHARED)
	ln -sf $(SHARED) $(SONAME)
	ln -sf $(SONAME) $@

relative = $(patsubst $(PREFIX)/%,$${prefix}/%,$(1))

install: all
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) pmcnode.h pmcnode-hooks.h
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/linux $(TOP)/uapi/pmcnode.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) libpmcnode.a $(SHARED)
	ln -sf $(SHARED) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpmcnode.so
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' \
	    -e 's|@LIBDIR@|$(call relative,$(LIBDIR))|' \
	    -e 's|@INCLUDEDIR@|$(call relative,$(INCLUDEDIR))|' \
	    pmcnode.pc.in > $(DESTDIR)$(LIBDIR)/pkgconfig/pmcnode.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/pmcnode.pc

uninstall:
	$(RM) $(addprefix $(DESTDIR)$(INCLUDEDIR)/, pmcnode.h pmcnode-hooks.h linux/pmcnode.h)
	$(RM) $(addprefix $(DESTDIR)$(LIBDIR)/, libpmcnode.a libpmcnode.so \
		$(SONAME) $(SHARED) pkgconfig/pmcnode.pc)

clean:
	$(RM) *.[oda] *.so *.so.* */*.[od] x86/offsets.[hs]

-include $(OBJS:.o=.d)

.PHONY: all install uninstall clean

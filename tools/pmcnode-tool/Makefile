# SPDX-License-Identifier: GPL-2.0
include ../common.mk
include libs.mk

override CPPFLAGS += $(TOOL_CPPFLAGS) -DVERSION='"$(VERSION)"' \
	-DBINDIR='"$(BINDIR)"' -DLIBDIR='"$(LIBDIR)"' -DDATADIR='"$(DATADIR)"'

OBJS := $(patsubst %.c,%.o,$(wildcard */*.c))

all: pmcnode-tool libtool.a

# The unit tests link against everything but main().
libtool.a: $(OBJS)
	$(RM) $@
	$(AR) qcs $@ $^

pmcnode-tool: main.o $(OBJS) $(LIBPMCNODE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(LIBPMCNODE): FORCE
	$(MAKE) -C $(@D) $(@F)

install: all
	install -D -m 755 -t $(DESTDIR)$(BINDIR) pmcnode-tool
	install -d $(DESTDIR)$(DATADIR)/pmcnode
	cp -R --no-preserve=mode,ownership bundles $(DESTDIR)$(DATADIR)/pmcnode

uninstall:
	$(RM) $(DESTDIR)$(BINDIR)/pmcnode-tool
	$(RM) -r $(DESTDIR)$(DATADIR)/pmcnode/bundles

clean:
	$(RM) pmcnode-tool libtool.a *.[od] */*.[od]

-include main.d $(OBJS:.o=.d)

.PHONY: all install uninstall clean FORCE

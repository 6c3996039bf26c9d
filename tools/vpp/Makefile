# SPDX-License-Identifier: MIT
# The plugin is built where VPP's headers are installed.
include ../common.mk

OBJS := brackets.o plugin.o
PLUGIN := $(if $(VPP_PREFIX),pmcnode_plugin.so)
PLUGINDIR := $(LIBDIR)/pmcnode/vpp

all: $(PLUGIN)

$(OBJS): override CFLAGS += $(VPP_CFLAGS)
plugin.o: override CPPFLAGS += -DPLUGIN_VERSION='"$(VERSION)"'
# These run at each dispatch, whatever CFLAGS says.
brackets.o: override CFLAGS += -O2

pmcnode_plugin.so: $(OBJS) $(LIBPMCNODE)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--exclude-libs,ALL -o $@ $^ -pthread

install: all
	$(if $(PLUGIN),install -D -m 644 $(PLUGIN) -t $(DESTDIR)$(PLUGINDIR))

uninstall:
	$(RM) $(DESTDIR)$(PLUGINDIR)/pmcnode_plugin.so

clean:
	$(RM) *.so *.[od]

.PHONY: all install uninstall clean
-include $(OBJS:.o=.d)

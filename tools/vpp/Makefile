# SPDX-License-Identifier: MIT
# The plugin is built where VPP's headers are installed.
include ../common.mk

# Where VPP is installed, or empty.
VPP_PREFIX ?= $(patsubst %/include/vlib/vlib.h,%,$(firstword \
	$(wildcard /usr/local/include/vlib/vlib.h /usr/include/vlib/vlib.h)))

# VPP's headers need SSE4.2, and are not held to this project's warnings.
VPP_CFLAGS = -isystem $(VPP_PREFIX)/include -msse4.2 \
	-shared -fPIC -fvisibility=hidden

PLUGIN := $(if $(VPP_PREFIX),pmcnode_plugin.so)
PLUGINDIR := $(LIBDIR)/pmcnode/vpp

all: $(PLUGIN)

pmcnode_plugin.so: plugin.c $(LIBPMCNODE)
	$(CC) $(CPPFLAGS) -DPLUGIN_VERSION='"$(VERSION)"' $(CFLAGS) \
		$(VPP_CFLAGS) $(LDFLAGS) -Wl,--exclude-libs,ALL \
		-o $@ $< $(LIBPMCNODE) -pthread

install: all
	$(if $(PLUGIN),install -D -m 644 $(PLUGIN) -t $(DESTDIR)$(PLUGINDIR))

uninstall:
	$(RM) $(DESTDIR)$(PLUGINDIR)/pmcnode_plugin.so

clean:
	$(RM) *.so *.d

.PHONY: all install uninstall clean
-include pmcnode_plugin.d

# SPDX-License-Identifier: MIT
# The crate is installed as source, so this needs no Rust compiler.
include ../common.mk

SOURCES := Cargo.toml build.rs $(wildcard src/*.rs examples/*.rs)
CRATEDIR := $(DATADIR)/pmcnode/rust

all:

install:
	for file in $(SOURCES); do install -D -m 644 $$file $(DESTDIR)$(CRATEDIR)/$$file || exit; done

uninstall:
	$(RM) $(addprefix $(DESTDIR)$(CRATEDIR)/,$(SOURCES))

clean:
	$(RM) -r target Cargo.lock

.PHONY: all install uninstall clean

# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := known-g++ known-clang++ known-rust
EXTRA_CLEAN := target

include ../lib.mk

CRATE := $(TOP)/tools/rust
# Debian's compiler, which is the oldest that the crate supports, before rustup's.
export PATH := /usr/bin:$(PATH)

known-g++ known-clang++: known-%: known.cc $(LIBPMCNODE)
	$* -std=c++11 -O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror \
		-I$(TOP)/tools/lib $(LDFLAGS) -o $@ $^ -pthread

known-rust: known.rs $(LIBPMCNODE) $(wildcard $(CRATE)/*.rs $(CRATE)/*/*.rs)
	+cargo build --quiet --offline --release --lib --examples \
		--manifest-path $(CRATE)/Cargo.toml --target-dir target
	rustc --edition 2021 -O --extern pmcnode=target/release/libpmcnode.rlib -o $@ $<

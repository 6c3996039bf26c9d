# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := loop spin

include ../lib.mk

loop spin: %: %.S
	$(CC) -nostdlib -static -o $@ $<

# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := loop

include ../lib.mk

loop: loop.S
	$(CC) -nostdlib -static -o $@ $<

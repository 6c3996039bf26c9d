# SPDX-License-Identifier: GPL-2.0
TEST_GEN_FILES := known old

include ../lib.mk

vpath known.c ../tool

known: known.o $(LIBPMCNODE)
	$(LINK.o) -o $@ $^ -pthread

# The released tree, and the same program with its library. With no history
# there is neither, and the test skips.
EXTRA_CLEAN := old-known relinked-known

old: FORCE | $(LIBPMCNODE)
	@dir=$$(./build-release) && if [ -n "$$dir" ]; then \
		ln -sfn "$$dir" $@ && $(MAKE) old-known relinked-known; fi

old-known: ../tool/known.c
	$(CC) -O2 -D_GNU_SOURCE -Iold/tools/lib -o $@ $< old/tools/lib/libpmcnode.a -pthread

# Its call sites with today's library, as after an upgrade of the shared one.
relinked-known: ../tool/known.c $(LIBPMCNODE)
	$(CC) -O2 -D_GNU_SOURCE -Iold/tools/lib -o $@ $^ -pthread

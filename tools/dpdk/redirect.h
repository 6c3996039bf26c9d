/* SPDX-License-Identifier: MIT */
#ifndef DPDK_REDIRECT_H
#define DPDK_REDIRECT_H

/*
 * Do after the fact what LD_PRELOAD would have: send the calls that the loaded
 * objects make to a shared library's function @name to @function instead.
 */
void redirect_calls(const char *name, void *function);

#endif /* DPDK_REDIRECT_H */

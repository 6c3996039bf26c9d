// SPDX-License-Identifier: GPL-2.0
/* A library to load late, with one function that is exported and two that are not. */

const void *plugin_work(unsigned long loops);

/* Return: the address of its loop. */
static inline __attribute__((__always_inline__)) const void *inner_loop(unsigned long loops)
{
	const void *address;

	__asm__ __volatile__("lea 1f(%%rip), %0; 1: dec %1; jnz 1b" : "=r" (address), "+r" (loops));
	return address;
}

static __attribute__((__noinline__)) const void *hidden_work(unsigned long loops)
{
	return inner_loop(loops);
}

const void *plugin_work(unsigned long loops)
{
	return hidden_work(loops);
}

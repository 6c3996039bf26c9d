// SPDX-License-Identifier: GPL-2.0
/*
 * As much of DPDK 22.11 as attaching needs, built for 1,024 ports. It starts at
 * once, and its interrupt thread knows whether it was left as it was found.
 *
 *	mock [version TEXT | busy | spin | worker-filter | deny NUMBER... | allow NUMBER...]
 *
 * "deny" is a seccomp filter that fails those system calls, and "allow" one that
 * kills for any other. For each line of its input it receives BURSTS bursts, and
 * answers with the number of times that epoll_wait() was interrupted. With "spin"
 * it does not sleep for that line.
 */
#include <err.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "interrupt_thread.h"

#define NR_PORTS	1024
#define PORT		1000
#define BURSTS		100
#define BURST		8

/* Round toward zero, which no one else asks for. */
#define MXCSR		0x7f80

struct direction {
	uint16_t (*burst)(void *queue, void **packets, uint16_t count);
	void *others[2];
	void **queues;
	void **callbacks;
	void *reserved[3];
};

struct direction rte_eth_fp_ops[NR_PORTS][2];

static const char *version = "DPDK 22.11.0";
static int wake, nr_interrupted, nr_signals;
static pthread_barrier_t started;
static bool busy;

const char *rte_version(void);

const char *rte_version(void)
{
	return version;
}

static uint16_t burst(void *queue, void **packets, uint16_t count)
{
	return queue && !packets ? count : 0;
}

static void set_up_ports(void)
{
	static void *queues[4] = { &wake }, *callbacks[2][4];

	for (int port = 0; port < NR_PORTS; port++)
		for (int i = 0; i < 2; i++)
			rte_eth_fp_ops[port][i] = (struct direction){
				.burst = burst, .queues = queues,
				.callbacks = callbacks[port == PORT ? i : 0],
			};
}

/* epoll_wait(), with something in each kind of register that a call may change. */
static long wait_with_state(int epoll)
{
	const uint64_t vector[4] = { 1, 2, 3, 4 }, marks[2] = { 5, 6 };
	uint64_t first[4], last[4], kept[2];
	uint32_t mxcsr = MXCSR;
	long result = SYS_epoll_wait;
	struct epoll_event event;

	asm volatile("vmovdqu %[vector], %%ymm0; vmovdqu %[vector], %%ymm15; ldmxcsr %[mxcsr]\n"
		     "mov %[marks], %%r8; mov 8+%[marks], %%r12; mov $-1, %%r10\n"
		     "syscall\n"
		     "vmovdqu %%ymm0, %[first]; vmovdqu %%ymm15, %[last]; stmxcsr %[mxcsr]\n"
		     "mov %%r8, %[kept]; mov %%r12, 8+%[kept]"
		     : "+a" (result), [mxcsr] "+m" (mxcsr), [first] "=m" (first),
		       [last] "=m" (last), [kept] "=o" (kept)
		     : "D" (epoll), "S" (&event), "d" (1), [vector] "m" (vector),
		       [marks] "o" (marks)
		     : "rcx", "r8", "r10", "r11", "r12", "xmm0", "xmm15", "memory");
	if (memcmp(first, vector, sizeof(vector)) || memcmp(last, vector, sizeof(vector)) ||
	    memcmp(kept, marks, sizeof(marks)) || mxcsr != MXCSR)
		errx(1, "a register has changed");
	return result;
}

static void count_signal(int number)
{
	__atomic_add_fetch(&nr_signals, number == SIGRTMIN, __ATOMIC_RELAXED);
}

static void *await_interrupts(void *unused)
{
	int epoll = become_interrupt_thread(wake);

	pthread_barrier_wait(&started);

	if (busy && read(wake, &(uint64_t){ 0 }, sizeof(uint64_t)) > 0)
		return unused;
	while (wait_with_state(epoll) == -EINTR)
		__atomic_add_fetch(&nr_interrupted, 1, __ATOMIC_RELAXED);

	check_interrupt_thread();
	return unused;
}

/* As libseccomp's do, it kills for another architecture's calls. */
static void add_filter(char **numbers, uint32_t listed, uint32_t others, unsigned int flags)
{
	struct sock_filter filter[BPF_MAXINSNS] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	}, *end = filter + 4;

	for (; *numbers; numbers++) {
		*end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, atoi(*numbers), 0, 1);
		*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
	}
	*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
		    &(struct sock_fprog){ end - filter, filter }))
		err(1, "seccomp");
}

static bool read_line(char *line, int size, bool spin)
{
	while (spin && !poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0))
		;
	return fgets(line, size, stdin);
}

int main(int argc, char **argv)
{
	const struct direction *port = rte_eth_fp_ops[PORT];
	const char *mode = argc > 1 ? argv[1] : "";
	char line[16];
	pthread_t thread;
	sigset_t mask;

	if (!strcmp(mode, "version"))
		version = argv[2];
	busy = !strcmp(mode, "busy");
	set_up_ports();
	wake = eventfd(0, 0);
	signal(SIGRTMIN, count_signal);
	sigemptyset(&mask);
	sigaddset(&mask, SIGRTMIN);
	pthread_sigmask(SIG_BLOCK, &mask, NULL);
	pthread_barrier_init(&started, NULL, 2);
	pthread_create(&thread, NULL, await_interrupts, NULL);
	pthread_barrier_wait(&started);

	if (!strcmp(mode, "deny"))
		add_filter(argv + 2, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW,
			   SECCOMP_FILTER_FLAG_TSYNC);
	if (!strcmp(mode, "allow"))
		add_filter(argv + 2, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
			   SECCOMP_FILTER_FLAG_TSYNC);
	if (!strcmp(mode, "worker-filter"))
		add_filter(argv + 2, SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW, 0);

	setlinebuf(stdout);
	while (read_line(line, sizeof(line), !strcmp(mode, "spin"))) {
		for (int i = 0; i < BURSTS; i++)
			port->burst(port->queues[0], NULL, BURST);
		printf("%d interrupted, %d signals\n", nr_interrupted, nr_signals);
	}
	return eventfd_write(wake, 1) || pthread_join(thread, NULL);
}

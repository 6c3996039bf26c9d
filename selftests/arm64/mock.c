// SPDX-License-Identifier: GPL-2.0
/*
 * As much of DPDK as attaching needs. It says when it is ready, and ends with its
 * input: well, if its interrupt thread was left as it was found. Any system call
 * but its own and the CHECKED_CALLS kills it.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../dataplanes/interrupt_thread.h"

/* Round toward zero, which no one else asks for. */
#define FPCR	0xc00000

static const int allowed[] = { CHECKED_CALLS, SYS_epoll_pwait, SYS_exit_group, SYS_sigaltstack };

static pthread_barrier_t started;

struct {
	void *burst, *others[2], *queues, *callbacks, *reserved[3];
} rte_eth_fp_ops[32][2];

const char *rte_version(void)
{
	return "DPDK 22.11.0";
}

/* epoll_wait(), with something in each kind of register that a call may change. */
static long wait_with_state(long epoll)
{
	const uint64_t marks[7] = { 1, 2, 3, 4, 5, 6, FPCR };
	struct epoll_event event;
	uint64_t kept[7];
	long result;

	asm volatile("ldp q0, q31, [%[marks]]; ldp x7, x19, [%[marks], 32]\n"
		     "ldr x8, [%[marks], 48]; msr fpcr, x8\n"
		     "mov x0, %[epoll]; mov x1, %[event]; mov x2, 1; mov x3, -1; mov x4, 0\n"
		     "mov x8, %[number]; svc 0; mov %[result], x0\n"
		     "stp q0, q31, [%[kept]]; stp x7, x19, [%[kept], 32]\n"
		     "mrs x8, fpcr; str x8, [%[kept], 48]; msr fpcr, xzr"
		     : [result] "=&r" (result)
		     : [marks] "r" (marks), [kept] "r" (kept), [epoll] "r" (epoll),
		       [event] "r" (&event), [number] "i" (SYS_epoll_pwait)
		     : "x0", "x1", "x2", "x3", "x4", "x7", "x8", "x19", "v0", "v31", "memory");
	if (memcmp(kept, marks, sizeof(marks)))
		errx(1, "a register has changed");
	return result;
}

static void *await_interrupts(void *unused)
{
	int epoll = become_interrupt_thread(STDIN_FILENO);

	pthread_barrier_wait(&started);

	while (wait_with_state(epoll) == -EINTR)
		;
	check_interrupt_thread();
	return unused;
}

static void add_filter(void)
{
	struct sock_filter filter[BPF_MAXINSNS] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0) };
	struct sock_filter *end = filter + 1;

	for (size_t i = 0; i < sizeof(allowed) / sizeof(*allowed); i++) {
		*end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, allowed[i], 0, 1);
		*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	}
	*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		    &(struct sock_fprog){ end - filter, filter }))
		err(1, "seccomp");
}

int main(void)
{
	static void *queues[1], *callbacks[2];
	pthread_t thread;

	for (int port = 0; port < 32; port++) {
		for (int i = 0; i < 2; i++) {
			rte_eth_fp_ops[port][i].burst = rte_version;
			rte_eth_fp_ops[port][i].queues = queues;
			rte_eth_fp_ops[port][i].callbacks = &callbacks[i];
		}
	}
	pthread_barrier_init(&started, NULL, 2);
	pthread_create(&thread, NULL, await_interrupts, NULL);
	pthread_barrier_wait(&started);
	add_filter();
	return write(STDOUT_FILENO, "\n", 1) != 1 || pthread_join(thread, NULL);
}

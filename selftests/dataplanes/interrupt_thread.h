/* SPDX-License-Identifier: GPL-2.0 */
/* For a mock of DPDK: the state of its interrupt thread that an attach must leave as it was. */
#ifndef DATAPLANES_INTERRUPT_THREAD_H
#define DATAPLANES_INTERRUPT_THREAD_H

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>

static char signal_stack[1 << 16];

/* Return: an epoll descriptor that waits for @input. */
static inline int become_interrupt_thread(int input)
{
	int epoll = epoll_create1(0);
	sigset_t mask;

	pthread_setname_np(pthread_self(), "eal-intr-thread");
	epoll_ctl(epoll, EPOLL_CTL_ADD, input, &(struct epoll_event){ .events = EPOLLIN });
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, NULL);
	return epoll;
}

static inline void check_interrupt_thread(void)
{
	stack_t stack;
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	sigaltstack(NULL, &stack);
	if (!sigismember(&mask, SIGUSR2) || sigismember(&mask, SIGUSR1) ||
	    stack.ss_sp != signal_stack)
		errx(1, "the signal mask or the signal stack has changed");
}

#endif /* DATAPLANES_INTERRUPT_THREAD_H */

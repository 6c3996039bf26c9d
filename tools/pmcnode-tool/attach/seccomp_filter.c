// SPDX-License-Identifier: GPL-2.0
/*
 * Most containers have a filter, so to have one is no reason to refuse. Each is
 * run here on every system call that the adapter makes, for all its arguments.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "attach/arch.h"
#include "attach/inspect.h"
#include "util/each.h"

/* The accumulator: one of 32 bits, or these. */
#define NOT_REACHED	(-1)
#define ANY_VALUE	(-2)

/* Even an error from one of these is fatal, to glibc or to the borrowed thread. */
static const int vital_calls[] = { SYS_exit, SYS_futex, SYS_rseq, SYS_rt_sigreturn, -1 };

/* Those of the loader, the adapter and the library. dataplanes/attach_test holds the list. */
static const int system_calls[] = {
	SYS_accept4, SYS_bind, SYS_brk, SYS_clock_gettime, SYS_clone, SYS_clone3, SYS_close,
	SYS_close_range, SYS_connect, SYS_fcntl, SYS_fstat, SYS_getdents64, SYS_geteuid,
	SYS_getpid, SYS_getrandom, SYS_getsockopt, SYS_gettid, SYS_listen, SYS_madvise,
	SYS_memfd_create, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munlock, SYS_munmap,
	SYS_newfstatat, SYS_openat, SYS_personality, SYS_ppoll, SYS_prctl, SYS_pread64,
	SYS_prlimit64, SYS_process_vm_readv, SYS_read, SYS_readlinkat, SYS_recvmsg,
	SYS_restart_syscall, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sched_getaffinity,
	SYS_sched_setscheduler, SYS_sendmsg, SYS_set_robust_list, SYS_setsockopt, SYS_socket,
	SYS_tgkill, SYS_write, -1
};

static void reach(int64_t *accumulator, int64_t value)
{
	*accumulator = *accumulator == NOT_REACHED || *accumulator == value ? value : ANY_VALUE;
}

/* Return: whether the jump's condition can have the outcome @taken. */
static bool can_be(const struct sock_filter *jump, int64_t value, bool taken)
{
	if (value == ANY_VALUE || BPF_SRC(jump->code) != BPF_K)
		return true;
	switch (BPF_OP(jump->code)) {
	case BPF_JEQ:
		return (value == jump->k) == taken;
	case BPF_JGT:
		return (value > jump->k) == taken;
	case BPF_JGE:
		return (value >= jump->k) == taken;
	default:
		return !!(value & jump->k) == taken;
	}
}

static int64_t value_after(const struct sock_filter *step, int64_t value, int number)
{
	if (step->code == (BPF_LD | BPF_W | BPF_ABS))
		return step->k == offsetof(struct seccomp_data, nr) ? number :
		       step->k == offsetof(struct seccomp_data, arch) ? (int64_t)arch_audit :
									ANY_VALUE;
	if (step->code == (BPF_ALU | BPF_AND | BPF_K) && value != ANY_VALUE)
		return value & step->k;
	return ANY_VALUE;
}

static bool is_harmless(const struct sock_filter *end, bool vital)
{
	uint32_t action = end->k & SECCOMP_RET_ACTION_FULL;

	return BPF_RVAL(end->code) == BPF_K &&
	       (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
		(action == SECCOMP_RET_ERRNO && !vital));
}

/* The kernel has seen to it that all jumps go forward, and stay within the filter. */
static bool survives(const struct sock_filter *filter, long length, int number, bool vital)
{
	g_autofree int64_t *values = g_new(int64_t, length);

	for (long i = 0; i < length; i++)
		values[i] = i ? NOT_REACHED : 0;
	for (long i = 0; i < length; i++) {
		const struct sock_filter *step = &filter[i];

		if (values[i] == NOT_REACHED)
			continue;
		if (BPF_CLASS(step->code) == BPF_RET) {
			if (!is_harmless(step, vital))
				return false;
		} else if (BPF_CLASS(step->code) != BPF_JMP) {
			reach(&values[i + 1], value_after(step, values[i], number));
		} else if (BPF_OP(step->code) == BPF_JA) {
			reach(&values[i + 1 + step->k], values[i]);
		} else {
			if (can_be(step, values[i], true))
				reach(&values[i + 1 + step->jt], values[i]);
			if (can_be(step, values[i], false))
				reach(&values[i + 1 + step->jf], values[i]);
		}
	}
	return true;
}

static bool check_filter(const struct sock_filter *filter, long length, GError **error)
{
	const int *const lists[] = { vital_calls, system_calls, arch_system_calls };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (const int *number = lists[i]; *number >= 0; number++)
			if (!survives(filter, length, *number, lists[i] == vital_calls))
				return fail(error,
					    "its seccomp filter might kill it at system call %d; restart it with the adapter",
					    *number);
	return true;
}

/* Workers make system calls too, and only a stopped thread's filters can be read. */
static bool check_other_threads(pid_t pid, pid_t tid, GError **error)
{
	uint64_t nr_filters = task_status(pid, tid, "Seccomp_filters");
	g_autoptr(GArray) threads = process_threads(pid);
	uint64_t mode = task_status(pid, tid, "Seccomp");
	const pid_t *other;

	for_each_element(other, threads)
		if (task_status(pid, *other, "Seccomp_filters") > nr_filters ||
		    (!mode && task_status(pid, *other, "Seccomp")))
			return fail(error,
				    "its thread %d has a seccomp filter of its own, which might kill it; restart it with the adapter",
				    *other);
	return true;
}

bool check_seccomp(pid_t pid, pid_t tid, GError **error)
{
	g_autofree struct sock_filter *filter = g_new(struct sock_filter, BPF_MAXINSNS);

	if (!check_other_threads(pid, tid, error))
		return false;
	if (!task_status(pid, tid, "Seccomp"))
		return true;
	for (unsigned long index = 0;; index++) {
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter);

		if (length < 0)
			return (index && errno == ENOENT) ||
			       fail(error,
				    "it has a seccomp filter that might kill it, and to read that takes CAP_SYS_ADMIN; run as root, outside any container");
		if (!check_filter(filter, length, error))
			return false;
	}
}

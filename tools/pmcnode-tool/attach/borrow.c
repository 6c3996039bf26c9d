// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "attach/arch.h"
#include "attach/inspect.h"

#define PATIENCE_S	5
#define NAP_US		20
#define RETRY_US	100

#define IS_STOPPED	"it is stopped; send it SIGCONT first"
#define TRAMPOLINE_SIZE	((uintptr_t)trampoline_end - (uintptr_t)trampoline)

/* The status of a stop, as waitid() gives it. */
#define SYSCALL_STOP	(SIGTRAP | 0x80)
#define INTERRUPT_STOP	(SIGTRAP | PTRACE_EVENT_STOP << 8)

/* The kernel would kill the process for one of these that is blocked. */
#define SIGNAL_BIT(number)	(UINT64_C(1) << ((number) - 1))
#define FAULT_SIGNALS	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | \
			 SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

static GError **lose(struct borrowed *thread)
{
	thread->lost = true;
	return first_error(thread);
}

static bool trace(struct borrowed *thread, int request, uintptr_t address, uintptr_t data)
{
	if (thread->lost)
		return false;
	if (ptrace(request, thread->tid, address, data) >= 0)
		return true;
	return errno == ESRCH ? fail(lose(thread), "it has ended") :
				fail(lose(thread), "cannot trace it: %s", g_strerror(errno));
}

static bool move_registers(struct borrowed *thread, int request, struct user_regs_struct *regs)
{
	struct iovec all = { regs, sizeof(*regs) };

	return trace(thread, request, NT_PRSTATUS, (uintptr_t)&all);
}

static bool is_late(const struct borrowed *thread)
{
	return g_get_monotonic_time() > thread->deadline;
}

/*
 * A signal that stops the thread is not taken from the kernel, so it is still
 * delivered if the tool dies.
 */
static bool has_news(const struct borrowed *thread, siginfo_t *info)
{
	*info = (siginfo_t){};
	return waitid(P_PID, thread->tid, info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) ||
	       info->si_pid;
}

/* Return: the status of the stop, or 0. */
static int wait_for_stop(struct borrowed *thread)
{
	siginfo_t info;

	while (!has_news(thread, &info)) {
		if (is_late(thread))
			return fail(lose(thread), "its thread %d did not answer in %d s; try again",
				    thread->tid, PATIENCE_S);
		g_usleep(NAP_US);
	}
	if (info.si_code != CLD_TRAPPED)
		return fail(lose(thread), "it has ended");
	if (info.si_status >> 8 && info.si_status != INTERRUPT_STOP)
		return fail(lose(thread), IS_STOPPED);
	return info.si_status;
}

/* The signal that a stop was for, to pass on; or 0. */
static int signal_of(int status)
{
	return status == SYSCALL_STOP || status == INTERRUPT_STOP ? 0 : status;
}

/* A callback of the program's that sleeps on this thread is not to be woken. */
static bool seems_in_epoll(const struct borrowed *thread)
{
	g_autofree char *call = task_read(thread->pid, thread->tid, "syscall");

	return !call || arch_is_epoll(strtol(call, NULL, 10));
}

static bool stop_in_epoll(struct borrowed *thread)
{
	siginfo_t info;
	int status;

	for (; !thread->lost && !is_late(thread); g_usleep(RETRY_US)) {
		/* A signal stops it too, wherever it is. */
		if (!has_news(thread, &info)) {
			if (!seems_in_epoll(thread))
				continue;
			ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
		}
		status = wait_for_stop(thread);
		if (move_registers(thread, PTRACE_GETREGSET, &thread->regs) &&
		    status == INTERRUPT_STOP && arch_was_in_epoll(thread))
			return true;
		trace(thread, PTRACE_CONT, 0, signal_of(status));
	}
	return fail(lose(thread), "its thread %d was busy for %d s; try again", thread->tid,
		    PATIENCE_S);
}

static bool seize(pid_t pid, pid_t tid, GError **error)
{
	pid_t tracer = task_status(pid, tid, "TracerPid");

	if (tracer)
		return fail(error,
			    "process %d traces it already; detach that debugger, or let it finish",
			    (pid_t)task_status(tracer, tracer, "Tgid"));
	if (task_state(tid) == 'T')
		return fail(error, IS_STOPPED);
	return !ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) || fail_to_trace(pid, error);
}

uintptr_t borrowed_write(struct borrowed *thread, uintptr_t address, const void *data, size_t size)
{
	const struct iovec from = { (void *)(uintptr_t)data, size }, to = { (void *)address, size };

	if (!thread->error && process_vm_writev(thread->pid, &from, 1, &to, 1, 0) == (ssize_t)size)
		return address;
	return fail(first_error(thread), "cannot write to the stack of its thread %d", thread->tid);
}

/* One system call, so the thread has either its old course or all of the new one. */
static bool set_course(struct borrowed *thread, uintptr_t function,
		       const uintptr_t args[NR_CALL_ARGS])
{
	struct user_regs_struct regs = arch_call(thread, function, args);

	return !thread->error && move_registers(thread, PTRACE_SETREGSET, &regs);
}

/*
 * Runs the thread to the end of system call @number, made from the trampoline if
 * it is to be @ours. Return: the first argument of ours, and the value of others.
 */
static uintptr_t run_to(struct borrowed *thread, long number, bool ours)
{
	struct __ptrace_syscall_info info;
	uintptr_t argument = 0;
	bool entered = false;
	int status = 0;

	while (trace(thread, PTRACE_SYSCALL, 0, signal_of(status))) {
		status = wait_for_stop(thread);
		if (status != SYSCALL_STOP ||
		    !trace(thread, PTRACE_GET_SYSCALL_INFO, sizeof(info), (uintptr_t)&info))
			continue;
		if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
			entered = (long)info.entry.nr == number &&
				  (!ours ||
				   info.instruction_pointer - thread->trampoline < TRAMPOLINE_SIZE);
			argument = info.entry.args[0];
			continue;
		}
		if (entered && ours)
			return argument;
		if (info.exit.is_error)
			thread->last_errno = (int)-info.exit.rval;
		if (entered)
			return info.exit.rval;
	}
	return 0;
}

uintptr_t borrowed_call(struct borrowed *thread, uintptr_t function,
			const uintptr_t args[NR_CALL_ARGS])
{
	return set_course(thread, function, args) ? run_to(thread, SYS_getpid, true) : 0;
}

void borrowed_will_close(struct borrowed *thread, int fd)
{
	thread->fd = fd;
	set_course(thread, 0, ARGS(0));
}

static bool map_trampoline(struct borrowed *thread)
{
	uint64_t mask = ~FAULT_SIGNALS;
	uintptr_t page;

	set_course(thread, thread->mmap, ARGS(0, TRAMPOLINE_SIZE, PROT_READ | PROT_EXEC,
					      MAP_PRIVATE | MAP_ANONYMOUS, -1));
	trace(thread, PTRACE_SETSIGMASK, sizeof(mask), (uintptr_t)&mask);
	page = run_to(thread, SYS_mmap, false);
	if (thread->last_errno)
		return fail(first_error(thread),
			    "it may not map code (%s); restart it with the adapter",
			    g_strerror(thread->last_errno));
	for (size_t i = 0; i < TRAMPOLINE_SIZE / sizeof(long); i++)
		trace(thread, PTRACE_POKETEXT, page + i * sizeof(long), trampoline[i]);
	thread->trampoline = page;
	return set_course(thread, 0, ARGS(0));
}

/* The kernel lets a thread go when its tracer ends. So to give up is to return. */
static void *run_tracer(void *arg)
{
	struct borrowed *thread = arg;
	uint64_t mask = 0;

	if (!seize(thread->pid, thread->tid, &thread->error) || !stop_in_epoll(thread))
		return NULL;
	if (check_seccomp(thread->pid, thread->tid, &thread->error) &&
	    trace(thread, PTRACE_GETSIGMASK, sizeof(mask), (uintptr_t)&mask) &&
	    arch_push_frame(thread, mask)) {
		if (map_trampoline(thread))
			thread->use(thread);
		run_to(thread, SYS_rt_sigreturn, false);
	}
	trace(thread, PTRACE_DETACH, 0, 0);
	return NULL;
}

bool borrow_thread(struct borrowed *thread, GError **error)
{
	sigset_t stops, before;

	thread->deadline = g_get_monotonic_time() + PATIENCE_S * G_USEC_PER_SEC;
	thread->fd = -1;

	/* Ctrl-Z would leave the thread held. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	g_thread_join(g_thread_new("tracer", run_tracer, thread));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (thread->error)
		g_propagate_error(error, thread->error);
	return !thread->error;
}

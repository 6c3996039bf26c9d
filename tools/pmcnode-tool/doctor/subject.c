// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor/subject.h"

#define SHORT_SPINS	1000
#define LONG_SPINS	100000
#define EMPTY_CALLS	5000

/* The loops are in assembly, so that no compiler can change their length. */
#ifdef __aarch64__
#define SPIN(spins)	"ldr w9, =" G_STRINGIFY(spins) "\n 1: subs w9, w9, 1\n b.ne 1b\n"
#define SLEEP		"mov x0, %[nap]\n mov x1, 0\n mov x8, " G_STRINGIFY(SYS_nanosleep) "\n svc 0\n"
#define SPIN_CHANGES	"x9", "cc", "memory"
#define SLEEP_CHANGES	"x0", "x1", "x8"
#else
#define SPIN(spins)	"movl $" G_STRINGIFY(spins) ", %%ecx\n 1: decl %%ecx\n jnz 1b\n"
#define SLEEP		"leaq %a[nap], %%rdi\n xorl %%esi, %%esi\n"	\
			"movl $" G_STRINGIFY(SYS_nanosleep) ", %%eax\n syscall\n"
#define SPIN_CHANGES	"rcx", "cc", "memory"
#define SLEEP_CHANGES	"rax", "rsi", "rdi", "r11"
#endif

#define SPIN_INSTRUCTIONS(spins)	(1 + 2 * (spins))
#define SLEEP_INSTRUCTIONS		4

const struct known_node known_nodes[NR_NODES] = {
	[LOOP_SHORT] = { "short", SHORT_SPINS, SPIN_INSTRUCTIONS(SHORT_SPINS) },
	[LOOP_LONG] = { "long", LONG_SPINS, SPIN_INSTRUCTIONS(LONG_SPINS) },
	[LOOP_SLEEP] = { "sleep", 2 * SHORT_SPINS,
			 2 * SPIN_INSTRUCTIONS(SHORT_SPINS) + SLEEP_INSTRUCTIONS },
	[NODE_EMPTY] = { .name = "empty" },
};

bool subject_open(struct subject *subject, GError **error)
{
	g_autofree char *pid = g_strdup_printf("%d", getpid());
	int err;

	g_unsetenv("PMCNODE");
	subject->client = client_new();
	subject->graph = pmcnode_open("self-test");
	for (unsigned int id = 0; id < NR_NODES; id++)
		pmcnode_node(subject->graph, known_nodes[id].name);
	subject->self = pmcnode_attach(subject->graph, "self-test");
	err = pmcnode_error(subject->graph);
	if (err)
		return client_fail(err, "open a graph", error);
	return program_find(subject->client, pid, &subject->program, error);
}

bool subject_choose(struct subject *subject, enum backend_kind kind, GError **error)
{
	g_autofree char *why = NULL;
	int err;

	backend_close(&subject->backend);
	err = backend_open(&subject->backend, kind) ?:
	      backend_machine(&subject->backend, NULL, &subject->machine);
	if (!err)
		return kind == BACKEND_CLOCKS || subject->machine.nr_pmus ||
		       fail(error, "there is no PMU that the module can use: that takes Intel's perfmon 2 or later, or AMD's core counter extension, with MSRs that do not fault (QEMU: -cpu host)");
	why = backend_explain(kind, err);
	return fail(error, "%s", why);
}

void subject_close(struct subject *subject)
{
	pmcnode_detach(subject->self);
	pmcnode_close(subject->graph);
	backend_close(&subject->backend);
	client_free(subject->client);
}

void run_loops(struct pmcnode_thread *self)
{
	static const struct timespec nap = { .tv_nsec = NAP_NS };
	struct pmcnode_mark mark;

	for (int call = 0; call < LOOP_CALLS; call++) {
		pmcnode_begin(self, &mark);
		asm volatile(SPIN(SHORT_SPINS) : : : SPIN_CHANGES);
		pmcnode_end(self, &mark, LOOP_SHORT, LOOP_PACKETS);

		pmcnode_begin(self, &mark);
		asm volatile(SPIN(LONG_SPINS) : : : SPIN_CHANGES);
		pmcnode_end(self, &mark, LOOP_LONG, LOOP_PACKETS);

		pmcnode_begin(self, &mark);
		asm volatile(SPIN(SHORT_SPINS) SLEEP SPIN(SHORT_SPINS)
			     : : [nap] "p" (&nap) : SLEEP_CHANGES, SPIN_CHANGES);
		pmcnode_end(self, &mark, LOOP_SLEEP, LOOP_PACKETS);
	}
}

void run_empty_brackets(struct pmcnode_thread *self)
{
	struct pmcnode_mark mark;

	pmcnode_begin(self, &mark);
	for (int call = 0; call < EMPTY_CALLS; call++)
		pmcnode_next(self, &mark, NODE_EMPTY, LOOP_PACKETS);
	pmcnode_end(self, &mark, -1, 0);
}

const struct node *subject_node(const struct result *result, unsigned int id)
{
	const struct thread *thread = result->threads->len ? result->threads->pdata[0] : NULL;

	for (unsigned int i = 0; thread && i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		if (!strcmp(node->name, known_nodes[id].name))
			return node;
	}
	return NULL;
}

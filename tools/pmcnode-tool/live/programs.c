// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>

#include "live/outsiders.h"
#include "live/programs.h"
#include "measure/helper.h"
#include "util/printable.h"

/* For all of them together. One that is named is worth a longer wait. */
#define ANSWER_NS	(2 * NSEC_PER_SEC)
#define AT_ONCE		256

#define HOW_TO_ATTACH	"a program attaches by calling pmcnode_open()"

/* Return: 1 once it has said all, or a negative errno. */
static int listen_to(int fd, pid_t pid, uint64_t deadline, struct introduction *said)
{
	int done = MIN(fd, 0);

	while (!done) {
		struct pmcnode_message message;
		ssize_t size = pmcnode_receive(fd, &message, sizeof(message), NULL,
					       &(unsigned int){ 0 });

		if (size == sizeof(message))
			done = introduction_add(said, pid, &message);
		else if (size != -EAGAIN)
			done = -ESRCH;
		else if (!poll(&(struct pollfd){ fd, POLLIN, 0 }, 1,
			       (deadline - MIN(deadline, now_ns())) / NSEC_PER_MSEC))
			done = -ETIMEDOUT;
	}
	return done;
}

static struct program_info *add_program(GArray *programs, struct program_info program,
					const char *name)
{
	g_autofree char *shown = text_printable(name);

	g_strlcpy(program.name, name, sizeof(program.name));
	g_snprintf(program.label, sizeof(program.label), "%s (pid %u)", shown, program.pid);
	g_array_append_val(programs, program);
	return &g_array_index(programs, struct program_info, programs->len - 1);
}

static void add_introduced(struct client *client, GArray *programs, pid_t pid,
			   const struct introduction *said)
{
	add_program(programs, (struct program_info){
		.id = said->hello.id,
		.unreadable = said->hello.measurement,
		.pid = pid,
		.nr_nodes = said->hello.count,
		.nr_threads = said->threads->len,
	}, said->hello.name);
	g_hash_table_insert(client->threads, GSIZE_TO_POINTER(said->hello.id),
			    g_array_ref(said->threads));
}

/* All are woken before any is waited for, so that slow ones share their time. */
static void visit(struct client *client, const struct helper *helpers, unsigned int count,
		  uint64_t patience_ns, GArray *programs, GArray *outsiders)
{
	int sockets[AT_ONCE];
	uint64_t deadline;

	for (unsigned int i = 0; i < count; i++)
		sockets[i] = process_is_stopped(helpers[i].pid) ? -ETIMEDOUT :
								  helper_connect(&helpers[i]);
	deadline = now_ns() + patience_ns;
	for (unsigned int i = 0; i < count; i++) {
		struct introduction said = {};
		int done = listen_to(sockets[i], helpers[i].pid, deadline, &said);

		if (done > 0)
			add_introduced(client, programs, helpers[i].pid, &said);
		else if (done != -ESRCH && outsiders)
			outsiders_add(outsiders, helpers[i].pid, -done);
		if (!geteuid())
			g_hash_table_add(client->users,
					 GUINT_TO_POINTER(process_owner(helpers[i].pid)));
		introduction_clear(&said);
		fd_close(&sockets[i]);
	}
}

struct program_info *program_of(const GArray *programs, const struct measurement_info *info)
{
	struct program_info *program;

	for_each_element(program, programs)
		if (program->id == info->program && program->pid == info->pid)
			break;
	return program;
}

static struct program_info *add_from(GArray *programs, const struct measurement_info *info)
{
	return add_program(programs, (struct program_info){
		.id = info->program,
		.pid = info->pid,
		.nr_nodes = info->nr_nodes,
		.nr_threads = info->running ? info->nr_threads : 0,
	}, info->name);
}

GArray *programs_find(struct client *client, pid_t pid, GArray *outsiders)
{
	GArray *programs = g_array_new(false, false, sizeof(struct program_info));
	g_autoptr(GArray) helpers = helpers_find(pid);
	const struct measurement_info *info;

	for (unsigned int i = 0; i < helpers->len; i += AT_ONCE)
		visit(client, &g_array_index(helpers, struct helper, i),
		      MIN(helpers->len - i, AT_ONCE),
		      pid ? PMCNODE_TIMEOUT_S * NSEC_PER_SEC : ANSWER_NS, programs, outsiders);

	client_survey(client);
	for_each_element(info, client->measurements) {
		struct program_info *program = program_of(programs, info);

		/* Its measurer can tell of one that we cannot ask. */
		if (!program && info->running && info->program &&
		    (!pid || info->pid == (uint32_t)pid))
			program = add_from(programs, info);
		if (program && program->unreadable == info->id)
			program->unreadable = 0;
		if (program && !program->measurement) {
			program->measurement = info->id;
			program->running = info->running;
		}
	}
	return programs;
}

GArray *programs_ended(struct client *client, pid_t pid, const GArray *running)
{
	GArray *ended = g_array_new(false, false, sizeof(struct program_info));
	const struct measurement_info *info;

	for_each_element(info, client->measurements)
		if (!info->running && !info->starter && (!pid || info->pid == (uint32_t)pid) &&
		    !program_of(running, info) && !program_of(ended, info))
			add_from(ended, info)->measurement = info->id;
	return ended;
}

const GArray *program_threads(struct client *client, uint64_t program)
{
	static const GArray none;

	return g_hash_table_lookup(client->threads, GSIZE_TO_POINTER(program)) ?: &none;
}

char *programs_list(const GArray *programs)
{
	GString *list = g_string_new(NULL);
	const struct program_info *program;

	for_each_element(program, programs)
		append_item(list, ", ", "%s", program->label);
	return g_string_free(list, false);
}

bool parse_pid(const char *text, uint32_t *pid, GError **error)
{
	guint64 value = 0;

	if (text && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &value, NULL))
		return fail_usage(error,
				  "-p: '%s' is not a process id; 'pmcnode-tool status' lists the attached programs",
				  text);
	*pid = value;
	return true;
}

bool process_check(uint32_t pid, GError **error)
{
	uint32_t process = task_status(pid, pid, "Tgid");
	g_autofree char *name = NULL, *shown = NULL;

	/* /proc may hide another user's process, but kill() does not. */
	if (process ? process_has_ended(pid) : kill(pid, 0) && errno == ESRCH)
		return fail(error,
			    "no process %u is running; 'pmcnode-tool status' lists the programs that run or have ended",
			    pid);
	if (!process || process == pid)
		return true;
	name = task_name(process, process);
	shown = text_printable(name ?: "");
	return fail(error, "%u is a thread of %s; give -p %u, and choose its threads with -t", pid,
		    shown, process);
}

bool program_find(struct client *client, const char *text, struct program_info *program,
		  GError **error)
{
	g_autoptr(GArray) outsiders = outsiders_new();
	g_autoptr(GArray) programs = NULL;
	g_autofree char *words = NULL;
	uint32_t pid;

	if (!parse_pid(text, &pid, error) || (pid && !process_check(pid, error)))
		return false;
	programs = programs_find(client, pid, outsiders);
	if (programs->len == 1 || (pid && programs->len)) {
		*program = *program_at(programs, 0);
		return true;
	}
	if (!programs->len)
		outsiders_search(outsiders, pid);
	if (!programs->len && outsiders->len) {
		words = outsider_advice(outsider_at(outsiders, 0));
		return fail(error, "%s", words);
	}

	if (pid) {
		g_array_unref(programs);
		programs = programs_find(client, 0, NULL);
	}
	words = programs_list(programs);
	if (pid)
		return fail(error, "process %u is not attached; %s%s", pid,
			    programs->len ? "these are: " : HOW_TO_ATTACH, words);
	if (!programs->len)
		return fail(error, "no program%s is attached; " HOW_TO_ATTACH,
			    geteuid() ? " of this user" : "");
	return fail_usage(error, "several programs are attached: %s; choose one with -p", words);
}

bool process_find(struct client *client, const char *text, struct program_info *program,
		  GError **error)
{
	g_autoptr(GArray) outsiders = outsiders_new();
	g_autoptr(GArray) helpers = NULL;
	uint32_t pid = 0;

	if (parse_pid(text, &pid, NULL) && pid && task_status(pid, pid, "Tgid") == pid) {
		helpers = helpers_find(pid);
		outsiders_search(outsiders, pid);
	}
	if (!helpers || helpers->len || outsiders->len)
		return program_find(client, text, program, error);
	*program = (struct program_info){ .pid = pid };
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * A small vector router to try pmcnode on. This file has its command line
 * and its own counts; graph.c shows how a program uses the library.
 */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>

#include "graph.h"

#define EXIT_USAGE 2
#define MAX_SECONDS 1e9
#define MAX_PASSES 1000000000

static const char usage[] =
	"Usage: router [OPTION]... [CAPTURE]\n"
	"Route the packets of a pcap or pcapng file, or made-up ones, over and\n"
	"over until interrupted, then print what became of them.\n"
	"\n"
	"  -s, --seconds N  stop after N seconds\n"
	"  -n, --passes N   stop when each worker has replayed the traffic N times\n"
	"  -w, --workers N  run N worker threads (default 2)\n"
	"      --slow NODE  make NODE miss the cache for every packet\n"
	"      --slow NODE:library, NODE:after, NODE:lock\n"
	"                   make it call snprintf(), do that after it, or wait for a lock\n"
	"  -q, --quiet      print no counts\n"
	"  -h, --help       print this text\n";

struct options {
	const char *capture;
	double seconds;		/* 0: no limit */
	uint64_t passes;	/* 0: no limit */
	size_t workers;
	enum node_index slow;	/* NODES: none */
	char *how;		/* NULL: by cache misses */
	bool quiet;
};

static atomic_bool stop;

static double parse_seconds(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
		errx(EXIT_USAGE, "--seconds takes a number from 0.001 to %.0f, not \"%s\"",
		     MAX_SECONDS, text);
	return seconds;
}

static uint64_t parse_count(const char *option, const char *text, long most)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > most)
		errx(EXIT_USAGE, "%s takes a whole number from 1 to %ld, not \"%s\"",
		     option, most, text);
	return count;
}

static enum node_index parse_node(const char *name)
{
	for (enum node_index i = 0; i < NODES; i++)
		if (!strcasecmp(name, nodes[i].name))
			return i;

	warnx("there is no node \"%s\"; the nodes are:", name);
	for (enum node_index i = 0; i < NODES; i++)
		fprintf(stderr, "  %s\n", nodes[i].name);
	exit(EXIT_USAGE);
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "seconds", required_argument, NULL, 's' },
		{ "passes", required_argument, NULL, 'n' },
		{ "workers", required_argument, NULL, 'w' },
		{ "slow", required_argument, NULL, 'S' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = { .workers = 2, .slow = NODES };
	int key;

	while ((key = getopt_long(argc, argv, "s:n:w:qh", known, NULL)) != -1) {
		switch (key) {
		case 's':
			options.seconds = parse_seconds(optarg);
			break;
		case 'n':
			options.passes = parse_count("--passes", optarg,
						     MAX_PASSES);
			break;
		case 'w':
			options.workers = parse_count("--workers", optarg,
						      MAX_WORKERS);
			break;
		case 'S':
			/* Not split in place, since a report shows the command line. */
			options.slow = parse_node(strndupa(optarg, strcspn(optarg, ":")));
			options.how = strchr(optarg, ':');
			if (options.how)
				options.how++;
			break;
		case 'q':
			options.quiet = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			errx(EXIT_USAGE, "see \"router --help\"");
		}
	}

	if (argc - optind > 1)
		errx(EXIT_USAGE, "give one capture at most; mergecap joins several");
	options.capture = argv[optind];
	return options;
}

static void request_stop(int number)
{
	(void)number;
	stop = true;
}

static void stop_on_signal_or_after(double seconds)
{
	struct itimerval timer = {};

	signal(SIGINT, request_stop);
	signal(SIGTERM, request_stop);
	signal(SIGALRM, request_stop);

	timer.it_value.tv_sec = seconds;
	timer.it_value.tv_usec = (seconds - timer.it_value.tv_sec) * 1e6;
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void print_statistics(const struct worker *worker)
{
	const struct statistics *counts = &worker->statistics;

	printf("%-22s %12s %12s\n", worker->name, "packets", "calls");
	for (enum node_index i = 0; i < NODES; i++)
		printf("  %-20s %12" PRIu64 " %12" PRIu64 "\n", nodes[i].name,
		       counts->packets[i], counts->calls[i]);
	for (int port = 0; port < PORTS; port++)
		if (counts->sent[port])
			printf("  output/port-%-8d %12" PRIu64 "\n", port,
			       counts->sent[port]);
	for (enum drop_reason i = 0; i < DROP_REASONS; i++)
		if (counts->dropped[i])
			printf("  drop/%-15s %12" PRIu64 "\n",
			       drop_reason_names[i], counts->dropped[i]);
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_WORKERS];
	struct options options = parse_options(argc, argv);
	struct traffic traffic = options.capture ?
		traffic_read(options.capture) : traffic_generate();

	fib_init();
	if (options.how && !node_plant(options.slow, options.how))
		errx(EXIT_USAGE, "--slow: '%s' is not library, after or lock", options.how);
	if (options.slow != NODES && !options.how)
		node_slow_down(options.slow);

	for (unsigned int i = 0; i < options.workers; i++) {
		struct worker *worker = &workers[i];

		snprintf(worker->name, sizeof(worker->name), "worker-%u", i);
		worker->traffic = &traffic;
		worker->budget = options.passes ?
			options.passes * traffic.count : UINT64_MAX;
		worker->burst_seed = i;
		worker->slow_position = i;
	}

	stop_on_signal_or_after(options.seconds);
	if (!options.seconds && !options.passes && !options.quiet)
		warnx("routing until interrupted");
	graph_run(workers, options.workers, &stop);

	for (size_t i = 0; i < options.workers && !options.quiet; i++)
		print_statistics(&workers[i]);
	free(traffic.packets);
	return 0;
}
